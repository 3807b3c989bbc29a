"""The view of `gate`, and its JUnit report. Nothing in them depends on the clock."""

from dataclasses import asdict
from typing import Any
from xml.etree import ElementTree

from cachelint.gate.check import Check, Outcome
from cachelint.gate.gate import Gate
from cachelint.render.escape import printable
from cachelint.render.rates import rate_keys
from cachelint.render.view import Block, Cell, Paragraph, Span, Table, Tone, View
from cachelint.render.words import coverage_keys, coverage_line, listing

_TONES: dict[Outcome, Tone] = {
    Outcome.FAILED: "bad",
    Outcome.UNDECIDED: "warn",
    Outcome.PASSED: "good",
}
_IDS_SHOWN = 20
_WORKLOADS_SHOWN = 5


def gate_view(result: Gate) -> View:
    checks = sorted(result.checks, key=lambda check: list(Outcome).index(check.outcome))
    workloads = [each.name for each in checks if each.name.startswith("workload ")]
    hidden = set(workloads[_WORKLOADS_SHOWN:])
    rows: list[list[Cell]] = [
        [Span(check.outcome, _TONES[check.outcome]), check.name, _message(check, _IDS_SHOWN)]
        for check in checks
        if check.name not in hidden
    ]
    title = f"JSON and JUnit have the checks of {len(hidden):,} more workloads" if hidden else ""
    blocks: list[Block] = [coverage_line(result.coverage), None] if result.coverage else []
    blocks += [
        Table(["", "check", "result"], rows, title, frozenset({0, 1, 2})),
        None,
        Paragraph(Span(_sentence(result), _TONES[result.outcome])),
    ]
    records = list(map(check_keys, result.checks))
    document = {
        "passed": result.passed,
        "outcome": result.outcome,
        "policy": result.policy,
        "summary": _sentence(result),
        "checks": records,
        **(coverage_keys(result.coverage) if result.coverage else {}),
        **(rate_keys(result.rate) if result.rate else {}),
    }
    return View(blocks, document, records, warnings=[_sentence(result)])


def check_keys(check: Check) -> dict[str, Any]:
    return {"name": check.name, "passed": check.outcome == Outcome.PASSED} | asdict(check)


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


def _sentence(result: Gate) -> str:
    names = listing([check.name for check in result.checks if check.outcome == result.outcome], 4)
    return {
        Outcome.PASSED: f'The policy "{result.policy}" passed the gate.',
        Outcome.FAILED: f'The policy "{result.policy}" failed the gate, on {names}.',
        Outcome.UNDECIDED: (
            f'The policy "{result.policy}" did not pass: too little evidence on {names}.'
        ),
    }[result.outcome]
