import re

from cachelint.judge.difference import Difference, without_stamps
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.served import Served
from cachelint.text.edits import numbers, without_numbers
from cachelint.text.terms import terms_of
from cachelint.text.values import figures_in, numbers_in

_TERMS_OF_AN_EXPLANATION = 12
_DIGIT = re.compile(r"\d")
# Far quicker than a pattern, and it settles most pairs.
_NO_FIGURES = str.maketrans("", "", "0123456789.,:/-")


def _only_numbers_differ(difference: Difference) -> bool:
    ours, theirs = map(without_stamps, difference.texts)
    is_ascii = ours.isascii() and theirs.isascii()
    if is_ascii and ours.translate(_NO_FIGURES) != theirs.translate(_NO_FIGURES):
        return False
    return without_numbers(ours) == without_numbers(theirs) and numbers(ours) != numbers(theirs)


def _figures(difference: Difference) -> tuple[set[str], set[str]]:
    """Those that only the hit's question has, and those that only the origin's has."""
    ours, theirs = (
        figures_in(" ".join(numbers(without_stamps(each)))) for each in difference.texts
    )
    return ours - theirs, theirs - ours


def _has_other_figures(difference: Difference) -> bool:
    has_digits = any(_DIGIT.search(text) for text in difference.texts)
    return has_digits and any(_figures(difference))


def _other_figures_matter(served: Served) -> bool:
    """A help desk says the same about a fee of 5 as about a fee of 3. An alarm clock does not."""
    evidence = served.evidence
    if evidence.figures.come_from_questions:
        return True
    has_many_answers = evidence.fresh.are_enough and not evidence.strictness.has_few_forms
    return has_many_answers and all(_figures(served.difference))


def _answers_pass_figures_by(served: Served) -> bool:
    """Its answers take a few forms, and this one explains at length, with no figure at all."""
    answer = served.answer or ""
    explains = len(terms_of(answer)) >= _TERMS_OF_AN_EXPLANATION and not numbers_in(answer)
    return explains and served.evidence.strictness.has_few_forms


def check(pairs: Pairs) -> RuleResult:
    only_numbers = pairs.where_different(_only_numbers_differ, pairs.text_differs)
    may_not_matter = pairs.examine(_answers_pass_figures_by, only_numbers).where(bool)
    other_numbers = pairs.where_different(
        _has_other_figures, pairs.text_differs & ~(only_numbers | pairs.proven_unrelated)
    )
    return RuleResult(
        wrong=only_numbers & ~may_not_matter,
        likely=pairs.examine(_other_figures_matter, other_numbers).where(bool),
        unsure=may_not_matter,
    )


RULE = Rule(
    id="number-changed",
    topic=Topic.EMBEDDING,
    summary="The requests differ in a number.",
    fix="Serve only when the numbers in the question match, or its fingerprint does.",
    check=check,
    order=33,
)
