from datetime import UTC, datetime

import polars as pl
import pytest

from cachelint.log.files.tables import read_table
from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from tests.support.logs import collapsed_log, frame_of

TIMES = [datetime(2026, 7, 6, 9, tzinfo=UTC), datetime(2026, 7, 13, 21, 30, tzinfo=UTC)]


def log_with(times):
    return frame_of(collapsed_log()[: len(times)]).with_columns(timestamp=pl.Series(times))


@pytest.mark.parametrize(
    "written",
    [
        ["06/07/2026 09:00", "13/07/2026 21:30"],
        ["07/06/2026 09:00:00", "07/13/2026 21:30:00"],
        ["7/6/2026 9:00 AM", "7/13/2026 9:30:00 PM"],
        ["7/6/26 9:00", "7/13/26, 21:30"],
        ["06-07-2026 11:00:00 +02:00", "13-07-2026 21:30:00 UTC"],
        ["06-Jul-2026 09:00", "13.07.2026 21:30"],
        ["20260706090000", "20260713213000"],
        ["20260706T090000Z", "202607132130"],
        [20260706090000, 20260713213000],
        [20260706090000.0, 20260713213000.0],
        [20260706090000000, 1783978200000],
    ],
    ids=str,
)
def test_spellings_of_a_time(write, written):
    path = write(log_with(written))
    assert load_traffic(open_log(path)).rows["timestamp"].to_list() == TIMES
    assert read_table(path, {"timestamp": "time"})["timestamp"].to_list() == TIMES


@pytest.mark.parametrize(
    "written",
    [
        ["06/07/2026 09:00", "06/08/2026 09:00"],
        ["13/07/2026 09:00", "07/14/2026 09:00"],
        ["26/07/06 09:00", "26/07/13 09:00"],
    ],
    ids=["open", "both ways", "the year may be first"],
)
def test_slash_dates_are_not_guessed(cli, write, written):
    cli("diversity", write(log_with(written))).refused("day or month")


@pytest.mark.parametrize("impossible", [20261345090000.0, 1e30, float("inf")])
def test_an_impossible_number_costs_its_row(write, impossible):
    assert open_log(write(log_with([1783978200.0, impossible]))).unreadable.rows == 1
