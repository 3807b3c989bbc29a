"""Have an LLM label a sample."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import polars as pl

from cachelint.errors import OutOfCalls
from cachelint.judge.pairs import Pairs
from cachelint.labels.labels import BY_LLM
from cachelint.request.canonical import Request
from cachelint.request.embedded_json import dump_json

if TYPE_CHECKING:
    from cachelint.models.llm import LanguageModel


def ask_llm(
    llm: "LanguageModel", pairs: Pairs, places: pl.Series
) -> Iterator[tuple[bool | None, str]]:
    """The label and the labeller of each pair, until the calls run out."""
    requests = pairs.traffic.requests
    numbers = zip(
        pairs.origin("request").gather(places), pairs.hit("request").gather(places), strict=True
    )
    with pairs.models.progress(f"Asking {llm.model}", len(places)) as advance, suppress(OutOfCalls):
        for origin, hit in numbers:
            cached, new = transcript(requests[origin]), transcript(requests[hit])
            label = llm.same_answer(cached, new, pairs.traffic.slot_values(origin, hit))
            yield label, f"{BY_LLM} by {llm.model}"
            advance(1)


def transcript(request: Request) -> str:
    lines = [
        " ".join([f"{each.role}:", each.text, *each.tool_traffic]) for each in request.messages
    ]
    settings = {name: value for name, value in request.settings.items() if name != "model"}
    return "\n".join([*lines, *[f"settings: {dump_json(settings)}"] * bool(settings)])
