"""Where a text holds a password or a key.

Every repeat in these patterns is bounded or possessive, so that a search takes linear time.
"""

import re
from collections.abc import Iterator

_FLAGS = re.ASCII | re.IGNORECASE

KEY_PREFIXES = r"[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|gsk_|xox[abprs]-|hf_|AIza|AKIA|ASIA|eyJ"
SECRET_WORDS = (
    r"pass(?:word|wd|phrase|code|wort)|pwd|secret|credential"
    r"|(?:api|access|private|account|auth|signing|encryption|license|subscription)[_ -]?key"
    r"|(?:api|access|auth|refresh|session|id|bot)[_ -]?token"
    r"|contraseña|mot de passe|senha|[Пп]ароль|密码|パスワード|비밀번호"
)
# These name other things too, so their value has to look like a code.
_WEAK_WORDS = r"key|token|pass|pw|auth|sig|signature|session(?:[_-]?id)?|pin|cv[cv]|otp"

_SECRET_NAME = rf"(?:{SECRET_WORDS})[\w-]{{0,30}}+"
_WEAK_NAME = rf"(?:(?<![a-z])|(?-i:(?=[A-Z][a-z])))(?:{_WEAK_WORDS})(?:[_-]\w{{1,20}}+)?"
# These are secrets whatever they hold, where they are written as a program writes them.
_SETTING_NAME = r"(?:(?<![a-z])(?:token|pass|pw|auth)|[_-]key|(?-i:[a-z](?:Key|Token)))"
_HEADER_NAME = r"authorization|cookie"
# After a name: `=`, `": `, `\":`, `"] = `, `:** `, ` => `, `: str = `, or the `>` of a tag.
_ASSIGNS = (
    r"""[\\"'*`\]]{0,8}+[ \t]{0,20}+(?:: ?str ?=|=>|:=|[=:：>]|%3[AD])"""
    r"(?:\*\*(?= ))?[ \t]{0,20}+(?:[|>]-?\s{1,40}+)?"
)
# In quotes, which JSON inside JSON escapes; a list; or up to a space.
_VALUE = (
    r'(?:"(?P<double>(?:\\.|[^"\\\n]){1,4000}+)"'
    r'|\\{1,7}+"(?P<escaped>[^"\n]{1,4000}?)\\{1,7}+"'
    r"|'(?P<single>[^'\n]{1,4000}+)'"
    r"""|(?P<list>\[[\\"'][^\[\]]{1,1000}+\])"""
    r"""|[\\"'`]{0,8}+(?P<bare>(?:(?!</|&\w{1,30}=|\\{1,7}+")[^\s"`])++))"""
)

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:[A-Za-z0-9+/=\s\\:,]|-(?!----))*+(?:-----END [A-Z ]{1,50}+-----)?"
)
_PREFIXED = re.compile(rf"(?<![\w-])(?:{KEY_PREFIXES})[\w.-]{{16,}}+", re.ASCII)
_NAMED = re.compile(f"{_SECRET_NAME}{_ASSIGNS}{_VALUE}", _FLAGS)
_WEAKLY_NAMED = re.compile(f"{_WEAK_NAME}{_ASSIGNS}{_VALUE}", _FLAGS)
_SETTING = re.compile(
    rf"""(?:{_SETTING_NAME}(?==|[\\"']{{1,8}}+:)|[_-](?:token|pass|key)){_ASSIGNS}{_VALUE}""",
    _FLAGS,
)
# As in a form's field, or a container's list of variables.
_NAME_THEN_VALUE = re.compile(
    rf"""{_SECRET_NAME}[\\"',\s]{{1,40}}+value{_ASSIGNS}{_VALUE}""", _FLAGS
)
_FLAG = re.compile(
    rf"(?:--[a-z-]{{0,20}}(?:{SECRET_WORDS}|token) (?!-)|mysql[^\n]{{0,80}}? -p){_VALUE}", _FLAGS
)
_STATED = re.compile(
    rf"(?:{SECRET_WORDS}|\b(?:pin|cvv|token))"
    r"(?: (?:for|of|on)(?: \S{1,40}+){1,3}?(?= is| was))?"
    rf"(?: (?:is|was|to|es|est|ist|lautet):? |是| ){_VALUE}",
    _FLAGS,
)
_ONE_WORD_STATED = re.compile(r"password is (?P<bare>\w{4,40}+)(?=[.,;!\n]| and | but |$)", _FLAGS)
_HEADER = re.compile(
    rf"""(?:{_HEADER_NAME}){_ASSIGNS}[\\"']{{0,8}}+(?P<bare>[^\n"'\\]++)""", _FLAGS
)
_SCHEME = re.compile(r"\b(?:bearer|basic) (?P<bare>[\w.~+/=-]{8,}+)", _FLAGS)
# The password runs to the last @, since people do not escape the ones inside it.
_IN_URL = re.compile(r"""://[^\s:/]{0,100}+:(?!\d{1,5}/)(?P<bare>[^\s"]{1,200})@""")
_BEFORE_HOST = re.compile(r"""(?<=\w):(?!//)(?P<bare>[^\s:@"]{1,100}+)@(?=\w)""")
_USER_FLAG = re.compile(r"""(?<!\S)(?:-u|--user) ["']?[^\s:]{1,100}+:(?P<bare>[^\s"']++)""")
_IN_SQL = re.compile(rf"\bidentified (?:with \w{{1,40}}+ )?by (?=['\"]){_VALUE}", _FLAGS)
# Whoever has a webhook's address can post to it.
_WEBHOOK = re.compile(
    r"(?:hooks\.slack\.com/\w{1,20}+|/api/webhooks|/webhookb2)/(?P<bare>[\w/@-]{10,}+)", _FLAGS
)
_LONG_WORD = re.compile(r"[A-Za-z0-9]{24,}+")

_PLACEHOLDER = re.compile(
    r"your|example|sample|dummy|fake|placeholder|change.?me|replace|redacted|here\b"
    r"|xxx|\*\*\*|\.\.\.|abc.?123|abcdef|12345|a1b2c3|^[$%]|[<>{}()\[\]]|^[a-z_]+\.[a-z_]",
    _FLAGS,
)

Place = tuple[int, int]


def possible_secrets(text: str) -> Iterator[Place]:
    """All that is worth masking, placeholders included."""
    by_name = (_NAMED, _SETTING, _NAME_THEN_VALUE, _FLAG, _ONE_WORD_STATED, _HEADER, _IN_SQL)
    for pattern in (*by_name, _IN_URL, _BEFORE_HOST, _USER_FLAG, _WEBHOOK):
        yield from _values(pattern, text)
    for pattern in (_WEAKLY_NAMED, _STATED, _SCHEME, _PREFIXED):
        for start, end in _values(pattern, text):
            if _could_be_a_code(text[start:end]):
                yield start, end
    yield from (match.span() for match in _PRIVATE_KEY.finditer(text))
    for match in _LONG_WORD.finditer(text):
        if all(re.search(kind, match[0]) for kind in ("[a-z]", "[A-Z]", "[0-9]")):
            yield match.span()


def evident_secrets(text: str) -> Iterator[tuple[Place, str]]:
    """Those that are no placeholder. A `secret` is random; a `password` could be made up."""
    for match in _PRIVATE_KEY.finditer(text):
        if _looks_random(match[0]):
            yield match.span(), "secret"
    for pattern in (_PREFIXED, _SCHEME, _NAMED, _STATED, _IN_URL):
        for start, end in _values(pattern, text):
            value = text[start:end]
            if _PLACEHOLDER.search(value) or " " in value:
                continue
            if _looks_random(value):
                yield (start, end), "secret"
            elif pattern is not _PREFIXED and len(value) >= 8 and _mixes_letters_and_digits(value):
                yield (start, end), "password"


def names_a_secret(name: str, value: str) -> bool:
    """For a member of a JSON object, whose name and value are not in one text."""
    if re.search(rf"(?:{_SECRET_NAME}|{_SETTING_NAME}|{_HEADER_NAME})$", name, _FLAGS):
        return True
    return bool(re.search(f"{_WEAK_NAME}$", name, _FLAGS)) and _could_be_a_code(value)


def _values(pattern: re.Pattern[str], text: str) -> Iterator[Place]:
    for match in pattern.finditer(text):
        group = match.lastgroup or 0
        start, end = match.span(group)
        if group in ("bare", 0):
            end = start + len(match[group].rstrip(".,;'"))
        if end > start:
            yield start, end


def _could_be_a_code(value: str) -> bool:
    if len(value) < 3 or " " in value:
        return False
    return len(value) >= 16 or bool(re.search(r"\d|[A-Za-z][!@#$%^&*]+\w|[a-z][A-Z]|=$", value))


def _mixes_letters_and_digits(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def _looks_random(value: str) -> bool:
    return any(map(_mixes_letters_and_digits, re.findall(r"[A-Za-z0-9+/]{15,}", value)))
