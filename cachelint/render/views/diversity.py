"""The view of `diversity`."""

from dataclasses import asdict

from cachelint.common.percentages import NOTHING, percent, percent_range
from cachelint.log.grouping import AFTER, BEFORE, PERIOD
from cachelint.log.window import show_time
from cachelint.render.metrics import run_metrics
from cachelint.render.view import (
    Block,
    Cell,
    Lines,
    Metric,
    NextCommand,
    Paragraph,
    Span,
    Table,
    Tone,
    View,
)
from cachelint.render.views.diversity_words import (
    MARKS,
    diversity_notes,
    diversity_sentence,
    subject_name,
)
from cachelint.render.words import counted, coverage_keys, coverage_line, coverage_warnings, number
from cachelint.triage.diversity import Diversity, Group
from cachelint.triage.status import Precision, Status

GROUPS_SHOWN = 40
TONES: dict[Status, Tone] = {Status.COLLAPSED: "bad", Status.WATCH: "warn", Status.OK: "good"}
_LEVELS = {Status.OK: 0, Status.WATCH: 1, Status.COLLAPSED: 2}
_GAUGES = {
    "requests": "Requests of the group.",
    "hits": "Cache hits of the group.",
    "unique_requests": "Distinct requests among the hits.",
    "unique_responses": "Distinct answers among the hits.",
    "diversity_ratio": "Distinct answers among the hits, over hits.",
    "collapse_ratio": "Distinct requests among the hits, over the entries that served them.",
    "differing_hits": "Hits that got an answer written for another request or scope.",
    "unchecked_hits": "Hits whose origin is unknown, or whose body is missing or cut.",
    "judged_hits": "Hits that were read and judged.",
    "wrong_share": "Of the differing hits, the share that is shown to be wrong.",
}


def diversity_view(result: Diversity, next_command: NextCommand, rows: int = GROUPS_SHOWN) -> View:
    notes = diversity_notes(result)
    sentence, command = diversity_sentence(result)
    blocks: list[Block] = [coverage_line(result.coverage), None]
    blocks += [
        periods_table(result, rows) if result.split_at else diversity_table(result, rows),
        None,
    ]
    if (evidence := evidence_table(result, rows)).rows:
        blocks += [evidence, None]
    if hidden := result.worst(rows).groups_left_out:
        more = f"Not shown: {counted(hidden, 'more group')}. Raise --limit to see them."
        blocks.append(Paragraph(Span(more, "dim")))
    blocks += [Paragraph(Span(note, "warn")) for note in notes]
    blocks += [Paragraph(sentence), Lines([[Span(f"  {next_command(command)}", "strong")]])]

    groups = [group.group | asdict(group) for group in result.groups]
    document = coverage_keys(result.coverage) | {
        "by": result.by,
        "split_at": result.split_at,
        "status": result.status,
        "summary": f"{sentence} {next_command(command)}",
        "groups": groups,
        "groups_left_out": result.groups_left_out,
        "notes": notes,
    }
    if result.groups_left_out:
        notes = [*notes, f"{counted(result.groups_left_out, 'group')} left out. Raise --limit."]
    header = [name for name in groups[0] if name != "group"]
    warnings = [*coverage_warnings(result.coverage), *notes]
    return View(blocks, document, groups, header, warnings, _metrics(result))


def diversity_table(result: Diversity, rows: int) -> Table:
    figures = ["req.", "hits", "hit\nrate", "unique\nreq.", "unique\nresp."]
    headers = [" / ".join(result.by), *figures, "diversity\nratio", "collapse\nratio", "status"]
    return Table(
        headers,
        [
            [
                group.name,
                number(group.requests),
                number(group.hits),
                percent(group.hit_rate),
                marked(group.unique_requests, group.precision),
                marked(group.unique_responses, group.precision),
                number(group.diversity_ratio, 3),
                number(group.collapse_ratio, 1),
                Span(group.status, TONES[group.status]),
            ]
            for group in result.worst(rows).groups
        ],
        text_columns=frozenset({0, len(headers) - 1}),
    )


def evidence_table(result: Diversity, rows: int) -> Table:
    """What the statuses of the groups with differing hits rest on."""
    figures = ["differing\nhits", "judged", "shown\nwrong", "95%\ninterval"]
    return Table(
        [" / ".join(result.by), *figures, "mostly shown by"],
        [
            [
                group.name,
                marked(group.differing_hits, group.precision),
                number(group.judged_differing),
                percent(group.wrong_share),
                percent_range(group.wrong_share_interval),
                group.evidence or NOTHING,
            ]
            for group in result.worst(rows).groups
            if group.differing_hits
        ],
        text_columns=frozenset({0, 5}),
    )


def periods_table(result: Diversity, rows: int) -> Table:
    periods: dict[str, dict[str | None, Group]] = {}
    for group in result.worst(rows).groups:
        periods.setdefault(subject_name(result, group), {})[group.group[PERIOD]] = group
    others = ["differ", "shown\nwrong", "status"]
    return Table(
        [" / ".join(result.by[:-1]), "hits\nbefore", *others, "hits\nafter", *others],
        [
            [name, *_period_cells(groups.get(BEFORE)), *_period_cells(groups.get(AFTER))]
            for name, groups in periods.items()
        ],
        f"Before and after {show_time(result.split_at)}",
        text_columns=frozenset({0, 4, 8}),
    )


def _period_cells(group: Group | None) -> list[Cell]:
    if group is None or not group.hits:
        return ["0", NOTHING, NOTHING, Span("no hits", "dim")]
    return [
        number(group.hits),
        marked(group.differing_hits, group.precision),
        percent(group.wrong_share),
        Span(group.status, TONES[group.status]),
    ]


def marked(count: int, precision: Precision) -> str:
    return f"{MARKS[precision]}{count:,}" if count else "0"


def _metrics(result: Diversity) -> list[Metric]:
    metrics = run_metrics(
        "diversity", result.coverage, sum(group.drawn_hits for group in result.groups)
    )
    metrics.append(Metric("groups_left_out", "Groups past --limit.", result.groups_left_out))
    for group in result.groups:
        low, high = group.wrong_share_interval or (None, None)
        last = group.last_wrong.timestamp() if group.last_wrong else None
        values = [
            ("status", "0 is ok, 1 is watch and 2 is collapsed.", _LEVELS[group.status]),
            *((name, help, getattr(group, name)) for name, help in _GAUGES.items()),
            ("wrong_share_low", "The lower end of that share's 95% interval.", low),
            ("wrong_share_high", "The upper end of that share's 95% interval.", high),
            ("last_wrong_timestamp_seconds", "When a wrong hit was last seen.", last),
            ("unjudged", "1 if a collapse would not be seen.", int(group.is_unjudged)),
            ("exact", "0 if the counts are estimates.", int(group.precision == Precision.EXACT)),
        ]
        metrics += [Metric(name, help, value, group.group) for name, help, value in values]
    return metrics
