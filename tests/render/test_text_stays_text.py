import csv

import pytest

from tests.support.logs import collapsed_log

COMMANDS = [
    ["diversity"],
    ["collapse"],
    ["audit", "--no-model"],
    ["explain", "r0001", "--no-model"],
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda each: each[0])
@pytest.mark.parametrize("format", ["table", "json", "csv", "markdown"])
def test_no_escape_reaches_the_terminal(cli, write, command, format):
    log = collapsed_log(model="\x1b[2J\x9b\u202e")
    result = cli(command[0], write(log), *command[1:], "--format", format)
    assert result.code == 0
    assert not {"\x1b", "\x9b", "\u202e"} & set(result.out + result.err)


def test_markup_is_shown_as_typed(cli, write):
    log = write(collapsed_log(model="[red]a[/]|<b>"))
    assert "[red]a[/]|<b>" in cli("diversity", log).out
    assert r"\[red\]a\[/\]\|\<b\>" in cli("diversity", log, "--format", "markdown").out


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)"])
def test_no_cell_becomes_a_formula(cli, write, name):
    (row,) = csv.DictReader(
        cli("collapse", write(collapsed_log(model=name)), "--format", "csv").out.splitlines()
    )
    assert row["model"] == f"'{name}"


@pytest.mark.parametrize(
    "command", ["diversity", "collapse", "audit", "inspect", "replay", "overlap", "gate"]
)
def test_tables_fit_80_columns(cli, command):
    labels = ["--labels", "@sample"] * (command in ("replay", "overlap"))
    assert 40 < max(map(len, cli(command, "@sample", *labels).out.splitlines())) <= 80
