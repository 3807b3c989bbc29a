from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.log_options import LogOptions
from cachelint.cli.output import Format, FormatOption, json_even_if_empty, show
from cachelint.cli.policy_options import PolicyOptions, SampleOption


def replay(
    log: LogOptions,
    policies: PolicyOptions,
    judge: JudgeOptions,
    sample: SampleOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """What would another policy have served?

    \b
    Example:
      cachelint replay logs/ --policy raw --policy fingerprint
    """
    from cachelint.render.views.replay import replay_view
    from cachelint.replay.replay import DEFAULT_POLICIES, replay

    chosen = policies.load(DEFAULT_POLICIES, judge)
    with judge.models() as models, json_even_if_empty(format, "policies"):
        result = replay(log.open(), chosen, judge.settings(), models, sample)
    show(replay_view(result), format)
