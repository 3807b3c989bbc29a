import re

from cachelint.audit.rule import Outcome, Rule, Topic
from cachelint.request.canonical import Request
from cachelint.request.embedded_json import dump_json

_BYPASS = re.compile(
    r'"(?:no[-_]?cache|(?:skip|bypass|disable)[-_]?cache|[\w-]*cache[-_](?:bypass|skip|force[-_]refresh))":"?true'
    r'|"(?:cache|caching|use[-_]?cache)":(?:false|"no-cache")|"cache[-_]control":"[^"]*no-(?:cache|store)',
    re.IGNORECASE,
)


def _asks_for_a_fresh_answer(request: Request) -> bool:
    return bool(request.settings and _BYPASS.search(dump_json(request.settings)))


RULE = Rule(
    id="no-cache-ignored",
    topic=Topic.KEY,
    summary="A request that asked to bypass the cache was served from it.",
    fix="Honour the bypass flag before the lookup.",
    check=lambda pairs: Outcome(wrong=pairs.where_request(_asks_for_a_fresh_answer)),
    order=2,
)
