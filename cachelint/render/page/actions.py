"""What to do now, in order: evict, change the cache, and check what is still in doubt."""

from dataclasses import dataclass

from cachelint.render.page.commands import LABELS_FILE, Commands
from cachelint.render.page.words import change_sentence, result_sentence
from cachelint.render.words import counted, listing
from cachelint.report.apps import App, Standing
from cachelint.report.report import Judged, Report

_CHANGES_SHOWN = 2
_LABELS_A_ROUND = 300


@dataclass(frozen=True)
class Action:
    what: str
    detail: str = ""
    link: tuple[str, str] | None = None
    """The id of a part of the page, and the link's text."""
    command: str = ""
    apps: str = ""


def actions_for(report: Report, judged: Judged, commands: Commands) -> list[Action]:
    checks = _checks(report, judged, commands)
    if judged.standing == Standing.FAILING:
        changes = _changes(judged, Standing.FAILING)
        return [_eviction(judged), *changes, *checks]
    if judged.tally.wrong:
        # A cache is not rebuilt on estimates that may be false alarms.
        return [*checks, _eviction(judged), *_changes(judged, Standing.SUSPECT)]
    return checks or [Action("Nothing.", "No entry needs evicting, and no setting changing.")]


def _eviction(judged: Judged) -> Action:
    if len(judged.entries) == 1:
        entries, seem = "entry", "seems"
    else:
        entries, seem = f"{len(judged.entries):,} entries", "seem"
    served = f"{seem} to have served" if judged.tally.estimated_wrong else "served"
    return Action(
        f"Evict the {entries} that {served} wrong answers.",
        "To evict is to delete. New entries can go wrong too, until the cache is changed.",
        ("entries", "See the list"),
    )


def _changes(judged: Judged, standing: Standing) -> list[Action]:
    """Apps that need the same change share one step."""
    alike: dict[tuple[str, bool], list[App]] = {}
    for app in judged.apps:
        if app.diagnosis and app.standing == standing:
            alike.setdefault((change_sentence(app), app.diagnosis.change is None), []).append(app)
    condition = "If the check confirms it, in" if standing == Standing.SUSPECT else "In"
    actions = [
        Action(
            sentence,
            result_sentence(apps),
            (anchor_of(judged, apps[0]), "See why"),
            apps=f"{condition} {_names(judged, apps)}:",
        )
        for (sentence, _), apps in list(alike.items())[:_CHANGES_SHOWN]
    ]
    if others := [app for apps in list(alike.values())[_CHANGES_SHOWN:] for app in apps]:
        more = f"Make the change given below for {counted(len(others), 'more app')}."
        actions.append(Action(more, link=(anchor_of(judged, others[0]), "Go there")))
    return actions


def _names(judged: Judged, apps: list[App]) -> str:
    if len(apps) > 2 and len(apps) == sum(app.tally.wrong > 0 for app in judged.apps):
        return f"all {len(apps):,} apps that were hit"
    return listing([app.name for app in apps], 4)


def anchor_of(judged: Judged, app: App) -> str:
    place = next(at for at, each in enumerate(judged.apps, 1) if each is app)
    return f"app-{place}"


def _checks(report: Report, judged: Judged, commands: Commands) -> list[Action]:
    audit, tally = judged.audit, judged.tally
    actions = []
    if report.coverage.unreadable.rows or report.coverage.left_out.files:
        mend = "Mend the part of the log that could not be read, and make this report again."
        actions.append(Action(mend, link=("unchecked", "See what it was")))
    # Nobody can label a hit without both requests in front of them.
    if max(audit.unknown_origins, audit.missing_bodies) > tally.unknown / 2 > 0:
        fill = (
            "Log requests and answers whole."
            if audit.missing_bodies >= audit.unknown_origins
            else "Include the earlier requests whose answers were reused."
        )
        why = "Without them, a hit cannot be judged."
        actions.append(Action(fill, why, ("unchecked", "See what is missing")))
    elif _needs_labels(report, judged):
        how = f"Say yes or no to each, then make this report again with --labels {LABELS_FILE}."
        suspects = [app for app in judged.apps if app.standing == Standing.SUSPECT]
        if suspects and judged.standing == Standing.FAILING:
            how += f" That shows whether the fix below is needed for {_names(judged, suspects)}."
        if not report.settings.use_model:
            how += " For an estimate with no work by hand, leave out --no-model."
        actions.append(
            Action(
                "Check a sample of the doubtful answers by hand.",
                how,
                command=commands.label(audit.rate.sampled + _LABELS_A_ROUND),
            )
        )
    return actions


def _needs_labels(report: Report, judged: Judged) -> bool:
    rate, standings = judged.audit.rate, {app.standing for app in judged.apps}
    if rate.sampled:
        return rate.at_least <= report.budget < rate.at_most
    is_mostly_unknown = any(app.tally.unknown > app.tally.wrong for app in judged.apps)
    if is_mostly_unknown or Standing.SUSPECT in standings:
        return rate.undecided > 0
    return Standing.LOOKS_FINE in standings and rate.at_most > report.budget
