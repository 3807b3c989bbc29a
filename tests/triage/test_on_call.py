"""What is around triage: exit codes, metrics, a split, times of day, and a complaint's ids."""

import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families

from cachelint.errors import InputError
from cachelint.log import hit_sample, window
from cachelint.log.window import Window
from tests.support.logs import UNRELATED, Log, collapsed_log, frame_of, repeating_log, sample

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
needs_promtool = pytest.mark.skipif(
    not shutil.which("promtool"), reason="promtool is not installed"
)


def gauges(text):
    families = text_string_to_metric_families(text)
    return {(each.name, *each.labels.values()): each.value for f in families for each in f.samples}


def fixed_at_ten(evicted=True):
    """Collapsed from nine, and only repeats from ten."""
    log = collapsed_log()
    origin = log.miss("Where is my parcel?", after=timedelta(hours=1))
    for _ in range(20):
        log.hit("Where is my parcel?", origin)
    if not evicted:
        log.hit(UNRELATED[1], log[0])
    return log


@pytest.mark.parametrize(
    ("log", "codes"),
    [(collapsed_log(), (1, 1)), (collapsed_log()[:3], (0, 1)), (repeating_log(1), (0, 0))],
)
def test_fail_on(cli, write, log, codes):
    runs = [cli("diversity", write(log), "--fail-on", each) for each in ("collapsed", "watch")]
    assert tuple(run.code for run in runs) == codes
    assert cli("diversity", write(log)).code == 0


def test_fail_on_cannot_pass_on_unreadable_rows(cli, source):
    log = frame_of(repeating_log(1)).with_columns(pl.col("cache_hit").cast(pl.String))
    log[15, "cache_hit"] = "a secret"
    result = cli("diversity", *source(log), "--fail-on", "watch")
    assert (result.code, "1 row could not be read" in result.text) == (3, True)
    assert "secret" not in result.text


def test_fail_on_cannot_pass_where_no_hit_was_checked(cli, write):
    log = write(repeating_log(1, response_body=""))
    assert cli("diversity", log, "--fail-on", "collapsed").code == 3


def test_metrics(cli, write):
    name = 'a "b"\\\nc'
    found = gauges(cli("diversity", write(collapsed_log(model=name)), "--format", "prometheus").out)
    assert (found["cachelint_status", name], found["cachelint_wrong_share", name]) == (2, 1)
    assert found["cachelint_window_hits", "diversity"] == 9


@pytest.mark.parametrize("command", [["diversity", "--fail-on", "watch"], ["audit", "--no-model"]])
def test_a_quiet_window_is_a_metric(cli, source, command):
    result = cli(*command, *source(collapsed_log()[:1]), "--format", "prometheus")
    found = gauges(result.out)
    assert (result.code, result.err) == (0, "")
    assert found["cachelint_window_hits", command[0]] == 0
    assert found["cachelint_window_requests", command[0]] == 1


def test_an_audit_as_metrics(cli, write):
    flags = "--no-model", "--format", "prometheus", "--split-at", "10:00"
    found = gauges(cli("audit", write(fixed_at_ten()), *flags).out)
    assert found["cachelint_audit_group_wrong_hits", "model", "small"] == 9
    assert found["cachelint_audit_period_wrong_hits", "after"] == 0


def run_the_recipe(*arguments):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [EXAMPLES / "cachelint-metrics.sh", ".", *arguments]
    return subprocess.run(command, env=os.environ | {"PATH": path}, check=False).returncode


def test_the_cron_recipe(write):
    now = datetime.now(UTC) - timedelta(minutes=5)
    log = frame_of(collapsed_log()).with_columns(timestamp=now)
    assert run_the_recipe(write(log)) == 0
    written = Path("cachelint.prom").read_text()
    assert gauges(written)["cachelint_status", "small"] == 2
    assert run_the_recipe("nowhere.parquet") == 2
    assert [each.read_text() for each in Path().glob("cachelint.*")] == [written]


@needs_promtool
@pytest.mark.parametrize("command", [["diversity"], ["audit", "--no-model"]])
def test_promtool_accepts_the_metrics(cli, write, command):
    log = frame_of(fixed_at_ten()).with_columns(pl.lit("x").alias("1 odd-name"))
    flags = "--by", "1 odd-name", "--split-at", "10:00", "--format", "prometheus"
    text = cli(*command, write(log), *flags).out
    assert "cachelint_" in text
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)


@needs_promtool
@pytest.mark.parametrize(
    ("log", "firing"),
    [
        (collapsed_log(), ["SemanticCacheCollapsed"]),
        (repeating_log(1), []),
        (collapsed_log()[:1], []),
        (None, ["CachelintNotRunning"]),
    ],
)
def test_the_alerts_fire_on_real_output(cli, write, log, firing):
    text = cli("diversity", write(log), "--format", "prometheus").out if log else ""
    samples = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    series = [{"series": name, "values": f"{float(value):f}+0x60"} for name, value in samples]
    expected = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing]
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    check = {"expr": query, "eval_time": "45m", "exp_samples": expected}
    case = {"interval": "1m", "input_series": series, "promql_expr_test": [check]}
    rules = str(EXAMPLES / "alerts.yml")
    Path("case.yml").write_text(json.dumps({"rule_files": [rules], "tests": [case]}))
    subprocess.run(["promtool", "check", "rules", rules], check=True)
    subprocess.run(["promtool", "test", "rules", "case.yml"], check=True)


def test_a_split_shows_whether_a_deploy_fixed_it(ask, cli, source, reading):
    flags = *source(fixed_at_ten()), "--split-at", "2026-03-02T10:00"
    result = ask("diversity", *flags)
    periods = {each["period"]: (each["hits"], each["status"]) for each in result["groups"]}
    assert (periods, result["status"]) == ({"before": (9, "collapsed"), "after": (20, "ok")}, "ok")
    shown = cli("diversity", *flags, "--fail-on", "watch")
    assert (shown.code, "small 9 9 100% collapsed 20 0 - ok" in shown.text.replace("<=", "")) == (
        0,
        True,
    )


def test_silence_after_a_split_is_no_fix(cli, write):
    result = cli(
        "diversity", write(collapsed_log()), "--split-at", "2026-03-03", "--fail-on", "watch"
    )
    assert (result.code, "No hit came after it" in result.text) == (3, True)


def test_a_split_audit_names_the_old_entries(ask, write):
    split = ask("audit", write(fixed_at_ten(evicted=False)), "--no-model", "--split-at", "10:00")[
        "split"
    ]
    assert (split["before"]["wrong"], split["after"]["wrong"], split["after"]["hits"]) == (9, 1, 21)
    assert "rate fell. Entries written before it served 1 of" in split["summary"]


@pytest.mark.parametrize("columns", [[], ["request_body", "response_body"]])
def test_a_split_report(cli, write, columns):
    hashes = {f"{name}_hash": pl.col(f"{name}_body").hash() for name in ("request", "response")}
    log = frame_of(fixed_at_ten()).with_columns(**hashes).drop(columns)
    assert cli("report", write(log), "--no-model", "--split-at", "10:00", "-o", "r.html").code == 0
    page = Path("r.html").read_text()
    assert "Before 2026-03-02 10:00:00 UTC" in page
    assert "2026-03-02T10:00:00+00:00" in page


def test_an_audit_by_minute(ask, write):
    by = ask("audit", write(fixed_at_ten()), "--no-model", "--by", "minute")["by"]["minute"]
    assert [each["value"] for each in by] == ["2026-03-02 09:00", "2026-03-02 10:00"]


@pytest.mark.parametrize(
    ("since", "words"),
    [("2026-03-01", ": since 2026-03-02 09:00:01"), ("2026-03-02T09:00:02", "at least since")],
)
def test_since_when_and_last_seen(ask, source, since, words):
    summary = ask("diversity", *source(fixed_at_ten()), "--since", since)["summary"]
    assert words in summary
    assert "last seen 2026-03-02 09:00:09 UTC" in summary


@pytest.mark.parametrize(
    ("since", "until", "wanted"),
    [
        ("14:23", None, "2026-03-02 14:23:00 UTC to now"),
        ("9:05:30", None, "2026-03-02 09:05:30 UTC to now"),
        ("23:00", None, "2026-03-01 23:00:00 UTC to now"),
        ("16:00+02:00", None, "2026-03-02 14:00:00 UTC to now"),
        ("14:00", "15:00", "2026-03-02 14:00:00 UTC to 2026-03-02 15:00:00 UTC"),
        ("23:00", "01:00", "2026-03-01 23:00:00 UTC to 2026-03-02 01:00:00 UTC"),
        ("7d", "14:00", "2026-02-23 14:30:00 UTC to 2026-03-02 14:00:00 UTC"),
        ("1h", "15:00", "2026-03-02 13:30:00 UTC to 2026-03-02 15:00:00 UTC"),
        ("2026-02-01T08:00", "09:00", "2026-02-01 08:00:00 UTC to 2026-02-01 09:00:00 UTC"),
        ("08:00", "2026-02-01T09:00", "2026-02-01 08:00:00 UTC to 2026-02-01 09:00:00 UTC"),
    ],
)
def test_a_time_of_day(monkeypatch, since, until, wanted):
    monkeypatch.setattr(window, "_now", lambda: datetime(2026, 3, 2, 14, 30, tzinfo=UTC))
    assert str(Window.parse(since, until)) == wanted


def test_times_that_make_no_sense():
    with pytest.raises(InputError, match="not a duration, date or time"):
        Window.parse("25:00", None)
    with pytest.raises(InputError, match="outside the window"):
        Window.parse("2026-03-02", None).split("2026-03-01")


def test_a_time_of_day_in_an_old_file_is_of_its_last_day(ask, write):
    assert ask("diversity", write(fixed_at_ten()), "--since", "10:00")["hits"] == 20


@pytest.mark.parametrize("field", ["user", "tenant"])
def test_a_complaint_selects_requests_and_not_origins(ask, cli, source, field):
    log = Log()
    origin = log.miss(UNRELATED[0], **{field: "ann"})
    for at, text in enumerate(UNRELATED[1:]):
        log.hit(text, origin, **{field: "bob" if at < 6 else "cy"})
    result = ask("collapse", *source(log), f"--{field}", "bob")
    assert (result["requests"], result["entries"][0]["origin_id"]) == (6, "r0000")
    cli("diversity", *source(log), f"--{field}", "dan").refused(f"for {field} dan", code=3)
    cli("diversity", *source(collapsed_log()), f"--{field}", "bob").refused(f"--map {field}=")


@pytest.mark.parametrize(
    ("any_id", "hit"), [("call-4", "r0004"), ("trace-5", "r0005"), ("reply-0", "r0009")]
)
def test_explain_takes_any_id(ask, source, any_id, hit):
    log = collapsed_log()
    for at, row in enumerate(log):
        row |= {"litellm_call_id": f"call-{at}", "metadata": json.dumps({"trace": f"trace-{at}"})}
    result = ask("explain", *source(log), any_id, "--no-model")
    assert (result["request_id"], result["origin_id"]) == (hit, "r0000")


def test_explain_refuses_part_of_an_id_and_a_miss(cli, source):
    log = source(collapsed_log())
    cli("explain", *log, "reply", "--no-model").refused("no request 'reply'")
    cli("explain", *log, "r0000", "--no-model").refused("was a miss", code=3)


def test_explain_reads_only_around_the_hit(ask, source, monkeypatch):
    log = source(sample())
    whole = ask("explain", *log, "req-0004", "--no-model")
    monkeypatch.setattr(hit_sample, "ROWS_READ_WHOLE", 0)
    monkeypatch.setattr(hit_sample, "_HITS_AROUND_ONE", 40)
    read, load = [], hit_sample.load_traffic
    monkeypatch.setattr(
        hit_sample, "load_traffic", lambda *a, **k: read.append(load(*a, **k)) or read[-1]
    )
    part = ask("explain", *log, "req-0004", "--no-model")
    for key in ("origin_id", "verdict", "hits"):
        assert part[key] == whole[key]
    assert len(read[0].rows) < 80
