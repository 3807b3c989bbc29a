import re

from cachelint.request.canonical import Request

_REWORDS = re.compile(
    r"translat|locali[sz]|rewrit|rephras|paraphras|proofread|transcri|tradu|übersetz|翻译|翻訳|번역",
    re.IGNORECASE,
)


def asks_to_reword(request: Request) -> bool:
    """Then an apology or a refusal in the answer may be the request's own text."""
    return _REWORDS.search(request.prompt_text) is not None
