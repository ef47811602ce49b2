import html
import json
import re

import numpy as np
import pytest

from scd_hf import build_report
from scd_hf.report import alerts

pytestmark = pytest.mark.usefixtures("placed_by_targets")

SOUP, WIFI = "The soup is cold", "The wifi drops"
COLUMNS = {"group_by": "shop", "date_column": "day", "rating_column": "stars"}


@pytest.fixture
def page_of(tmp_path):
    def run(report):
        report.save(tmp_path / "r.html")
        return (tmp_path / "r.html").read_text(encoding="utf-8")

    return run


def words(page, first=None, last=None):
    """What the page says from the element with one id up to that with another."""
    start = page.index(f' id="{first}"') if first else page.index("<body")
    part = "<" + page[start : page.index(f' id="{last}"') if last else page.index("<dialog")] + ">"
    return " ".join(html.unescape(re.sub("<[^>]*>", "", re.sub("</t[dh]>", " ", part))).split())


def test_the_brief_says_which_shop_is_worst_and_that_it_is_getting_worse(said, save):
    records = [
        said(*[SOUP] * (at % 10 < (8 if shop == "C" else 2)), shop=shop, day=f"2024-{month:02}-10", stars=stars)
        for shop in "ABC"
        for month in range(1, 13)
        for at, stars in enumerate([2, 3, 4, 4, 5] * 2 if month < 7 else [1, 2, 2, 3, 4] * 2)
    ]
    whole = words(save(records, **COLUMNS), "whole", "first")
    assert "40% of the reviews complain Worse in C: 80% of 120 reviews, against 20% elsewhere" in whole
    assert "It did not rise or fall beyond chance; in Dec 2024 it was 40% 3.00 is the mean rating, out of 5" in whole
    assert "No shop stands out beyond chance ▼ It fell from 3.60 (until Jun 2024) to 2.40 (since Jul 2024)" in whole


def test_where_nothing_stands_out_the_brief_still_names_the_ends_and_the_latest_readable_period(said, save):
    records = [
        said(*[SOUP] * (at < hits), shop=shop, day=f"2024-{month:02}-10")
        for shop, hits in (("A", 5), ("B", 4), ("C", 6))
        for month in (1, 2)
        for at in range(20)
    ]
    records += [said(SOUP, shop="A", day="2024-03-01")]
    whole = words(save(records, group_by="shop", date_column="day", period="month"), "whole", "first")
    assert "No shop stands out beyond chance; it runs from 20% (B) to 30% (C)" in whole
    assert whole.endswith("It did not rise or fall beyond chance; in Feb 2024 it was 25%")


def test_a_bad_month_is_a_dip_in_the_rating_and_a_low_group_is_worse(said, save):
    records = [
        said(SOUP, shop=shop, day=f"2024-{month:02}-10", stars=4 - 2 * (month == 3) - (shop == "B") + at % 2)
        for shop in "AB"
        for month in range(1, 7)
        for at in range(16)
    ]
    whole = words(save(records, **COLUMNS), "whole", "first")
    assert "Worse in B: 3.17 in 96 ratings, against 4.17 elsewhere" in whole and "Better" not in whole
    assert whole.endswith("▼ It dipped in Mar 2024: 2.00, against 4.00 otherwise; in Jun 2024 it was 4.00")


def test_a_whole_that_moves_only_with_the_mix_of_groups_says_so(said, save):
    records = [
        said(*[SOUP] * (at % 10 < (8 if shop == "A" else 1)), shop=shop, day=f"{year}-06-15")
        for year, sizes in (("2020", (20, 100)), ("2024", (100, 20)))
        for shop, size in zip("AB", sizes, strict=True)
        for at in range(size)
    ]
    page = save(records, group_by="shop", date_column="day")
    whole = words(page, "whole", "first")
    assert whole.endswith(
        "It rose from 22% (until 2020) to 68% (since 2024), perhaps only as the mix of groups changed"
    )


def test_a_row_says_what_goes_wrong_with_a_problem_or_else_an_example(said, page_of, review):
    report = build_report([said(SOUP) for _ in range(9)] + [said("The wifi fails somehow") for _ in range(5)])
    first = words(page_of(report), "first")
    assert (
        f"1 soup “{SOUP}” at least 9 64% 9 reviews" in first
        and "2 wifi For example: “The wifi fails somehow” 36%" in first
    )
    first = words(page_of(build_report([review("Our [fan] rattles.", "ASP")])), "first")
    assert "1 fan For example: “Our fan rattles.” 100% 1 review" in first and "complain" not in first


def test_leaving_and_escalating_stand_apart_for_every_problem(said, save, table):
    signals = [[("LEAVING", "Never again")]] * 4 + [[("ESCALATING", "I rang my lawyer")]] + [[]] * 5
    records = [said(SOUP, signals=own) for own in signals] + [said(WIFI, signals=own) for own in signals[3:8]]
    risk = words(save(records), "risk", "alerts")
    assert f"“{SOUP}” at least 10 40% 10%" in risk and f"“{WIFI}” at least 5 1 of 5 1 of 5" in risk
    soup = table("r.problems.csv")[0]
    assert [soup[name] for name in ("leaving", "escalating", "leaving_or_escalating")] == ["4", "1", "5"]


def test_a_topic_that_fell_is_said_to_have_fewer_complaints(said, save):
    records = [
        said(*[WIFI] * (at < hits), day=f"{year}-05-05") for year, hits in ((2020, 40), (2024, 5)) for at in range(50)
    ]
    answers = words(save(records, date_column="day"), "answers", "leading")
    assert "▼ wifi: complaints fell from 80% (until 2020) to 10% (since 2024)" in answers


def test_the_brief_leaves_out_what_has_nothing_to_say(said, save):
    brief = words(save([said(SOUP, signals=[("LEAVING", "Never again")])]), "first", "answers")
    assert "Leaving" in brief and "Escalating" not in brief
    brief = words(save([said(SOUP), said(WIFI)]), "first", "leading")
    assert "Escalating" not in brief and "Of all" not in brief
    assert "No review was found to speak of harm, leaving or escalation." in brief


def test_every_review_of_harm_can_be_read_and_harm_gets_the_room_first(said, save, monkeypatch):
    records = [said(SOUP, signals=[("ESCALATING", f"Lawyer {at} knows")]) for at in range(120)]
    records += [said(signals=[("HARM", f"Child {at} was burnt")]) for at in range(130)]
    harm = words(save(records), "harm", "escalating")
    assert all(f"Child {at} was burnt" in harm for at in range(130)) and records[-1]["text"] in harm

    monkeypatch.setattr(alerts, "MAX_BYTES", 21_000)
    page = save(records)
    assert words(page, "harm", "escalating").count("was burnt") == 130
    assert re.search(r"120 reviews .* has room for \d\d;", words(page, "escalating", "topics"))


def test_the_page_says_how_much_it_passed_over_and_who_read_the_rest(said, page_of):
    record = said(SOUP, WIFI)
    reply = "Reply: we are sorry".ljust(len(record["text"]), "y")
    span = {"start": len(record["text"]), "end": len(record["text"] + reply), "text": reply, "label": "OTHER"}
    report = build_report([record | {"text": record["text"] + reply, "passed_over": [span]}])
    report.counts.placement.note = "Model <b> read 3 statements."
    page = page_of(report)
    assert "50% of the text, in 1 review, was passed over as not the customer's own" in words(page)
    assert "Model <b> read 3 statements. Models make mistakes" in words(page) and "A model read" not in page
    sentences = json.loads(re.search(r'id="sentences">(.*?)</script>', page)[1])
    _, _, (example,) = sentences["lists"][int(re.search(r'data-list="(\d+)">50%', page)[1])]
    assert "we are sorry" in sentences["quotes"][str(example)][1]


def test_a_new_problem_is_marked_and_in_the_brief(said, save, table):
    page = save([said(text) for text in (SOUP, SOUP, "The lift is gone")])
    assert "New since the earlier report “The lift is gone” new at least 1" in words(page, "answers", "leading")
    assert [row["new"] for row in table("r.problems.csv")] == ["", "yes"]
    assert f"“{SOUP}” new" not in words(page)


def test_no_range_on_the_page_disagrees_with_its_verdict(said, save):
    random = np.random.default_rng(0)
    rates = {f"The part{at} broke": (0.15, 0.15 + 0.04 * at) for at in range(7)}
    records = []
    for side in [0, 1] * 150:
        texts = [text for text, rate in rates.items() if random.random() < rate[side]]
        stars = 4 - sum(0.12 * int(text[8]) for text in texts) + random.normal(0, 0.9)
        records.append(said(*texts, shop="AB"[side], stars=int(np.clip(round(stars), 1, 5))))
    page = save(records, group_by="shop", rating_column="stars", compare=("A", "B"))
    gaps = re.findall(r"\((\S+) to (\S+)\) (more in|no clear)", words(page, "compare", "leading"))
    costs = re.findall(r"(\S+) \((-?\d\.\d\d) to (-?\d\.\d\d)\)", words(page, "cost", "topics"))
    for verdicts in (
        [(verdict == "more in", float(low) * float(high) > 0) for low, high, verdict in gaps],
        [(figure != "unclear", float(low) * float(high) > 0) for figure, low, high in costs],
    ):
        assert set(verdicts) == {(True, True), (False, False)}


def test_periods_of_five_reviews_are_not_drawn(said, save):
    records = [said(SOUP, day=f"2024-{month:02}-10") for month in range(1, 13) for _ in range(5)]
    assert "<figure" not in save(records, date_column="day", period="month")
    assert "When: by quarter" in (page := save(records, date_column="day")) and "<figure" in page


def test_praise_says_where_and_since_when(said, save, table):
    smile, view = "The staff smile", "The view delights"
    records = [
        said(praise=[smile] * (at < hits) + [view] * (at < (20 if year == 2020 else 4)), shop=shop, day=f"{year}-05-05")
        for shop, hits in (("A", 36), ("B", 20), ("C", 4))
        for year in (2020, 2024)
        for at in range(40)
    ]
    page = save(records, group_by="shop", date_column="day")
    brief, praise = words(page, "answers", "leading"), words(page, "praise", "where")
    assert f"staff in 50% of reviews: “{smile}” ▲ more in A view in 30% of reviews: “{view}” ▼ fell in 2024" in brief
    assert "▲ in A: 90% of 80 reviews, against 30% elsewhere" in praise
    assert "▼ in C: 10% of 80 reviews, against 70% elsewhere" in praise
    assert "▼ fell from 50% (until 2020) to 10% (since 2024)" in praise
    assert [(row["problem"], row["group"], row["reviews"]) for row in table("r.praise_groups.csv")] == [
        (problem, *rest) for problem in ("", smile) for rest in (("A", "72"), ("C", "8"))
    ]
    assert {(row["topic"], row["change"]) for row in table("r.praise_changes.csv")} == {("view", "fell")}
    assert table("r.changes.csv") == []
    # What is said of complaints must not deny what is said of praise.
    page = save([*records, *(said(SOUP, shop=one["shop"], day=one["day"]) for one in records)], date_column="day")
    brief = words(page, "answers", "leading")
    assert "No single complaint rose or fell beyond chance." in brief and "▼ fell in 2024" in brief


def test_praise_without_a_point_has_an_example(said, save):
    page = save([said(praise=["The staff help somehow"]) for _ in range(5)])
    assert "staff in 100% of reviews. For example: “The staff help somehow”" in words(page, "answers", "leading")


def test_the_ends_of_the_groups_say_that_they_leave_out_the_small_ones(said, save):
    sizes = (("A", 5, 20), ("B", 6, 20), ("C", 3, 3))
    records = [said(*[SOUP] * (at < hits), shop=shop) for shop, hits, size in sizes for at in range(size)]
    whole = words(save(records, group_by="shop"), "whole", "first")
    assert whole.endswith("beyond chance; among those with 10 reviews or more, it runs from 25% (A) to 30% (B)")


@pytest.mark.parametrize(("leavers", "is_told"), [(7, False), (25, True)])
def test_the_brief_names_a_topic_of_leavers_only_if_it_stands_out(said, save, leavers, is_told):
    leaving = [("LEAVING", "Never again")]
    records = [said(SOUP, signals=leaving * (at < 15)) for at in range(150)]
    records += [said(WIFI, signals=leaving * (at < leavers)) for at in range(50)] + [said() for _ in range(50)]
    answers = words(save(records), "answers", "leading")
    assert ("Of those who complain" in answers) == is_told
    assert ("of wifi, 50% speak of leaving, against 20% of all who complain" in answers) == is_told
