import re
from collections import defaultdict
from functools import cache

import polars as pl

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.log.traffic import Traffic
from cachelint.request.canonical import Answer, Request
from cachelint.text.personal_data import UNPROVEN_KINDS, Found, find_personal_data

_READERS_OF_A_PUBLIC_VALUE = 3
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
    return _is_called_theirs(found, answer)


def _is_called_theirs(found: Found, answer: Answer) -> bool:
    lead = answer.text.partition(found.text)[0][-60:]
    return bool(_CALLED_THEIRS.search(lead))


def _published_contacts(traffic: Traffic) -> set[str]:
    """Those in documents that are retrieved for many people, as a shop's own number is."""
    in_document = cache(
        lambda text: [each.text for each in find_personal_data(text) if each.kind in UNPROVEN_KINDS]
    )
    readers = defaultdict(set)
    sent = traffic.rows.filter(pl.col("request").is_not_null()).select("request", "user").unique()
    for at, user in sent.iter_rows():
        extraction = traffic.extractions[at]
        for document in extraction.documents:
            for contact in in_document(document):
                # Where users are not logged, each question stands for one.
                readers[contact].add(user or extraction.payload)
    return {each for each in readers if len(readers[each]) >= _READERS_OF_A_PUBLIC_VALUE}


def check(pairs: Pairs) -> RuleResult:
    published = cache(lambda: _published_contacts(pairs.traffic))

    def is_leak(found: Found, origin: Request | None, answer: Answer) -> bool:
        if not _is_private(found, origin, answer):
            return False
        return _is_called_theirs(found, answer) or found.text not in published()

    reveals = pairs.where_answer_reveals(is_leak)
    same_user = (pairs.hit("user") == pairs.origin("user")).fill_null(False)
    someone_else = (
        pairs.differs("user")
        | pairs.differs("tenant")
        | (pairs.differs("request_key") & ~same_user)
    )
    return RuleResult(wrong=reveals & someone_else, unsure=reveals & ~same_user)


RULE = Rule(
    id="personal-data-served",
    topic=Topic.UNFIT,
    summary="An answer with personal data or a secret was served to someone else.",
    fix="Scan answers before storing them, evict these entries, and rotate any secret.",
    check=check,
    exposes=True,
    order=1,
)
