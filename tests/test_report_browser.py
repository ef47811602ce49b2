import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from scd_hf.report import write_report

MARKUP = "\"'></title></script><img src=x.png onerror=window.ran=1><script>window.ran=1</script>{{7*7}}"
OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def review(target, group, label="ASP"):
    return {
        "text": f"The {target} is fine.",
        "targets": [{"start": 4, "end": 4 + len(target), "label": label}],
        **group,
    }


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*OFFLINE_FLAGS, "--disable-gpu"])


@pytest.fixture
def open_report(browser, tmp_path):
    """Open a report at phone width, and afterwards check that it loaded nothing else and logged no error."""
    path = tmp_path / "report.html"
    page = browser.new_page(viewport={"width": 360, "height": 740}, offline=True)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("console", lambda message: errors.append(message.text))

    def run(records, **options):
        write_report(records, path, **options)
        page.goto(path.as_uri())
        return page

    yield run
    page.close()
    assert requests == [path.as_uri()]
    assert errors == []


def test_search_filters_and_rows_open(open_report):
    names = ["battery", "battery", "Batteries", "battery life", "ración", *(f"part{number}" for number in range(9))]
    page = open_report([review(name, {"shop": f"{name} shop"}) for name in names], group_by="shop")
    search, shown = page.get_by_label("Search targets"), page.locator(".name:visible")
    for query, expected in [("BATT", ["battery", "battery life"]), ("batteries", ["battery"]), ("zzz", [])]:
        search.fill(query)
        assert shown.all_inner_texts() == expected
    assert page.locator("#targets [role=status]").inner_text() == "0 of 12 match."

    search.fill("racion")
    shown.click()
    assert page.locator("blockquote:visible").all_inner_texts() == ["The ración is fine."]
    assert page.locator("mark:visible").all_inner_texts() == ["ración"]

    search.fill("")
    page.get_by_label("Search groups").fill("life")
    assert shown.count() == 12
    assert page.locator("#groups tbody th:visible").all_inner_texts() == ["battery life shop"]


def test_markup_stays_text_and_fits_a_phone(open_report):
    records = [review(MARKUP, {MARKUP: MARKUP}, label) for label in (MARKUP, "B")]
    page = open_report(records, group_by=MARKUP, title=MARKUP)
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 1]
    assert page.title() == MARKUP
    for selector in ("h1", ".name", "mark", "#groups thead th", "#groups tbody th"):
        assert page.locator(selector).first.inner_text() == MARKUP
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
