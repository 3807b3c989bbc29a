"""What a cache would save and, for a team that has none yet, whether to turn one on."""

from typing import Any

from cachelint.common.percentages import percent
from cachelint.judge.rate_words import is_unknown
from cachelint.render.rates import rate_phrase
from cachelint.render.words import counted, dollars
from cachelint.replay.advice import Advice
from cachelint.replay.replay import PolicyResult
from cachelint.replay.savings import Savings


def saving_phrase(savings: Savings) -> str:
    """To follow "saves"."""
    if savings.usd is not None:
        return f"{dollars(savings.usd)} of {dollars(savings.usd_without_cache)}"
    if savings.tokens is not None:
        return counted(savings.tokens, "token")
    return "a model call for each right hit"


def saving_notes(savings: Savings) -> list[str]:
    """What it takes to get the rest of the figure."""
    if savings.usd is None and savings.tokens is None:
        return ["The log has neither costs nor token counts, so savings have no price."]
    if savings.usd is None:
        return [
            "The log has no costs. To price its tokens, give --price INPUT/OUTPUT, in dollars "
            "a million."
        ]
    if savings.unpriced_requests:
        requests = counted(savings.unpriced_requests, "request")
        return [f"Savings leave out {requests} with no cost, and no --price or token count."]
    return []


def saving_keys(savings: Savings) -> dict[str, Any]:
    return {
        "saved_usd": savings.usd,
        "saved_tokens": savings.tokens,
        "cost_without_cache_usd": savings.usd_without_cache,
    }


def advice_sentences(advice: Advice) -> list[str]:
    """The answer to "should I turn one on?", and then what it rests on."""
    safe, bolder = advice.safe, advice.bolder
    if safe and advice.is_worthwhile:
        sentences = [f"A cache is worth turning on, with the {safe.policy.name} policy."]
    elif bolder:
        sentences = ["A cache may be worth turning on, but no policy is shown to be safe yet."]
    elif safe:
        sentences = ["A cache is not worth turning on: it saves less than its lookups cost."]
    else:
        sentences = [
            "A cache is not worth turning on with these policies: none serves anything within "
            f"a budget of {percent(advice.budget)}."
        ]
    if safe:
        sentences.append(_outlook(safe))
        if not advice.is_worthwhile:
            lookups = dollars(safe.overall.savings.lookups_usd)
            sentences.append(f"Its lookups cost {lookups} (--lookup-cost).")
    if bolder:
        sentences.append(f"{_outlook(bolder)} That needs labels to prove.")
    return [*sentences, "`cachelint tune` looks for a policy that serves more, and writes it."]


def advice_keys(advice: Advice) -> dict[str, Any]:
    return {
        "worthwhile": advice.is_worthwhile,
        "policy": advice.safe and advice.safe.policy.name,
        "unproven_policy": advice.bolder and advice.bolder.policy.name,
        "summary": " ".join(advice_sentences(advice)),
    }


def _outlook(result: PolicyResult) -> str:
    figures = result.overall
    outlook = (
        f"{result.policy.name} would serve {percent(figures.hit_rate)} of requests and save "
        f"{saving_phrase(figures.savings)}"
    )
    if figures.rate.unsure > figures.rate.hits / 2:
        return f"{outlook}, if the {counted(figures.rate.unsure, 'unsure hit')} are right."
    if is_unknown(figures.rate):
        return f"{outlook}, but how many of those hits would be wrong is unknown."
    return f"{outlook}, at a false-positive rate of {rate_phrase(figures.rate)}."
