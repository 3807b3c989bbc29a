"""Texts that stand for many requests, as their fresh answers show.

Such a text is a logger's phrase, or a start that the requests shared before they were cut.
"""

from collections.abc import Sequence
from itertools import combinations
from statistics import mean

import polars as pl

from cachelint.request.canonical import Answer, Request
from cachelint.request.doubts import shares_a_word
from cachelint.request.length_limits import breaks_off
from cachelint.request.marks import may_be_a_stand_in
from cachelint.text.wording import words

_FEWEST_ANSWERS = 3
_ANSWERS_READ = 8
_MOST_WORDS = 4
_LEAST_LIKENESS = 0.15
_SHORTEST_START = 40


def stand_in_requests(
    rows: pl.DataFrame, requests: Sequence[Request], answers: Sequence[Answer]
) -> set[int]:
    """Their places in `requests`."""
    asked = (
        rows.select("request", "answer_number", "answer", "cache_hit")
        .filter(~pl.col("cache_hit"))
        .drop_nulls()
        .unique(["request", "answer"], keep="first", maintain_order=True)
    )
    varied = (
        asked.filter(pl.len().over("request") >= _FEWEST_ANSWERS)
        .group_by("request")
        .agg(pl.len(), pl.col("answer_number").head(_ANSWERS_READ))
    )
    phrases: dict[int, list[Answer]] = {}
    unfinished: dict[int, list[Answer]] = {}
    covered = 0
    for at, count, answer_numbers in varied.iter_rows():
        given, text = [answers[each] for each in answer_numbers], _last_text(requests[at])
        if _is_a_phrase(text) and not _take_it_up(given, text):
            phrases[at] = given
            covered += count
        elif len(text) >= _SHORTEST_START and breaks_off(text):
            unfinished[at] = given
    found = {at for at, given in (phrases | unfinished).items() if _are_unrelated(given)}
    # Where such phrases are most of the log, the rarer ones are stand-ins too.
    if 2 * covered > len(asked) and not _follow_their_phrase(list(phrases.values())):
        found.update(at for at, each in enumerate(requests) if _is_a_phrase(_last_text(each)))
    return found


def _last_text(request: Request) -> str:
    last = request.messages[-1]
    return "" if last.media or last.tool_traffic else last.sent_text


def _is_a_phrase(text: str) -> bool:
    return may_be_a_stand_in(text) and 0 < len(words(text)) <= _MOST_WORDS


def _take_it_up(answers: list[Answer], phrase: str) -> bool:
    return 2 * sum(shares_a_word(phrase, each.text) for each in answers) >= len(answers)


def _are_unrelated(answers: list[Answer]) -> bool:
    """They share next to no words, and no one token count says that they had one request."""
    counts = {each.input_tokens for each in answers}
    has_one_count = len(counts) == 1 and all(counts)
    return not has_one_count and _likeness(answers) < _LEAST_LIKENESS


def _follow_their_phrase(groups: list[list[Answer]]) -> bool:
    """As with a menu's keywords: the answers to one are more alike than those to several."""
    if len(groups) < 2:
        return False
    across = _likeness([answers[0] for answers in groups[:_ANSWERS_READ]])
    return mean(map(_likeness, groups)) > across + _LEAST_LIKENESS


def _likeness(answers: list[Answer]) -> float:
    """The share of their words that two of them have in common, on average."""
    vocabularies = [set(words(each.text.lower())) for each in answers]
    return mean(len(a & b) / max(len(a | b), 1) for a, b in combinations(vocabularies, 2))
