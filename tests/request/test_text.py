import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachelint.request.embedded_json import json_spelling, split_json
from cachelint.request.text import normalise

SAME = [
    ("caf\u00e9", "cafe\u0301"),
    ("  Where is   it?\r\n", "Where is it?"),
    ("\tIt isn't  mine, it's  Ann's.\t", "It isn't mine, it's Ann's."),
    ("One.  Two.  \r\nIs it   three?\rFour", "One. Two.\nIs it three?\nFour"),
    ("\n\n  Dear Ann,\nthank you\n", "Dear Ann,\nthank you"),
    ('Say  "a b"  twice', 'Say "a b" twice'),
    ('{\n  "a": 1,\n  "b": "x"\n}\n', '{"b":"x","a":1}'),
    ('{"a": "cafe\\u0301"}', '{"a":"café"}'),
    ('Job: {"a": "\\u732b"}', 'Job: {"a": "猫"}'),
]
DIFFERENT = [
    ("-5", "5"),
    ("1.5", "15"),
    ("US", "us"),
    ("x²", "x2"),
    ("Done?", "Done"),
    ("a\nb", "a b"),
    ("a\n\nb", "a\nb"),
    ("a\tb", "a b"),
    ("a\u00a0b", "a b"),
    ("a\t\t1\nb", "a\t1\t\nb"),
    ("\tdebit\nAnn\t5", "debit\nAnn\t5"),
    ("if a:  # loop\n  b()\n  c()", "if a:  # loop\n  b()\nc()"),
    ("  if a:\n  b()", "if a:\n  b()"),
    ("name  in   out\nAnn   5", "name  in   out\nAnn        5"),
    ("X O X\nO   X", "X O X\nO X"),
    ('len("a  b")', 'len("a b")'),
    ("len(f'a  b')", "len(f'a b')"),
    ("Run `cut -d  x`", "Run `cut -d x`"),
    ("```\na  b\n```", "```\na b\n```"),
    ("```\na \n```", "```\na\n```"),
    ('{"v": 1.10}', '{"v": 1.1}'),
    ('{"v": 123456789012345678901}', '{"v": 123456789012345678902}'),
    ('["a", "b"]', '["b", "a"]'),
    ('{"separator": " "}', '{"separator": ""}'),
    ('{"a": 1, "a": 2}', '{"a": 2}'),
    ('list({"b":1,"a":2})', 'list({"a":2,"b":1})'),
    ('Is it sorted?\n{"b":1,"a":2}', 'Is it sorted?\n{"a":2,"b":1}'),
    ("a\x1fb", "a b"),
    ("a\x1fb", "a\x10fb"),
    ('["a\\u001fb"]', '["a\\u0010fb"]'),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_spelling_is_folded(one, other):
    assert normalise(one) == normalise(other)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_meaning_is_not(one, other):
    assert normalise(one) != normalise(other)


@given(st.text('a\x10\x1e\x1f \n"'))
def test_no_text_holds_a_mark_of_the_templates(text):
    _, (strings,) = split_json(normalise(f"Job: {json.dumps([text])}"))
    assert not {"\x1e", "\x1f"} & set(normalise(text) + strings[0])


def test_the_spelling_of_json_is_all_but_its_strings():
    assert json_spelling('Do {"b": "x: \\"y\\"", "a":[1, "z"]} now') == ['{"b": "", "a":[1, ""]}']
