"""The end of the report: what went unchecked, what else was noticed, and the settings."""

import platform
from importlib.metadata import version

from cachelint.audit.findings import Finding
from cachelint.common.percentages import percent
from cachelint.judge.rule import Severity
from cachelint.render.page.words import plain_note
from cachelint.render.views.audit import unchecked_notes
from cachelint.render.words import counted, unreadable_notes
from cachelint.report.report import Judged, Report

_PACKAGES = ("cachelint", "polars", "sentence-transformers", "torch")


def not_checked(report: Report) -> list[str]:
    notes = unreadable_notes(report.coverage)
    if report.counted:
        return [*notes, "The log has no bodies, so no hit was judged or replayed."]
    if report.judged is None:
        return [*notes, "No real cache: every hit on this page is one that a replay formed."]
    if unknown := report.judged.tally.unknown:
        notes.append(f"{counted(unknown, 'hit')} could not be called right or wrong.")
    notes += map(plain_note, unchecked_notes(report.judged.audit))
    if report.replay is None:
        notes.append("Nothing that matches by similarity was replayed, because of --no-model.")
    return notes


def other_findings(judged: Judged) -> list[Finding]:
    """Those that made no hit wrong. A mere note on a failing app would compete with its fix."""
    failing = {model for app in judged.apps if app.tally.wrong for model in app.models}
    return [
        each
        for each in judged.audit.findings
        if not each.wrong_hits
        and (each.severity != Severity.NOTE or failing.isdisjoint(each.models))
    ]


def settings_used(report: Report) -> dict[str, str]:
    settings = report.settings
    versions = [f"{name} {version(name)}" for name in _PACKAGES]
    shown = {
        "Window": str(report.coverage.window),
        "Wrong hits allowed": percent(report.budget),
        "Labels": str(settings.labels or "none"),
        "Local model": f"up to {settings.max_model_pairs:,} pairs" if settings.use_model else "off",
    }
    for each in report.replay.policies if report.replay else ():
        if (policy := each.policy).embed != "nothing":
            shown[f"Policy {policy.name}"] = f"{policy.embedder}, at {policy.threshold:g}"
    return shown | {"Versions": ", ".join([*versions, f"Python {platform.python_version()}"])}
