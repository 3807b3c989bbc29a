"""A model's API on this machine, as OpenAI and Anthropic speak it. Each answer is a new one."""

import json
from itertools import count

from tests.support.loopback import Loopback


class Provider(Loopback):
    def __init__(self):
        super().__init__()
        self._numbers = count(1)

    def answer(self, request, body):
        if request.command != "POST":
            return 404, {}, b"{}"
        body, number = json.loads(body), next(self._numbers)
        text = f"The depot opens at gate {number}."
        if request.path.endswith("/messages"):
            reply = _message(number, text)
        elif request.path.endswith("/responses"):
            reply = _response(number, text)
        elif body.get("stream"):
            return 200, {"Content-Type": "text/event-stream"}, _chunks(number, text).encode()
        else:
            reply = _completion(number, text, calls_a_tool="tools" in body)
        return 200, {"Content-Type": "application/json"}, json.dumps(reply).encode()


def _envelope(number, kind):
    return {"id": f"chatcmpl-{number}", "object": kind, "created": 1, "model": "gpt-4o-mini"}


def _completion(number, text, calls_a_tool):
    message = {"role": "assistant", "content": text}
    if calls_a_tool:
        function = {"name": "hours", "arguments": json.dumps({"gate": number})}
        call = {"id": f"call_{number}", "type": "function", "function": function}
        message |= {"content": None, "tool_calls": [call]}
    ending = "tool_calls" if calls_a_tool else "stop"
    return _envelope(number, "chat.completion") | {
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 7, "total_tokens": 16},
    }


def _chunks(number, text):
    choices = [
        {"index": 0, "delta": {"role": "assistant", "content": text[:9]}},
        {"index": 0, "delta": {"content": text[9:]}},
        {"index": 0, "delta": {}, "finish_reason": "stop"},
    ]
    envelope = _envelope(number, "chat.completion.chunk")
    events = [json.dumps(envelope | {"choices": [choice]}) for choice in choices]
    return "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])


def _message(number, text):
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
        "content": [{"type": "text", "text": text}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 9, "output_tokens": 7},
    }


def _response(number, text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": content}
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1,
        "model": "gpt-4o-mini",
        "status": "completed",
        "output": [message | {"status": "completed"}],
        "usage": {"input_tokens": 9, "output_tokens": 7, "total_tokens": 16},
    }
