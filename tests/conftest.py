import io
import json
import os
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

from cachelint.cli.app import main
from tests.support.clickhouse import ClickHouse
from tests.support.endpoint import Endpoint
from tests.support.logs import frame_of

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def text(self):
        """Both streams, without the line breaks that wrapping put in."""
        return " ".join(f"{self.out} {self.err}".split())

    def refused(self, *words, code=2):
        assert (self.code, len(self.err.splitlines())) == (code, 1), self.text
        assert len(self.err) < 600, self.err
        assert all(word in self.err for word in words), self.err


@pytest.fixture(scope="session", autouse=True)
def own_store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in os.environ.copy():
            if name.startswith("CACHELINT_") and name != "CACHELINT_TEST_CLICKHOUSE_URL":
                patch.delenv(name)
        patch.setenv("CACHELINT_CACHE_DIR", str(tmp_path_factory.mktemp("store")))
        patch.setenv("COLUMNS", "80")
        patch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def cli(capsys, monkeypatch):
    def run(*arguments, stdin=b""):
        capsys.readouterr()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as exit:
            main(list(map(str, arguments)))
        result = Result(exit.value.code, *capsys.readouterr())
        assert "Traceback" not in result.err, result.err
        return result

    return run


@pytest.fixture
def ask(cli):
    """A command's JSON."""
    return lambda *arguments, **more: cli(*arguments, "--format", "json", **more).json


@pytest.fixture
def write(tmp_path):
    """Rows as a Parquet log."""

    def write(rows, name="log.parquet"):
        frame_of(rows).write_parquet(tmp_path / name)
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def clickhouse(tmp_path_factory):
    with ClickHouse(tmp_path_factory.mktemp("clickhouse")) as server:
        yield server


@pytest.fixture(params=["files", "clickhouse"])
def source(request, write):
    """Rows as the arguments that name them, in each of the two engines."""
    if request.param == "files":
        return lambda rows: [write(rows), "--since", "2000-01-01"]
    return lambda rows: request.getfixturevalue("clickhouse").source(frame_of(rows))


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        yield server
