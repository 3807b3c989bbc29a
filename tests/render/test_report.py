"""The report, in a real browser."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.support.logs import SMALL, UNRELATED, Log

HOSTILE = "<script>alert(1)</script> $x$ [bold red]b[/] <img src=//127.0.0.1/x>"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page_of(browser, cli):
    """Fails the test if the page asks for anything, or complains."""
    events = []

    def page_of(*arguments, width=1200):
        assert cli("report", *arguments, "-o", "report.html").code == 0
        page = browser.new_page(viewport={"width": width, "height": 800})
        address = Path("report.html").resolve().as_uri()
        page.on(
            "request",
            lambda each: (
                each.url == address or each.url.startswith("data:") or events.append(each.url)
            ),
        )
        for name in ("console", "pageerror", "dialog"):
            page.on(name, lambda each: events.append(str(each)))
        page.goto(address)
        return page

    yield page_of
    assert events == []


def hostile_log():
    log = Log()
    fields = {"model": HOSTILE, "tenant": HOSTILE}
    origin = log.miss(f"{UNRELATED[0]} {HOSTILE} ada@mail.example", "A private answer", **fields)
    for text in UNRELATED[1:]:
        log.hit(f"{text} {HOSTILE} ada@mail.example", origin, **fields)
    return log


def test_the_first_screen_the_plots_and_sorting(page_of):
    page = page_of("@sample", "--labels", "@sample")
    assert "296 of 325" in page.inner_text("h1")
    assert page.locator("header").bounding_box()["height"] < 800
    assert (
        page.evaluate(
            "[...document.images].map(each => each.naturalWidth > 0 && each.alt.length > 20)"
        )
        == [True] * 5
    )
    table = page.locator("#models table").first
    for expected in (["199", "38", "29", "26", "17", "16"], ["16", "17", "26", "29", "38", "199"]):
        table.get_by_role("button", name="hits").click()
        assert table.locator("td:nth-child(2)").all_inner_texts() == expected


def test_it_fits_a_phone(page_of, write):
    page = page_of(write(hostile_log()), "--no-model", width=390)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_text_from_the_log_stays_text_and_is_masked(page_of, write):
    page = page_of(write(hostile_log()), "--include-text", *SMALL)
    assert HOSTILE in page.inner_text("header")
    assert page.locator("script").count() == 1
    assert "Ferries" in page.locator("del").first.inner_text()
    assert "ada@" not in page.content()


def test_by_default_there_is_no_prompt_or_answer(page_of, write):
    content = page_of(write(hostile_log()), *SMALL).content()
    assert not any(word in content for word in ("Ferries", "Knead", "private answer"))


def test_unsure_hits_give_no_all_clear(page_of):
    assert "no all-clear" in page_of("@sample", "--model", "support-bot", "--no-model").inner_text(
        "h1"
    )
