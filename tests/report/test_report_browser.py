import html

import pytest

from scd_hf import build_report

MARKUP = "\"'></title></script><img src=x.png onerror=window.ran=1><script>window.ran=1</script>(7*7)"


@pytest.fixture
def open_report(browser, tmp_path):
    """Open a report at phone width, and afterwards check that it loaded nothing else and logged no error."""
    path = tmp_path / "report.html"
    page = browser.new_page(viewport={"width": 360, "height": 740}, offline=True)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("console", lambda message: errors.append(message.text))

    def run(records, title="Report", **options):
        build_report(records, **options).save(path, title)
        page.goto(path.as_uri())
        return page

    yield run
    page.close()
    assert requests == [path.as_uri()]
    assert errors == []


def test_search_filters(open_report, review):
    names = ["seats", "seats", "chairs", "seat belt", "ración", *(f"part{number}" for number in range(9))]
    page = open_report([review(f"[{name}]", shop=f"{name} shop") for name in names], group_by="shop")
    search, shown = page.get_by_label("Search topics"), page.locator("#topics .name:visible")
    for query, expected in [
        ("SEAT", ["seats", "seat belt"]),
        ("chair", ["seats"]),
        ("racion", ["ración"]),
        ("zzz", []),
    ]:
        search.fill(query)
        assert shown.all_inner_texts() == expected
    assert page.locator("#topics [role=status]").inner_text() == "0 of 12 match."
    page.get_by_label("Search groups").fill("belt")
    assert page.locator("#where tbody th:visible").all_inner_texts() == ["seat belt shop"]


def test_numbers_open_their_sentences_by_mouse_and_keyboard(open_report, review):
    records = [
        review(f"Hm. The [soup] was {{cold}} {n} times.", shop="A", day="2024-01-02", stars=1) for n in range(30)
    ]
    records += [review("The [soup] was {salty}.", shop="B", day="2024-01-09"), review("Fine [soup].", "POS", shop="B")]
    page = open_report(records, group_by="shop", date_column="day", rating_column="stars")
    dialog = page.get_by_role("dialog")

    page.locator("#leading").get_by_role("button", name="31 reviews").click()
    assert dialog.locator("blockquote").count() == 25 and "25 of 31 reviews" in dialog.inner_text()
    page.keyboard.press("Escape")
    for area, key in [("#where tbody", "ArrowDown"), ("#when .bars", "ArrowRight")]:
        page.locator(f"{area} [tabindex='0']").focus()
        page.keyboard.press(key)
        page.keyboard.press("Enter")
        assert dialog.locator("blockquote").all_inner_texts() == ["The soup was salty.\ncomplaint · B · 2024-01-09"]
        assert (dialog.locator("mark").inner_text(), dialog.locator("b").inner_text()) == ("soup", "salty")
        page.keyboard.press("Enter")
        assert not dialog.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.emulate_media(media="print")
    assert page.locator("input:visible").count() == 0
    assert (
        page.locator(".scroll").evaluate_all("areas => areas.map(one => getComputedStyle(one).overflow)")
        == ["visible"] * 2
    )


@pytest.mark.parametrize("labels", [(MARKUP, "B"), ("NEG", "POS")])
def test_markup_stays_text_and_fits_a_phone(open_report, review, labels):
    escaped = html.escape(MARKUP)  # As tags, they would not be shown at all.
    records = [review(f"[{escaped}] {{{escaped}}}", label, **{MARKUP: MARKUP}, is_sentence=True) for label in labels]
    page = open_report(records * 2, group_by=MARKUP, title=MARKUP)
    page.locator("#leading button").first.click()
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]
    assert page.title() == MARKUP
    for selector in ("h1", ".name", "mark", "#where thead th", "#where tbody th", "dialog mark", "dialog h2"):
        assert page.locator(selector).first.inner_text().startswith(MARKUP[:30])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
