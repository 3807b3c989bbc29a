"""Labels count only where they say something, and only for the log that they were made from."""

from pathlib import Path

import pytest

from cachelint.labels.files import read_labels
from tests.support.logs import UNRELATED, Log, collapsed_log, frame_of

PARAPHRASES = [f"How do I reset my password {ending}?" for ending in "abcdefghij"]


def without_ids(questions):
    log = Log()
    origin = log.miss(questions[0])
    for question in questions[1:]:
        log.hit(question, origin)
    return frame_of(log).drop("request_id")


def keys_file(keys):
    lines = [f"r{at:04},{key}\n" for at, key in enumerate(keys)]
    Path("keys.csv").write_text("request_id,answer_key\n" + "".join(lines))
    return Path("keys.csv")


@pytest.mark.parametrize(
    "key",
    ["N/A", "null", "None", "-", "?", "nan", "unsure", "#N/A", "<NA>", "???", "\u2014", "#REF!"],
)
def test_a_placeholder_is_no_answer_key(ask, write, key):
    result = ask("audit", write(collapsed_log()), "--no-model", "--labels", keys_file([key] * 10))
    assert (result["wrong"], result["correct"]) == (9, 0)


def test_short_keys_are_keys():
    keys = ["0", "n", "no", "-1", "C++", "\u8fd4\u54c1", "\U0001f44d", "none of the above"]
    assert read_labels(keys_file(keys))["answer_key"].to_list() == keys


@pytest.mark.parametrize("by_sheet", [False, True])
def test_labels_are_tied_to_the_text_that_was_labelled(cli, ask, write, by_sheet):
    monday = write(without_ids(PARAPHRASES), "monday.parquet")
    tuesday = write(without_ids([each.replace("reset", "see") for each in PARAPHRASES]))
    if by_sheet:
        cli("label", monday, "--no-model", "--export", "sheet.csv")
        sheet = Path("sheet.csv")
        sheet.write_text(sheet.read_text().replace("\n,", "\nyes,"))
        cli("label", monday, "--no-model", "--import", sheet)
    else:
        cli("label", monday, "--no-model", stdin=b"y" * 9)
    flags = "--no-model", "--labels", "labels.csv"
    assert ask("audit", monday, *flags)["correct"] == 9
    cli("audit", tuesday, *flags).refused("another log")


def write_labels_without_digests():
    lines = [f"row-{at:09},row-000000001,true,a note\n" for at in range(2, 11)]
    Path("labels.csv").write_text("request_id,origin_id,correct,note\n" + "".join(lines))
    return "--no-model", "--labels", "labels.csv"


def test_labels_without_digests_are_refused_where_the_log_contradicts_them(cli, ask, write):
    flags = write_labels_without_digests()
    assert ask("audit", write(without_ids(PARAPHRASES)), *flags)["correct"] == 9
    cli("audit", write(without_ids(UNRELATED)), *flags).refused("another log", "--tie")


def test_tie_gives_labels_their_digests_and_loses_nothing(cli, ask, write):
    flags = write_labels_without_digests()
    own = write(without_ids(UNRELATED), "own.parquet")
    assert cli("label", own, *flags, "--tie").code == 0
    assert Path("labels.csv").read_text().count("a note") == 9
    assert ask("audit", own, *flags)["correct"] == 9
    cli("audit", write(without_ids(PARAPHRASES)), *flags).refused("another log")


def test_rare_characters_in_utf_8_are_not_taken_for_another_encoding():
    stored = Path(__file__).parents[1] / "stored/v1/labels.csv"
    name = "跨盯利拷跨盯"
    Path("labels.csv").write_text(stored.read_text().replace("a test", name), "utf-8")
    assert set(read_labels(Path("labels.csv"))["labelled_by"]) == {name}
