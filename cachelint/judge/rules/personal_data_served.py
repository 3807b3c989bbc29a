import re

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Outcome, Rule, Topic
from cachelint.request.canonical import Answer, Request
from cachelint.text.personal_data import UNPROVEN_KINDS, Found

_CALLED_THEIRS = re.compile(
    r"\b(?:your|his|her) (?:\w+ )?(?:e-?mail|phone|number|address|password)[\w ]{0,20}(?:is|:) $",
    re.IGNORECASE,
)


def _is_private(found: Found, origin: Request | None, answer: Answer) -> bool:
    """An unproven kind is private if the origin supplied it, or the answer calls it theirs."""
    if found.kind not in UNPROVEN_KINDS:
        return True
    if origin and found.text in origin.whole_text:
        return found.text not in origin.system_text
    lead = answer.text.partition(found.text)[0][-60:]
    return bool(_CALLED_THEIRS.search(lead))


def check(pairs: Pairs) -> Outcome:
    reveals = pairs.where_answer_reveals(_is_private)
    same_user = (pairs.hit("user") == pairs.origin("user")).fill_null(False)
    someone_else = (
        pairs.differs("user")
        | pairs.differs("tenant")
        | (pairs.differs("request_key") & ~same_user)
    )
    return Outcome(wrong=reveals & someone_else, unsure=reveals & ~same_user)


RULE = Rule(
    id="personal-data-served",
    topic=Topic.UNFIT,
    summary="An answer with personal data or a secret was served to someone else.",
    fix="Scan answers before storing them, evict these entries, and rotate any secret.",
    check=check,
    order=1,
)
