from cachelint.judge.difference import Difference
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic


def check(pairs: Pairs) -> RuleResult:
    window = pairs.token_window()

    def unseen(difference: Difference) -> bool:
        ours, theirs = difference.hit.prompt_text, difference.origin.prompt_text
        if ours[: window.size - 2] != theirs[: window.size - 2]:
            return False
        end = window.end(ours)
        return end is not None and ours[:end] == theirs[:end]

    found = pairs.where_different(unseen, pairs.mismatched & pairs.text_differs)
    return RuleResult(
        wrong=found, detail=f"The window is {window.size} tokens." if found.any() else ""
    )


RULE = Rule(
    id="beyond-window",
    topic=Topic.EMBEDDING,
    summary="The requests differ only past the end of the embedder's window.",
    fix="Serve long requests only when a fingerprint of the whole payload matches.",
    check=check,
    explains=True,
    order=31,
)
