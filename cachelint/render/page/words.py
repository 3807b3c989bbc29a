"""The report's figures and advice, for a reader who has never heard of an embedding."""

from collections.abc import Sequence
from typing import Any

from cachelint.common.durations import parse_duration
from cachelint.render.words import counted, listing, minute, span
from cachelint.report.apps import App, Standing
from cachelint.report.changes import Change, MeasuredChange
from cachelint.report.hits import Affected, Tally

KINDS = {
    "mismatch": "written for a different request",
    "leak": "leaked: meant for someone else",
    "stale": "stale: out of date",
    "unfit": "unfit to reuse, such as an error",
}
_KEPT_APART = {
    "cross-tenant": "tenants",
    "cross-role": "roles",
    "cross-scope": "the values of a --scope column",
    "cross-locale": "locales",
    "cross-knowledge-version": "versions of the knowledge base",
    "cross-config-version": "versions of the configuration",
}
_GUARDS = {
    "store_unfit": "store no error or broken answer",
    "honour_bypass": "let a request bypass the cache when it asks to",
    "invalidate": "evict an answer when its source changes",
}


def wrong_of(tally: Tally, noun: str) -> str:
    """Such as "An estimated 12 of 80 hits were wrong"."""
    verb = "was" if tally.wrong == 1 else "were"
    count = f"{tally.wrong:,} of {counted(tally.hits, noun)} {verb} wrong"
    if tally.estimated_wrong:
        return f"An estimated {count}"
    return f"At least {count}" if tally.unknown else count


def app_sentence(app: App) -> str:
    tally = app.tally
    hits = counted(tally.hits, "hit")
    if app.standing == Standing.FINE:
        return f"Nothing wrong in {hits}."
    if app.standing == Standing.LOOKS_FINE:
        return f"Nothing wrong found in {hits}; for {tally.estimated_right:,} that is an estimate."
    if not tally.wrong:
        return f"{tally.unknown:,} of {hits} could not be judged" + (
            f"; the other {tally.right:,} {'look' if tally.estimated_right else 'were'} right."
            if tally.right
            else "."
        )
    sentence = wrong_of(tally, "hit")
    if tally.estimated_wrong and tally.surely_wrong:
        sentence += f" ({tally.surely_wrong:,} for certain)"
    if tally.unknown:
        sentence += f", and {tally.unknown:,} could not be judged"
    return f"{sentence}."


def period(affected: Affected) -> str:
    first, last = minute(affected.first_seen), minute(affected.last_seen)
    return f"At {first} UTC" if first == last else f"From {first} to {last} UTC"


def change_sentence(app: App) -> str:
    """Each clause is a setting of the policy that was replayed, or else the main cause's fix."""
    assert app.diagnosis
    rules = [cause.rule for cause in app.diagnosis.causes]
    if app.diagnosis.change is None:
        return plain_note(rules[0].fix) if rules[0] else "Turn the cache off for this app."
    change = app.diagnosis.change.change
    apart = [_KEPT_APART[rule.id] for rule in rules if rule and rule.id in _KEPT_APART]
    if "scope" in change.settings:
        apart.append("users")
    clauses = [f"never share an answer between {' or '.join(apart)}"] if apart else []
    clauses += [clause for setting, clause in _GUARDS.items() if setting in change.settings]
    if ttl := change.settings.get("ttl"):
        life = span(parse_duration("ttl", ttl))
        clauses.append(f"let answers expire after {life if life[0].isdigit() else f'one {life}'}")
    clauses.append(_matching(change))
    return " ".join(f"{clause[0].upper()}{clause[1:]}." for clause in clauses)


def _matching(change: Change) -> str:
    left_out = _left_out(change.settings)
    if change.threshold is None:
        return (
            "reuse an answer only if the question is the same, word for word, "
            f"and so is the rest of the request{left_out}"
        )
    return (
        "compare the questions alone. Reuse an answer only if they are at least "
        f"{change.threshold:g} alike, on a scale to 1, and the rest of the request is the same"
        f"{left_out}"
    )


def _left_out(settings: dict[str, Any]) -> str:
    documents = {"set": "the order of the retrieved documents", "ignore": "the retrieved documents"}
    parts = [documents[settings["documents"]]] if "documents" in settings else []
    if "ignore_slots" in settings:
        parts.append("the short values filled into the prompt")
    return f", apart from {listing(parts)}" if parts else ""


def result_sentence(apps: Sequence[App]) -> str:
    """What one change did for these apps. The cost stands beside the benefit."""
    measured = [app.diagnosis.change for app in apps if app.diagnosis and app.diagnosis.change]
    if not measured:
        return "Not measured: a replay cannot simulate this change."
    requests = sum(each.requests for each in measured)
    latest = "latest " if any(each.is_of_the_latest for each in measured) else ""
    parts = [_instead(measured, "wrong"), _instead(measured, "right")]
    if any(each.before.unknown or each.after.unknown for each in measured):
        parts.append(_instead(measured, "unknown"))
    whose = "its" if len(measured) == 1 else "their"
    sentence = (
        f"Replayed on {whose} {latest}{counted(requests, 'logged request')}: {'; '.join(parts)}."
    )
    if any(each.after.has_estimates or each.before.has_estimates for each in measured):
        sentence += " Some of these are estimates."
    if not any(each.after.hits for each in measured):
        sentence += " The cache would then serve nothing here."
    if all(app.diagnosis and app.diagnosis.is_within_budget for app in apps):
        sentence += " The change is optional: the wrong answers are within the share allowed."
    return sentence


def _instead(measured: Sequence[MeasuredChange], verdict: str) -> str:
    before = sum(getattr(each.before, verdict) for each in measured)
    after = sum(getattr(each.after, verdict) for each in measured)
    counts = counted(after, "wrong answer") if verdict == "wrong" else f"{after:,} {verdict}"
    return f"{counts}, as before" if after == before else f"{counts} instead of {before:,}"


def plain_note(note: str) -> str:
    """A terminal's note names a command bare. On the page, only what runs looks like one."""
    before, found, rest = note.partition("`cachelint ")
    if not found:
        return note.replace("`", "")
    name, _, after = rest.partition("`")
    article = "The" if not before or before.endswith(". ") else "the"
    return f"{before}{article} {name} command{plain_note(after)}"
