"""The manual's commands, code and files work as written."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer

from cachelint.cli.app import app
from cachelint.judge.rule import all_rules
from cachelint.pipeline.policy_file import built_in_policies
from tests.support.logs import repeating_log

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = typer.main.get_command(app).commands


def blocks(language):
    pattern = rf"(?ms)^( *)```{language}\n(.*?)^ *```"
    return [
        re.sub(f"(?m)^{indent}", "", text)
        for page in PAGES
        for indent, text in re.findall(pattern, page.read_text())
    ]


LINES = [
    line
    for block in blocks("sh")
    for line in block.replace("\\\n", "").splitlines()
    if line.startswith("cachelint ")
]


@pytest.mark.parametrize("line", dict.fromkeys(LINES))
def test_command(line, cli, write, monkeypatch):
    _, command, *arguments = shlex.split(line.partition(" > ")[0], comments=True)
    flags = {flag for parameter in COMMANDS[command].params for flag in parameter.opts}
    assert {word for word in arguments if word.startswith("--")} <= flags
    if re.search(rf"{command} (traffic.parquet|@sample|--| *#)", line):
        write(repeating_log(20), "traffic.parquet")
        Path("policy.toml").write_text('format_version = 1\nbased_on = "fingerprint"')
        if command == "store":  # The other tests still need theirs.
            monkeypatch.setenv("CACHELINT_CACHE_DIR", "store")
        expected = re.search(r"# exits (\d)", line)
        result = cli(command, *arguments)
        assert result.code == (int(expected[1]) if expected else 0), result.text


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.split()[1])
def test_python(code, capsys):
    exec(code, {})
    assert "assert " in code or capsys.readouterr().out


def test_settings_and_policy_files(cli):
    Path("myapp").mkdir()
    Path("myapp/cache.py").write_text("def key_text(request): return str(request['messages'])")
    results = []
    for text in blocks("toml"):
        if text.startswith("# "):
            name = text.split()[1]
            Path(name).write_text(text)
            flag = "--policy" if name == "policy.toml" else "--config"
            result = cli("gate", "--golden", "@starter", flag, name, "--format", "json")
            results.append((result.code, result.json["policy"], result.json["checks"][0]["ids"]))
            Path(name).unlink()
    # The policy with a function of its own has only the model and the tenant in its scope.
    outside_its_scope = [
        "language-of-the-locale",
        "role-manager-to-employee",
        "source-changed-since",
    ]
    assert sorted(results) == [
        (0, "fingerprint", []),
        (0, "policy", []),
        (1, "policy", outside_its_scope),
    ]


def test_golden_csv(ask):
    Path("golden.csv").write_text(*blocks("csv"))
    result = ask("gate", "--golden", "golden.csv", "--policy", "fingerprint")
    assert [check["value"] for check in result["checks"]] == [0, 1]


def test_every_rule_has_its_section():
    sections = re.findall(r"(?m)^### (.+)", (ROOT / "docs/rules.md").read_text())
    assert sorted(sections) == sorted(rule.id for rule in all_rules())


def test_every_policy_and_gateway_is_listed():
    text = "".join(page.read_text() for page in PAGES)
    gateways = [path.stem for path in ROOT.glob("cachelint/log/schema/gateways/*.toml")]
    assert [name for name in [*built_in_policies(), *gateways] if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text())
            assert anchor in [each.lower().replace("`", "").replace(" ", "-") for each in headings]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_starts_with_an_example(command, cli):
    assert f"    cachelint {command}" in cli(command, "--help").out.partition("Options:")[0]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_github_workflow():
    workflow = ROOT / "docs/examples/github-actions.yml"
    assert subprocess.run(["actionlint", workflow], check=False).returncode == 0
