"""The real process, where the machine around it is unkind."""

import json
import os
import pty
import resource
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.logs import collapsed_log

COMMAND = [sys.executable, "-m", "cachelint"]
GATE = ["gate", "@sample", "--policy", "exact", "--no-model", "--max-false-positive-rate"]


def run(*arguments, env=(), **options):
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run(
        [*COMMAND, *arguments],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | dict(env),
        check=False,
        **options,
    )


@pytest.mark.parametrize(("budget", "code"), [("10%", 0), ("1%", 3)])
def test_a_closed_pipe_leaves_the_exit_code(budget, code):
    reader, writer = os.pipe()
    os.close(reader)
    result = run(*GATE, budget, stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (code, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="Linux only")
def test_no_room_for_the_output():
    with Path("/dev/full").open("w") as full:
        result = run(*GATE, "10%", stdout=full)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)


def test_a_full_disk_leaves_the_old_file():
    Path("copy.parquet").write_text("old")
    result = run(
        *("pull", "@sample", "-o", "copy.parquet"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5_000, 5_000)),
    )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert [(each.name, each.read_text()) for each in Path().iterdir()] == [("copy.parquet", "old")]


def test_a_kill_during_a_write_leaves_the_old_file():
    Path("policy.toml").write_text("old")
    code = """
import os, pathlib, signal
from cachelint.common.output_files import writing_whole
with writing_whole(pathlib.Path("policy.toml")) as file:
    file.write(b"half")
    file.flush()
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == -signal.SIGKILL
    assert Path("policy.toml").read_text() == "old"


def test_no_home_and_no_network(tmp_path):
    (tmp_path / "file").touch()
    nowhere = str(tmp_path / "file" / "home")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{unanswered.getsockname()[1]}"}
        env |= dict.fromkeys(("HOME", "CACHELINT_CACHE_DIR"), nowhere)
        env |= dict.fromkeys(("HF_HOME", "HF_HUB_CACHE"), str(tmp_path / "models"))
        quick = run("report", "@sample", "--no-model", env=env)
        full = run("audit", "@sample", env=env)
    assert (quick.returncode, quick.stderr) == (0, "")
    assert (full.returncode, full.stderr.count("\n"), "--no-model" in full.stderr) == (2, 1, True)


@pytest.mark.parametrize("no_color", ["", "1"])
def test_no_color(no_color):
    screen, terminal = pty.openpty()
    run("diversity", "@sample", stdout=terminal, env={"NO_COLOR": no_color, "TERM": "xterm"})
    shown = os.read(screen, 100_000)
    os.close(screen), os.close(terminal)
    assert (b"31m" in shown) == (not no_color)


def test_json_is_utf8_in_any_locale(write):
    log = write(collapsed_log(model="café"))
    result = run("diversity", log, "--format", "json", env={"PYTHONIOENCODING": "ascii"})
    assert json.loads(result.stdout)["groups"][0]["model"] == "café"
