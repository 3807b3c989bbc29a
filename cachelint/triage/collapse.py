"""`cachelint collapse`: the entries that serve requests other than their own."""

from dataclasses import dataclass
from datetime import datetime

from cachelint.log.source import Coverage, LogSource
from cachelint.triage.status import Assessment, Status, assess

MAX_ENTRIES = 10_000


@dataclass(frozen=True)
class Entry:
    entry: str
    """The response id that the cache stored, or else the id of its origin or of its first hit."""
    origin_id: str | None
    model: str
    hits: int
    unique_requests: int
    first_seen: datetime | None
    last_seen: datetime | None
    status: Status
    differing_hits: int
    tenants: int | None
    """Among the hits that differ or could not be checked. `None` if the log has no such column."""
    users: int | None
    tenant_names: list[str]
    first_hit_id: str


@dataclass(frozen=True)
class Collapse:
    coverage: Coverage
    entries: list[Entry]
    """Those that serve the most distinct requests first."""
    entries_left_out: int
    unchecked_hits: int


def collapse(source: LogSource, limit: int = MAX_ENTRIES) -> Collapse:
    assessments = assess(source, None, limit)
    totals = assessments[0].tally if assessments else None
    if totals is None or not totals.all_hits:
        raise source.nothing_to_check(totals.all_requests if totals else 0)
    assessments = [each for each in assessments if each.tally.listed]
    return Collapse(
        source.coverage(totals.all_requests, totals.all_hits),
        [_entry(source, each) for each in assessments if each.status != Status.OK],
        totals.all_groups - len(assessments),
        totals.all_unchecked,
    )


def _entry(source: LogSource, assessment: Assessment) -> Entry:
    tally = assessment.tally
    return Entry(
        entry=tally.response_id or tally.origin_id or tally.first_hit_id,
        origin_id=tally.origin_id or None,
        model=tally.model,
        hits=tally.hits,
        unique_requests=tally.unique_requests,
        first_seen=tally.first_seen,
        last_seen=tally.last_seen,
        status=assessment.status,
        differing_hits=assessment.differing,
        tenants=tally.tenants if "tenant" in source.columns else None,
        users=tally.users if "user" in source.columns else None,
        tenant_names=tally.tenant_names,
        first_hit_id=tally.first_hit_id,
    )
