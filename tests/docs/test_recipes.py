"""The --map recipes find the tenant that each gateway keeps in a place of its own."""

import json
import shlex
from pathlib import Path

import polars as pl
import pytest

from tests.docs.test_manual import LINES
from tests.support import gateways
from tests.support.logs import sample

RECIPES = {
    "portkey.jsonl": (gateways.portkey, lambda row, team: {"metadata": {"team": team}}),
    "kong.jsonl": (gateways.kong, lambda row, team: {"consumer": {"username": team}}),
    "cloudflare.jsonl": (
        gateways.cloudflare,
        lambda row, team: {"metadata": json.dumps({"team": team})},
    ),
    "spans.parquet": (
        gateways.opentelemetry,
        lambda row, team: {
            "SpanAttributes": {
                "app.cache": "hit"
                if row["SpanAttributes"].pop("litellm.cache_hit") == "true"
                else "miss",
                "app.tenant": team,
            }
            | row["SpanAttributes"]
        },
    ),
}


@pytest.mark.parametrize("name", RECIPES)
def test_recipe(name, ask):
    gateway, added = RECIPES[name]
    log = sample().sort("timestamp")
    rows = [
        row | added(row, team)
        for row, team in zip(gateways.rewritten(log, gateway), log["tenant"], strict=True)
    ]
    if name.endswith(".parquet"):
        pl.DataFrame(rows).write_parquet(name)
    else:
        Path(name).write_text(gateways.as_lines(rows))
    (line,) = (each for each in LINES if f" {name} " in each)

    def hits(*arguments):
        groups = ask(*arguments, "--by", "tenant")["groups"]
        return {each["tenant"]: (each["hits"], each["status"]) for each in groups}

    assert hits(*shlex.split(line)[1:]) == hits("diversity", "@sample")
