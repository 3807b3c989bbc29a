"""The report, in a real browser."""

import csv
import re
import shlex
import shutil
from datetime import timedelta
from pathlib import Path

import polars as pl
import pypdfium2
import pytest
from playwright.sync_api import sync_playwright

from tests.support.logs import (
    SMALL,
    TOPICS,
    UNRELATED,
    Log,
    chat,
    collapsed_log,
    completion,
    frame_of,
    repeating_log,
)
from tests.support.rag_log import rag_log

HOSTILE = "<script>alert(1)</script> $x$ [bold red]b[/] <img src=//127.0.0.1/x>"
JARGON = r"(?i)embed|payload|basis|AUC|fingerprint|threshold|false.positive|interval|-in-key"
LONG_ID = "chatcmpl-" + "0123456789abcdef-" * 3


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page_of(browser, cli, write):
    """Fails the test if the page asks for anything, or complains."""
    events = []
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])

    def page_of(log, *flags, width=1200, model=False):
        source = log if isinstance(log, str) else write(log, "a log.parquet").name
        result = cli("report", source, *flags, *([] if model else ["--no-model"]), "-o", "r.html")
        assert result.code == 0, result.text
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        address = Path("r.html").resolve().as_uri()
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
    context.close()
    assert events == []


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def leaking_log(tenants=3):
    log = repeating_log(1, tenant="acme")
    for number in range(tenants):
        for _ in range(number + 1):
            log.hit(UNRELATED[0], log[0], tenant=f"team-{number}")
    return log


def stale_log():
    log = repeating_log(1)
    for at in range(4):
        log.hit(UNRELATED[at], log[at], after=timedelta(hours=2))
    return log


def unfit_log():
    log = repeating_log(1)
    origin = log.miss("Write a long story.", completion("Once upon", "cut", "length"))
    for _ in range(5):
        log.hit("Write a long story.", origin)
    return log


def unjudged_log(log=None, system=None, **fields):
    log = log or Log()
    for topic, answer in TOPICS.items():
        origin = log.miss(chat(f"How do I {topic}?", system), answer, **fields)
        log.hit(chat(f"How can I {topic}?", system), origin, **fields)
    return log


def hostile_log():
    log = Log()
    fields = {"model": HOSTILE, "tenant": HOSTILE}
    answer = completion("A private answer", LONG_ID)
    origin = log.miss(f"{UNRELATED[0]} {HOSTILE} ada@mail.example", answer, **fields)
    for number, text in enumerate(UNRELATED[1:]):
        name = f"--{LONG_ID}{number}"
        log.hit(f"{text} {HOSTILE} ada@mail.example", origin, request_id=name, **fields)
    return log


@pytest.mark.parametrize(
    ("log", "flags", "counts", "figure", "kind", "fix"),
    [
        (leaking_log, [], "6 of 16", "37.5%", "6 leaked", "between tenants"),
        (stale_log, ["--max-age", "1h"], "4 of 14", "28.6%", "4 stale", "expire after one hour"),
        (unfit_log, [], "5 of 15", "33.3%", "5 unfit", "no error or broken answer"),
        (collapsed_log, [], "9 of 9", "100%", "9 written for a different", "word for word"),
    ],
)
def test_every_kind_of_bad_answer_is_in_the_one_figure(
    page_of, log, flags, counts, figure, kind, fix
):
    page = page_of(log(), *flags)
    assert page.inner_text("h1") == f"{counts} cached answers were wrong."
    assert page.inner_text("#how-bad .figure") == figure
    assert counts in page.inner_text("#how-bad .caption")
    (only_kind,) = texts(page, ".kinds .wrong")
    assert only_kind.startswith(kind)
    evict, change = texts(page, "#actions li")
    assert evict.startswith("Evict")
    assert fix in change
    assert f"0 wrong answers instead of {counts.split()[0]};" in change
    assert not re.search(JARGON, page.inner_text("header"))


def test_with_nothing_judged_nothing_is_known(page_of):
    page = page_of(unjudged_log())
    assert (
        page.inner_text("h1") == "This is no all-clear: 6 of 6 cached answers could not be judged."
    )
    assert page.inner_text("#how-bad .figure") == "Unknown"
    assert "6 of 6" in page.inner_text("#how-bad .caption")
    assert not re.search(r"(?<![\d.])0%|Nobody", page.inner_text("main"))


def test_a_few_right_hits_do_not_clear_the_unknown_ones(page_of):
    log = unjudged_log()
    log.hit("How do I reset my password?", log[0])
    page = page_of(log)
    assert page.inner_text("#how-bad .figure") == "Unknown"
    assert texts(page, ".kinds li") == ["6 unknown: could not be judged", "1 right"]


def test_estimates_are_worded_as_estimates(page_of):
    log = unjudged_log()
    log.hit("How do I renew my subscription?", log[4])
    page = page_of(log, *SMALL, model=True)
    assert page.inner_text("h1").startswith("This is no all-clear: 1 of 7 cached answers looks")
    assert page.inner_text("#how-bad .figure").startswith(("about", "Unknown"))
    assert page.inner_text(".kinds .wrong b") == "~1"
    check, evict, change = texts(page, "#actions li")
    assert "cachelint label" in check
    assert "seems to have served" in evict
    assert change.startswith("If the check confirms it")


def test_without_bodies_nothing_is_known(page_of):
    hashes = {f"{name}_hash": pl.col(f"{name}_body").hash() for name in ("request", "response")}
    log = frame_of(repeating_log()).with_columns(**hashes).drop("request_body", "response_body")
    page = page_of(log)
    assert "no all-clear" in page.inner_text("h1")
    assert page.inner_text("#how-bad .figure") == "Unknown"


def test_with_nothing_wrong_an_app_gets_one_line(page_of):
    page = page_of(repeating_log())
    assert page.inner_text("h1") == "No wrong answer was found among 120 cached answers."
    assert page.inner_text("#how-bad .figure") == "0%"
    assert "Nobody" in page.inner_text("#who")
    assert page.locator(".app").count() == 0
    (line,) = texts(page, ".other-apps li")
    assert line.endswith("Nothing wrong in 120 hits.")
    assert "collapse" not in page.text_content("main").lower()


def test_the_figures_of_the_sample_add_up(page_of, cli):
    page = page_of("@sample", "--labels", "@sample", model=True)
    assert page.inner_text("h1") == "296 of 325 cached answers were wrong."
    assert page.locator("header").bounding_box()["height"] < 800
    assert not re.search(JARGON, page.inner_text("header"))
    for selector in (".kinds .wrong b", ".causes b", "#tenants td:nth-child(3)", ".hit-apps span"):
        assert sum(int(text.split()[0]) for text in texts(page, selector)) == 296
    assert page.locator(".app").count() == page.locator(".app .fix strong").count() == 4
    assert "cache off" not in page.inner_text("main")

    cli("audit", "@sample", "--labels", "@sample", "--no-model", "--entries", "entries.csv")
    rows = csv.DictReader(Path("entries.csv").read_text().splitlines())
    to_evict = sorted(row["entry"] for row in rows if row["verdict"] == "wrong")
    assert sorted(page.inner_text("#entries .entries").split()) == to_evict
    assert sorted(" ".join(texts(page, ".app .entries")).split()) == to_evict

    shown = "[...document.images].map(each => each.naturalWidth > 0 && each.alt.length > 20)"
    assert page.evaluate(shown) == [True] * 5
    for link in page.locator("a").all():
        assert page.locator(link.get_attribute("href")).count() == 1
    assert texts(page, "nav a") == texts(page, "main > section > h2")


def test_the_result_under_a_fix_is_that_of_its_own_policy(page_of, ask):
    page = page_of(stale_log(), "--max-age", "1h", *SMALL)
    _, *arguments = shlex.split(page.text_content(".fix .command"))
    (replayed,) = ask(*arguments)["policies"]
    (without_expiry,) = ask(*[each.replace("3600s", "9h") for each in arguments])["policies"]
    assert (replayed["wrong_hits"], replayed["correct_hits"]) == (0, 10)
    assert without_expiry["wrong_hits"] == 4
    assert "0 wrong answers instead of 4; 10 right, as before" in page.inner_text(".fix .result")


@pytest.mark.parametrize("plan_matters", [False, True])
def test_a_fix_leaves_out_of_the_key_only_what_does_not_matter(page_of, write, plan_matters):
    log, keys = rag_log(plan_matters)
    other = next(at for at, key in enumerate(keys) if key["answer_key"] != keys[-1]["answer_key"])
    log[-1] |= {"cache_hit": True, "response_body": log[other]["response_body"]}
    page = page_of(log, "--labels", write(keys, "keys.parquet"))
    assert "0 wrong answers instead of 1;" in page.inner_text(".fix .result")
    assert ("ignore_slots" in page.inner_text(".fix .command")) != plan_matters
    assert ("the short values" in page.inner_text(".fix strong")) != plan_matters


def test_a_fix_that_no_policy_can_make_borrows_no_figure(page_of):
    log = Log()
    request = chat("List three colours.", response_format={"type": "json_object"})
    log.hit(request, log.miss(request, "Red, green and blue."))
    fix = page_of(log).inner_text(".fix")
    assert "Validate an answer" in fix
    assert "Not measured" in fix


def test_a_leak_shows_both_tenants_and_the_entry(page_of):
    page = page_of(leaking_log())
    assert texts(page, ".leaks tbody tr:first-child td")[:4] == ["acme", "team-2", "3", "reply-0"]
    assert "answers of acme" in page.inner_text("#who")
    page.click(".app .entries + .copy")
    assert page.evaluate("navigator.clipboard.readText()") == "reply-0\n"


def uncached_log():
    return (
        frame_of(repeating_log(20))
        .drop("cache_hit")
        .with_columns(
            response_body=pl.col("response_body").str.replace("reply-", pl.col("request_id"))
        )
    )


def mixed_log():
    log = leaking_log()
    log.hit("Write a story.", log.miss("Write a story.", completion("Once", "cut", "length")))
    return unjudged_log(log, "You answer for a shop.", tenant="acme")


@pytest.mark.parametrize(
    ("log", "flags", "expected"),
    [
        (mixed_log, ["--since", "9000d"], {"audit", "explain", "label", "replay", "report"}),
        (hostile_log, ["--model", HOSTILE], {"audit", "explain", "label", "replay", "report"}),
        (uncached_log, ["--price", "2/10"], {"tune", "report"}),
    ],
)
def test_every_command_runs_as_printed(page_of, cli, log, flags, expected):
    page = page_of(log(), *flags, *SMALL)
    lines = page.locator(".command").all_text_contents()
    mentions = re.findall(r"cachelint [a-z]+", page.text_content("main"))
    assert len(mentions) == len(lines)
    assert {line.split()[1] for line in lines} == expected
    for line in lines:
        assert "9000d" not in line
        result = cli(*shlex.split(line)[1:], stdin=b"yq")
        assert result.code == 0, (line, result.text)


def test_a_long_table_is_whole_and_can_be_filtered_and_sorted(page_of):
    page = page_of(leaking_log(45))
    assert page.locator("#tenants tbody tr").count() == 46
    page.fill("#tenants input", "TEAM-4")
    assert page.inner_text("#tenants output") == "6 of 46 rows"
    shown = "#tenants tbody tr:visible td:nth-child(2)"
    for expected in (["45", "44", "43", "42", "41", "5"], ["5", "41", "42", "43", "44", "45"]):
        page.locator("#tenants").get_by_role("button", name="hits").click()
        assert texts(page, shown) == expected


def test_bands_sort_by_their_value(page_of):
    log = stale_log()
    log.hit(UNRELATED[0], log[0], after=timedelta(days=2))
    page = page_of(log)
    ages = page.locator("details", has_text="age of the entry")
    ages.locator("summary").click()
    ages.get_by_role("button", name="age").click()
    bands = ["under 5 minutes", "1 to 24 hours", "1 to 7 days"]
    assert texts(ages, "td:first-child") == bands


def test_it_fits_a_phone_and_keeps_the_first_column(page_of):
    page = page_of(hostile_log(), "--include-text", width=390)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    first_cell = page.locator("#tenants td").first
    left = first_cell.bounding_box()["x"]
    assert page.locator("#tenants .scroll").evaluate(
        "each => (each.scrollLeft = 999, each.scrollLeft)"
    )
    assert first_cell.bounding_box()["x"] == left


def test_in_print_ids_are_whole_and_differences_need_no_colour(page_of):
    log = Log()
    origin = log.miss("Refund order 1046 please", completion("Order 1046 is refunded.", LONG_ID))
    log.hit("Refund order 1047 please", origin, request_id=f"{LONG_ID}_cache_hit")
    page = page_of(log, "--include-text", width=690)
    page.emulate_media(media="print")
    heights = "all => all.map(each => each.getBoundingClientRect().height)"
    assert max(page.locator(".id, .command span").evaluate_all(heights)) < 25
    assert (texts(page, "del"), texts(page, "ins")) == (["1046"], ["1047"])
    lines = "all => all.map(each => getComputedStyle(each).textDecorationLine)"
    assert page.locator("del, ins").evaluate_all(lines) == ["line-through", "underline"]


def test_in_print_a_long_table_repeats_its_header(page_of):
    printed = pypdfium2.PdfDocument(page_of(leaking_log(45)).pdf(format="A5"))
    sheets = [" ".join(each.get_textpage().get_text_range().split()) for each in printed]
    with_tenants = [each for each in sheets if re.search(r"team-\d+ \d+ \d+ 0 0 100%", each)]
    assert len(with_tenants) > 1
    assert all("share wrong" in each for each in with_tenants)


def test_text_from_the_log_stays_text_and_is_masked(page_of):
    page = page_of(hostile_log(), "--include-text")
    assert HOSTILE in page.inner_text("header")
    assert page.locator("script").count() == 1
    assert "Ferries" in page.inner_text(".example")
    assert "ada@" not in page.content()


def test_by_default_there_is_no_prompt_or_answer(page_of):
    content = page_of(hostile_log(), *SMALL, model=True).content()
    assert not any(word in content for word in ("Ferries", "Knead", "private answer"))
