"""A log's chat completions, rewritten as other providers spell them."""

import json

import polars as pl


def parts(row):
    """System prompt, question, answer and response id."""
    texts = {each["role"]: each["content"] for each in json.loads(row["request_body"])["messages"]}
    response = json.loads(row["response_body"])
    answer = response["choices"][0]["message"]["content"]
    return texts.get("system"), texts["user"], answer, response["id"]


def _events(*events):
    return "".join(f"data: {json.dumps(each)}\n\n" for each in events)


def _chat(system, question):
    turns = (("developer", system), ("user", question))
    return {
        "messages": [
            {"role": role, "content": [{"type": "text", "text": text}]}
            for role, text in turns
            if text
        ]
    }


def chat_stream(system, question, answer, id):
    chunks = [
        {"id": id, "choices": [{"index": 0, "delta": {"content": piece}}]}
        for piece in (answer[:9], answer[9:])
    ]
    chunks.append({"id": id, "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]})
    return _chat(system, question) | {"stream": True}, _events(*chunks) + "data: [DONE]\n\n"


def responses(system, question, answer, id):
    message = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": answer}],
    }
    output = [{"type": "reasoning", "summary": []}, message]
    return {"instructions": system, "input": question}, {
        "id": id,
        "object": "response",
        "status": "completed",
        "output": output,
    }


def anthropic(system, question, answer, id):
    hint = {"cache_control": {"type": "ephemeral"}}
    request = {
        "messages": [{"role": "user", "content": question}],
        "system": system and [{"type": "text", "text": system, **hint}],
    }
    content = [{"type": "text", "text": answer}]
    usage = {"cache_read_input_tokens": 9}
    return request, {
        "id": id,
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": "end_turn",
        "usage": usage,
    }


def anthropic_stream(system, question, answer, id):
    deltas = (
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": piece}}
        for piece in (answer[:5], answer[5:])
    )
    start = {"type": "message_start", "message": {"id": id}}
    return anthropic(system, question, answer, id)[0], _events(
        start, *deltas, {"type": "message_stop"}
    )


def gemini(system, question, answer, id):
    request = {
        "contents": [{"parts": [{"text": question}]}],
        "systemInstruction": system and {"parts": [{"text": system}]},
    }
    content = {"role": "model", "parts": [{"text": answer}]}
    return request, {"responseId": id, "candidates": [{"content": content, "finishReason": "STOP"}]}


def bedrock(system, question, answer, id):
    request = {
        "messages": [{"role": "user", "content": [{"text": question}]}],
        "system": system and [{"text": system}],
    }
    message = {"role": "assistant", "content": [{"text": answer}]}
    return request, {"output": {"message": message}, "stopReason": "end_turn"}


def bare_messages(system, question, answer, id):
    return _chat(system, question)["messages"], {"role": "assistant", "content": answer}


def encoded_twice(system, question, answer, id):
    return tuple(json.dumps(json.dumps(each)) for each in anthropic(system, question, answer, id))


def legacy(system, question, answer, id):
    choices = [{"text": answer, "finish_reason": "stop"}]
    return {"prompt": plain_text(system, question, answer, id)[0]}, {
        "id": id,
        "object": "text_completion",
        "choices": choices,
    }


def plain_text(system, question, answer, id):
    return "\n".join(filter(None, [system, question])), answer


SHAPES = [
    chat_stream,
    responses,
    anthropic,
    anthropic_stream,
    gemini,
    bedrock,
    bare_messages,
    encoded_twice,
    legacy,
    plain_text,
]


def reshaped(log, shape):
    bodies = [
        [body if isinstance(body, str) else json.dumps(body) for body in shape(*parts(row))]
        for row in log.iter_rows(named=True)
    ]
    return log.with_columns(pl.DataFrame(bodies, ["request_body", "response_body"], orient="row"))
