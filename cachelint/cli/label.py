import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.log_options import LogOptions
from cachelint.cli.options import option
from cachelint.cli.output import Format, FormatOption, show, warn
from cachelint.cli.policy_options import PolicyOptions
from cachelint.errors import InputError

if TYPE_CHECKING:
    from cachelint.log.source import LogSource
    from cachelint.replay.labelling import Labelling, Question

_KEYS = {"y": True, "n": False, "u": None}


def label(
    log: LogOptions,
    policies: PolicyOptions,
    judge: JudgeOptions,
    output: Annotated[
        Path | None,
        option("--output", "The labels file. Default: --labels, or labels.csv.", "FILE", "-o"),
    ] = None,
    count: Annotated[int, option("--count", "How large the sample is to be.", "N", min=1)] = 300,
    seed: Annotated[int, option("--seed", "Of the draw.", "N", min=0)] = 0,
    export: Annotated[
        Path | None, option("--export", "Write the sample, masked, for a spreadsheet.", "FILE.csv")
    ] = None,
    filled_in: Annotated[
        Path | None, option("--import", "Read an exported sample back.", "FILE.csv")
    ] = None,
    labelled_by: Annotated[str, option("--labelled-by", "Who is labelling.", "NAME")] = "a person",
    tie: Annotated[
        bool, option("--tie", "Only record that the labels were made from this log.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """How do I narrow the estimate? Label a small sample, one key a pair.

    \b
    Example:
      cachelint label logs/ --count 300 --output labels.csv
    """
    from cachelint.common.output_files import check_output, write_whole
    from cachelint.judge.judge import Judge
    from cachelint.judge.llm_labels import ask_llm
    from cachelint.labels.files import LabelsFile
    from cachelint.render.views.labels import label_view, sample_sheet
    from cachelint.replay.labelling import Labelling
    from cachelint.replay.lookups import traffic_for

    policy, source = policies.load_one(judge), log.open()
    path = output or judge.labels or Path("labels.csv")
    check_output(path, [".csv", ".parquet"], [*source.paths, filled_in])
    if export:
        check_output(export, [".csv"], [*source.paths, *judge.inputs, path, filled_in], new=True)
    if tie:
        _tie(judge.labels or path, path, source)
        return
    kept = LabelsFile(path, judge.labels)
    if filled_in:
        kept.add_sheet(filled_in, labelled_by)
    with judge.models() as models:
        traffic = traffic_for(source, [policy] if policy else [])
        judging = Judge(traffic, replace(judge.settings(), labels=kept.path_to_read), models)
        work = Labelling(judging, policy, count, seed)
        if export:
            sheet = sample_sheet(work.questions(masked=True), work.waiting)
            write_whole(export, sheet, private=True)
            warn(
                f"Wrote {len(work.waiting):,} pairs to {export}. Fill in `correct` with "
                "yes or no, then use --import."
            )
            return
        if judging.llm:
            answers = ask_llm(judging.llm, work.judgement.pairs, work.waiting["pair"])
        else:
            answers = _ask_at_the_terminal(work, labelled_by)
        for answer in () if filled_in else answers:
            work.record(*answer)
            kept.add(work.labels())
        rate = work.rate(kept.path_to_read)
    show(label_view(rate, path, max(0, len(work.sample) - rate.sampled)), format)


def _tie(given: Path, output: Path, source: "LogSource") -> None:
    from cachelint.labels.files import read_labels, write_labels
    from cachelint.labels.labels import Labels
    from cachelint.log.loading import load_traffic

    if output != given and output.exists():
        raise InputError(f"{output} exists, and --tie would replace it. Give another --output.")
    rows = load_traffic(source, may_be_uncached=True).rows
    table = Labels.of_log(given, rows).tied(read_labels(given, whole=True))
    write_labels(output, table)
    warn(f"{table['request_digest'].count():,} labels in {output} are tied to their rows' text.")


def _ask_at_the_terminal(work: "Labelling", labeller: str) -> Iterator[tuple[bool | None, str]]:
    from cachelint.render.terminal import for_terminal
    from cachelint.render.views.labels import question_blocks

    def draw(question: "Question", unfolded: bool) -> None:
        blocks = question_blocks(question, len(work.sample), unfolded)
        sys.stderr.write(for_terminal(blocks, to_error=True))

    for question in work.questions():
        draw(question, unfolded=False)
        while (key := _next_key()) not in _KEYS:
            if key in ("q", ""):
                return
            if key == "m":
                draw(question, unfolded=True)
        yield _KEYS[key], labeller


def _next_key() -> str:
    try:
        return (typer.getchar() if sys.stdin.isatty() else sys.stdin.read(1)).lower()
    except EOFError:
        return ""
