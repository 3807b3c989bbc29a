"""What the judge says of a small log, with no model."""

import json

from cachelint.audit.audit import audit
from cachelint.errors import NoEvidenceError
from cachelint.judge.settings import AuditSettings
from cachelint.log.open import open_log
from tests.support.logs import Log, chat, frame_of


def as_text(body):
    return body if isinstance(body, str) else json.dumps(body)


def verdicts_of(log, folder):
    """For each hit its cause if it is wrong, and else its verdict."""
    frame_of(log).write_parquet(folder / "verdicts.parquet")
    try:
        hits = audit(open_log(folder / "verdicts.parquet"), AuditSettings(use_model=False)).hits()
    except NoEvidenceError:
        return ["unsure" for row in log if row["cache_hit"]]
    return [row["cause"] or row["verdict"] for row in hits.sort("request_id").to_dicts()]


def repeated(request, response="The basic plan has two seats.", **hit_fields):
    """One request, asked twice. Both bodies are logged just as they are given."""
    log = Log()
    origin = log.miss(chat(""), request_body=as_text(request), response_body=as_text(response))
    log.hit(chat(""), origin, **{"request_body": as_text(request)} | hit_fields)
    return log
