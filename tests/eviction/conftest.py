import runpy
import sys
from pathlib import Path

import pytest

from cachelint.models.models import Models
from tests.support.logs import SMALL_MODEL

EXAMPLES = Path(__file__).parents[2] / "docs/examples/eviction"


@pytest.fixture
def example(monkeypatch, capsys):
    """Runs one of the scripts as a user would, and gives what it printed."""

    def run(script, *arguments):
        capsys.readouterr()
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="module")
def embed():
    embedder = Models().embedder(SMALL_MODEL)
    return lambda text: embedder.embed([text])[0]
