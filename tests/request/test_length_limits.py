"""A logger's limit shows in the lengths of a log's texts, whatever mark it leaves."""

import random
import textwrap
import uuid
from itertools import permutations

import pytest

from cachelint.request.length_limits import cut_at_a_limit
from tests.support.logs import UNRELATED, Log, chat
from tests.support.verdicts import verdicts_of

WORDS = " ".join(UNRELATED).replace(".", "").lower().split()
CYRILLIC = str.maketrans("abcdefghijklmnop", "абцдефгхийклмноп")


def prose(count, fewest, most, seed=0):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=rng.randint(fewest, most))) + "." for _ in range(count)]


SHORT, LONG = prose(20, 6, 25), prose(12, 90, 300)
CUTS = {
    "no mark": lambda text: text[:333],
    "an ellipsis": lambda text: text[:333] + "…",
    "a note": lambda text: text[:333] + " (trimmed)",
    "a count": lambda text: f"{text[:333]} {{of {len(text)}}}",
    "the middle": lambda text: f"{text[:170]} ~ {text[-170:]}",
    "the start": lambda text: text[-333:],
    "bytes": lambda text: text.translate(CYRILLIC).encode()[:611].decode(errors="ignore"),
    "between words": lambda text: textwrap.shorten(text, 333, placeholder=""),
    "words": lambda text: " ".join(text.split()[:47]),
    "tokens": lambda text: text[: 330 + len(text) % 90] + " [cont.]",
}


@pytest.mark.parametrize("how", CUTS)
def test_the_cut_texts_are_found_and_no_others(how):
    cut = list(map(CUTS[how], LONG))
    assert cut_at_a_limit(SHORT + cut) == set(cut)


def test_a_limit_shows_beside_longer_texts_of_another_logger():
    cut = [text[:333] for text in LONG]
    assert cut_at_a_limit(SHORT + cut + prose(30, 70, 200, seed=1)) == set(cut)


@pytest.mark.parametrize("note", ["", " [cont.]", " (trimmed)"])
def test_one_text_is_enough_at_a_round_length(note):
    cut = LONG[0][:300] + note
    assert cut_at_a_limit([*SHORT, cut]) == {cut}


ASK = "Summarise the state of the support ticket that has the reference"
WHOLE = {
    "prose": prose(500, 6, 200),
    "no full stops": [text[:-1] for text in prose(500, 6, 200)],
    "trailing dots": [text + ".." for text in prose(40, 5, 9)] + LONG,
    "ids": [f"{ASK} {uuid.UUID(int=number**19)}" for number in range(100)],
    "letter codes": [f"{ASK} {word[:4].upper()}" for word in WORDS if len(word) >= 4],
    "a short slot": [f"{ASK} {word}" for word in WORDS],
    "three short slots": [
        f"Write to {a} in {b} about the {c} in order {1000 + at}"
        for at, (a, b, c) in enumerate(permutations(["Anna", "Oslo", "kettle", "rug", "chair"], 3))
    ],
    "a template's note": [f"{text} (be brief)" for text in SHORT + LONG],
    "texts of a kind": [f"Use {text[:-1]}" for text in prose(80, 9, 9)],
}


@pytest.mark.parametrize("kind", WHOLE)
def test_look_alikes_are_whole(kind):
    assert cut_at_a_limit(list(dict.fromkeys(WHOLE[kind]))) == set()


@pytest.mark.parametrize(
    "request_with",
    [
        chat,
        lambda text: chat("Why?", text),
        lambda text: chat([{"role": "user", "content": [{"type": "text", "text": text}, "Why?"]}]),
    ],
)
def test_hits_on_cut_texts_are_unsure(request_with, tmp_path):
    log = Log()
    for text in [SHORT[0], *(text[:333] for text in LONG[:4])]:
        log.hit(request_with(text), log.miss(request_with(text)))
    assert verdicts_of(log, tmp_path) == ["correct", *["unsure"] * 4]
