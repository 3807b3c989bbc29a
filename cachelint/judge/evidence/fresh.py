"""The fresh answers of one workload."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

from cachelint.request.canonical import Answer, Request
from cachelint.templates.parts import Extraction
from cachelint.text.terms import Rarity, Terms, terms_of
from cachelint.text.values import numbers_in, weekday_of, words_and_numbers_in
from cachelint.text.wording import words

FEWEST_TO_LEARN_FROM = 20
_MOST_UNPROMPTED_SHARE = 0.1
_LONGEST_LABEL = 60
_ANSWERS_COUNTED = 1_000
_ANSWER_CHARACTERS_READ = 4_000

_values_of_message = lru_cache(maxsize=4096)(words_and_numbers_in)


def whole_answer(answer: Answer) -> str:
    return "\n".join([*answer.texts, *answer.tool_calls])


def is_label(answer: str) -> bool:
    """A word or three with no figure, alone or in a scrap of JSON."""
    return len(answer) <= _LONGEST_LABEL and len(words(answer)) <= 3 and not numbers_in(answer)


def values_of(request: Request) -> set[str]:
    return set().union(*map(_values_of_message, request.texts))


@dataclass(frozen=True)
class FreshAnswer:
    request: Request
    parts: Extraction
    answer: str

    @property
    def question(self) -> str:
        return self.parts.text or self.request.question


class FreshAnswers:
    """One example for each distinct request that missed."""

    def __init__(self, examples: list[FreshAnswer]) -> None:
        self.examples = examples

    @property
    def are_enough(self) -> bool:
        return len(self.examples) >= FEWEST_TO_LEARN_FROM

    @cached_property
    def answer_terms(self) -> list[Terms]:
        return [terms_of(each.answer) for each in self.examples]

    @cached_property
    def question_terms(self) -> list[Terms]:
        return [terms_of(each.question) for each in self.examples]

    @cached_property
    def answer_rarity(self) -> Rarity:
        return Rarity(self.answer_terms)

    @cached_property
    def question_rarity(self) -> Rarity:
        return Rarity(self.question_terms)

    def chance_of_same_label(self, answer: str | None) -> float:
        """That a request which has nothing to do with the origin's deserves this answer anyway.

        A classifier with two labels is right half of the time by luck. Longer answers are not.
        """
        if not (answer and is_label(answer)):
            return 0.0
        # The origin is one of those alike, which makes this the rule of succession.
        return max(self._answer_counts[answer], 1) / (max(len(self.examples), 1) + 1)

    @cached_property
    def _answer_counts(self) -> Counter[str]:
        return Counter(each.answer for each in self.examples)

    def comes_unprompted(self, value: str) -> bool:
        """Do answers hold this word or number also where their request does not?"""
        holding, unprompted = self._value_counts
        return unprompted[value] > _MOST_UNPROMPTED_SHARE * holding[value]

    @cached_property
    def _value_counts(self) -> tuple[Counter[str], Counter[str]]:
        holding: Counter[str] = Counter()
        unprompted: Counter[str] = Counter()
        for example in self.examples[:_ANSWERS_COUNTED]:
            values = words_and_numbers_in(example.answer[:_ANSWER_CHARACTERS_READ])
            holding.update(values)
            weekdays = set(map(weekday_of, example.parts.slots.values()))
            unprompted.update(values - values_of(example.request) - weekdays)
        return holding, unprompted
