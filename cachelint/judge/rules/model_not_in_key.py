from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Outcome, Rule, Topic
from cachelint.judge.rules._key import setting_differs
from cachelint.judge.rules._scope import crossed


def check(pairs: Pairs) -> Outcome:
    logged = crossed(pairs, "model")
    # Under one logged name, two names in the bodies may be aliases, or may not.
    return Outcome(wrong=logged.wrong, unsure=logged.unsure | setting_differs(pairs, "model"))


RULE = Rule(
    id="model-not-in-key",
    topic=Topic.KEY,
    summary="A request for one model got another model's answer.",
    fix="Add the model to the cache key.",
    check=check,
    needs=("model",),
    order=1,
)
