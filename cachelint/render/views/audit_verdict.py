"""What `audit` says first: how many hits were wrong, why, and what went unchecked."""

from collections.abc import Collection

from cachelint.audit.audit import Audit
from cachelint.audit.causes import Cause
from cachelint.judge.rate_words import ESTIMATE_MARK
from cachelint.judge.rule import Rule, Severity, all_rules
from cachelint.render.rates import beside_the_rate, rate_phrase
from cachelint.render.view import Block, Paragraph, Span, Tone
from cachelint.render.views.closing import skipped_rules_phrase
from cachelint.render.words import counted, listing

_CAUSES_WITH_A_FIX = 3
_RULES_NAMED = 6


def audit_sentence(result: Audit) -> str:
    return f"{_verdict(result)} {_rate_sentence(result)}"


def verdict_line(result: Audit) -> Paragraph:
    rate = result.rate
    tone: Tone = "good"
    if rate.wrong > rate.estimated_wrong or rate.at_least > 0:
        tone = "bad"
    elif rate.unsure or rate.undecided:
        tone = "warn"
    return Paragraph(Span(_verdict(result), tone), f" {_rate_sentence(result)}")


def _verdict(result: Audit) -> str:
    rate = result.rate
    hits = counted(rate.hits, "hit" if rate.hits == result.coverage.hits else "sampled hit")
    if not rate.wrong:
        if rate.unsure:
            return (
                f"No wrong hit was found, but {rate.unsure:,} of {hits} are unsure, so this is "
                "no all-clear."
            )
        doubt = f", but for {rate.undecided:,} that is an estimate" if rate.undecided else ""
        return f"No wrong hit was found among {hits}{doubt}."

    is_or_are, was_or_were = ("is", "was") if rate.wrong == 1 else ("are", "were")
    verb = f"{is_or_are} estimated to be" if rate.estimated_wrong else was_or_were
    verdict = f"{rate.wrong:,} of {hits} {verb} wrong"
    if 0 < rate.estimated_wrong < rate.wrong:
        verdict += f" ({rate.wrong - rate.estimated_wrong:,} for certain)"
    if kinds := beside_the_rate(rate):
        verdict += f", with {kinds}"
    if rate.unsure:
        verdict += f", and {rate.unsure:,} more are unsure"
    return f"{verdict}."


def _rate_sentence(result: Audit) -> str:
    """A rate of 0% would contradict a verdict that counts leaked, stale or unfit answers."""
    rate = result.rate
    meaning = ", which counts only answers to another question" if beside_the_rate(rate) else ""
    return f"False-positive rate{meaning}: {rate_phrase(rate)}."


def cause_blocks(result: Audit, causes: list[Cause]) -> list[Block]:
    """The counts add up to the wrong hits."""
    if not causes:
        return []
    rules = {rule.id: rule for rule in all_rules()}
    found = {finding.rule for finding in result.findings}
    listed = [cause for cause in causes if cause.rule in found]
    main, others = listed[:_CAUSES_WITH_A_FIX], listed[_CAUSES_WITH_A_FIX:]
    unexplained = [cause for cause in causes if cause.rule is None]
    hidden = [cause for cause in causes if cause.rule and cause.rule not in found]
    # The widest count, its mark and a space.
    indent = len(f"{result.rate.wrong:,}") + 2

    def line(group: list[Cause], *text: str | Span) -> Paragraph:
        return Paragraph(*text, indent=indent, label=f"{_count(group)} ")

    blocks: list[Block] = [Paragraph(Span("Wrong hits by cause", "strong"))]
    for cause in main:
        rule = rules[str(cause.rule)]
        why = Span(rule.id, "strong"), _where_and_why(cause, rule)
        blocks.append(line([cause], *why, Span("Fix:", "strong"), f" {rule.fix}"))
    if others:
        names = [f"{cause.rule} ({_count([cause])})" for cause in others]
        blocks.append(line(others, listing(names, _RULES_NAMED)))
    if unexplained:
        blocks.append(line(unexplained, "with no cause found"))
    if hidden:
        blocks.append(line(hidden, "under rules that --select or --ignore hides"))
    return blocks


def _count(causes: list[Cause]) -> str:
    mark = ESTIMATE_MARK if any(cause.estimated_hits for cause in causes) else ""
    return f"{mark}{sum(cause.hits for cause in causes):,}"


def _where_and_why(cause: Cause, rule: Rule) -> str:
    where = f", in {listing(cause.models)}" if cause.models else ""
    return f"{where}: {rule.summary} "


def other_findings_blocks(result: Audit, shown: Collection[str | None]) -> list[Block]:
    """By name only, since any wrong hit of theirs is counted under its cause."""
    others = [finding for finding in result.findings if finding.rule not in shown]
    # A leaked, stale or unfit answer must not hide behind "and 4 more".
    grave = [each for each in others if each.severity == Severity.ERROR and each.kind != "mismatch"]
    ordered = grave + [each for each in others if each not in grave]
    names = listing([finding.rule for finding in ordered], max(_RULES_NAMED, len(grave) + 1))
    return [Paragraph(f"Also found: {names}.")] if others else []


def unchecked_sentence(result: Audit) -> str:
    """The notes and the skipped rules, in brief."""
    rate = result.rate
    counts = [
        (result.coverage.hits - rate.hits, "hit", "outside the sample"),
        (result.unknown_origins, "hit", "with no known origin"),
        (result.missing_bodies, "hit", "with a blank or cut body"),
        (result.unflagged_requests, "request", "with no hit flag"),
        (rate.past_budget, "hit", "past --max-model-pairs"),
        (0 if result.used_model else rate.unsure, "unsure hit", "that no model read"),
    ]
    gaps = [f"{counted(count, noun)} {which}" for count, noun, which in counts if count]
    if result.skipped:
        gaps.append(skipped_rules_phrase([each.rule for each in result.skipped]))
    return f"Not checked: {'; '.join(gaps)}." if gaps else ""
