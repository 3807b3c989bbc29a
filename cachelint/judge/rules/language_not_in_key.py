import re

from cachelint.judge.difference import Difference
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.text.language import LANGUAGES, UNKNOWN, language_of
from cachelint.text.terms import terms_of

_NAMED = re.compile(rf"\b(?:in|into|to) ({'|'.join(LANGUAGES.values())})\b")
# Shorter texts, and close relatives such as Danish and Swedish, get mistaken for each other.
_SHORTEST_TELLING_TEXT = 16
_SURE = 0.97
_MOST_SHARED_WORDS = 0.25


def _asks_for_another(difference: Difference) -> bool:
    if difference.language_fields:
        return True
    ours = _named_in(difference.texts[0])
    return bool(ours and (theirs := _named_in(difference.texts[1])) and ours != theirs)


def _named_in(text: str) -> set[str]:
    return set(_NAMED.findall(text[:300].lower()))


def _is_written_in_another(difference: Difference) -> bool:
    ours, theirs = difference.payloads
    if min(len(ours.encode()), len(theirs.encode())) < _SHORTEST_TELLING_TEXT:
        return False
    our_terms, their_terms = terms_of(ours[:300]), terms_of(theirs[:300])
    if 2 * len(our_terms & their_terms) > _MOST_SHARED_WORDS * (len(our_terms) + len(their_terms)):
        return False
    answered = language_of(theirs, _SURE)
    return answered != UNKNOWN and language_of(ours, _SURE) not in (answered, UNKNOWN)


def check(pairs: Pairs) -> RuleResult:
    asks = pairs.where_different(_asks_for_another, pairs.text_differs | pairs.context_differs)
    # Telling languages apart is slow. These are wrong already, and seldom for this reason.
    settled = pairs.where_different(
        lambda each: "".join(each.payloads).isascii(), pairs.proven_unrelated
    )
    is_written = pairs.where_different(_is_written_in_another, pairs.text_differs & ~settled)
    return RuleResult(wrong=asks | is_written)


RULE = Rule(
    id="language-not-in-key",
    topic=Topic.KEY,
    summary="The request was in, or asked for, another language than the answer's.",
    fix="Add the language to the cache key, and compare it exactly.",
    check=check,
    order=Rule.AFTER_TEMPLATES,
)
