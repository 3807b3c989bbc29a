"""The report's first screen: what happened, to whom, and what to do."""

from dataclasses import dataclass

from cachelint.audit.audit import Audit
from cachelint.common.percentages import percent
from cachelint.judge.rule import Severity
from cachelint.render.rates import beside_the_rate
from cachelint.render.savings import advice_sentences
from cachelint.render.view import Tone
from cachelint.render.views.diversity_words import diversity_sentence
from cachelint.render.words import counted, listing, minute
from cachelint.replay.advice import advice_from
from cachelint.report.report import Report
from cachelint.triage.status import Status


@dataclass(frozen=True)
class Headline:
    tone: Tone
    sentence: str
    affected: list[str]
    change: list[str]
    """The first is the change, and the rest is what it would bring."""


def headline(report: Report) -> Headline:
    if report.diversity is None:
        return _without_a_cache(report)
    if report.audit is None:
        worst = report.diversity.status
        sentence = diversity_sentence(report.diversity)[0].partition(";")[0] + "."
        tones: dict[Status, Tone] = {
            Status.COLLAPSED: "bad",
            Status.WATCH: "warn",
            Status.OK: "good",
        }
        advice = (
            "Log the requests and answers, so that hits can be judged. "
            f"{report.diversity.coverage.gateway.bodies_advice}"
        )
        return Headline(tones[worst], sentence, ["Unknown without bodies."], [advice])
    tone, sentence = _verdict(report.audit, report.budget)
    return Headline(tone, sentence, _affected(report), _change(report, report.audit))


def _without_a_cache(report: Report) -> Headline:
    assert report.replay
    advice = advice_from(report.replay, report.budget)
    answer, *grounds = (each.replace("`", "") for each in advice_sentences(advice))
    affected = ["Nobody: the log has no hit column, and was taken to have no cache."]
    return Headline("good" if advice.is_worthwhile else "warn", answer, affected, grounds)


def _verdict(audit: Audit, budget: float) -> tuple[Tone, str]:
    rate = audit.rate
    hits = counted(rate.hits, "cached answer")
    is_certain = any(each.severity == Severity.ERROR for each in audit.findings)
    if rate.wrong and (is_certain or rate.at_least > budget or not rate.undecided):
        sentence = f"{rate.wrong:,} of {hits} {'was' if rate.wrong == 1 else 'were'} wrong"
        if rate.estimated_wrong:
            sentence = f"An estimated {sentence}"
        if also := beside_the_rate(rate):
            sentence += f", with {also}"
        return "bad", f"{sentence}."
    if rate.wrong or rate.unsure or (rate.undecided and rate.at_most > budget):
        found = (
            f"{rate.wrong:,} of {hits} look wrong"
            if rate.wrong
            else f"None of {hits} is known to be wrong"
        )
        return (
            "warn",
            f"This is no all-clear. {found}, and {rate.undecided:,} cannot be confirmed "
            "without labels.",
        )
    if audit.coverage.unreadable.rows:
        return "warn", f"No wrong answer was found among {hits}, but some rows could not be read."
    return "good", f"No wrong answer was found among {hits}."


def _affected(report: Report) -> list[str]:
    who = report.affected
    if who is None or not (report.audit and report.audit.rate.wrong):
        return ["Nobody, as far as was found."]
    lines = [f"{counted(len(who.models), 'model')}: {listing(who.models, 4)}."]
    if who.tenants:
        lines.append(f"{counted(len(who.tenants), 'tenant')}: {listing(who.tenants, 4)}.")
    if who.users:
        lines.append(f"{counted(who.users, 'user')}.")
    if who.first_seen:
        lines.append(f"Since {minute(who.first_seen)} UTC; last at {minute(who.last_seen)}.")
    return lines


def _change(report: Report, audit: Audit) -> list[str]:
    rate = audit.rate
    faults = [each for each in audit.findings if each.wrong_hits]
    in_doubt = rate.undecided and rate.at_least <= report.budget < rate.at_most
    if in_doubt and not any(each.severity == Severity.ERROR for each in faults):
        return [
            "Label a sample of 300 hits with cachelint label.",
            "That narrows the rate to a few points, and shows whether anything needs changing.",
        ]
    if not faults:
        return ["None is needed. To keep it so, run cachelint gate in CI."]
    leaks = [each for each in faults if each.kind == "leak"]
    top = max(leaks or faults, key=lambda each: each.wrong_hits)
    lines = [top.fix, f"That addresses {counted(top.wrong_hits, 'wrong hit')} ({top.rule})."]
    fixes = (
        [each for each in report.replay.policies if each.policy.name != "raw"]
        if report.replay
        else []
    )
    if safe := [
        each
        for each in fixes
        if each.overall.rate.hits and each.overall.rate.at_least <= report.budget
    ]:
        best = max(
            safe,
            key=lambda each: (
                each.overall.rate.at_most <= report.budget,
                each.overall.rate.correct - 100 * each.overall.rate.wrong,
            ),
        )
        figures = best.overall
        lines.append(
            f"Replayed with the {best.policy.name} policy, the cache serves "
            f"{counted(figures.rate.correct, 'correct answer')} "
            f"and {figures.rate.wrong:,} wrong, at a hit rate of {percent(figures.hit_rate)}. "
            f"The logged cache served {rate.correct:,} correct and {rate.wrong:,} wrong."
        )
    return lines
