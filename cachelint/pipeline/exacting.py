"""Tasks whose answer depends on every word, where even a close paraphrase is no match."""

import re

from cachelint.request.canonical import Request
from cachelint.templates.templates import Extraction

_INSTRUCTION_LENGTH = 600
_WORKS_ON_THE_TEXT = re.compile(
    r"\b(?:translat|locali[sz]|transcri|summari[sz]|condens|proofread|rewrit|rephras|paraphras|caption"
    r"|subtitl|spell-?check|extract|refactor|tradu[ciz]|übersetz|resum[ei]r?\b|перев[eео]д)"
    r"|\bsql\b|\b(?:fix|correct) (?:the |my |all )?(?:grammar|spelling)"
    r"|翻译|翻訳|번역|总结|摘要|改写|要約|요약",
    re.IGNORECASE,
)
_SUM = re.compile(r"\d ?[+*/×÷^] ?\(?\d|\d - \d|\d ?% of \d")
_CODE = re.compile(r"```|\bSELECT\b.{1,200}\bFROM\b|\b(?:def|function) \w+\(")
_MATHS = re.compile(
    r"\b(?:solve|calculate|compute|step by step|step at a time|arithmetic|maths?)\b", re.IGNORECASE
)


def is_exacting(request: Request, extraction: Extraction) -> bool:
    question = request.question
    instructions = [request.system_text[:_INSTRUCTION_LENGTH]]
    if extraction.has_scaffold or extraction.has_json or len(question) > 200:
        instructions += question[:_INSTRUCTION_LENGTH], question[-200:]
    else:
        # In a bare question the task comes first: "Translate ...", not "... my translated bill".
        instructions.append(question.partition(":")[0] if ":" in question else question[:24])
    instruction = "\n".join(instructions)
    return bool(
        _WORKS_ON_THE_TEXT.search(instruction)
        or _SUM.search(question[:_INSTRUCTION_LENGTH])
        or _CODE.search(question)
        or (_MATHS.search(instruction) and re.search(r"\d", extraction.text))
    )
