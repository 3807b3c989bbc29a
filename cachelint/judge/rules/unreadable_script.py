import re

from cachelint.judge.difference import Difference
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic

_UNKNOWN_TOKENS = ("[UNK]", "<unk>")
_IDEOGRAPH = re.compile("[\u3400-\u9fff]")


def check(pairs: Pairs) -> RuleResult:
    window = pairs.token_window()

    def unreadable(difference: Difference) -> bool:
        text = difference.payloads[0][:200]
        letters = [letter for letter in text if letter.isalpha()]
        if sum(letter > "\u024f" for letter in letters) <= len(letters) / 2:
            return False
        tokens = window.tokens(text)
        unknown = sum(token in _UNKNOWN_TOKENS for token in tokens)
        # A vocabulary that lacks a script's words spells them out letter by letter.
        spelled_out = not _IDEOGRAPH.search(text) and len(tokens) >= 0.9 * len(letters)
        return unknown >= 0.15 * len(tokens) or spelled_out

    return RuleResult(
        wrong=pairs.where_different(unreadable, pairs.mismatched & pairs.text_differs)
    )


RULE = Rule(
    id="unreadable-script",
    topic=Topic.EMBEDDING,
    summary="The embedder cannot read this script, so all such texts look alike.",
    fix="Use a multilingual embedder.",
    check=check,
    explains=True,
    order=32,
)
