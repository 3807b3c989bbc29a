"""The commands that the page prints. Each reads the report's own rows, and runs as it stands."""

import json
import shlex
from dataclasses import dataclass

from cachelint.render.view import NextCommand
from cachelint.replay.overlap import DEFAULT_BUDGET
from cachelint.report.changes import Change

LABELS_FILE = "labels.csv"


@dataclass(frozen=True)
class Commands:
    reproduce: str
    reading: NextCommand
    """With the options that choose the rows."""
    judging: NextCommand
    """With those of the judge too."""
    replaying: NextCommand
    """And the prices."""

    def list_entries(self) -> str:
        return self.judging("audit", "--entries", "entries.csv")

    def label(self, count: int) -> str:
        return self.judging("label", "--count", str(count), "--output", LABELS_FILE)

    def explain(self, request_id: str) -> str:
        if request_id.startswith("-"):
            return f"{self.judging('explain')} -- {shlex.quote(request_id)}"
        return self.judging("explain", request_id)

    def tune(self, budget: float) -> str:
        flags = [] if budget == DEFAULT_BUDGET else ["--max-false-positive-rate", f"{budget:g}"]
        return self.replaying("tune", *flags)

    def replay(self, change: Change) -> str:
        flags = ["--policy", change.policy]
        if change.threshold is not None:
            flags += ["--threshold", f"{change.threshold:g}"]
        for name, value in change.settings.items():
            written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            flags += ["--set", f"{name}={written}"]
        return self.replaying("replay", *flags)
