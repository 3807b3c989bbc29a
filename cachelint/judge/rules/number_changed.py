from cachelint.judge.difference import Difference, without_stamps
from cachelint.judge.rule import Outcome, Rule, Topic
from cachelint.text.edits import numbers, without_numbers

# Far quicker than a pattern, and it settles most pairs.
_NO_FIGURES = str.maketrans("", "", "0123456789.,:/-")


def _only_numbers_differ(difference: Difference) -> bool:
    ours, theirs = map(without_stamps, difference.texts)
    is_ascii = ours.isascii() and theirs.isascii()
    if is_ascii and ours.translate(_NO_FIGURES) != theirs.translate(_NO_FIGURES):
        return False
    return without_numbers(ours) == without_numbers(theirs) and numbers(ours) != numbers(theirs)


RULE = Rule(
    id="number-changed",
    topic=Topic.EMBEDDING,
    summary="The requests are the same but for a number.",
    fix="Serve only when the numbers in the payload match, or its fingerprint does.",
    check=lambda pairs: Outcome(
        wrong=pairs.where_different(_only_numbers_differ, pairs.text_differs)
    ),
    order=33,
)
