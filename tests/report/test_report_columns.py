from datetime import date

import numpy as np
import pandas as pd
import pytest

from scd_hf import InputError, build_report
from scd_hf.report.dates import read_dates
from scd_hf.report.reviews import Reviews


def days(*cells, **options):
    return [None if pd.isna(day) else day.date() for day in read_dates(cells, "day", **options)["date"]]


def reviews(rows, **options):
    return Reviews(({"text": "Fine."} | row for row in rows), **options)


def test_dates_as_people_export_them():
    cells = ["2018-07-31", "2018-07-31T23:30:00-05:00", "2018/7/31 9:00", "20180731", "31-Jul-18", "July 31, 2018"]
    cells += ["Tue, 31 Jul 2018 10:00:00 PST", "31st July 2018", "1533000000", "1533000000000", "43312", "43312.5"]
    cells += ["31/07/2018", "7/31/18 4:05 PM", "31.07.18", "07 31, 2018", "2018年7月31日に日本でレビュー済み"]
    cells += ["201807311422", "20180731T101500Z", "2018/07/31 2:14:07 PM GMT+1", "Tue, 31/07/2018", "31JUL2018"]
    cells += ["Reviewed in the United States on July 31, 2018", "Rezension aus Deutschland vom 31. Juli 2018"]
    cells += ["31 de julio de 2018", "31 juillet 2018", "Tue Jul 31 10:00:00 +0000 2018", "2018년 7월 31일"]
    cells += ["Tue Jul 31 14:22:10 CEST 2018", "Tue Jul 31 14:22:10 +03 2018", "Tue Jul 31 02:22:10 PM MSK 2018"]
    cells += ["Tue Jul 31 2018 14:22:10 GMT+0200 (Central European Summer Time)", "31. srpnja 2018.", "31 lipca 2018"]
    assert {cell: days(cell) for cell in cells} == {cell: [date(2018, 7, 31)] for cell in cells}
    assert days("2018-07", "July 2018", "Jul-18", "07/2018", "201807") == [date(2018, 7, 1)] * 5


@pytest.mark.parametrize("cell", ["5", "2018-13-01", "31/31/2018", "9" * 400])
def test_more_than_a_few_unreadable_dates_stop_the_report(cell):
    assert days(cell, "n/a", "", *["2024-01-02"] * 40)[:4] == [None, None, None, date(2024, 1, 2)]
    with pytest.raises(InputError, match="is not a date, and too many"):
        days(cell, *["2024-01-02"] * 9)


def test_day_and_month_are_never_guessed():
    assert days("01/02/2024", "13/02/2024")[0] == days("Thu, 01/02/2024", "Tue, 13/02/2024")[0] == date(2024, 2, 1)
    assert days("01/02/2024", "01/13/2024")[0] == date(2024, 1, 2)
    assert days("01/02/2024 10:00", "Tue, 01/02/2024", date_format="%m/%d/%Y") == [date(2024, 1, 2)] * 2
    with pytest.raises(InputError, match=r"01 February 2024 or 02 January 2024.*--date_format '%d/%m/%Y'"):
        days("01/02/2024", "03/03/2024")
    with pytest.raises(InputError, match="different orders"):
        days("13/02/2024", "02/13/2024")
    with pytest.raises(InputError, match="%M is the minute"):
        days("13/02/2024", date_format="%d/%M/%Y")


@pytest.mark.parametrize("mark", "-/.")
def test_a_year_of_two_digits_may_come_first(mark):
    cells = [mark.join(parts) for parts in (("24", "03", "17"), ("24", "04", "02"), ("23", "12", "30"))]
    with pytest.raises(InputError, match=f"or 30 December 2023;.* or '%y{mark}%m{mark}%d'") as error:
        days(*cells)
    assert f"'%m{mark}%d" not in str(error.value)
    assert days(*cells, date_format=f"%y{mark}%m{mark}%d")[0] == date(2024, 3, 17)
    assert days("17/03/24", "02/04/24", "30/12/23")[0] == date(2024, 3, 17)


@pytest.mark.parametrize(
    ("cell", "other", "month"),
    [
        ("5. listopada 2023.", "9. rujna 2023.", 10),
        ("5 listopada 2023", "9 września 2023", 11),
        ("5. listopadu 2023", "9. září 2023", 11),
        ("5-lip-23", "9-ruj-23", 6),
        ("5 lip 2023", "9 wrz 2023", 7),
        ("5. srp 2023.", "9. ruj 2023.", 7),
    ],
)
def test_the_columns_language_says_which_month_a_name_means(cell, other, month):
    assert days(cell, other) == [date(2023, month, 5), date(2023, 9, 9)]
    with pytest.raises(InputError, match="in Croatian and a month later"):
        days(cell)


def test_one_month_or_year_ago_in_words():
    months = ["un mese fa", "Modificato un mese fa", "een maand geleden", "miesiąc temu", "bir ay önce", "acum o lună"]
    years = ["un anno fa", "för ett år sedan", "rok temu", "vuosi sitten"]
    found = days(*months, *years, "una settimana fa", exported_on=date(2024, 7, 15))
    assert [(day.year, day.month) for day in found] == [(2024, 6)] * 6 + [(2023, 7)] * 4 + [(2024, 7)]


def test_relative_dates_need_the_day_of_the_export_and_keep_their_roughness():
    rows = [{"day": cell} for cell in ("2 days ago", "3 months ago", "a year ago", "2024-05-02")]
    with pytest.raises(InputError, match=r"'2 days ago' counts back.*--exported_on"):
        reviews(rows, date_column="day")
    found = reviews(rows, date_column="day", exported_on="2024-07-01")
    assert found.table["period"].tolist() == ["2024", "2024", "2023", "2024"]
    found = reviews(rows, date_column="day", exported_on="2024-07-01", period="month")
    assert found.table["period"].cat.add_categories("").fillna("").tolist() == ["2024-06", "2024-04", "", "2024-05"]
    assert len(reviews(rows, date_column="day", exported_on="2024-07-01", since="2023-07")) == 3
    assert len(reviews(rows, date_column="day", exported_on="2024-07-01", since="2023")) == 4


def test_a_few_late_dates_are_not_stray_if_they_are_asked_for():
    rows = [{"day": "2020-03-01"}] * 97 + [{"day": "2024-03-01"}] * 3
    assert reviews(rows, date_column="day").stray_dates == 3
    assert len(reviews(rows, date_column="day", since="2024")) == 3


@pytest.mark.parametrize(
    ("first", "expected"),
    [("2024-12-20", ("week", "2024-12-30")), ("2024-11-05", ("month", "2025-01")), ("2023-01-05", ("year", "2025"))],
)
def test_the_span_chooses_the_period(first, expected):
    found = reviews([{"day": day} for day in (first, None, "2025-01-05")], date_column="day")
    assert (found.period, found.table["period"][3]) == expected and pd.isna(found.table["period"][2])


@pytest.mark.parametrize(
    ("count", "days", "unit"),
    [(900, 175, "week"), (300, 175, "month"), (900, 730, "month"), (300, 730, "quarter"), (120, 730, "year")],
)
def test_the_period_has_enough_reviews_to_be_read(count, days, unit):
    dates = pd.Timestamp("2023-01-02") + pd.to_timedelta(np.arange(count) * days // count, "D")
    assert reviews([{"day": f"{day:%F}"} for day in dates], date_column="day").period == unit


def test_a_date_that_names_only_its_month_is_in_a_quarter():
    found = reviews([{"day": "March 2024"}, {"day": "2024-04-01"}], date_column="day", period="quarter")
    assert found.table["period"].tolist() == ["2024-Q1", "2024-Q2"]


def test_stray_and_missing_dates_are_counted_and_left_out(said, save, table):
    cells = [f"2024-{month:02}-15" for month in range(1, 13)] * 5 + ["2042-03-05", "0001-01-01", "0000-00-00", "n/a"]
    page = save(
        [said("The fan rattles", day=day) for day in cells + ["1970-01-01", 0, "1969-12-31"] * 3], date_column="day"
    )
    assert "2 reviews without a date" in page and "11 reviews with a stray date" in page
    assert [(row["period"], row["reviews_in_period"]) for row in table("r.periods.csv")] == [
        (f"2024-Q{quarter}", "15") for quarter in range(1, 5)
    ]


def test_groups_that_differ_in_case_are_one():
    found = reviews([{"shop": name} for name in ("KETTLE", "Kettle", " Kettle", "kettle", None)], group_by="Shop")
    assert found.table["group"].tolist() == ["Kettle"] * 4 + [""]


def test_rows_without_text_are_in_no_share_and_the_page_says_what_it_set_aside(said, save, table):
    records = [said(*["The wifi drops"] * (number % 2), shop=shop) for number in range(20) for shop in "AB"]
    records += [{"text": text, "shop": "B"} for text in ("", " ", "-")] * 20 + records[2::4][:3]
    page = " ".join(save(records, group_by="shop").split())
    assert [row["share"] for row in table("r.problem_groups.csv")] == ["0.5", "0.5"]
    assert "Set aside, of 103 rows: 60 without text; 3 that are copies of another review." in page


def test_where_since_and_until_narrow_the_whole_report(said, command, table, tmp_path):
    records = [said("The fan rattles", shop=shop, day=f"2024-{month:02}-28") for shop in "ABC" for month in range(1, 7)]
    narrowed = ("--where", "Shop=a", "--where", "shop=C", "--date_column", "day", "--since", "2024-02-28")
    assert command(records, *narrowed, "--until", "2024-Q1")[0] == 0
    assert [row["review"] for row in table("r.reviews.csv")] == ["2", "3", "14", "15"]
    page = " ".join((tmp_path / "r.html").read_text().split())
    assert "<bdi>a</bdi> or <bdi>C</bdi>; since 28 Feb 2024; until 31 Mar 2024." in page
    assert len(build_report(records, where={"shop": "B"}).tables["reviews"]) == 6
    for flags, message in [
        (("--where", "shop"), "write COLUMN=VALUE"),
        (("--where", "shop=D"), "no row has 'D' in 'shop'; choose one of 'A', 'B', 'C'"),
        (("--since", "2024"), "--since needs the dates"),
        (("--date_column", "day", "--since", "1/2/2024"), "is no date or period"),
        (("--date_column", "day", "--since", "2025"), "the dates run from 2024-01-28 to 2024-06-28"),
    ]:
        assert message in command(records, *flags)[1]


@pytest.mark.parametrize("flag", ["--group_by", "--date_column", "--rating_column", "--where"])
def test_a_wrong_column_gets_the_list_before_any_model_is_loaded(cli, tmp_path, flag):
    (tmp_path / "in.csv").write_text("text,Product\nFine.,A\n")
    files = ("--input", tmp_path / "in.csv", "--output", tmp_path / "r.html")
    code, _, errors = cli("report", "--model", "nowhere", *files, flag, "shop=A" if flag == "--where" else "shop")
    assert code == 1 and f"{flag}: no column is named 'shop'; choose one of 'text', 'Product'" in errors
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
