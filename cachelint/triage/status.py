"""From an engine's counts and its sample of differing hits to a status."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from cachelint.log.source import Bodies, LogSource, SampledPair, Tally
from cachelint.request.canonical import Request
from cachelint.request.parse import PastLimit, parse_request
from cachelint.templates.learning import learn_templates
from cachelint.text.shared_wording import (
    COLLAPSED_MIN_HITS,
    COLLAPSED_SHARE,
    UNRELATED_BELOW,
    similarities,
)

_SAMPLE_SIZE = 200
_SMALLEST_SAMPLE = 20
_PAIRS_IN_ALL = 4_000
# Drawn only to clear a group whose whole first sample differed in nothing but spelling.
_CLEARING_SAMPLE_SIZE = 5_000


class Status(StrEnum):
    """Worst first."""

    COLLAPSED = "collapsed"
    WATCH = "watch"
    OK = "ok"

    @property
    def rank(self) -> int:
        return list(Status).index(self)


@dataclass(frozen=True)
class Assessment:
    tally: Tally
    sampled: int = 0
    cleared: int = 0
    """Sampled hits that differ only in white space, Unicode form, key order or tool-call ids."""
    unrelated: int = 0
    """Sampled hits whose payload has little in common with their origin's."""

    @property
    def differing(self) -> int:
        return self.tally.differing - self.cleared

    @property
    def unrelated_share(self) -> float | None:
        """Of the differing hits. One with several possible origins cannot count as unrelated."""
        if not self.sampled or not self.differing:
            return None
        comparable = self.tally.differing - self.tally.ambiguous
        return self.unrelated / self.sampled * comparable / self.differing

    @property
    def status(self) -> Status:
        if self.unrelated >= COLLAPSED_MIN_HITS and (self.unrelated_share or 0) >= COLLAPSED_SHARE:
            return Status.COLLAPSED
        return Status.WATCH if self.differing or self.tally.unchecked else Status.OK


def assess(source: LogSource, by: Sequence[str] | None, max_groups: int) -> list[Assessment]:
    with source.progress("Counting", None):
        tallies = source.tally(by, max_groups, _SAMPLE_SIZE)
    assessments = {
        tuple(each.tally.values): each for each in _compare(source, tallies, _PAIRS_IN_ALL)
    }
    clearable = {
        values
        for values, each in assessments.items()
        if 0 < each.sampled == each.cleared < each.tally.differing <= _CLEARING_SAMPLE_SIZE
    }
    if clearable:
        tallies = source.tally(by, max_groups, _CLEARING_SAMPLE_SIZE)
        again = [tally for tally in tallies if tuple(tally.values) in clearable]
        for each in _compare(source, again, 4 * _CLEARING_SAMPLE_SIZE):
            assessments[tuple(each.tally.values)] = each
    return list(assessments.values())


def _compare(source: LogSource, tallies: list[Tally], budget: int) -> list[Assessment]:
    samples = _share_out([tally.pairs for tally in tallies], budget)
    locators = {locator for sample in samples for pair in sample for locator in pair[:2]}
    bodies = source.bodies(locators) if locators and "request_body" in source.columns else {}
    parsed = {
        body: _parsed(body, "hits_lack_settings" in source.columns) for body in set(bodies.values())
    }
    requests: dict[int, Request] = {
        locator: request for locator, body in bodies.items() if (request := parsed[body])
    }
    templates = learn_templates(requests.values())
    payloads = {
        locator: templates.extract(each).variable_text for locator, each in requests.items()
    }
    keys = {locator: each.key for locator, each in requests.items()}
    compared = [
        (hit, peer) for sample in samples for hit, peer, _ in sample if hit in keys and peer in keys
    ]
    texts = [(payloads[hit], payloads[peer]) for hit, peer in compared]
    similarity = dict(zip(compared, similarities(texts, payloads.values()), strict=True))

    assessments = []
    for tally, sample in zip(tallies, samples, strict=True):
        pairs = [pair for pair in sample if pair.hit in requests and pair.peer in requests]
        cleared = unrelated = 0
        for hit, peer, same_scope in pairs:
            if keys[hit] == keys[peer]:
                cleared += same_scope and not (requests[hit].partial or requests[peer].partial)
            else:
                unrelated += similarity[hit, peer] < UNRELATED_BELOW
        assessments.append(Assessment(tally, len(pairs), cleared, unrelated))
    return assessments


def _parsed(bodies: Bodies, without_settings: bool) -> Request | None:
    try:
        request = parse_request(*bodies)
    except PastLimit:
        return None
    return replace(request, settings={}) if request and without_settings else request


def _share_out(samples: list[list[SampledPair]], budget: int) -> list[list[SampledPair]]:
    """Cut the samples down to the budget, evenly. If it still runs out, the worst keep theirs."""
    waiting = sum(map(bool, samples))
    shares = []
    for sample in samples:
        size = max(_SMALLEST_SAMPLE, budget // max(waiting, 1)) if budget > 0 else 0
        shares.append(sample[:size])
        budget -= len(shares[-1])
        waiting -= bool(sample)
    return shares
