from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.rules._key import setting_differs
from cachelint.request.output_format import FORMAT_SETTINGS

_CONTRACT = (*FORMAT_SETTINGS, "modalities", "response_modalities", "audio")

RULE = Rule(
    id="tools-or-schema-not-in-key",
    topic=Topic.KEY,
    summary="The answer was written for other tools or another output format.",
    fix="Add a hash of the tools and the response format to the cache key.",
    check=lambda pairs: RuleResult(wrong=setting_differs(pairs, *_CONTRACT)),
    order=6,
)
