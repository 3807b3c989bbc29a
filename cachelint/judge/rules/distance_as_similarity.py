from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic

_MIN_HITS = 3
_MIN_SHARE = 0.2


def check(pairs: Pairs) -> RuleResult:
    logged = pairs.hit("similarity")
    repeats = logged.filter(
        (pairs.hit("request_key") == pairs.origin("request_key")).fill_null(False)
    )
    # A repeated request scores 1 as a similarity and 0 as a distance.
    is_distance = bool(repeats.count()) and repeats.abs().median() < 0.05  # type: ignore[operator]
    far = ((logged > 0.5) if is_distance else (logged < 0.5)).fill_null(False)
    # Or the score is high just where the texts share nothing, with no template to blame.
    inverted = pairs.where_different(
        lambda each: each.constant.share < 0.3, pairs.unrelated & (logged >= 0.7).fill_null(False)
    )
    suspect = far | inverted
    if suspect.sum() < max(_MIN_HITS, _MIN_SHARE * logged.count()):
        return RuleResult()
    detail = f"The median logged score of these hits is {logged.filter(suspect).median():.2f}."  # type: ignore[str-bytes-safe]
    return RuleResult(wrong=suspect & pairs.mismatched, noted=suspect, detail=detail)


RULE = Rule(
    id="distance-as-similarity",
    topic=Topic.EMBEDDING,
    summary="The logged scores suggest that a distance was taken for a similarity.",
    fix="Check the threshold's unit: a cosine distance of 0.05 is a similarity of 0.95.",
    check=check,
    needs=("similarity",),
    explains=True,
    order=35,
)
