import numpy as np
import pandas as pd
import pytest

from scd_hf import InputError
from scd_hf.corpora.ratings import Rating, parse_rating
from scd_hf.report.ratings import check_one_scale, read_ratings

FIVES, TENS = [1, 2, 3, 4, 5, 5] * 20, [*range(1, 11), 9, 10] * 10


def rated(cells, rating_scale=None):
    return read_ratings(pd.Series(list(map(str, cells)), dtype=object), "stars", rating_scale)


def check(cells, is_happy, rating_scale=None, **columns):
    ratings, scale = rated(cells, rating_scale)
    statements = pd.DataFrame({"review": ratings.index, "label": np.where(is_happy, "POS", "NEG")})
    check_one_scale(pd.DataFrame({"rating": ratings, **columns}), scale, statements)


def test_ratings_as_people_export_them():
    plain = ["4", "4.0", "4,0", "4.00E+00", "4 stars", "★★★★☆", "FOUR", "4 - Satisfied", "Good (4)"]
    plain += ["4 stars (2 votes)", "4 stars (10 votes)", "4.0 (1,203)", "★★★★☆ (5)", "4 Sterne (1 Bewertung)"]
    plain += ["4 stars (based on 10 reviews)", "4 stars [2 votes]", "4 stars（5 votes）", "4.0 rating", "4 - Decent"]
    assert {cell: parse_rating(cell) for cell in plain} == dict.fromkeys(plain, Rating(4))
    of_five = ["4/5", "4.0 out of 5 stars", "4,0 von 5 Sternen", "5つ星のうち4.0", "5 yıldız üzerinden 4,0"]
    of_five += ["4 (out of 5)", "Good (4/5)", "4 out of 5 (2 votes)", "4.0 颗星，最多 5 颗星"]
    assert {cell: parse_rating(cell) for cell in of_five} == dict.fromkeys(of_five, Rating(4, 5))
    assert rated(["4½", "★★★★½", "4 1/2"])[0].tolist() == [4.5] * 3


@pytest.mark.parametrize("cell", ["", "n/a", "#DIV/0!", "#N/A", "#VALUE!", "#ДЕЛ/0!", "#¡DIV/0!", "Err:502", "#####"])
def test_an_empty_cell_or_a_formulas_error_is_no_rating(cell):
    assert parse_rating(cell) is None
    ratings, scale = rated([0, cell, 4])
    assert ratings.isna().tolist() == [False, True, False] and not scale.notes


@pytest.mark.parametrize("cell", ["2024-01-02", "Very dissatisfied", "5 stars, 2 votes", "3-4", "10/5"])
def test_an_unclear_cell_is_not_guessed(cell):
    with pytest.raises(InputError, match=f"'{cell}' is not a rating"):
        rated([cell, 3, 3])


@pytest.mark.parametrize(
    "cell",
    [
        *("none (0 votes)", "0 reviews", "N/A (0)", "3 stars, 5 votes", "4 stars from 10 ratings", "Error 404"),
        *("5-Apr", "04. Mai", "Apr-05", "=AVERAGE(C2:F2)"),
    ],
)
def test_a_count_a_code_or_a_date_is_not_taken_for_the_rating_or_its_scale(cell):
    assert parse_rating(cell) is None


@pytest.mark.parametrize(("top", "code"), [(5, 99), (5, 9), (5, -1), (10, 99), (10, 420), (100, 999)])
def test_a_code_is_no_rating(top, code):
    ratings, scale = rated([*range(1, top + 1)] * 8 + [code] * 3)
    assert (ratings.max(), ratings.min(), ratings.isna().sum(), scale.top) == (top, 1, 3, top)
    assert scale.notes == [f"3 ratings of {code} lie off the scale, and count as no rating."]


def test_cells_that_name_their_scale_are_converted():
    assert rated(["4/5", "2/5", "8/10"])[0].tolist() == [4, 2, 4]
    with pytest.raises(InputError, match="out of 5 and 10, and 3 names no scale"):
        rated(["4/5", "8/10", "3"])
    assert rated(["4/5", "8/10", "3"], rating_scale=10)[0].tolist() == [8, 8, 3]


def test_a_plain_column_is_one_scale_whatever_its_shape():
    random = np.random.default_rng(0)
    for _ in range(100):
        top, count = random.choice([5, 7, 10]), random.choice([20, 400])
        groups = random.integers(0, 4, count)
        mood = random.beta(*random.uniform(0.7, 3, 2), count) * np.where(groups == 0, 0.3, 1)
        cells = (random.binomial(top - 1, mood) + 1).tolist()
        ratings, scale = rated(cells, top)
        assert ratings.tolist() == cells and not scale.notes
        check(cells, random.random(count) < mood, group=groups)
    assert rated(FIVES + TENS)[0].tolist() == FIVES + TENS and rated([-2, 0, 2])[0].tolist() == [-2, 0, 2]
    assert rated([0, 3, 8, 9, 10])[1].unit == "points"


def test_the_scale_can_be_stated():
    assert rated([1, 2, 3], rating_scale=10)[1].top == 10 and rated([1, 7], rating_scale=7)[1].top == 7
    assert rated([1, 2, 3, 1, 9], rating_scale=10)[0].max() == 9
    ratings, scale = rated(FIVES + TENS, rating_scale=5)
    assert ratings.max() == 5 and scale.notes[0].startswith("70 ratings of 6, 7, 8, 9, 10 lie off")
    for wrong, message in ((5, "most ratings lie off a scale of 5"), (0, "highest possible"), (np.nan, "highest")):
        with pytest.raises(InputError, match=message):
            rated(TENS, rating_scale=wrong)


def test_a_time_on_a_larger_scale_does_not_pass_for_a_bad_time():
    def read(cells):
        dates = pd.Series(pd.date_range("2020-01-01", periods=len(cells)))
        return read_ratings(pd.Series(list(map(str, cells)), dtype=object), "stars", 5, dates)

    ratings, scale = read(FIVES * 2 + TENS[::-1] + [9])
    assert ratings.dropna().tolist() == FIVES * 2 and "that time's other 50 ratings" in scale.notes[1]
    for strays in ([7, *FIVES, 8], [99, 3] * 20):
        assert read(FIVES * 2 + strays)[0].count() == len(FIVES * 2) + sum(value <= 5 for value in strays)


@pytest.mark.parametrize("column", ["group", "period", "other"])
def test_praise_that_sits_at_five_of_ten_stops_the_report_until_the_scale_is_stated(column):
    tens = TENS if column == "other" else TENS * 5
    is_happy = [value >= 4 for value in FIVES] + [value >= 8 for value in tens]
    parts = {column: ["A"] * len(FIVES) + ["B"] * len(tens)}
    where = "" if column == "other" else " in 'A'"
    with pytest.raises(InputError, match=rf"40 of \d+ reviews{where} that only praise are rated 5.*--rating_scale 10"):
        check(FIVES + tens, is_happy, **parts)
    check(FIVES + tens, is_happy, rating_scale=10, **parts)


def test_no_group_is_blamed_for_the_scale_of_the_whole_file():
    stars = FIVES * 2 + [8, 9, 10]
    with pytest.raises(InputError, match=r"80 of \d+ reviews that only praise"):
        check(stars, [value >= 4 for value in stars], group=["A"] * len(FIVES) + ["B"] * (len(FIVES) + 3))


def test_the_command_tells_a_bad_group_from_one_on_another_scale(said, command, table):
    def review(shop, stars, is_happy):
        return (
            said(praise=["The fan is quiet"], shop=shop, stars=stars)
            if is_happy
            else said("The fan rattles", shop=shop, stars=stars)
        )

    flags = ("--group_by", "shop", "--rating_column", "stars")
    good = [review("North", stars, stars >= 8) for stars in TENS]
    assert command(good + [review("South", stars, False) for stars in FIVES], *flags)[0] == 0
    assert [float(row["report_rating"]) for row in table("r.reviews.csv")] == TENS + FIVES
    mixed = good + [review("South", stars, stars >= 4) for stars in FIVES]
    assert "reviews in 'South' that only praise" in command(mixed, *flags)[1]
    assert command(mixed, *flags, "--rating_scale", "10")[0] == 0
    assert "needs the ratings" in command(mixed, "--rating_scale", "10")[1]
