"""Where the figures in a workload's answers come from: the question, a slot, or nowhere."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache, cached_property
from itertools import combinations, islice
from typing import NamedTuple

from cachelint.judge.evidence.fresh import FreshAnswers
from cachelint.request.canonical import Request
from cachelint.text.terms import Terms, is_number, terms_of
from cachelint.text.values import figures_in, without_dates

_ANSWERS_COMPARED = 300
_SAME_FORM = 0.7
_FEWEST_CASES = 3
_MOSTLY = 0.7
_SELDOM = 0.3


class Dependence(Enum):
    FOLLOWS = auto()
    UNKNOWN = auto()
    NONE = auto()


class _Stated(NamedTuple):
    """An answer with figures that its request does not hold."""

    example: int
    form: Terms
    figures: set[str]


class FigureEvidence:
    def __init__(self, fresh: FreshAnswers) -> None:
        self._fresh = fresh
        self.dependence_on = cache(self._dependence_on)
        self._others_differ = cache(self._other_answers_differ)

    @cached_property
    def come_from_questions(self) -> bool:
        """Where a question has a figure, does its answer usually repeat one?"""
        repeats = [
            bool(asked & figures_in(each.answer))
            for each in self._fresh.examples
            if (asked := figures_in(each.question))
        ]
        return len(repeats) >= 2 * _FEWEST_CASES and sum(repeats) >= _MOSTLY * len(repeats)

    def vary(self, answer: str, request: Request) -> bool:
        """Do answers of this form state other figures, as a forecast or a balance does?"""
        if not (figures := _unprompted(answer, request)):
            return False
        return self._others_differ(answer, frozenset(figures))

    def _other_answers_differ(self, answer: str, figures: frozenset[str]) -> bool:
        form, overlap = _form(answer), self._fresh.answer_rarity.overlap
        return any(
            not (figures <= other.figures or other.figures <= figures)
            and overlap(form, other.form) >= _SAME_FORM
            for other in self._stated
        )

    def _dependence_on(self, slot: str) -> Dependence:
        """Of the figures that vary: are they equal just where this slot is?"""
        same_value: list[bool] = []
        other_value: list[bool] = []
        for first, second in self._twins_that_vary:
            ours, theirs = (self._fresh.examples[each.example].parts for each in (first, second))
            agreements = (
                same_value if ours.slots.get(slot) == theirs.slots.get(slot) else other_value
            )
            agreements.append(first.figures == second.figures)
        if min(len(same_value), len(other_value)) < _FEWEST_CASES:
            return Dependence.UNKNOWN
        # A slot that only goes with the real cause, as a name with a city, explains few agreements.
        explains_most = sum(same_value) >= max(2 * _FEWEST_CASES, sum(other_value))
        if explains_most and _share(other_value) <= _SELDOM * _share(same_value):
            return Dependence.FOLLOWS
        is_alike = _share(other_value) >= _MOSTLY * _share(same_value)
        return (
            Dependence.NONE
            if is_alike and sum(other_value) >= _FEWEST_CASES
            else Dependence.UNKNOWN
        )

    @cached_property
    def _stated(self) -> list[_Stated]:
        return list(islice(self._all_stated(), _ANSWERS_COMPARED))

    def _all_stated(self) -> Iterator[_Stated]:
        for at, each in enumerate(self._fresh.examples):
            if figures := _unprompted(each.answer, each.request):
                yield _Stated(at, _form(each.answer), figures)

    @cached_property
    def _twins_that_vary(self) -> list[tuple[_Stated, _Stated]]:
        """Pairs of one form, but for the forms that always state the same."""
        overlap = self._fresh.answer_rarity.overlap
        twins = [
            (first, second)
            for first, second in combinations(self._stated, 2)
            if overlap(first.form, second.form) >= _SAME_FORM
        ]
        varying = {
            each.example for pair in twins if pair[0].figures != pair[1].figures for each in pair
        }
        return [pair for pair in twins if pair[0].example in varying]


def _unprompted(answer: str, request: Request) -> set[str]:
    stated = figures_in(answer)
    return stated and stated - figures_in(without_dates(request.whole_text))


def _form(answer: str) -> Terms:
    return frozenset(term for term in terms_of(answer) if not is_number(term))


def _share(tests: list[bool]) -> float:
    return sum(tests) / len(tests)
