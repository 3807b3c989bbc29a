"""One command as docs/python.md calls it: from_python.py COMMAND LOG"""

import sys

from cachelint.audit.audit import audit
from cachelint.audit.settings import AuditSettings
from cachelint.gate.budgets import Budgets
from cachelint.gate.gate import gate
from cachelint.log.open import open_log
from cachelint.pipeline import load_policy
from cachelint.replay.replay import replay
from cachelint.triage.collapse import collapse
from cachelint.triage.diversity import diversity

NO_MODEL = AuditSettings(use_model=False)
FINGERPRINT = load_policy("fingerprint")
COMMANDS = {
    "diversity": diversity,
    "collapse": collapse,
    "audit": lambda log: audit(log, NO_MODEL),
    "replay": lambda log: replay(
        log, [load_policy("raw", "column:vector"), FINGERPRINT], settings=NO_MODEL
    ),
    "gate": lambda log: gate(log, FINGERPRINT, Budgets(), settings=NO_MODEL),
}

if __name__ == "__main__":
    COMMANDS[sys.argv[1]](open_log(sys.argv[2]))
