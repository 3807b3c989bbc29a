"""A request counts as whole only on evidence."""

import json

import pytest

from cachelint.request.parse import parse_answer, parse_request
from cachelint.request.silent_losses import mark_silent_losses
from tests.support.logs import UNRELATED, Log, chat, completion
from tests.support.shapes import SHAPES, plain_text
from tests.support.verdicts import as_text, repeated, verdicts_of

STAND_INS = [
    "<truncated due to size exceeding limit>",
    "[FILTERED]",
    "[object Object]",
    "None",
    "undefined",
    "***",
    "(body elsewhere)",
    "<nicht protokolliert>",
    "{{request.body}}",
    "__HIDDEN__",
    "REDACTED",
    "redacted-by-litellm",
    "Request body omitted",
    "payload too large to log",
    "sha256:9f86d081884c7d659a2feaa0c55ad015",
    "[object Object],[object Object]",
    "This content was removed under the retention policy of your organisation.",
    "<Request object at 0x7f3a>",
    "[Ljava.lang.Object;@1b6d3586",
    "System.Object[]",
    "%!s(<nil>)",
    "${input}",
]
CUT_ENDINGS = [
    "... (truncated 912 chars)",
    "... (litellm_truncated skipped 912 chars. A note (in brackets)) ... and the end.",
    " [TRUNCATED]",
    "…[+912 chars]",
    " <snip> and the end.",
    "... 912 more characters",
    "... [gekürzt]",
    " [...]",
    " [912 bytes omitted] and the end.",
    " --TRUNCATED--",
    " *** SNIPPED ***",
    " {shortened}",
    " (output cut off)",
    " /* truncated */",
    " <<< 512 characters not shown >>>",
    " [2048/9120 chars]",
    " [Content too long]",
    " [gekürzt]",
    "...（省略）",
    " for [REDACTED] today.",
    " caf\ufffd",
    " [truncated] and is it good?",
    ' with key="[truncated]" in it?',
]
QUESTIONS = [
    "Why was my file truncated?",
    "What does [truncated] mean in my logs?",
    'Why is there "[truncated]" at the end?',
    "Remove the message",
    "card removed",
    "Is [1, 2, 3] sorted?",
    "[1, 2, 3]",
    "<b>Sale</b>",
    "(2 + 3) * 4",
    "👍",
    "42",
    "Write a title (max 60 characters)",
    "Count the words (stop words removed).",
    "Finish this: once upon a time...",
    'Reply as {"items": [...]} and no more.',
    "See [removed features](https://docs.example) and list them.",
    "[INST] Name a river [/INST]",
    '{"text": "Hello", "to": "de"}',
    '{"text": "Sales exceeded plan"}',
    "**Spicy tuna wraps**",
    "What can I cook with green beans (trimmed)",
    "Explain pixels[mask]",
    "Explain rows[filtered_ids]",
    "Keep this **private**",
    "java.util.List",
    '{"a": "{"}\nIs this valid?',
]


def is_whole(body, *beside):
    request = parse_request(as_text(body), *beside)
    return request is not None and not request.partial


@pytest.mark.parametrize("text", STAND_INS)
def test_a_stand_in_is_no_request_and_no_answer(text):
    assert not is_whole(text)
    assert not is_whole(json.dumps(text))
    assert not is_whole(chat(text, "Be brief."))
    assert not is_whole(chat("Why?", text))
    assert not is_whole({"model": "small", "messages": text})
    assert not is_whole({"question": text})
    assert parse_answer(text) is None


@pytest.mark.parametrize("ending", CUT_ENDINGS)
def test_a_text_with_a_loggers_mark_is_not_whole(ending):
    text = f"Summarise this report on ferry traffic{ending}"
    result = {"type": "tool_result", "tool_use_id": "a", "content": text}
    assert not is_whole(text)
    assert not is_whole(chat(text))
    assert not is_whole(chat("Why?", text))
    assert not is_whole(chat([{"role": "user", "content": [result]}]))


@pytest.mark.parametrize(
    "body",
    [
        {"model": "small", "messages": None},
        {"model": "small", "messages": []},
        {"model": "small", "system": "Be brief."},
        {"model": "small", "temperature": 0},
        {"truncated": True, "preview": "Summarise this report"},
        {"error": "body was over the size limit"},
        {"body_ref": "a81f"},
        "{ model: 'small', messages: [ [Object], [Object] ] }",
        {"messages": 3},
        {"messages": {"redacted": True}},
        chat([{"role": "user", "content": [{"type": "text", "text": None}]}]),
        chat([{"role": "user", "content": "Hi"}, "... 4 more items"]),
        "gAAAAABlZ3Jl" + "x9Yz" * 30,
        "messages=[Message(role='user', content='Hel",
        chat([], "Be brief."),
        chat([{"role": "user", "content": "Hi"}, {"role": "user", "content": None}]),
        chat("Why?", _truncated=True),
        chat('{"to": "de", "text": "Red ket'),
        chat("Why?", tools=[{"name": "f", "description": "Finds ... (truncated 90 chars)"}]),
        {"input": [{"type": "input_image", "image_url": "data:image/png;base64,[2 MB]"}]},
    ],
)
def test_json_that_lacks_its_question_is_not_whole(body):
    assert not is_whole(body)


def test_tools_that_were_cut_beside_the_body_are_not_whole():
    assert is_whole(chat("Why?"), None, None, '[{"name": "find"}]')
    assert not is_whole(chat("Why?"), None, None, '[{"name": "fi')


@pytest.mark.parametrize("text", QUESTIONS)
def test_a_persons_text_is_whole(text):
    assert is_whole(chat(text))


def test_harmless_fields_may_be_masked():
    assert is_whole(chat("Why?", metadata={"authorization": "[REDACTED]"}))


def test_a_body_that_python_printed_is_read():
    body = chat("Why?", stream=True, seed=None)
    assert is_whole(str(body))
    assert parse_request(str(body)).key == parse_request(json.dumps(body)).key
    assert is_whole(chat("Why?", metadata={"score": float("nan")}))


def partial_in_log(*bodies):
    requests = [parse_request(as_text(body)) for body in bodies]
    mark_silent_losses(requests)
    return [request.partial for request in requests]


def test_a_silent_cut_shows_in_the_logs_longest_texts():
    report = " ".join(UNRELATED)
    assert partial_in_log(report[:256], chat(report[9:265]), "Why?") == [True, True, False]
    assert partial_in_log(chat(f"{report[:123]}..."), chat("Well...")) == [True, False]
    assert partial_in_log(report[:256], report) == [False, False]


def test_one_phrase_for_every_plain_body_is_a_stand_in():
    assert partial_in_log("See the archive", chat("Name a river")) == [True, False]
    assert partial_in_log("Name a lake", "Name a river") == [False, False]
    assert partial_in_log("How do I pay?") == [False]


@pytest.mark.parametrize(
    "body",
    [
        json.dumps(chat("Why?", "Be brief. " * 90))[:500],
        " ".join(UNRELATED)[:256],
        "<truncated due to size exceeding limit>",
        "Max body size reached",
    ],
)
def test_hits_of_such_bodies_are_unchecked(body, tmp_path):
    assert verdicts_of(repeated(body), tmp_path) == ["unsure"]


@pytest.mark.parametrize("shape", [each for each in SHAPES if each is not plain_text])
def test_cutting_a_body_anywhere_never_yields_correct(shape, tmp_path):
    request, response = map(as_text, shape("Be brief.", 'Is "{a}" [ok]?', "It is so.", "a1"))
    whole = as_text(chat("Is it so?"))
    answer = as_text(completion("It is so."))
    cuts = [(request[:at], answer) for at in range(len(request))]
    cuts += [(request[:at] + "...", answer) for at in range(0, len(request), 3)]
    cuts += [(request[at:], answer) for at in range(1, len(request), 3)]
    if response.startswith("data:"):
        # Up to "data" it could be a word. After its last event, nothing is missing.
        places = range(len("data:"), response.rindex("}"))
    else:
        places = range(len(response))
    cuts += [(whole, response[:at]) for at in places]

    log = Log()
    for number, bodies in enumerate([*cuts, (request, response)]):
        logged = dict(zip(("request_body", "response_body"), bodies, strict=True))
        origin = log.miss("", response_id=f"id-{number}", **logged)
        log.hit("", origin, response_id=f"id-{number}", **logged)
    *cut, uncut = verdicts_of(log, tmp_path)
    assert uncut == "correct"
    assert [bodies for bodies, said in zip(cuts, cut, strict=True) if said == "correct"] == []
