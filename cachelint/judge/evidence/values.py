"""Numbers and names that an answer took from its own request, and the hit's request lacks."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from cachelint.judge.difference import Difference
from cachelint.judge.evidence.fresh import FreshAnswers, values_of
from cachelint.text.edits import numbers
from cachelint.text.terms import stem_of, terms_of
from cachelint.text.values import capitalised_in, lower_case_in, numbers_in, words_and_numbers_in

Find = Callable[[str], set[str]]
_TELLING_NUMBER_LENGTH = 3


class Carried(NamedTuple):
    values: set[str]
    is_telling: bool
    """One name may be a detail that the hit left out, or another word for the same thing."""


def carried_values(difference: Difference, answer: str, fresh: FreshAnswers) -> Carried:
    """From the origin's question, history or tool results. Slots and documents have own tests."""
    parts = difference.theirs
    values = _echoed(difference.origin.texts, answer)
    if values:
        values = values - values_of(difference.hit) - set(numbers(difference.texts[0]))
    if values and (parts.documents or parts.slots):
        elsewhere = words_and_numbers_in("\n".join([*parts.documents, *parts.slots.values()]))
        values -= elsewhere - words_and_numbers_in(difference.texts[1])
    if values and difference.theirs.system_template != difference.ours.system_template:
        values -= words_and_numbers_in(difference.origin.system_text)
    values = {value for value in values if not fresh.comes_unprompted(value)}
    return Carried(values, bool(values) and _is_telling(values, difference))


def copied_share(difference: Difference, answer: str, fresh: FreshAnswers) -> float:
    """How much of the answer is words of the origin's question that the hit does not use.

    It finds what has no capital and no digit, such as a column's name in a query.
    """
    ours, theirs = difference.texts
    said = terms_of(answer)
    missing = (said & terms_of(theirs)) - terms_of(ours)
    if not (missing and fresh.are_enough):
        return 0.0
    copied = {
        stem
        for word in words_and_numbers_in(answer)
        if (stem := stem_of(word)) in missing and not fresh.comes_unprompted(word)
    }
    return fresh.answer_rarity.weight(copied) / fresh.answer_rarity.weight(said)


@lru_cache(maxsize=4096)
def _echoed(request: tuple[str, ...], answer: str) -> set[str]:
    """A capital makes a name only in mid-sentence, and only if neither text does without it."""
    names = _those_found(capitalised_in(answer), capitalised_in, request)
    names = _those_found(names, _capitalised_mid_sentence, (answer, *request))
    names -= _those_found(names, lower_case_in, (answer, *request))
    return names | _those_found(numbers_in(answer), numbers_in, request)


def _those_found(values: set[str], find: Find, texts: tuple[str, ...]) -> set[str]:
    if not values:
        return set()
    return set().union(*(values & _found_in(text, find) for text in texts))


@lru_cache(maxsize=4096)
def _found_in(text: str, find: Find) -> set[str]:
    """Text by text, so that a system prompt is searched once and not in every request."""
    return find(text)


def _capitalised_mid_sentence(text: str) -> set[str]:
    return capitalised_in(text, mid_sentence=True)


def _is_telling(values: set[str], difference: Difference) -> bool:
    """A long number is. So are many values, or one in whose place the hit has another."""
    figures = {value for value in values if not value.isalpha()}
    names = values - figures
    if len(values) > 3 or any(len(each) >= _TELLING_NUMBER_LENGTH for each in figures):
        return True
    theirs = values_of(difference.origin) | set(numbers(difference.texts[1]))
    hit = difference.hit.whole_text
    if figures and numbers_in(hit) - theirs:
        return True
    rivals = capitalised_in(difference.texts[0], mid_sentence=True) - theirs
    return bool(names and rivals) and not _abbreviates(names, rivals)


def _abbreviates(names: set[str], others: set[str]) -> bool:
    """As UK does United Kingdom, and Mum's does Mum."""
    for short, long in ((names, others), (others, names)):
        initials = sorted(name[0] for name in long)
        if any(sorted(name) == initials or name[:-1] in long for name in short):
            return True
    return False
