from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.log_options import LogOptions
from cachelint.cli.next_command import NextCommands, VerboseOption
from cachelint.cli.output import Format, FormatOption, json_even_if_empty, show
from cachelint.cli.policy_options import (
    BudgetOption,
    PolicyOptions,
    PriceOptions,
    SampleOption,
    SavePolicyOption,
    save_policy_to,
)
from cachelint.errors import InputError


def replay(
    log: LogOptions,
    policies: PolicyOptions,
    judge: JudgeOptions,
    pricing: PriceOptions,
    max_false_positive_rate: BudgetOption = 0.05,
    sample: SampleOption = None,
    save_policy: SavePolicyOption = None,
    verbose: VerboseOption = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """What would another policy have served? With no cache yet: is one worth it?

    \b
    Example:
      cachelint replay logs/ --policy raw --policy fingerprint
    """
    from cachelint.common.output_files import check_output
    from cachelint.render.views.replay import replay_view
    from cachelint.replay.replay import DEFAULT_POLICIES, replay

    chosen, prices = policies.load(DEFAULT_POLICIES, judge), pricing.prices()
    if save_policy and len(chosen) > 1:
        raise InputError("--save-policy writes one policy. Name it with one --policy.")
    with judge.models() as models, json_even_if_empty(format, "policies"):
        source = log.open()
        if save_policy:
            check_output(save_policy, [".toml"], [*source.paths, *policies.inputs, log.config])
        result = replay(source, chosen, judge.settings(), models, sample, prices)
    if save_policy:
        save_policy_to(save_policy, result.policies[0].as_replayed)
    commands = NextCommands(log, judge, max_false_positive_rate, policies, chosen)
    show(replay_view(result, max_false_positive_rate, commands, bool(save_policy), verbose), format)
