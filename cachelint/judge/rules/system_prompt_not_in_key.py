from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Outcome, Rule, Topic
from cachelint.judge.rules._key import left_out


def check(pairs: Pairs) -> Outcome:
    prompts = left_out(pairs, lambda request: request.system_text)
    # Where the system prompt carries the payload, that is judged as the question would be.
    payload_only = pairs.where_different(
        lambda each: each.payload_in_system and each.ours.other_slots == each.theirs.other_slots,
        prompts.unsure,
    )
    return Outcome(wrong=prompts.wrong & ~payload_only, unsure=prompts.unsure & ~payload_only)


RULE = Rule(
    id="system-prompt-not-in-key",
    topic=Topic.KEY,
    summary="The answer was written under another system prompt.",
    fix="Add a hash of the system prompt to the cache key.",
    check=check,
    order=5,
)
