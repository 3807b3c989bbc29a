"""Whether the value of a slot reaches the answer."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property

from scipy.special import bdtrc

from cachelint.judge.evidence.fresh import FEWEST_TO_LEARN_FROM, FreshAnswers
from cachelint.templates.carried import carried_from_slot
from cachelint.templates.parts import bare_values
from cachelint.text.terms import Terms, terms_of
from cachelint.text.values import is_name, is_stamp, is_time, weekday_of, words_and_numbers_in

_FALSE_FINDING_CHANCE = 0.01
_FEWEST_HOLDERS = 3
_FEWEST_OF_A_VALUE = 10
_FEWEST_NAMES = 8
_SIMILAR_QUESTIONS = 0.5
_LIKE_ANSWERS = 0.8


class Reach(Enum):
    CARRIED = auto()
    """The answer repeats the origin's value."""
    FOLLOWED = auto()
    """The answer says what fresh answers say only under the origin's value."""
    FIGURES = auto()
    """The answer states figures that go with the origin's value."""
    UNKNOWN = auto()
    NONE = auto()


class SlotEvidence:
    def __init__(self, fresh: FreshAnswers, name: str, is_personal: bool) -> None:
        self._is_personal = is_personal
        self._fresh = fresh
        self._name = name
        self._examples_of: defaultdict[str, list[int]] = defaultdict(list)
        seen = set()
        for number, example in enumerate(fresh.examples):
            value = example.parts.slots.get(name)
            # One question asked again and again would make its own answer look typical.
            if value is not None and (value, example.question) not in seen:
                seen.add((value, example.question))
                self._examples_of[value].append(number)

    def reach(self, ours: str, theirs: str, question: str, answer: str | None) -> Reach:
        """`theirs` is the origin's value. `answer` is `None` where a replay does not know it."""
        if answer is None:
            is_inert = self._could_show(ours, theirs) and not self._typical_terms
            return Reach.NONE if is_inert else Reach.UNKNOWN
        if self.carried(ours, theirs, answer):
            return Reach.CARRIED
        typical = self._typical_terms.get(theirs, frozenset()) & terms_of(answer)
        if typical and self._are_missing_under(ours, theirs, typical, question):
            return Reach.FOLLOWED
        if typical:
            return Reach.UNKNOWN
        if self._could_show(ours, theirs) and (self._is_label or not self._typical_terms):
            return Reach.NONE
        return Reach.NONE if self._was_also_given_under(ours, answer) else Reach.UNKNOWN

    def carried(self, ours: str, theirs: str, answer: str) -> set[str]:
        own = {weekday_of(ours), *words_and_numbers_in(ours), *map(str.lower, bare_values(ours))}
        values = carried_from_slot(theirs, answer) - own
        return {
            value
            for value in values
            if not (is_time(value) and value in ours) and not self._fresh.comes_unprompted(value)
        }

    @cached_property
    def _is_label(self) -> bool:
        """A time, an id or a person's name, as against a setting with a few values."""
        values = [" ".join(bare_values(value)) for value in self._examples_of]
        are_names = len(values) >= _FEWEST_NAMES and (
            self._is_personal or _most(map(is_name, values))
        )
        return are_names or _most(map(is_stamp, values))

    def _could_show(self, ours: str, theirs: str) -> bool:
        """Are there answers enough that they would show it, if they followed the slot?"""
        sizes = {value: len(numbers) for value, numbers in self._examples_of.items()}
        if self._is_label:
            return len(sizes) > 1 and sum(sizes.values()) >= FEWEST_TO_LEARN_FROM
        return min(sizes.get(ours, 0), sizes.get(theirs, 0)) >= _FEWEST_OF_A_VALUE

    @cached_property
    def _own_terms(self) -> dict[int, Terms]:
        """Of each answer, without what it repeats from its question and its slots."""
        fresh = self._fresh
        return {
            number: fresh.answer_terms[number]
            - fresh.question_terms[number]
            - terms_of(" ".join(fresh.examples[number].parts.slots.values()))
            for numbers in self._examples_of.values()
            for number in numbers
        }

    @cached_property
    def _typical_terms(self) -> dict[str, Terms]:
        """For each value, the terms that its answers hold more often than chance explains."""
        everywhere = Counter(term for terms in self._own_terms.values() for term in terms)
        counts = {
            (value, term): count
            for value in self._examples_of
            for term, count in self._term_counts(value).items()
            if count >= _FEWEST_HOLDERS
        }
        typical = defaultdict(set)
        for (value, term), count in counts.items():
            size = len(self._examples_of[value])
            # A cache absorbs the popular questions first, so topics drift with the date.
            if is_time(value) and count < size / 2:
                continue
            chance = bdtrc(count - 1, everywhere[term], size / len(self._own_terms))
            if chance * len(counts) < _FALSE_FINDING_CHANCE:
                typical[value].add(term)
        return {value: frozenset(terms) for value, terms in typical.items()}

    def _term_counts(self, value: str) -> Counter[str]:
        numbers = self._examples_of.get(value, ())
        return Counter(term for number in numbers for term in self._own_terms[number])

    def _are_missing_under(self, ours: str, theirs: str, typical: Terms, question: str) -> bool:
        """Would some of these terms have shown under our value, if it made no difference?"""
        numbers = self._examples_of.get(ours, [])
        unseen = typical - frozenset().union(*(self._own_terms[at] for at in numbers))
        if not unseen:
            return False
        counts, size = self._term_counts(theirs), len(self._examples_of[theirs])
        if len(numbers) >= _FEWEST_HOLDERS and max(counts[term] for term in unseen) >= size / 2:
            return True
        if self._typical_terms.get(ours):
            return True
        # Terms of one topic are missing only if that topic was asked about.
        asked, fresh = terms_of(question), self._fresh
        return any(
            fresh.question_rarity.overlap(asked, fresh.question_terms[at]) >= _SIMILAR_QUESTIONS
            for at in numbers
        )

    def _was_also_given_under(self, ours: str, answer: str) -> bool:
        terms, fresh = terms_of(answer), self._fresh
        figures = {term for term in terms if not term.isalpha()}
        return any(
            figures <= fresh.answer_terms[at]
            and fresh.answer_rarity.overlap(terms, fresh.answer_terms[at]) >= _LIKE_ANSWERS
            for at in self._examples_of.get(ours, ())
        )


def _most(tests: Iterable[bool]) -> bool:
    results = list(tests)
    return sum(results) > 0.8 * len(results)
