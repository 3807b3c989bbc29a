import polars as pl

from tests.support.logs import UNRELATED, Log, repeating_log, sample


def verdicts(ask, source, *flags):
    result = ask("audit", *source, "--no-model", "--hits", "hits.parquet", *flags)
    return result, pl.read_parquet("hits.parquet").select("request_id", "origin_id", "verdict")


def test_a_sample_has_the_origins_and_the_rate_of_the_whole(ask, source):
    log = source(sample())
    (whole, every), (part, some) = verdicts(ask, log), verdicts(ask, log, "--sample", 100)
    assert 80 < part["hits"] < 120
    assert part["hits"] * part["weight"] == part["hits_in_window"] == 325
    assert set(some.drop("verdict").rows()) < set(every.drop("verdict").rows())
    assert part["interval"][0] < whole["false_positive_rate"] < part["interval"][1]
    assert "few-repeats" in [each["rule"] for each in part["skipped"]]


def test_an_origin_in_doubt_stays_in_doubt(ask, source):
    log = Log()
    for number in range(40):
        answer = {"choices": [{"message": {"content": f"Kind {number}. {UNRELATED[0]}"}}]}
        first, _ = (log.miss(f"{each} {number}", answer) for each in UNRELATED[:2])
        for text in (f"{UNRELATED[0]} {number}", f"{UNRELATED[0]} {number + 100}"):
            log.hit(text, first)
    log = source(log)
    (_, every), (_, some) = verdicts(ask, log), verdicts(ask, log, "--sample", 60)
    assert set(some.rows()) < set(every.rows())
    assert set(some["verdict"]) == {"correct", "unsure"}


def test_a_clean_sample_is_no_pass(cli, write):
    flags = write(repeating_log()), "--no-model", "--fail-on", "error"
    assert (cli("audit", *flags).code, cli("audit", *flags, "--sample", 30).code) == (0, 3)
