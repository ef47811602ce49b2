import html
import re

import numpy as np
import pytest

from scd_hf import build_report

pytestmark = pytest.mark.usefixtures("placed_by_targets")

MARKUP = "\"'></title></script><img src=x.png onerror=window.ran=1><script>window.ran=1</script>(7*7)"
SOUP, WIFI, LIFT = "The soup is cold", "The wifi drops", "The lift broke"
COLUMNS = {"group_by": "shop", "date_column": "day", "rating_column": "stars"}


@pytest.fixture
def open_report(browser, tmp_path):
    """Open a report at phone width, and afterwards check that it loaded nothing else and logged no error."""
    path = tmp_path / "report.html"
    page = browser.new_page(viewport={"width": 390, "height": 740}, offline=True)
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
    assert {url.partition("?")[0] for url in requests} <= {path.as_uri()}
    assert errors == []


@pytest.fixture(scope="module")
def shops(said):
    random, records = np.random.default_rng(0), []
    for number in range(600):
        shop, year = random.choice(["North", "South", "East"], p=[0.6, 0.3, 0.1]), random.choice([2020, 2024])
        rates = {SOUP: 0.4 if shop == "North" else 0.1, WIFI: 0.3 if year == 2024 else 0.1, LIFT: 0.015}
        texts = [text for text, rate in rates.items() if random.random() < rate]
        records.append(said(*texts, shop=str(shop), day=f"{year}-05-05", stars=5 - len(texts), number=number))
    return records


def test_the_search_finds_topics_sentences_and_small_groups(open_report, review):
    names = ["seats", "seats", "chairs", "seat belt", "ración", *(f"part{number}" for number in range(70))]
    records = [review(f"My [{name}] failed test{at}.", shop=f"{name} shop") for at, name in enumerate(names)]
    page = open_report(records, group_by="shop")
    search, shown = page.get_by_label("Search topics"), page.locator("#topics .name:visible")
    for query, expected in [("SEATS", ["seats"]), ("chair", ["seats"]), ("racion", ["ración"]), ("test74", [])]:
        search.fill(query)
        assert shown.all_inner_texts() == expected
    assert page.locator("#found mark").all_inner_texts() == ["My part69 failed test74"]
    assert "Found in 1 sentence." in page.locator("#topics [role=status]").inner_text()

    listed = page.locator("#where tbody th").all_inner_texts()
    small = next(record["shop"] for record in reversed(records) if record["shop"] not in listed)
    page.get_by_label("Search groups").fill(small)
    assert page.locator("#where tbody th:visible").all_inner_texts() == [small]
    assert page.locator("#where [role=status]").inner_text() == "1 of 74 groups match."


def test_numbers_open_their_sentences_by_mouse_and_keyboard(open_report, said):
    records = [said(SOUP, shop="A", day="2024-01-02", stars=1) for _ in range(30)]
    records += [said(SOUP, shop="B", day="2024-01-09"), said(praise=["The staff smile"], shop="B")]
    page = open_report(records + [said(shop="A", day="2024-01-09") for _ in range(9)], period="week", **COLUMNS)
    dialog = page.get_by_role("dialog")
    for area, key in [("#where tbody", "ArrowDown"), ("#when .bars", "ArrowRight")]:
        page.locator(f"{area} [tabindex='0']").first.focus()
        page.keyboard.press(key)
        page.keyboard.press("Enter")
        assert dialog.locator("blockquote").all_inner_texts() == [f"{SOUP}.\ncomplaint · review 31 · B · 2024-01-09"]
        page.keyboard.press("Escape")
        page.wait_for_function("() => !history.state")

    page.locator("#first td.count").get_by_role("button", name="31 reviews").click()
    assert dialog.locator("blockquote").count() == 25 and "25 of 31 reviews" in dialog.inner_text()
    scrolled = page.evaluate("scrollY")
    for key in ("End", "End", "PageDown"):
        page.keyboard.press(key)
    page.wait_for_function("() => document.querySelector('dialog > div').scrollTop > 300")
    assert page.evaluate("scrollY") == scrolled
    page.go_back()
    dialog.wait_for(state="hidden")
    assert page.url.endswith("report.html")


@pytest.mark.parametrize(
    ("pair", "picked"), [(("South", "North"), ("groups 1", "groups 0")), (("2020", "2024"), ("periods 0", "periods 1"))]
)
def test_a_pair_that_the_reader_picks_gets_what_the_flag_gets(open_report, shops, pair, picked):
    page = open_report(shops, compare=pair, **COLUMNS)
    by_flag = page.locator("#compare tr").all_inner_texts()
    for picker, value in zip(page.locator("#compare select").all(), picked, strict=True):
        picker.select_option(value)
    assert page.locator("#compare .given").count() == 0
    assert page.locator("#compare tr").all_inner_texts() == by_flag
    assert by_flag[1].endswith(f"more in {pair[1]}") and any(row.endswith("no clear difference") for row in by_flag)


def test_a_share_that_ends_in_a_half_is_rounded_alike_everywhere(open_report, said):
    records = [said(*[SOUP] * (at < hits), shop=shop) for shop, hits in (("A", 10), ("B", 1)) for at in range(16)]
    page = open_report(records, group_by="shop", compare=("A", "B"))
    by_flag = page.locator("#compare tbody tr").all_inner_texts()
    for at, picker in enumerate(page.locator("#compare select").all()):
        picker.select_option(f"groups {at}")
    assert page.locator("#compare tbody tr").all_inner_texts() == by_flag
    assert by_flag[0].split()[2:5] == ["63%", "6.3%", "+56.3"]


def test_a_picked_pair_opens_its_sentences_and_survives_a_reload(open_report, shops):
    page = open_report(shops, **COLUMNS)
    for picker, value in zip(page.locator("#compare select").all(), ("groups 2", "groups 0"), strict=True):
        picker.select_option(value)
    picked = page.locator("#compare tr").all_inner_texts()
    page.get_by_role("link", name="Search").click()
    page.reload()
    assert page.locator("#compare tr").all_inner_texts() == picked and picked[0].startswith("East")

    page.locator("#compare tr", has_text=SOUP).get_by_role("button").first.click()
    quotes = page.locator("dialog blockquote").all_inner_texts()
    assert len(quotes) == sum(SOUP in record["text"] and record["shop"] == "East" for record in shops)
    assert all(SOUP in quote and "East" in quote for quote in quotes)


def test_a_heading_sorts_its_table(open_report, said):
    leaving, escalating = [("LEAVING", "Never again")], [("ESCALATING", "I rang my lawyer")]
    records = [said(SOUP, signals=leaving * (at < 3)) for at in range(30)]
    records += [said(WIFI, signals=escalating) for _ in range(20)] + [said(LIFT, signals=leaving) for _ in range(10)]
    page = open_report(records)
    for table in ("#first", "#risk"):
        for heading, expected in [
            ("Leaving", "lift"),
            ("Escalating", "wifi"),
            ("Reviews", "soup"),
            ("Reviews", "lift"),
        ]:
            page.locator(table).get_by_role("button", name=re.compile(f"^{heading}")).click()
            assert page.locator(f"{table} tbody th .name").first.inner_text() == expected


def test_on_a_phone_headings_stand_over_their_columns(open_report, shops):
    page = open_report(shops, compare=("North", "South"), **COLUMNS)
    left_edges = "all => all.map(one => one.getBoundingClientRect().left)"
    headings = page.locator("#compare thead th:visible").evaluate_all(left_edges)
    assert len(headings) == 3 and page.locator("#compare tbody td").evaluate_all(left_edges)[:3] == headings
    assert "Stars lost" in page.locator("#cost thead").first.inner_text()


def test_it_fits_a_phone_and_the_brief_fits_a_page(open_report, shops):
    page = open_report(shops, **COLUMNS)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    sizes = "all => all.map(one => one.getBoundingClientRect()).map(box => Math.min(box.width, box.height))"
    assert min(page.locator("button:not(.bars *):visible, nav a, select").evaluate_all(sizes)) >= 44

    page.set_viewport_size({"width": 703, "height": 965})  # The printable part of A4's width, and of Letter's height.
    page.emulate_media(media="print")
    assert page.locator("input:visible, select:visible").count() == 0
    assert page.locator("#brief").evaluate("brief => brief.getBoundingClientRect().bottom + scrollY") < 965


@pytest.mark.parametrize(("complaints", "top"), [(1, 2), (3, 6), (9, 20), (10, 20), (11, 30), (50, 100)])
def test_a_bar_is_as_high_as_its_scale_says(open_report, said, complaints, top):
    records = [said(*[SOUP] * (at < complaints), day="2024-01-01") for at in range(50)]
    records += [said(*[SOUP] * (at < 2), day="2024-02-01") for at in range(200)]
    page = open_report([*records, said(SOUP, day="2024-03-01")], date_column="day")
    chart = page.locator("#when figure").last
    assert chart.locator(".axis small").all_inner_texts() == [f"{top}%", f"{top // 2}%", "0%"]
    drawn = "all => all.map(one => parseFloat(getComputedStyle(one, '::after').height) / one.parentNode.clientHeight)"
    heights = chart.locator(".bars button").evaluate_all(drawn)  # The month of one review has a dot, and no bar.
    assert heights == pytest.approx([2 * complaints / top, 1 / top], abs=0.02)


def test_a_mean_rating_is_marked_on_an_axis_around_its_values(open_report, said):
    months = {"2024-01-01": (4, 5), "2024-02-01": (3, 4)}
    records = [said(SOUP, day=day, stars=stars) for day, ratings in months.items() for stars in ratings * 15]
    page = open_report(records, date_column="day", rating_column="stars")
    chart = page.locator("#when figure", has_text="Mean rating")
    assert chart.locator(".axis small").all_inner_texts() == ["5", "4", "3"]
    drawn = "all => all.map(one => parseFloat(getComputedStyle(one, '::after').bottom) / one.parentNode.clientHeight)"
    assert chart.locator(".bars button").evaluate_all(drawn) == pytest.approx([0.75, 0.25], abs=0.05)


def test_the_frame_of_a_notebook_works(open_report, said):
    page = open_report([said(SOUP)])
    page.goto("about:blank")
    page.set_content(build_report([said(SOUP)])._repr_html_())
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="Search").click()
    frame.locator("#topics button").first.click()
    assert frame.locator("dialog mark").inner_text() == SOUP
    frame.get_by_role("button", name="Close").click()
    assert not frame.locator("dialog").is_visible()


@pytest.mark.parametrize("labels", [(MARKUP, "B"), ("NEG", "POS")])
def test_markup_stays_text_and_fits_a_phone(open_report, review, labels):
    escaped = html.escape(MARKUP)  # As tags, they would not be shown at all.
    records = [
        review(f"[{escaped}] {at}", label, **{MARKUP: MARKUP + str(at)}, is_sentence=True)
        for at, label in enumerate(labels)
    ]
    page = open_report(records, group_by=MARKUP, title=MARKUP)
    for at, picker in enumerate(page.locator("#compare select").all()):
        picker.select_option(f"groups {at}")
    page.locator("#leading button").first.click()
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 3]
    assert page.title() == MARKUP
    for selector in ("h1", "#where thead th", "#where tbody th", "#compare thead th + th", "dialog mark"):
        assert page.locator(selector).first.inner_text().startswith(MARKUP[:30])
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
