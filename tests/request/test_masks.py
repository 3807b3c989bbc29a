"""A masked value makes two people's requests look the same."""

import pytest

from cachelint.request.masks import masked_texts
from tests.support.logs import chat
from tests.support.verdicts import repeated, verdicts_of


@pytest.mark.parametrize(
    "mask",
    [
        *("<EMAIL_ADDRESS>", "<PERSON>", "<AU_TFN>", "[PERSON_2]", "[KUNDE_1]", "[email]"),
        *("{NAME}", "{{PHONE_NUMBER_1}}", "<email-1>", "PERSON_1"),
        *("****1234", "XXX-XX-4410", "j***@example.com", "█████", "########"),
    ],
)
def test_a_mask_is_known_by_its_form(mask):
    text = f"Send the statement for {mask} again."
    assert masked_texts([text, "Send it again."], []) == {text}


@pytest.mark.parametrize(
    "text",
    [
        "Fix <div><P>Hello</P><BR></div>",
        "Answer this: <USER_NAME>Ada</USER_NAME>",
        "[INST] Name a river [/INST]",
        "[URGENT] Explain [ERROR] in [SHOP-12]",
        "Why do List<URL> and xs[MAX_SIZE] fail in ${HOME_DIR}?",
        "Where do I find <YOUR_API_KEY>?",
        "Follow the [email](https://docs.example) guide",
        "**Plan**\n*****\n#### 2024",
    ],
)
def test_markup_and_code_are_no_masks(text):
    assert masked_texts([text], []) == set()


def test_one_known_label_gives_away_the_maskers_others():
    unknown, known = "Is there a shop for <NRP> people?", "I am <PERSON>."
    assert masked_texts([unknown], []) == set()
    assert masked_texts([unknown, known], []) == {unknown, known}


def test_a_blank_in_a_system_prompt_is_a_mask_only_beside_other_masks():
    blank, masked = "Start with Dear [NAME].", "Write to [EMAIL] now."
    assert masked_texts(["Why?"], [blank]) == set()
    assert masked_texts([masked], [blank]) == {blank, masked}


def test_hits_on_masked_requests_are_unsure(tmp_path):
    assert verdicts_of(repeated(chat("What does <EMAIL_ADDRESS> owe?")), tmp_path) == ["unsure"]
    assert verdicts_of(repeated(chat("My plan?", "You serve <PERSON>.")), tmp_path) == ["unsure"]


def test_inspect_counts_masked_requests(ask, write):
    log = write(repeated(chat("What does <EMAIL_ADDRESS> owe?")))
    assert ask("inspect", log)["truncated_requests"] == 2
