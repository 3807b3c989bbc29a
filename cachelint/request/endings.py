"""Why an answer ended, whatever the provider calls it."""

import re
from functools import lru_cache
from typing import Any

TOKEN_LIMIT = "length"
REFUSAL = "refusal"
NO_END = "no end"
"""Of a stream that stops without saying why."""

# In lower case, with nothing but their letters.
_NORMAL = frozenset(
    {"stop", "stopped", "stopsequence", "endturn", "endofturn", "eos", "eostoken", "endoftext"}
    | {"end", "done", "complete", "completed", "finish", "finished", "ok", "success", "succeeded"}
    | {"toolcall", "toolcalls", "tooluse", "functioncall"}
)
_NOT_STATED = frozenset({"", "null", "none", "nan", "na", "unknown", "finishreasonunspecified"})
_TOKEN_LIMITS = frozenset({"length", "maxtokens", "maxoutputtokens", "maxlength", "tokenlimit"})
# Gemini's SDKs may log the number of the enumeration's member.
_GEMINI_NUMBERS = {0: "", 1: "stop", 2: "length"}


def odd_ending(reason: Any) -> str:
    """Empty if no reason is stated, or one that is known to be normal."""
    if reason is None or reason == "stop":
        return ""
    if isinstance(reason, int):
        reason = _GEMINI_NUMBERS.get(reason, "other")
    return _odd_ending(str(reason))


@lru_cache(maxsize=256)
def _odd_ending(reasons: str) -> str:
    # A log's column may hold a list, one reason a choice, or `FinishReason.STOP`.
    for reason in reasons.split(","):
        word = re.sub("[^a-z]", "", reason.rpartition(".")[2].lower())
        if word not in _NORMAL and word not in _NOT_STATED:
            return TOKEN_LIMIT if word in _TOKEN_LIMITS else word
    return ""
