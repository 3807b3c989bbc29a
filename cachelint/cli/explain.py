from enum import StrEnum
from pathlib import Path
from typing import Annotated

from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.log_options import LogOptions
from cachelint.cli.options import option
from cachelint.cli.output import Format, FormatOption, show, warn
from cachelint.errors import InputError


class Verdict(StrEnum):
    WRONG = "wrong"
    CORRECT = "correct"


def explain(
    log: LogOptions,
    judge: JudgeOptions,
    save_case: Annotated[
        Path | None,
        option("--save-case", "Append the pair, masked, to a golden set.", "FILE.jsonl"),
    ] = None,
    verdict: Annotated[
        Verdict | None, option("--verdict", "Save this verdict, not the judge's.")
    ] = None,
    verbose: Annotated[
        bool, option("--verbose", "Show every part of both requests, and fold nothing.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Why did this request get that answer? Give any id of it after SOURCE.

    \b
    Example:
      cachelint explain logs/ req-01234 --save-case golden.jsonl
    """
    from cachelint.audit.cases import golden_case
    from cachelint.audit.explain import explain
    from cachelint.common.output_files import append_record, check_output
    from cachelint.render.views.explain import explain_view

    if log.source is None or len(log.source) < 2:
        raise InputError("explain needs a log and a request id: cachelint explain SOURCE ID")
    *log.source, request_id = log.source
    source = log.open()
    if save_case:
        check_output(save_case, [".jsonl"], [*source.paths, *judge.inputs])
    with judge.models() as models:
        result = explain(source, request_id, judge.settings(), models)
    if result.hits_with_the_id > 1:
        warn(
            f"{result.hits_with_the_id:,} hits have this id, and this is the latest. "
            "For another, give --user, --tenant or --until."
        )
    show(explain_view(result, verbose), format)
    if save_case:
        is_new = append_record(save_case, golden_case(source, result, verdict))
        warn(
            f"Added to {save_case}. Names in free text are not masked: read it first."
            if is_new
            else f"{save_case} has this case already."
        )
