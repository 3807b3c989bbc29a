"""Which values of a workload belong to one person."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from cachelint.judge.evidence.fresh import values_of
from cachelint.request.canonical import Request
from cachelint.templates.parts import Extraction, bare_values, is_in_system
from cachelint.text.language import names_a_language
from cachelint.text.values import is_name, is_time

_MANY_VALUES = 8
_FEWEST_NAMES = 5
_FEWEST_QUESTIONS = 4
_STEADY_SHARE = 0.8


class Call(NamedTuple):
    user: str | None
    request: Request
    parts: Extraction


class People:
    def __init__(self, calls: Sequence[Call]) -> None:
        self._calls = calls
        self._calls_of: defaultdict[str, list[Call]] = defaultdict(list)
        for call in calls:
            if call.user is not None:
                self._calls_of[call.user].append(call)
        self.is_personal_slot = cache(self._is_personal_slot)
        self.belongs_to = cache(self._belongs_to)

    @property
    def are_known(self) -> bool:
        """Some gateways write one default user on every row."""
        return len(self._calls_of) > 1

    def _is_personal_slot(self, name: str) -> bool:
        """It stays with its user, and tells users apart, as a plan or a language does not."""
        slots = {call.parts.slots.get(name, "") for call in self._calls}
        values = [" ".join(bare_values(slot)) for slot in slots if slot]
        if 2 * sum(is_time(each) or names_a_language(each) for each in values) >= len(values):
            return False
        if not self.are_known:
            names = sum(map(is_name, values))
            return is_in_system(name) and names >= max(_FEWEST_NAMES, _STEADY_SHARE * len(values))
        users = self._calls_of.values()
        steady = sum(len({call.parts.slots.get(name) for call in calls}) == 1 for calls in users)
        tells_apart = len(values) >= min(_MANY_VALUES, _STEADY_SHARE * len(users))
        return tells_apart and steady >= _STEADY_SHARE * len(users)

    def _belongs_to(self, value: str, user: str) -> bool:
        """It is in this user's requests whatever they ask, and in nobody else's."""
        own = self._calls_of.get(user, [])
        holding = [call for call in own if value in values_of(call.request)]
        if len({call.parts.text for call in holding}) < _FEWEST_QUESTIONS:
            return False
        return len(holding) >= _STEADY_SHARE * len(own) and not any(
            call.user != user and value in values_of(call.request) for call in self._calls
        )
