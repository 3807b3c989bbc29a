"""What LiteLLM and Bifrost compare exactly. They key on the body as it was sent.

That is not what shapes an answer: both keep apart two values of `user`, and LiteLLM serves
across a setting that it does not know.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from cachelint.request.canonical import Message, Request
from cachelint.request.content import as_list

Body = dict[str, Any]

LITELLM_PARAMETERS = frozenset(
    """
    audio background best_of cache_control container context_management conversation echo
    frequency_penalty function_call functions include inference_geo instructions logit_bias
    logprobs max_completion_tokens max_output_tokens max_tokens max_tool_calls mcp_servers
    modalities n output_config output_format parallel_tool_calls prediction presence_penalty
    previous_response_id prompt_cache_key prompt_cache_options prompt_cache_retention reasoning
    reasoning_effort response_format safety_identifier seed service_tier speed stop
    stop_sequences store stream stream_options suffix system temperature text thinking
    tool_choice tools top_k top_logprobs top_p truncation user verbosity web_search_options
    access_programs compaction diagnostics documents moderation safeguards thread
    continuation_token extra_body generationConfig generation_config
    reasoning_summary responseFormat return_prompt_text return_token_ids
    """.split()  # noqa: SIM905
)
"""Those of its text routes. It leaves any other field out of the key."""

_TURN_FIELDS = ("messages", "input", "prompt", "contents")
_NOT_IN_BIFROSTS_KEY = frozenset(
    {*_TURN_FIELDS, "model", "system", "fallbacks", "metadata", "stream_options"}
)
# Another gateway's log has these in each body, though no caller sent them.
_ADDED_BY_A_LOGGER = ("litellm_", "request_id", "trace")


class GatewayKey(NamedTuple):
    compared: Any
    """What must be equal, beside the scope."""
    embedded: Request
    """The request, less the messages that the gateway takes for settings."""


def litellm_key(request: Request, body: Body) -> GatewayKey | None:
    controls = body["cache"] if isinstance(body.get("cache"), dict) else {}
    if controls.get("no-cache") is True or body.get("caching") is False:
        return None
    parameters = {name: value for name, value in _sent(body) if name in LITELLM_PARAMETERS}
    turns = _without_system_fields(request, body, "system", "instructions")
    if "input" in body:
        turns = _on_own_lines(turns)
    return GatewayKey([parameters, controls.get("namespace")], turns)


def litellm_exact_key(request: Request, body: Body) -> GatewayKey | None:
    key = litellm_key(request, body)
    turns = [each.with_text(each.sent_text) for each in request.messages]
    return key and key._replace(compared=[key.compared, turns])


def bifrost_key(request: Request, body: Body) -> GatewayKey:
    parameters = {
        name: value
        for name, value in _sent(body)
        if name not in _NOT_IN_BIFROSTS_KEY and not name.startswith(_ADDED_BY_A_LOGGER)
    }
    turns = _without_system_fields(request, body, "instructions")
    return GatewayKey([parameters, list(_attachments(body))], turns)


GATEWAY_KEYS: dict[str, Callable[[Request, Body], GatewayKey | None]] = {
    "litellm": litellm_key,
    "litellm-exact": litellm_exact_key,
    "bifrost": bifrost_key,
}
"""By a policy's `match`. A function gives `None` for a request that goes around the cache."""


def _sent(body: Body) -> Iterator[tuple[str, Any]]:
    """Both gateways take a null, or `stream: false`, for a field that is not there."""
    for name, value in body.items():
        is_unset = value is None or (name in ("stream", "extra_body") and not value)
        if not is_unset:
            yield name, value


def _without_system_fields(request: Request, body: Body, *fields: str) -> Request:
    """The parser has made a message of each such field, and put it first."""
    messages = request.messages
    for name in fields:
        if body.get(name) and messages and messages[0].role == "system":
            messages = messages[1:]
    return replace(request, messages=messages)


def _on_own_lines(request: Request) -> Request:
    """LiteLLM trims each text of a Responses request, and gives it a line of its own."""
    messages: list[Message] = []
    for message in request.messages:
        parts = [text for text, _ in message.parts] or [message.sent_text]
        lines = [text.strip() for text in parts if text.strip()]
        if lines and any(each.sent_text for each in messages):
            lines.insert(0, "")
        messages.append(Message(message.role, "\n".join(lines)))
    return replace(request, messages=tuple(messages))


def _attachments(body: Body) -> Iterator[Any]:
    """Images and linked files. Audio and inline files are not in Bifrost's key."""
    for turn in as_list(body.get("messages") or body.get("input")):
        parts = as_list(turn.get("content")) if isinstance(turn, dict) else []
        for part in (each for each in parts if isinstance(each, dict)):
            image = part.get("source") if part.get("type") == "image" else part.get("image_url")
            if isinstance(image, dict):
                image = image.get("url") or image.get("data")
            if address := image or part.get("file_url"):
                yield address
