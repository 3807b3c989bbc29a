"""The report's first screen: how bad is it, who was hit, and what do I do now?"""

from dataclasses import dataclass, field

from cachelint.common.percentages import percent, percent_range
from cachelint.render.page.actions import Action, actions_for
from cachelint.render.page.commands import Commands
from cachelint.render.page.words import period, wrong_of
from cachelint.render.savings import advice_sentences, saving_notes, saving_phrase
from cachelint.render.view import Tone
from cachelint.render.words import counted, dollars, listing
from cachelint.replay.advice import advice_from
from cachelint.replay.replay import PolicyResult
from cachelint.report.apps import Standing
from cachelint.report.report import Counted, Judged, Report
from cachelint.triage.status import Status

_NAMES_SHOWN = 4
_UNKNOWN = "Unknown"
_BUILT_IN_POLICIES = {
    "exact": "reuses an answer only for the very same request",
    "fingerprint": "reuses an answer only for the same question, word for word",
    "extract": "reuses an answer for a similar question, if the rest of the request is the same",
    "raw": "reuses an answer for any request that looks similar",
}


@dataclass(frozen=True)
class Figure:
    text: str
    caption: str
    qualifier: str = ""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class FirstScreen:
    tone: Tone
    sentence: str
    figure: Figure
    who: list[tuple[str, str]]
    """Each line's opening, in bold, and its rest."""
    actions: list[Action]


def first_screen(report: Report, commands: Commands) -> FirstScreen:
    if report.counted:
        return _without_bodies(report, report.counted, commands)
    if report.judged is None:
        return _without_a_cache(report, commands)
    judged = report.judged
    return FirstScreen(
        _tone(report, judged),
        _sentence(report, judged),
        _figure(report, judged),
        _who(report, judged),
        actions_for(report, judged, commands),
    )


def _has_unread_rows(report: Report) -> bool:
    return bool(report.coverage.unreadable.rows or report.coverage.left_out.files)


def _tone(report: Report, judged: Judged) -> Tone:
    if judged.standing == Standing.FAILING:
        return "bad"
    is_bounded = judged.audit.rate.at_most <= report.budget
    is_clear = judged.standing == Standing.FINE or (
        judged.standing == Standing.LOOKS_FINE and is_bounded
    )
    return "good" if is_clear and not _has_unread_rows(report) else "warn"


def _sentence(report: Report, judged: Judged) -> str:
    tally = judged.tally
    answers = counted(tally.hits, "cached answer")
    if tally.wrong:
        # Beside more unknown hits, the count alone would mislead.
        unknown = ""
        if tally.unknown > tally.wrong:
            unknown = f", and {tally.unknown:,} could not be judged"
        if judged.standing != Standing.FAILING:
            look = "looks" if tally.wrong == 1 else "look"
            return f"This is no all-clear: {tally.wrong:,} of {answers} {look} wrong{unknown}."
        return f"{wrong_of(tally, 'cached answer')}{unknown}."
    if tally.unknown:
        return f"This is no all-clear: {tally.unknown:,} of {answers} could not be judged."
    found = f"No wrong answer was found among {answers}"
    if _has_unread_rows(report):
        return f"{found}, but part of the log could not be read."
    if tally.estimated_right:
        return f"{found}, but for {tally.estimated_right:,} that is an estimate."
    return f"{found}."


def _figure(report: Report, judged: Judged) -> Figure:
    tally, rate = judged.tally, judged.audit.rate
    answers = counted(tally.hits, "cached answer")
    notes = []
    if rate.sampled:
        notes.append(
            f"Going by {counted(rate.sampled, 'labelled hit')}, "
            f"{percent(rate.false_positive_rate)} of all were written for a different request "
            f"(likely {percent_range(rate.interval)})."
        )
    if tally.has_estimates:
        certain = f"{tally.surely_wrong:,} wrong and {tally.surely_right:,} right"
        notes.append(f"A ~ marks an estimate. For certain: {certain}.")
    if tally.estimated_wrong and tally.unknown > tally.wrong:
        caption = f"wrong so far: an estimated {tally.wrong:,} of {answers}. It may be far more."
        return Figure(_UNKNOWN, caption, notes=notes)
    if tally.wrong:
        qualifier = "about" if tally.estimated_wrong else "at least" if tally.unknown else ""
        caption = f"wrong: {tally.wrong:,} of {answers}"
        return Figure(percent(tally.wrong / tally.hits), caption, qualifier, notes)
    if tally.unknown:
        caption = f"{tally.unknown:,} of {answers} could not be judged"
        return Figure(_UNKNOWN, caption, notes=notes)
    if tally.estimated_right or _has_unread_rows(report):
        return Figure("None found", f"among {answers}", notes=notes)
    return Figure("0%", f"wrong: 0 of {answers}")


def _who(report: Report, judged: Judged) -> list[tuple[str, str]]:
    tally, affected = judged.tally, judged.affected
    if not tally.wrong:
        if tally.unknown:
            names = [app.name for app in judged.apps if app.tally.unknown]
            return [(f"{_UNKNOWN}.", f"The unknown answers are in {_some(names)}.")]
        if tally.estimated_right or _has_unread_rows(report):
            return [("No one was found,", "which is not yet proof that no one was hit.")]
        return [("Nobody.", "Every cached answer passed every check that could be run.")]
    lines = []
    if affected.tenants:
        lines.append(
            (f"{counted(len(affected.tenants), 'tenant')}:", f"{_some(affected.tenants)}.")
        )
    if owners := sorted(judged.leaked_from):
        lines.append(("Leaked to other tenants:", f"answers of {_some(owners)}."))
    if affected.users:
        lines.append((counted(affected.users, "user"), "got a wrong answer."))
    unnamed = [name for name in ("tenants", "users") if not getattr(affected, name)]
    if unnamed:
        lines.append(("", f"The log does not say which {' or '.join(unnamed)}."))
    if affected.first_seen:
        lines.append(("", f"{period(affected)}."))
    if tally.unknown:
        lines.append(("", "The unknown answers may have hit others."))
    return lines


def _some(names: list[str]) -> str:
    return listing(names, _NAMES_SHOWN)


def _without_bodies(report: Report, counts: Counted, commands: Commands) -> FirstScreen:
    answers = counted(report.coverage.hits, "cached answer")
    groups = counts.diversity.groups
    suspects = [
        each for each in groups if each.status == Status.COLLAPSED or each.may_hide_a_collapse
    ]
    differing = sum(each.differing_hits for each in groups)
    caption = "The log holds no requests and answers to read"
    notes = [f"{differing:,} of {answers} went to a request that differs from the one answered."]
    sentence = f"This is no all-clear: none of {answers} could be judged."
    who = [(f"{_UNKNOWN}.", "")]
    actions = []
    if suspects:
        names = _some([each.name for each in suspects])
        sentence = f"One answer went to many different requests in {names}."
        who = [("Probably the callers of", f"{names}.")]
        actions.append(
            Action(
                "Evict the entries that served many different requests.",
                link=("entries", "See the list"),
                command=commands.reading("collapse", "--format", "csv"),
            )
        )
    actions.append(
        Action(
            "Log the requests and answers, so that hits can be judged.",
            report.coverage.gateway.bodies_advice,
        )
    )
    tone: Tone = "bad" if counts.diversity.status == Status.COLLAPSED else "warn"
    figure = Figure(_UNKNOWN, caption, notes=notes if differing else [])
    return FirstScreen(tone, sentence, figure, who, actions)


def _without_a_cache(report: Report, commands: Commands) -> FirstScreen:
    assert report.replay
    advice = advice_from(report.replay, report.budget)
    shown = advice.safe if advice.is_worthwhile else advice.bolder or advice.safe
    figure = Figure("Nothing", "No replayed policy serves answers safely")
    actions = []
    if shown:
        savings = shown.overall.savings
        notes = [f"That saves {saving_phrase(savings)}.", *saving_notes(savings)]
        if not savings.pays_for_lookups:
            notes.append(f"Looking the requests up would cost {dollars(savings.lookups_usd)}.")
        caption = f"of requests would be answered by the {shown.policy.name} policy"
        figure = Figure(percent(shown.overall.hit_rate), caption, notes=notes)
    if advice.safe and advice.is_worthwhile:
        turn_on = f"Turn on a cache with the {advice.safe.policy.name} policy."
        actions.append(Action(turn_on, _outlook(advice.safe), ("policies", "Compare the policies")))
    if bolder := advice.bolder:
        prove = f"Do not trust the {bolder.policy.name} policy until a sample is checked by hand."
        actions.append(Action(prove, _outlook(bolder), ("policies", "Compare the policies")))
    actions.append(
        Action(
            "Look for a policy that serves more.",
            "This tries many, and writes the best one that it can prove safe.",
            command=commands.tune(report.budget),
        )
    )
    who = [("Nobody.", "The log has no hit column, so it was taken to have no cache.")]
    tone: Tone = "good" if advice.is_worthwhile else "warn"
    return FirstScreen(tone, advice_sentences(advice)[0], figure, who, actions)


def _outlook(result: PolicyResult) -> str:
    rate = result.overall.rate
    does = _BUILT_IN_POLICIES.get(result.policy.name)
    verdicts = f"{rate.wrong:,} wrong, {rate.correct:,} right and {rate.unsure:,} unknown"
    return (
        (f"It {does}. " if does else "")
        + f"Replayed, it served {counted(rate.hits, 'answer')}: {verdicts}."
        + (" These are estimates." if rate.undecided > rate.unsure else "")
    )
