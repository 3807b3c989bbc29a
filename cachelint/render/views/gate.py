"""The view of `gate`, and its JUnit report. Nothing in them depends on the clock."""

from typing import Any
from xml.etree import ElementTree

from cachelint.gate.against import shared_functions
from cachelint.gate.check import Check, Outcome
from cachelint.gate.comparison import PolicyHits
from cachelint.gate.gate import AgainstResult, Gate
from cachelint.pipeline.policy import Policy
from cachelint.render.escape import printable
from cachelint.render.rates import rate_keys
from cachelint.render.savings import saving_keys, saving_notes, saving_phrase
from cachelint.render.view import (
    Block,
    Cell,
    NextCommandWithPolicy,
    Paragraph,
    Span,
    Table,
    Tone,
    View,
)
from cachelint.render.views.closing import Note, next_blocks, note_blocks, skipped_rules_note
from cachelint.render.views.replay import templates_note
from cachelint.render.words import counted, coverage_keys, coverage_line, coverage_warnings, listing

_TONES: dict[Outcome, Tone] = {
    Outcome.FAILED: "bad",
    Outcome.UNDECIDED: "warn",
    Outcome.PASSED: "good",
}
_IDS_SHOWN = 20
_IDS_ON_A_SCREEN = 3
_GROUPS_SHOWN = 20
_GROUPS_ON_A_SCREEN = 2
_PASSED_CHECKS_NAMED = 12


def gate_view(
    result: Gate,
    next_command: NextCommandWithPolicy,
    is_saved: bool = False,
    verbose: bool = False,
) -> View:
    all_notes = _notes(result, is_saved)
    notes = [note.text for note in all_notes]
    blocks: list[Block] = [Paragraph(Span(_sentence(result), _TONES[result.outcome]))]
    if result.coverage:
        blocks.append(coverage_line(result.coverage))
    blocks += [None, *_check_blocks(result, verbose)]
    blocks += note_blocks(all_notes, verbose, "" if result.passed else "every check")
    blocks += _next_step(result, next_command)

    records = list(map(check_keys, result.checks))
    document = {
        "passed": result.passed,
        "outcome": result.outcome,
        "policy": result.policy,
        "summary": _sentence(result),
        "checks": records,
        **(coverage_keys(result.coverage) if result.coverage else {}),
        **(rate_keys(result.rate) if result.rate else {}),
        **(saving_keys(result.savings) if result.savings else {}),
        **({"against": _change_keys(result.change)} if result.change else {}),
        "notes": notes,
    }
    warnings = coverage_warnings(result.coverage) if result.coverage else []
    return View(blocks, document, records, warnings=[*warnings, *notes, _sentence(result)])


def _check_blocks(result: Gate, verbose: bool) -> list[Block]:
    """One fault fails many models and workloads, so only the first of those get a row."""
    worst_first = sorted(result.checks, key=lambda check: list(Outcome).index(check.outcome))
    listed = worst_first
    if not (verbose or result.passed):
        listed = [each for each in listed if each.outcome != Outcome.PASSED or each.is_asked_for]
    groups = [check for check in listed if check.is_of_one_group and not check.is_asked_for]
    left_out = groups[_GROUPS_SHOWN if verbose else _GROUPS_ON_A_SCREEN :]
    ids = _IDS_SHOWN if verbose else _IDS_ON_A_SCREEN
    rows: list[list[Cell]] = [
        [Span(check.outcome, _TONES[check.outcome]), check.name, _message(check, ids)]
        for check in listed
        if check not in left_out
    ]
    blocks: list[Block] = [Table(["", "check", "result"], rows, "", frozenset({0, 1, 2})), None]
    if left_out:
        more = counted(len(left_out), "more model or workload", "more models and workloads")
        where = " JSON and JUnit have them all." if verbose else ""
        blocks.append(Paragraph(Span("Also failed:", "bad"), f" {more}.{where}"))
    if passed := [check.name for check in worst_first if check not in listed]:
        names = listing(passed, _PASSED_CHECKS_NAMED)
        blocks.append(Paragraph(Span("Passed:", "good"), f" {names}."))
    return blocks


def _next_step(result: Gate, next_command: NextCommandWithPolicy) -> list[Block]:
    if result.rate is None or result.passed:
        return []
    if result.outcome == Outcome.FAILED:
        return next_blocks("see what other policies would serve", next_command("replay"))
    if result.coverage and (result.coverage.unreadable.rows or result.coverage.left_out.files):
        return next_blocks("see what could not be read", next_command("inspect"))
    if any(check.lacks_requests for check in result.checks):
        return next_blocks("see what the log lacks", next_command("inspect"))
    if result.rate.undecided:
        command = next_command("label", policy=result.policy)
        return next_blocks("label a sample of what it serves", command)
    return []


def check_keys(check: Check) -> dict[str, Any]:
    return {
        "name": check.name,
        "passed": check.outcome == Outcome.PASSED,
        "outcome": check.outcome,
        "detail": check.detail,
        "value": check.value,
        "budget": check.budget,
        "ids": check.ids,
    }


def junit(result: Gate) -> bytes:
    """An undecided check is an error, since a CI server shows a skipped one as green."""
    tags = {Outcome.FAILED: "failure", Outcome.UNDECIDED: "error"}
    counts = {
        f"{tag}s": str(sum(each.outcome == outcome for each in result.checks))
        for outcome, tag in tags.items()
    }
    root = ElementTree.Element("testsuites", counts, tests=str(len(result.checks)))
    suite = ElementTree.SubElement(root, "testsuite", root.attrib, name="cachelint gate")
    for check in result.checks:
        case = ElementTree.SubElement(
            suite, "testcase", classname="cachelint", name=printable(check.name)
        )
        if tag := tags.get(check.outcome):
            body = ElementTree.SubElement(case, tag, message=printable(check.detail))
            body.text = printable(_message(check, len(check.ids)))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _message(check: Check, most: int) -> str:
    is_at_fault = check.ids and check.outcome != Outcome.PASSED
    return f"{check.detail} See {listing(check.ids, most)}." if is_at_fault else check.detail


def _notes(result: Gate, is_saved: bool) -> list[Note]:
    texts = []
    if change := result.change:
        new, old = change.comparison.new, change.comparison.old
        texts.append(f"Now: {_described(change.new)}. Before: {_described(change.old)}.")
        if new.own_hits or old.own_hits:
            texts.append(
                f"{counted(new.own_hits, 'hit')} are new or come from another entry, "
                f"and {old.own_hits:,} are gone."
            )
        if functions := shared_functions(change.new, change.old):
            texts.append(f"Both ran today's {listing(functions)}, so only settings were compared.")
    if result.savings and result.coverage and result.coverage.uncached:
        texts.append(f"Turning this policy on would save {saving_phrase(result.savings)}.")
        texts += saving_notes(result.savings)
    notes = [Note(text, text) for text in texts]
    if result.borrowed_templates and not is_saved:
        notes.append(templates_note([result.policy]))
    if result.skipped_rules:
        notes.append(skipped_rules_note(result.skipped_rules))
    return notes


def _described(policy: Policy) -> str:
    if all(each.check in ("fingerprint", "identical") for each in policy.variants):
        return policy.name
    threshold = "" if policy.workloads else f" at {policy.threshold:g}"
    return f"{policy.name}{threshold}, with {policy.embedder}"


def _change_keys(change: AgainstResult) -> dict[str, Any]:
    def side_keys(policy: Policy, side: PolicyHits) -> dict[str, Any]:
        return {
            "policy": policy.name,
            "embedder": policy.embedder,
            "threshold": policy.threshold,
            "hits": side.hits,
            "own_hits": side.own_hits,
            "unread_hits": side.unread,
            "wrong_share": None if side.unread else round(side.wrong_share or 0, 9),
        }

    comparison = change.comparison
    return {
        "new": side_keys(change.new, comparison.new),
        "old": side_keys(change.old, comparison.old),
        "interval": comparison.interval,
        "is_estimate": comparison.is_estimate,
    }


def _sentence(result: Gate) -> str:
    if result.change:
        return f"{_decision(result)} A comparison proves no budget: both may be wrong too often."
    return _decision(result)


def _decision(result: Gate) -> str:
    deciding = [check for check in result.checks if check.outcome == result.outcome]
    # A leak must not hide behind the models that fail with the rate.
    deciding.sort(key=lambda check: check.is_of_one_group)
    names = listing([check.name for check in deciding], 4)
    compared = f', as no worse than "{result.change.old.name}" was' if result.change else ""
    return {
        Outcome.PASSED: f'The policy "{result.policy}" passed the gate{compared}.',
        Outcome.FAILED: f'The policy "{result.policy}" failed the gate, on {names}.',
        Outcome.UNDECIDED: (
            f'The policy "{result.policy}" did not pass: too little evidence on {names}.'
        ),
    }[result.outcome]
