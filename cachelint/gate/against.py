"""The checks of `gate --against`, which take the place of the false-positive budget."""

import polars as pl

from cachelint.common.percentages import percent
from cachelint.gate.check import Check, Outcome
from cachelint.gate.comparison import PolicyComparison, PolicyHits, compare, paired_hits
from cachelint.judge.rates import CONFIDENCE
from cachelint.pipeline.functions import Function
from cachelint.pipeline.policy import Policy
from cachelint.replay.replay import PolicyRun


def against_checks(
    new: PolicyRun, old: PolicyRun, unread_rows: int, max_increase: float
) -> tuple[PolicyComparison, list[Check]]:
    """All hits together, and any model that got worse though the total may hide it."""
    hits = paired_hits(new, old)
    whole = compare(hits, unread_rows)
    outcome, detail = whole.outcome(max_increase), _figures(whole)
    if outcome == Outcome.UNDECIDED:
        detail += f" {_what_is_missing(whole, hits, new, unread_rows, max_increase)}"
    elif not (whole.new.own_hits or whole.old.own_hits):
        detail = f"Both policies serve the same {whole.new.hits:,} hits."
        if functions := shared_functions(new.policy, old.policy):
            outcome = Outcome.UNDECIDED
            detail += (
                f" Both ran today's {functions[0]}, so a change to that code cannot show here. "
                "Use --baseline for it."
            )
    if outcome == Outcome.PASSED and _hides_a_new_embedder(new.policy, old.policy):
        outcome = Outcome.UNDECIDED
        detail += (
            f" The embedder changes from {old.policy.stands_in_for} to {new.policy.stands_in_for}, "
            "but one model stood in for both. Give --embedder and --against-set embedder=NAME."
        )
    checks = [Check("against", outcome, detail, _difference(whole), max_increase)]

    models = hits.sort("model", maintain_order=True).partition_by("model", as_dict=True)
    if len(models) > 1:
        # The models share one chance of a false alarm.
        confidence = 1 - (1 - CONFIDENCE) / len(models)
        for (model,), group in models.items():
            part = compare(group, unread_rows, confidence)
            if part.outcome(max_increase) == Outcome.FAILED:
                name, detail = f"against, for model {model}", _figures(part, confidence)
                rise = _difference(part)
                checks.append(
                    Check(name, Outcome.FAILED, detail, rise, max_increase, is_of_one_group=True)
                )
    return whole, checks


def _hides_a_new_embedder(new: Policy, old: Policy) -> bool:
    """Two configs of one gateway name different embedders, and the replay used neither."""
    is_one_gateway = new.threshold_setting and new.threshold_setting == old.threshold_setting
    ran_alike = (new.embedder, new.embedder_url) == (old.embedder, old.embedder_url)
    # A provider's name may stand before the model's.
    models = {each.stands_in_for.rpartition("/")[2] for each in (new, old)}
    return bool(is_one_gateway and ran_alike and len(models) > 1)


def shared_functions(new: Policy, old: Policy) -> list[str]:
    """Python imports a module once, so two policies that name a function run the same code."""

    def names(policy: Policy) -> set[str]:
        settings = (
            setting
            for each in policy.variants
            for setting in (each.embed, each.scope, each.verifier)
        )
        return {setting.name for setting in settings if isinstance(setting, Function)}

    return sorted(names(new) & names(old))


def _difference(comparison: PolicyComparison) -> float | None:
    new, old = comparison.new, comparison.old
    if new.unread or old.unread:
        return None
    return round((new.wrong_share or 0) - (old.wrong_share or 0), 9)


def _figures(comparison: PolicyComparison, confidence: float = CONFIDENCE) -> str:
    low, high = (f"{end * 100:+.1f}" for end in comparison.interval)
    lead = "Estimated wrong" if comparison.is_estimate else "Wrong"
    return (
        f"{lead}: {_share(comparison.new)} now, and {_share(comparison.old)} before. "
        f"The change is {low} to {high} points ({confidence * 100:.3g}% interval)."
    )


def _share(side: PolicyHits) -> str:
    if side.unread:
        return f"{side.wrong:,.0f} of {side.hits:,} hits ({side.unread:,} unread)"
    return f"{percent(side.wrong_share or 0)} of {side.hits:,} hits"


def _what_is_missing(
    comparison: PolicyComparison,
    hits: pl.DataFrame,
    new: PolicyRun,
    unread_rows: int,
    max_increase: float,
) -> str:
    low, high = comparison.interval
    if comparison.unread_width < (high - low) / 2 and not comparison.unread_could_worsen:
        return (
            f"That may be noise, but a rise of more than {max_increase * 100:g} points is not "
            "ruled out. Give more requests, or labels."
        )
    unread = hits.filter(pl.col("chance").is_null())
    if unread_rows > len(unread) and not comparison.unread_could_worsen:
        return f"The {unread_rows:,} rows that were not read could decide it. Mend them."
    if not new.judgement.pairs.settings.use_model:
        return "The unread hits could decide it. Drop --no-model, or give --labels."
    if unread["past_budget"].any():
        return "The unread hits could decide it. Raise --max-model-pairs, or give --labels."
    return (
        "The unread hits could decide it. Give --labels: the model reads no cut request, and "
        "no hit of a policy that consults it."
    )
