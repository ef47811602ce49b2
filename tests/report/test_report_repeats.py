import numpy as np
import pandas as pd
import pytest

from scd_hf import build_report
from scd_hf.report.reviews import Reviews

pytestmark = pytest.mark.usefixtures("placed_by_targets")

LATE, COLD = "The parcel was late again", "The soup came cold twice this week"
COLUMNS = {"group_by": "shop", "date_column": "day", "rating_column": "stars"}


def table_of(rows, **options):
    return Reviews(iter(rows), **options).table


def day(number):
    return f"2024-{1 + number % 12:02}-{1 + number % 28:02}"


def test_a_long_text_counts_once_and_a_short_one_may_be_many_people():
    texts = (COLD, "Love it", "お湯が沸くのがとても遅くて困ります")
    rows = [{"text": text, "size": size} for text in texts for size in "SMM"]
    rows.append({"text": f" {COLD.upper()}\n", "size": "L"})
    assert len(table_of(rows)) == 5 and len(table_of(rows, drop_repeats=True)) == 4


@pytest.mark.parametrize("other", [{"shop": "B"}, {"day": "2024-03-02"}, {"stars": 2}])
def test_a_text_in_another_group_or_with_another_date_or_rating_is_no_copy(other):
    row = {"text": COLD, "shop": "A", "day": "2024-03-01", "stars": 1}
    table = table_of([row, row | {"shop": "a", "size": "L"}, row | other], **COLUMNS)
    assert table["repeats"].tolist() == [2, 2]


@pytest.mark.parametrize(("column", "flags"), [("Customer", {}), ("date", {}), ("day", {"date_column": "day"})])
def test_forty_customers_who_chose_one_sentence_count_forty_times_in_any_number_of_sizes(column, flags):
    rows = [{"text": COLD, column: day(number), "size": size} for number in range(40) for size in "SML"]
    assert len(table_of(rows, **flags)) == 40


def test_short_texts_weigh_less_where_the_long_ones_have_copies():
    rows = [{"text": text} for number in range(30) for text in (f"{COLD} {number}", "Too small")]
    assert set(table_of(rows)["weight"]) == set(table_of(rows)["repeats"]) == {1}
    assert set(table_of(rows * 4)["weight"]) == {1, 0.25}
    others = [{"text": f"{row['text']}!", "shop": "B"} for row in rows]
    table = table_of([row | {"shop": "A"} for row in rows] * 4 + others, group_by="shop")
    assert table.groupby("group")["weight"].min().to_dict() == {"A": 0.25, "B": 1}


@pytest.mark.parametrize("shops", [("North", "South"), ("South", "North")])
def test_texts_that_two_shops_share_make_no_gap(said, shops):
    shared = [said(LATE) for _ in range(40)]
    records = [record | {"shop": shop} for shop in shops for record in shared + [said() for _ in range(60)]]
    table = build_report(records, group_by="shop").tables["topic_groups"]
    assert table["share"].tolist() == [0.4, 0.4] and not table["stands_out"].any()


def test_one_text_posted_again_and_again_is_no_finding_but_as_many_different_ones_are(said):
    def stands_out(complaints):
        records = [record | {"shop": "A", "day": day(at)} for at, record in enumerate(complaints)]
        records += [said(shop=shop, day=day(at)) for shop in "AB" for at in range(100)]
        table = build_report(records, group_by="shop", date_column="day").tables["topic_groups"]
        assert table["NEG"].sum() == 20
        return table["stands_out"].any()

    assert stands_out([said(LATE) for _ in range(20)]) and not stands_out([said(LATE)] * 20)


def test_a_sentence_that_one_shops_form_offers_makes_no_gap(said):
    complaints = {"A": [said(LATE)] * 80, "B": [said(LATE) for _ in range(80)]}
    records = [
        record | {"shop": shop, "customer": at}
        for shop, own in complaints.items()
        for at, record in enumerate(own + [said() for _ in range(80)])
    ]
    tables = build_report(records, group_by="shop", compare=("A", "B")).tables
    assert tables["comparison"]["gap"].abs().max() < 1e-9 and not tables["topic_groups"]["stands_out"].any()


@pytest.mark.parametrize("seed", range(2))
def test_no_table_of_counts_depends_on_the_order_of_the_rows(said, seed):
    random = np.random.default_rng(seed)
    pool = [said(*[text for text in (LATE, COLD) if random.random() < 0.4]) for _ in range(80)]
    cells = zip(*(random.integers(top, size=300).tolist() for top in (80, 4, 3, 2)), strict=True)
    records = [
        pool[text] | {"shop": "AaBb"[shop], "day": day(4 * when), "stars": 1 + 4 * stars}
        for text, shop, when, stars in cells
    ]
    first, second = (build_report(own, **COLUMNS).counts.tables for own in (records, random.permutation(records)))
    assert 200 < first["overall"]["reviews"][0] < 300
    for name, table in first.items():
        pd.testing.assert_frame_equal(table, second[name], obj=name)
