from pathlib import Path

import pytest
import typer

from cachelint.cli.app import app


@pytest.mark.parametrize("command", ["", *typer.main.get_command(app).commands])
def test_help_starts_with_an_example(cli, command):
    opening = (
        cli(*command.split(), "--help").out.partition("Options:")[0].partition("Arguments:")[0]
    )
    assert f"Example:\n    cachelint {command}" in opening


def test_flags_come_before_variables_and_those_before_the_file(ask, monkeypatch):
    def by(*flags):
        return ask("diversity", "@sample", *flags)["by"]

    Path("pyproject.toml").write_text('[tool.cachelint]\nby = "day"\n')
    assert by() == ["day"]
    Path("cachelint.toml").write_text('by = "day"\n[diversity]\nby = ["hour"]\n')
    assert by() == ["hour"]
    monkeypatch.setenv("CACHELINT_BY", "user")
    assert by() == ["user"]
    assert by("--by", "tenant") == ["tenant"]


def test_a_variable_keeps_its_spaces(ask, monkeypatch):
    monkeypatch.setenv("CACHELINT_MODEL", "DeepSeek V4 Flash")
    assert ask("diversity", "@sample")["requests"] == 200


@pytest.mark.parametrize(
    "text", ["max-false-positve-rate = 0.01", "[gate]\nmax_false_positve_rate = 0.01"]
)
def test_a_misspelt_key_is_refused(cli, text):
    Path("cachelint.toml").write_text(text)
    cli("gate", "@sample").refused('"max-false-positive-rate"?')


def test_a_budget_from_the_file(cli):
    Path("cachelint.toml").write_text(
        '[gate]\npolicy = "fingerprint"\nmax-false-positive-rate = "10%"\n'
    )
    assert cli("gate", "@sample").code == 0
