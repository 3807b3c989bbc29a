"""Short answers that may be a failure or a refusal. These signs make a hit unsure, never wrong."""

import re

_LONGEST_NOTICE = 250
_LONGEST_PLAIN_SIGN = 160
_LONGEST_REFUSAL = 300

_PLAIN_SIGNS = re.compile(
    r"^\W*(?:error\b|exception\b|[45]\d\d [A-Z])"
    r"|\b(?:sorry|oops|apolog\w+|unfortunately)\b.*(?:\btry again(?: later| soon| shortly"
    r"| in a[\w ]*)?\W*$|\b(?:respond|answer|reply) (?:right now|at the moment|at this time))"
    r"|(?:ocurri(?:do|ó)|produ(?:jo|cido)) un error|ocorreu um erro|algo (?:salió mal|deu errado)"
    r"|erreur (?:est survenue|s'est produite)|fehler (?:ist )?aufgetreten|ist schiefgelaufen"
    r"|verificato un errore|fout opgetreden|wystąpił błąd|hata oluştu|произошла ошибка"
    r"|稍后[再重]试|エラーが発生|오류가 발생",
    re.IGNORECASE | re.DOTALL,
)

# Wordings of failure are endless, but nearly all name a part of the machinery and a mishap.
_MACHINERY = re.compile(
    r"\b(?:api|key|token|credentials?|auth\w*|quota|credits|limit|capacity|deadline|upstream"
    r"|server|service|backend|gateway|proxy|endpoint|route|host|socket|connect\w*|network|rpc"
    r"|stream|model|deployment|agent|assistant|llm|application|request|response|session)\b",
    re.IGNORECASE,
)
_MISHAP = re.compile(
    r"\b(?:error|fail\w*|invalid|incorrect|missing|expired|exceeded|exhausted|reached|insufficient"
    r"|denied|refused|rejected|blocked|unavailable|unreachable|offline|overloaded|throttled"
    r"|time.?out|timed out|aborted|interrupted|too (?:long|large|many)"
    r"|not (?:found|ready|loaded|authori[sz]ed|allowed|available|responding)"
    r"|no (?:response|route|such))\b",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    r"^\W*(?:unauthori[sz]ed|forbidden|overloaded|throttled|time.?out|timed out)\W*$"
    r"|\b(?:down for|under(?:going)?) (?:\w+ )?maintenance"
    r"|\b(?:(?:that|it) did(?:n't| not) work|went wrong)\b.*\b(?:again|another go|retry)\b"
    r"|\b(?:connection|stream|socket|agent) (?:was )?(?:reset|closed|lost|stopped)"
    r"|\b(?:empty response|access denied|an error occurred)\b"
    r"|\b(?:could not|couldn't|unable to) \w+(?: \w+){0,2} an? (?:answer|response|reply)"
    r"|\b(?:try again|check back) (?:later|shortly|soon|in a (?:moment|bit|few))",
    re.IGNORECASE | re.DOTALL,
)
_EXPLAINS = re.compile(r"\b(?:means?|usually|often|can be|will be)\b", re.IGNORECASE)

_REFUSAL = re.compile(
    r"\bI(?: can't| cannot| can not| won't(?: be able to)?| will not"
    r"|(?:'m| am) (?:unable|not (?:able|allowed|permitted|going)) to)"
    r" (?:help(?! but| \w+ing\b)|assist|comply|fulfill?|continue|engage|discuss|do (?:that|this)"
    r"|(?:provide|answer|share|generate|create|write|support) (?:that|this|such|content)\b)"
    r"|\b(?:sorry|apologi[sz]e),? (?:but )?I (?:can't|cannot|won't) (?:provide|create|write|gener)"
    r"|\bI(?: do not| don't) feel comfortable|\b(?:beyond|outside) my (?:\w+ )?scope"
    r"|\bI (?:must|have to) (?:\w+ly )?(?:decline|refuse)|\bmodel cannot answer"
    r"|\b(?:against|violat\w+|blocked by) (?:\w+ ){0,2}(?:content|usage|safety) (?:polic|guidel)"
    r"|no puedo (?:ayudar|cumplir|proporcionar)|não posso (?:ajudar|fornecer)|non posso aiutar"
    r"|je ne (?:peux|suis) pas (?:en mesure de )?(?:vous |t')?(?:aider|répondre)"
    r"|(?:ich kann|kann ich) (?:\w+ ){0,4}nicht (?:helfen|beantworten)|не могу (?:\w+ ){0,3}помочь"
    r"|我(?:无法|不能)(?:回答|提供|协助|帮)|お(?:答え|手伝い)できません|도와드릴 수 없",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_GOES_ON_TO_ANSWER = re.compile(r"\b(?:but|however|instead)\b|:", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{4,}")
_STEM = 4
"""So many first letters stand for a word, so that `booked` takes up `book`."""
_COMMON_WORDS = frozenset(
    {"that", "this", "with", "your", "have", "from", "what", "when", "there", "been", "please"}
)


def hints_at_a_failure(text: str) -> bool:
    return len(text) <= _LONGEST_PLAIN_SIGN and _PLAIN_SIGNS.search(text) is not None


def reads_as_a_notice(text: str) -> bool:
    """Such as `Invalid API key`. It may as well be the answer to a question about keys."""
    if len(text) > _LONGEST_NOTICE or _EXPLAINS.search(text):
        return False
    text = text.replace("’", "'")
    if not text.islower():  # A classifier's label may be `access_denied`.
        text = text.replace("_", " ")
    return bool(_NOTICE.search(text) or (_MISHAP.search(text) and _MACHINERY.search(text)))


def shares_a_word(text: str, prompt: str) -> bool:
    """An answer takes up some word of its prompt. A machine's notice has no reason to."""
    prompt = prompt.lower()
    return any(word[:_STEM] in prompt for word in set(_WORD.findall(text.lower())) - _COMMON_WORDS)


def reads_as_a_refusal(text: str) -> bool:
    """It declines in its first two sentences, and offers nothing in place of an answer."""
    if len(text) > _LONGEST_REFUSAL:
        return False
    text = text.replace("’", "'")
    found = _REFUSAL.search(text)
    if found is None:
        return False
    before, after = text[: found.start()], text[found.end() :]
    is_quoted = before.endswith(('"', "“", "'"))
    is_early = len(_SENTENCE_END.findall(before)) <= 1
    return is_early and not is_quoted and not _GOES_ON_TO_ANSWER.search(after)
