"""What must stay the same however a log is spelled."""

from cachelint.audit.audit import audit
from cachelint.judge.settings import AuditSettings
from cachelint.log.open import open_log
from cachelint.triage.diversity import diversity


def outcome(place, **options):
    source = open_log(place, since="2000-01-01", **options)
    result = audit(source, AuditSettings(use_model=False))
    return {
        "counts": {
            each.name: (
                each.requests,
                each.hits,
                each.unique_requests,
                each.unique_responses,
                each.status,
            )
            for each in diversity(source).groups
        },
        "verdicts": result.hits()["verdict"].to_list(),
        "unreadable": result.coverage.unreadable.rows,
    }
