from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from scd_hf import InputError, build_report
from scd_hf.report import comparisons
from scd_hf.report.dates import periods_of, read_dates
from scd_hf.report.reviews import Reviews
from scd_hf.report.statistics import corrected, differs_from_rest, regress, share_interval


@pytest.fixture(scope="module")
def planted(review):
    """Shop C has bad soup; the wifi fails from July, and the lift in March. Soup costs 1.5 stars, and noise, which
    comes with it, none."""
    random, records = np.random.default_rng(0), []
    for _ in range(2400):
        shop, month = random.choice(list("ABCDEF")), random.integers(1, 13)
        rates = {
            "soup": 0.3 if shop == "C" else 0.1,
            "wifi": 0.2 if month >= 7 else 0.05,
            "lift": 0.3 if month == 3 else 0.05,
        }
        said = [word for word, rate in (rates | {"door": 0.1, "desk": 0.02}).items() if random.random() < rate]
        said += ["noise"] * (random.random() < (0.5 if "soup" in said else 0.03))
        stars = round(4 - 1.5 * ("soup" in said) + random.normal(0, 0.7), 1)
        records.append(
            review(" ".join(f"[{word}]" for word in said), shop=str(shop), day=f"2024-{month:02}-15", stars=stars)
        )
    return build_report(records, group_by="shop", date_column="day", rating_column="stars", topic_model="none")


def test_the_planted_differences_are_found_and_no_others(planted):
    groups, changes, ratings = (planted.tables[name] for name in ("topic_groups", "changes", "ratings"))
    more = groups[groups["stands_out"] & (groups["share"] > groups["share_elsewhere"])].set_index(["topic", "group"])
    assert set(more.index) == {("soup", "C"), ("noise", "C")}
    assert more.loc[("soup", "C"), "low"] < 0.3 < more.loc[("soup", "C"), "high"]
    assert sorted(changes[["topic", "change", "period"]].values.tolist()) == [
        ["lift", "peaked", "2024-03"],
        ["wifi", "rose", "2024-07"],
    ]
    (soup,) = ratings[ratings["stands_out"]].to_dict("records")
    assert soup["topic"] == "soup" and soup["stars_lost"] == pytest.approx(1.5, abs=0.2)


def test_nothing_is_pointed_out_in_shuffled_data(planted):
    mentions, leading = planted.mentions, comparisons.leading_topics(planted.tables["topics"])
    for seed in range(10):
        shuffled = planted.reviews.table.sample(frac=1, random_state=seed, ignore_index=True)
        assert not comparisons.by_group(mentions, leading, shuffled["group"])["stands_out"].any()
        assert comparisons.changes(comparisons.by_period(mentions, leading, shuffled["period"]), leading).empty
        assert not comparisons.stars_lost(mentions, leading, shuffled["rating"])["stands_out"].any()


def test_the_formulas_agree_with_scipy():
    hits, size, all_hits = np.array([[0, 3, 12, 40, 10], [10, 50, 20, 40, 100], [30, 90, 12, 190, 20]])
    tails = np.minimum(
        stats.hypergeom.cdf(hits, 200, all_hits, size), stats.hypergeom.sf(hits - 1, 200, all_hits, size)
    )
    assert differs_from_rest(hits, size, all_hits, 200) == pytest.approx((2 * tails).clip(max=1), rel=1e-9, abs=0)
    wilson = [stats.binomtest(*pair).proportion_ci(method="wilson") for pair in zip(hits, size, strict=True)]
    assert np.transpose(share_interval(hits, size)) == pytest.approx(np.array(wilson), abs=1e-6)
    assert corrected(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])


def test_the_interval_of_a_cost_holds_the_truth_19_times_in_20():
    random = np.random.default_rng(0)
    causes = random.random((400, 2)) < 0.2
    fits = [regress(causes, 4 - causes[:, 0] + random.normal(0, 0.5 + causes[:, 0])) for _ in range(400)]
    assert np.mean([abs(slopes[0] + 1) < margins[0] for slopes, margins, _ in fits]) == pytest.approx(0.95, abs=0.03)


def test_topics_that_always_come_together_get_no_cost():
    causes = np.random.default_rng(0).random((100, 2)) < 0.3
    slopes = regress(causes[:, [0, 0, 1]], 5.0 - causes.sum(1))[0]
    assert slopes == pytest.approx([np.nan, np.nan, -1], nan_ok=True)


def test_dates_as_people_export_them():
    cells = ["2018-07-31", "2018-07-31T23:30:00-05:00", "2018/7/31 9:00", "20180731", "31-Jul-18", "July 31, 2018"]
    cells += ["Tue, 31 Jul 2018 10:00:00 PST", "31st July 2018", "1533000000", "1533000000000", "43312", "43312.5"]
    for cell in [*cells, "31/07/2018", "7/31/18 4:05 PM", "31.07.18", "07 31, 2018", "2018年7月31日"]:
        assert read_dates([cell], "day") == {cell: date(2018, 7, 31)}
    for cell in ["2018-07", "July 2018", "Jul-18", "07/2018"]:
        assert read_dates([cell], "day") == {cell: date(2018, 7, 1)}
    assert (
        read_dates(["5", "0", "soon", "July", "31 July", "2018-13-01", "31/31/2018", "1e999", "9" * 400], "day") == {}
    )


def test_day_and_month_are_never_guessed():
    assert read_dates(["01/02/2024", "13/02/2024"], "day")["01/02/2024"] == date(2024, 2, 1)
    assert read_dates(["01/02/2024", "01/13/2024"], "day")["01/02/2024"] == date(2024, 1, 2)
    assert read_dates(["01/02/2024 10:00"], "day", "%m/%d/%Y") == {"01/02/2024 10:00": date(2024, 1, 2)}
    with pytest.raises(InputError, match=r"01 February 2024 or 02 January 2024.*--date_format '%d/%m/%Y'"):
        read_dates(["01/02/2024", "03/03/2024"], "day")
    with pytest.raises(InputError, match="different orders"):
        read_dates(["13/02/2024", "02/13/2024"], "day")


@pytest.mark.parametrize(
    ("first", "expected"),
    [("2024-11-05", ("week", "2024-12-30")), ("2023-01-05", ("month", "2025-01")), ("2010-01-05", ("year", "2025"))],
)
def test_the_span_chooses_the_period(first, expected):
    unit, periods = periods_of(pd.Series(pd.to_datetime([first, None, "2025-01-05"])))
    assert (unit, periods[2]) == expected and pd.isna(periods[1])


def test_rows_without_a_date_are_counted_and_left_out(review, save, table):
    page = save([review("[fan]", day=day) for day in ["2024-01-02", "2024-01-03", "", "n/a"]], date_column="day")
    assert "2 reviews without a date" in page
    assert [(row["period"], row["NEG"], row["reviews_in_period"]) for row in table("r.periods.csv")] == [
        ("2024-01-01", "2", "2")
    ]


def test_ratings_as_people_export_them():
    def ratings(*cells):
        return Reviews(({"text": "", "stars": cell} for cell in cells), rating_column="stars").table["rating"]

    assert set(ratings(4, "4.0", "4,0", "4/5", "4 stars", "4.0 out of 5 stars", "★★★★☆")) == {4}
    assert ratings("0", "", "n/a").isna().tolist() == [False, True, True]
    with pytest.raises(InputError, match="'2024-01-02' is not a rating"):
        ratings("2024-01-02")
