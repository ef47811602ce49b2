from functools import reduce

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from scd_hf import InputError, build_report
from scd_hf.benchmark import false_findings
from scd_hf.report.statistics import agreeing_interval, corrected, fisher_test, share_interval
from scd_hf.report.stratified import exact_test, gap_interval, regress, saddlepoint_test

pytestmark = pytest.mark.usefixtures("placed_by_targets")

SOUP, WIFI, LIFT, DOOR, NOISE = (
    "The soup is cold",
    "The wifi drops",
    "The lift broke",
    "The door jams",
    "The noise hurts",
)


@pytest.fixture(scope="module")
def planted(said):
    """Shop C has bad soup. The wifi fails from July, the lift in March, and the door ever more often. Soup costs 1.5
    stars, and noise, which comes with it, none."""
    random, records = np.random.default_rng(2), []
    for _ in range(3000):
        shop, month = random.choice(list("ABCDEF")), random.integers(1, 13)
        rates = {
            SOUP: 0.3 if shop == "C" else 0.1,
            WIFI: 0.2 if month >= 7 else 0.05,
            LIFT: 0.3 if month == 3 else 0.05,
            DOOR: 0.02 + 0.09 * (month - 1) / 11,
        }
        texts = [text for text, rate in rates.items() if random.random() < rate]
        texts += [NOISE] * (random.random() < (0.5 if SOUP in texts else 0.03))
        stars = round(np.clip(3.6 - 1.5 * (SOUP in texts) + random.normal(0, 0.5), 1, 5), 1)
        records.append(said(*texts, shop=str(shop), day=f"2024-{month:02}-15", stars=stars))
    return records


def test_the_planted_differences_are_found_and_no_others(planted):
    columns = {"group_by": "shop", "date_column": "day", "rating_column": "stars"}
    tables = build_report(planted, compare=("c", "A"), **columns).tables
    groups, changes, ratings = (tables[f"problem_{name}"] for name in ("groups", "changes", "ratings"))
    more = groups[groups["stands_out"] & (groups["share"] > groups["share_elsewhere"])].set_index(["problem", "group"])
    assert set(more.index) == {(SOUP, "C"), (NOISE, "C")}
    assert more.loc[(SOUP, "C"), "low"] < 0.3 < more.loc[(SOUP, "C"), "high"]
    assert sorted(changes[["problem", "change", "period", "steady"]].values.tolist()) == [
        [DOOR, "rose", "2024-10", True],
        [LIFT, "peaked", "2024-03", False],
        [WIFI, "rose", "2024-07", False],
    ]
    (soup,) = ratings[ratings["stands_out"]].to_dict("records")
    assert soup["problem"] == SOUP and soup["stars_lost"] == pytest.approx(1.5, abs=0.1)
    assert set(tables["changes"]["topic"]) == {"door", "lift", "wifi"}

    gaps = tables["comparison"].query("problem != ''").set_index("problem")
    assert gaps["verdict"].to_dict() == dict.fromkeys(gaps.index, "no clear difference") | dict.fromkeys(
        [SOUP, NOISE], "more in C"
    )
    assert gaps.loc[SOUP, "low"] < 0.2 < gaps.loc[SOUP, "high"]


def test_a_shifting_mix_is_no_change_and_the_page_says_so(said, save, table):
    records = [
        said(*[SOUP] * (number % 10 < (6 if shop == "North" else 1)), shop=shop, day=f"{year}-06-15")
        for year, sizes in (("2020", (200, 40)), ("2024", (40, 200)))
        for shop, size in zip(("North", "South"), sizes, strict=True)
        for number in range(size)
    ]
    page = " ".join(save(records, group_by="shop", date_column="day", compare=("2020", "2024")).split())
    assert table("r.problem_changes.csv") == table("r.changes.csv") == []
    assert "The mix of groups moved: the share of <strong><bdi>North</bdi></strong> in the reviews <strong>fell" in page
    (row,) = (row for row in table("r.comparison.csv") if row["problem"])
    assert (float(row["gap"]), row["verdict"]) == (0, "no clear difference") and row["share_a"] != row["share_b"]
    assert build_report(records, date_column="day").tables["problem_changes"]["change"].tolist() == ["fell"]


def test_a_topic_needs_less_evidence_than_its_problem(said):
    records = [said(*[SOUP] * (at < hits), shop=shop) for shop, hits in (("A", 30), ("B", 10)) for at in range(100)]
    records += [said(WIFI, shop=shop) for shop in "AB" for _ in range(10)]
    tables = build_report(records, group_by="shop").tables
    raw = exact_test(np.array([[30, 10]]), np.array([[110, 110]]))
    assert tables["topic_groups"]["p_corrected"].min() == pytest.approx(raw * 8 / 3)
    assert tables["problem_groups"]["p_corrected"].min() == pytest.approx(raw * 5)


def test_a_groups_own_name_is_no_finding(said):
    records = [said("The Blue Inn cheats", SOUP, shop="blueinn") for _ in range(20)] + [
        said(shop="B") for _ in range(20)
    ]
    table = build_report(records, group_by="shop").tables["problem_groups"]
    assert table.query("stands_out and group == 'blueinn'")["problem"].tolist() == [SOUP]


def test_too_few_to_test_is_not_no_difference(said, save, table):
    records = [said(SOUP, shop="A", stars=1, day="2024-01-05") for _ in range(8)]
    records += [said(shop="B", stars=5, day="2024-09-05") for _ in range(32)]
    page = save(records, group_by="shop", rating_column="stars", date_column="day", compare=("A", "B"))
    assert "beyond chance" not in page and page.count("There are too few to test") == 5
    assert table("r.comparison.csv")[0]["verdict"] == "too few to test"


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        (("A", "Z"), "'Z' is no group or period; choose two of 'A', 'B'"),
        (("A", "a"), "share reviews"),
        (("2024", "2024-01"), "share reviews"),
        (("2024", "2019"), "no review is from 2019"),
    ],
)
def test_a_wrong_pair_gets_one_line(said, pair, message):
    with pytest.raises(InputError, match=message):
        build_report(
            [said(shop=shop, day="2024-01-05") for shop in "AB"], group_by="shop", date_column="day", compare=pair
        )


@pytest.mark.parametrize("scenario", [*false_findings.NOTHING_THERE, *list(false_findings.SOMETHING_THERE)[::2]])
def test_nothing_is_pointed_out_that_is_not_there_and_a_gap_of_20_points_is(scenario):
    random = np.random.default_rng(0)
    wordy = random.gamma(2, 0.5, (600, 1))  # Those who complain of one thing complain of others.
    flags = pd.DataFrame(random.random((600, 8)) < wordy * np.geomspace(0.3, 0.03, 8))
    flags.columns = pd.MultiIndex.from_product([list("abcd"), ["", "problem"]], names=["topic", "problem"])
    flags["(any)", ""] = flags.any(axis=1)
    texts = pd.Series([f"Short {at}" if at % 3 else f"This is the long review number {at}" for at in range(600)])
    rates = false_findings.rates(texts, flags, scenario, draws=8, reviews=400)
    if scenario in false_findings.NOTHING_THERE:
        assert len(rates) >= 3 and 8 * sum(rates.values()) < 1.5
    else:
        assert min(rates.values()) > 0.6


def test_the_formulas_agree_with_scipy():
    for hits, other, size in [(0, 30, 10), (3, 87, 50), (12, 0, 20), (40, 150, 40), (10, 10, 100)]:
        law = stats.hypergeom(200, hits + other, size)
        expected = min(1, 2 * min(law.cdf(hits - 1), law.sf(hits)) + law.pmf(hits))
        assert exact_test(np.array([[hits, other]]), np.array([[size, 200 - size]])) == pytest.approx(
            expected, rel=1e-9, abs=0
        )
        assert fisher_test(np.array([hits, other]), np.array([size, 200 - size])) == pytest.approx([expected] * 2)
        wilson = stats.binomtest(hits, size).proportion_ci(method="wilson")
        assert share_interval(np.array(hits), np.array(size)) == pytest.approx(wilson, abs=1e-6)
    assert corrected(np.array([0.04, np.nan, 0.01, 0.03])) == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)
    assert corrected(np.array([0.03, 0.02]), np.array([3.0, 1])) == pytest.approx([0.04, 0.04])
    # Newcombe (1998), the first example of table II, method 10.
    assert gap_interval(np.array([[56, 48]]), np.array([[70.0, 80]])) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


@pytest.mark.parametrize(("hits", "other", "size"), [(8, 6, 60), (30, 20, 300), (5, 5, 12), (12, 0, 100), (0, 90, 150)])
def test_the_saddlepoint_holds_far_out_in_the_tail(hits, other, size):
    exact = exact_test(np.array([[hits, other]]), np.array([[size, 1000 - size]]))
    rate, centred = (hits + other) / 1000, np.array([1, 0]) - size / 1000
    found = saddlepoint_test(
        hits - rate * size, centred, np.array([size, 1000 - size]), np.arange(2), np.array([[1 - rate, rate]] * 2)
    )
    assert exact < 1e-4 and exact / 2 < found < 1e-4


def test_the_saddlepoint_holds_for_a_small_group_of_low_ratings():
    stars, chances = np.arange(1, 6), np.array([0.04, 0.01, 0.02, 0.08, 0.85])
    sums = reduce(np.convolve, [chances] * 12)  # of twelve ratings, from 12 to 60
    exact, score = 2 * sums[: 38 - 12].sum() + sums[38 - 12], 38 - 12 * chances @ stars
    sizes = np.array([12, 1e6])
    found = saddlepoint_test(score, np.array([1, 0]) - 12 / sizes.sum(), sizes, stars, np.array([chances] * 2))
    assert exact < 1e-3 and found == pytest.approx(exact, rel=0.25)


def test_an_interval_reaches_zero_just_where_its_test_finds_nothing():
    low, high = agreeing_interval(np.array([1, -1, -9, -9]), np.array([9, 9, -1, 1]), np.array([0, 1, 0, 1], bool))
    assert (low.tolist(), high.tolist()) == ([0, 0, -9, -9], [9, 9, 0, 0])


def fit(causes, outcome):
    return regress(causes, outcome, np.zeros(len(causes), int), np.ones(len(causes)), np.ones(len(causes)))


def test_the_interval_of_a_cost_holds_the_truth_19_times_in_20():
    random = np.random.default_rng(0)
    causes = random.random((400, 2)) < 0.2
    fits = [fit(causes, 4 - causes[:, 0] + random.normal(0, 0.5 + causes[:, 0])) for _ in range(400)]
    assert np.mean([abs(one.values[0] + 1) < 1.96 * one.errors[0] for one in fits]) == pytest.approx(0.95, abs=0.03)


def test_problems_that_always_come_together_get_no_cost():
    causes = np.random.default_rng(0).random((100, 2)) < 0.3
    assert fit(causes[:, [0, 0, 1]], 5.0 - causes.sum(1)).values == pytest.approx([np.nan, np.nan, -1], nan_ok=True)
