"""What `replay` says first: which policy to use, at what cost, and what to run next."""

from cachelint.common.percentages import percent
from cachelint.render.rates import beside_the_rate, wrong_count
from cachelint.render.savings import advice_sentences
from cachelint.render.view import Block, NextCommandWithPolicy, Paragraph, Span
from cachelint.render.views.closing import next_blocks
from cachelint.render.words import counted
from cachelint.replay.advice import Advice
from cachelint.replay.replay import PolicyResult, Replay


def verdict_blocks(result: Replay, advice: Advice) -> list[Block]:
    if result.coverage.uncached:
        answer, *grounds = advice_sentences(advice)
        return [Paragraph(Span(answer, "strong"), " ", " ".join(grounds))]
    told = [
        each
        for each in result.policies
        if _stands_for_the_cache(each) or each is advice.safe or each is advice.bolder
    ]
    verdict = Paragraph(Span(_verdict(result, advice), "strong"))
    return [verdict, *map(policy_line, told or result.policies)]


def _verdict(result: Replay, advice: Advice) -> str:
    budget = f"the {advice.budget * 100:g}% budget"
    is_alone = len(result.policies) == 1
    safe, bolder = advice.safe, advice.bolder
    if safe:
        name = safe.policy.name
        verdict = f"{name} keeps {budget}"
        if safe.overall.rate.at_most > advice.budget:
            verdict = f"{name} serves no wrong hit, but too few hits to prove {budget}"
        elif not is_alone:
            verdict = f"Of the policies that keep {budget}, {name} serves the most"
        more = f" {bolder.policy.name} serves more, but is not shown to keep it." if bolder else ""
        return f"{verdict}.{more}"
    if bolder:
        return f"{bolder.policy.name} may keep {budget}, but nothing shows it yet."
    if is_alone:
        return f"{result.policies[0].policy.name} is not shown to keep {budget}."
    return f"None of these policies is shown to keep {budget}."


def _stands_for_the_cache(result: PolicyResult) -> bool:
    return result.policy.name == "raw" or bool(result.policy.stands_in_for)


def policy_line(result: PolicyResult) -> Paragraph:
    return Paragraph(Span(result.policy.name, "strong"), f" {policy_sentence(result)}")


def policy_sentence(result: PolicyResult) -> str:
    figures, rate = result.overall, result.overall.rate
    sentence = f"serves {counted(rate.hits, 'hit')}, {wrong_count(rate)} of them wrong"
    if rate.undecided and not rate.wrong:
        sentence = f"serves {counted(rate.hits, 'hit')}, none of them found wrong"
    if also := beside_the_rate(rate):
        sentence += f" (with {also})"
    if rate.unsure:
        sentence += f" and {rate.unsure:,} unsure"
    if _stands_for_the_cache(result) and figures.agreement_with_log is not None:
        agreement = percent(figures.agreement_with_log)
        sentence += f", and agrees with the log on {agreement} of requests"
    if result.policy.name == "raw":
        return f"{sentence}."
    unsure = f" and {figures.unsure_hits_lost:,} unsure" if figures.unsure_hits_lost else ""
    by_estimate = ", by estimate," if figures.change_is_estimate else ""
    removed = counted(figures.wrong_hits_removed, "wrong hit")
    lost = f"{figures.correct_hits_lost:,} correct{unsure}"
    return f"{sentence}: against raw{by_estimate} it removes {removed} and loses {lost}."


def next_step(result: Replay, advice: Advice, next_command: NextCommandWithPolicy) -> list[Block]:
    if advice.bolder and advice.bolder.overall.rate.undecided:
        name = advice.bolder.policy.name
        command = next_command("label", policy=name)
        return next_blocks(f"label a sample of what {name} serves, to be sure", command)
    if (best := advice.safe or advice.bolder) and not result.coverage.uncached:
        name = best.policy.name
        command = next_command("gate", policy=name)
        return next_blocks(f"check {name} for each model, as CI would", command)
    return next_blocks("search for a better policy, and write it to a file", next_command("tune"))
