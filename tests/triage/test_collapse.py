import csv
import random

import pytest

from tests.support.logs import UNRELATED, Log, collapsed_log, frame_of, repeating_log, sample


def test_an_entry_has_its_origin_times_and_victims(ask, source, reading):
    log = collapsed_log(tenant="acme")
    for number, row in enumerate(log):
        row["user"] = f"u{number % 4}"
    (entry,) = ask("collapse", *source(log))["entries"]
    wanted = {
        "entry": "reply-0",
        "origin_id": "r0000",
        "hits": 9,
        "unique_requests": 9,
        "tenants": 1,
        "users": 4,
    }
    assert entry.items() >= wanted.items()
    assert (entry["first_seen"], entry["last_seen"]) == (
        "2026-03-02T09:00:01Z",
        "2026-03-02T09:00:09Z",
    )


def test_repeats_give_nothing_to_evict(ask, source):
    assert ask("collapse", *source(repeating_log()))["entries"] == []


def test_the_eviction_list_is_worst_first(cli):
    rows = list(csv.DictReader(cli("collapse", "@sample", "--format", "csv").out.splitlines()))
    sizes = [int(row["unique_requests"]) for row in rows]
    assert sizes[0] == 198
    assert sizes == sorted(sizes, reverse=True)


def test_the_engines_agree_on_the_sample(ask, clickhouse, reading):
    assert (
        ask("collapse", *clickhouse.source(sample()))["entries"]
        == ask("collapse", "@sample")["entries"]
    )


@pytest.mark.parametrize("reading", ["parsed", "hashed"], indirect=True)
def test_the_engines_agree_on_tangled_origins(ask, write, clickhouse, reading):
    """Few answers, ids that are reused, fresh or missing, and links that lead nowhere."""
    rng, log = random.Random(5), Log()
    for _ in range(600):
        fields = {
            "model": f"m{rng.randrange(40)}",
            "response_body": f"Answer {rng.randrange(150)}",
            "response_id": rng.choice([None, None, f"id{rng.randrange(200)}"]),
            "cache_hit": rng.random() < 0.6,
        }
        link = (
            rng.choice([None, None, None, f"r{rng.randrange(700):04}"])
            if fields["cache_hit"]
            else None
        )
        log.miss(rng.choice(UNRELATED[:3]), origin_id=link, **fields)
    file, table = write(log), clickhouse.source(frame_of(log))
    assert ask("diversity", *table)["groups"] == ask("diversity", file)["groups"]
    assert ask("collapse", *table)["entries"] == ask("collapse", file)["entries"]
