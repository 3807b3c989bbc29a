from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.log_options import LogOptions
from cachelint.cli.next_command import NextCommands, VerboseOption
from cachelint.cli.options import option, pairs, share
from cachelint.cli.output import Format, FormatOption, show, warn
from cachelint.cli.policy_options import (
    AgainstOptions,
    BudgetOption,
    PolicyOptions,
    PriceOptions,
    SavePolicyOption,
    save_policy_to,
)
from cachelint.errors import InputError, NoEvidenceError

if TYPE_CHECKING:
    from cachelint.gate.budgets import Budgets

_EXIT_CODES = {"passed": 0, "failed": 1, "undecided": 3}


@dataclass
class BudgetOptions:
    max_false_positive_rate: BudgetOption = 0.05
    min_hit_rate: Annotated[
        float, option("--min-hit-rate", "Of all requests.", "RATE", parser=share)
    ] = 0.0
    max_stale_rate: Annotated[
        float, option("--max-stale-rate", "Of the hits.", "RATE", parser=share)
    ] = 0.05
    max_unfit_rate: Annotated[
        float, option("--max-unfit-rate", "Of the hits.", "RATE", parser=share)
    ] = 0.05
    budget: Annotated[
        list[str] | None, option("--budget", "For one model or workload.", "NAME=RATE")
    ] = None
    max_missed_rate: Annotated[
        float, option("--max-missed-rate", "Of the golden paraphrases.", "RATE", parser=share)
    ] = 1.0
    max_increase: Annotated[
        float,
        option("--max-increase", "With --against: the rise to rule out.", "RATE", parser=share),
    ] = 0.02

    def budgets(self) -> "Budgets":
        from cachelint.gate.budgets import Budgets

        return Budgets(
            self.max_false_positive_rate,
            self.min_hit_rate,
            self.max_stale_rate,
            self.max_unfit_rate,
            {name: share(rate) for name, rate in pairs("--budget", self.budget).items()},
            self.max_missed_rate,
            self.max_increase,
        )


def gate(
    log: LogOptions,
    policies: PolicyOptions,
    old: AgainstOptions,
    limits: BudgetOptions,
    judge: JudgeOptions,
    pricing: PriceOptions,
    golden: Annotated[
        list[Path] | None, option("--golden", "Pairs with verdicts, or @starter.", "FILE")
    ] = None,
    baseline: Annotated[
        Path | None, option("--baseline", "Fail on requests that turned wrong since.", "FILE")
    ] = None,
    update_baseline: Annotated[
        bool, option("--update-baseline", "Accept today's wrong hits into it.")
    ] = False,
    junit: Annotated[Path | None, option("--junit", "Also write JUnit XML.", "FILE.xml")] = None,
    summary: Annotated[
        Path | None, option("--summary", "Also write Markdown, for a job summary.", "FILE")
    ] = None,
    save_policy: SavePolicyOption = None,
    verbose: VerboseOption = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """May this change ship? Exits 0 if so, 1 if not, and 3 if it cannot tell.

    \b
    Example:
      cachelint gate week.parquet --policy policy.toml --golden @starter
      cachelint gate week.parquet --policy new.toml --against old.toml
    """
    from cachelint.common.output_files import check_output, write_whole
    from cachelint.gate.baseline import read_baseline
    from cachelint.gate.gate import Gate, gate
    from cachelint.gate.golden import read_cases
    from cachelint.render.formats import as_markdown
    from cachelint.render.views import gate as render

    # With none named, the gate is about the cache as most are set up, not about the fix.
    policy = policies.load_one(judge) or policies.load(["raw"], judge)[0]
    against, prices = old.load(judge), pricing.prices()
    if save_policy and not log.source:
        raise InputError("--save-policy needs a log to learn templates from. Give one.")
    if update_baseline and not (baseline and log.source):
        raise InputError("--update-baseline needs a log and --baseline FILE.")
    is_new = update_baseline and baseline and not baseline.exists()
    accepted = read_baseline(baseline) if baseline and not is_new else None
    cases = [case for path in golden for case in read_cases(path)] if golden else None
    source, empty_log = None, None
    try:
        source = log.open() if log.source else None
    except NoEvidenceError as error:
        empty_log = error
    inputs = [*judge.inputs, *policies.inputs, *old.inputs, *(golden or ()), log.config, baseline]
    inputs += source.paths if source else ()
    for path in filter(None, (junit, summary)):
        check_output(path, [], inputs)
    if save_policy:
        check_output(save_policy, [".toml"], inputs)

    result = Gate(policy.name, [])
    if empty_log is None or cases is not None:
        with judge.models() as models:
            result = gate(
                source,
                policy,
                limits.budgets(),
                judge.settings(),
                models,
                cases,
                accepted,
                compare=not update_baseline,
                against=None if empty_log else against,
                prices=prices,
            )
    if empty_log:
        result = result.with_empty_log(empty_log)
    if save_policy and result.as_replayed:
        save_policy_to(save_policy, result.as_replayed)
    commands = NextCommands(log, judge, limits.max_false_positive_rate, policies, [policy])
    if junit:
        write_whole(junit, render.junit(result))
    if summary:
        in_full = render.gate_view(result, commands, bool(save_policy), verbose=True)
        write_whole(summary, as_markdown(in_full.blocks).encode())
    if update_baseline and baseline and result.new_baseline:
        write_whole(baseline, result.new_baseline.to_bytes())
        warn(f"Wrote {baseline}")
    show(render.gate_view(result, commands, bool(save_policy), verbose), format)
    raise typer.Exit(_EXIT_CODES[result.outcome])
