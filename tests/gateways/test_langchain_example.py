"""docs/examples/langchain_log.py, behind a real LangChain chat model."""

import asyncio
import runpy
from pathlib import Path

from langchain_core.caches import InMemoryCache
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from tests.support.outcome import outcome

EXAMPLE = Path(__file__).parents[2] / "docs/examples/langchain_log.py"


class BlindToNumbers(InMemoryCache):
    """As an embedder nearly is."""

    def lookup(self, prompt, llm_string):
        return super().lookup("".join(filter(str.isalpha, prompt)), llm_string)

    def update(self, prompt, llm_string, return_val):
        super().update("".join(filter(str.isalpha, prompt)), llm_string, return_val)


def model_that_says(*answers):
    cache = runpy.run_path(EXAMPLE)["LoggedCache"](BlindToNumbers(), "calls.jsonl", "support")
    return GenericFakeChatModel(messages=iter(answers), cache=cache)


def test_its_log_shows_the_wrong_hit():
    llm = model_that_says("Order 12 left on Monday.", "By card.")
    for question in ("Where is order 12?", "How do I pay?", "Where is order 97?"):
        llm.invoke([("system", "Be brief."), ("user", question)])
    asyncio.run(llm.ainvoke([("system", "Be brief."), ("user", "How do I pay?")]))
    assert outcome("calls.jsonl")["verdicts"] == ["wrong", "correct"]
    rows = load_traffic(open_log("calls.jsonl")).rows
    assert rows["origin"].to_list() == [None, None, 0, 1]
    assert rows["response_id"].drop_nulls().n_unique() == 2


def test_tool_calls_and_their_results_are_logged():
    call = AIMessage("", tool_calls=[{"name": "stock", "args": {"item": "tea"}, "id": "call"}])
    llm = model_that_says(call, "We have 12.")
    question = HumanMessage("How much tea is left?")
    llm.invoke([question])
    for left in ("12", "3"):
        llm.invoke([question, call, ToolMessage(left, tool_call_id="call")])
    assert load_traffic(open_log("calls.jsonl")).answers[0].tool_calls
    assert outcome("calls.jsonl")["verdicts"] == ["wrong"]
