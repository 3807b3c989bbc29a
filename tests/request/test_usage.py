import json

import pytest

from cachelint.request.parse import parse_answer

CHAT = {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}
ANTHROPIC = {"type": "message", "content": [{"type": "text", "text": "Hi"}]}
GEMINI = {"candidates": [{"content": {"parts": [{"text": "Hi"}]}}]}
BEDROCK = {"output": {"message": {"content": [{"text": "Hi"}]}}}


@pytest.mark.parametrize(
    "body",
    [
        CHAT | {"usage": {"prompt_tokens": 12, "completion_tokens": 3}},
        # LiteLLM repeats Anthropic's shares beside the whole.
        CHAT | {"usage": {"prompt_tokens": 12, "cache_read_input_tokens": 10, "output_tokens": 3}},
        ANTHROPIC
        | {"usage": {"input_tokens": 2, "cache_read_input_tokens": 10, "output_tokens": 3}},
        GEMINI | {"usageMetadata": {"promptTokenCount": 12, "candidatesTokenCount": 3}},
        BEDROCK | {"usage": {"inputTokens": 4, "cacheWriteInputTokens": 8, "outputTokens": 3}},
        [CHAT, {"choices": [], "usage": {"prompt_tokens": 12, "completion_tokens": 3}}],
        [
            {"type": "message_start", "message": {"usage": {"input_tokens": 12}}},
            {"type": "content_block_delta", "delta": {"text": "Hi"}},
            {"type": "message_delta", "usage": {"output_tokens": 3}},
        ],
    ],
)
def test_token_counts_are_read_from_any_provider(body):
    answer = parse_answer(json.dumps(body))
    assert (answer.input_tokens, answer.output_tokens) == (12, 3)


def test_counts_that_are_not_reported_are_unknown():
    answer = parse_answer(json.dumps(CHAT))
    assert (answer.input_tokens, answer.output_tokens) == (None, None)
