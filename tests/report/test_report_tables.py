import csv
import re

import pytest

from scd_hf import InputError, build_report
from scd_hf.report import comparisons, view
from scd_hf.report.forms import group_plurals, opinion_wordings


def test_targets_rank_by_mentions_and_a_review_counts_once(review, save, table):
    save(review(text, "ASP") for text in ["A [lens].", "[Batteries] die. A [battery], a [battery].", "[lenses]"])
    assert [list(row.values()) for row in table("r.csv")] == [
        ["1", "battery", "3", "1", "0.333333", "battery | Batteries", "battery", ""],
        ["2", "lens", "2", "2", "0.666667", "lens | lenses", "lens", ""],
    ]


@pytest.mark.parametrize(
    "forms",
    [
        "tv,tvs",
        "knife,knives",
        "mouse,mice",
        "len,lens,lenses",
        "ración,raciones",
        "luz,luces",
        "sabor,sabores",
        "patata frita,patatas fritas",
    ],
)
def test_plurals_merge(forms):
    assert group_plurals(dict.fromkeys(forms.split(","), 1)) == [forms.split(",")]


def test_lookalikes_stay_apart():
    forms = ["bas", "bass", "o", "os", "rat", "rates", "charge", "charging", "charger", "windows"]
    assert group_plurals(dict.fromkeys(forms, 1)) == [[form] for form in forms]


def test_a_typo_does_not_claim_the_plural():
    assert group_plurals({"lens": 9, "lense": 1, "lenses": 4}) == [["lens", "lenses"], ["lense"]]


def test_an_opinion_goes_by_its_commonest_ending():
    counts = {"loud": 3, "Far too loud": 1, "too loud": 2, "set up": 5, "up": 1, "works well": 1, "well": 3}
    assert list(opinion_wordings(counts, {"works": 1}).values()) == [
        *["loud"] * 3,
        "set up",
        "up",
        "works well",
        "well",
    ]


@pytest.mark.parametrize(
    ("labels", "split"),
    [
        (["NEG", "POS", "NEG"], {"positive": "1", "neutral": "0", "negative": "2"}),
        (["LOC", "ORG", "ORG"], {"ORG": "2", "LOC": "1"}),
        (["topic", "topic", "ORG"], {"topic (label)": "2", "ORG": "1"}),
        (["ASP"], {}),
    ],
)
def test_mentions_split_by_label(review, save, table, labels, split):
    page = save(review("I saw [Paris].", label) for label in labels)
    assert dict(list(table("r.csv")[0].items())[5:-3]) == split
    assert ("Top complaints" in page) == ("NEG" in labels) != ("Most mentioned" in page)


def test_topics_count_reviews_and_not_mentions(review):
    records = [review("[seats], [chairs], [seats]"), review("[Seating]", "POS"), review("Nothing.")]
    (row,) = build_report(records).tables["topics"].to_dict("records")
    assert list(row.values())[:6] == ["seats", 2, 1, 0, 1, 2 / 3]


def test_groups_compare_shares_and_gather_missing_values(review, save, table):
    records = [review("[fan] [fans]", Stars=5), review("No.", Stars="5.0"), review("[fan]", "POS", Stars=None)]
    page = save(
        [review("No."), *records, review("No.", Stars=float("nan")), review("No.", Stars=" ")], group_by="stars"
    )
    assert sorted(list(row.values())[2:] for row in table("r.groups.csv")) == [
        ["", "1", "4", "0.25", "1", "0", "0", "fan"],
        ["5", "1", "2", "0.5", "0", "0", "1", "fan"],
    ]
    assert "(missing)" in page


@pytest.mark.parametrize("flag", ["--group_by", "--date_column", "--rating_column"])
def test_a_wrong_column_gets_the_list_before_any_model_is_loaded(cli, tmp_path, flag):
    (tmp_path / "in.csv").write_text("text,Product\nFine.,A\n")
    files = ("--input", tmp_path / "in.csv", "--output", tmp_path / "r.html")
    code, _, errors = cli("report", "--model", "nowhere", *files, flag, "shop")
    assert code == 1 and f"{flag}: no column is named 'shop'; choose one of 'text', 'Product'" in errors
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_repeats_are_counted_across_files_and_dropped_on_request(review, command, table, tmp_path):
    records = [review("[fan]", shop="A"), review("[fan]", shop="B")]
    assert command(records, name="first.jsonl")[0] == 0
    assert command(records[:1], "--input", tmp_path / "first.jsonl")[0] == 0
    assert "1 of 3 reviews repeat" in (tmp_path / "r.html").read_text()
    assert table("r.topics.csv")[0]["NEG"] == "3"
    assert command(records[:1], "--input", tmp_path / "first.jsonl", "--drop_repeats")[0] == 0
    assert table("r.topics.csv")[0]["NEG"] == "2"


def test_tagged_input_must_be_tagged(command):
    assert "Review 1 has not been tagged" in command([{"text": "Fine."}])[1]


def test_page_says_what_it_leaves_out_and_the_tables_have_all(review, save, table, monkeypatch):
    monkeypatch.setattr(view, "TOPICS_LISTED", 3)
    for module in (view, comparisons):
        monkeypatch.setattr(module, "ALWAYS_LISTED_GROUPS", 10)
    page = save((review(f"[part{number}]", shop=f"s{number}") for number in range(30)), group_by="shop")
    assert "top 3 of 30 topics" in page and "largest 10 of 30 groups" in page
    assert len(table("r.csv")) == len(table("r.topics.csv")) == len(table("r.groups.csv")) == 30


def test_parts_without_their_data_are_left_out(review, save):
    def parts(label, **options):
        page = save([review("[fan]", label, day="2020-01-02", stars=3)], **options)
        return re.findall(r'<section id="(\w+)"', page)

    everything = {"group_by": "stars", "date_column": "day", "rating_column": "stars"}
    assert parts("NEG", **everything) == ["where", "when", "cost", "topics"]
    assert parts("ASP", **everything) == ["where", "when", "topics"]
    assert parts("POS", **everything) == parts("NEG") == ["topics"]


def test_formulas_stay_text_whichever_separator_a_spreadsheet_splits_at(review, save, table, tmp_path):
    formulas = ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=2", "a;=1+1;", 'b;"=1+1"', "c; +1;=2"]
    save([review(f"[{formula}]", formula, shop=formula) for formula in formulas], group_by="shop")
    assert {"'=1+1", "a;'=1+1;"} <= {row["group"] for row in table("r.groups.csv")}
    for path in tmp_path.glob("*.csv"):
        for separator in ",;\t":
            rows = csv.reader(path.read_text(encoding="utf-8-sig").splitlines(), delimiter=separator)
            assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]


@pytest.mark.parametrize("records", [[], [{"text": "Fine.", "targets": [], "n": 2020}], [{"text": None, "n": 2020}]])
def test_no_targets(save, table, records):
    assert "No targets found" in save(records, group_by="text", date_column="n")
    assert table("r.csv") == table("r.topics.csv") == []


@pytest.mark.parametrize("suffix", ["", ".topics", ".groups", ".periods", ".ratings", ".grouping"])
def test_no_side_file_replaces_the_input(cli, tmp_path, suffix):
    reviews = tmp_path / f"r{suffix}.csv"
    reviews.write_text(content := "rank,target,mentions,reviews,share_of_reviews,text\n1,a,1,1,1,The soup was cold.\n")
    code, _, errors = cli("report", "--model", "nowhere", "--input", reviews, "--output", tmp_path / "r.html")
    assert code == 1 and "is also the input" in errors
    assert reviews.read_text() == content


def test_tables_replace_and_remove_only_an_earlier_runs_tables(review, save, table, tmp_path):
    save([review("[fan]", shop="A", day="2020-01-02")], group_by="shop", date_column="day")
    (tmp_path / "r.periods.csv").write_text("text\nMy only copy.\n")
    save([review("[lid]")])
    assert table("r.csv")[0]["target"] == "lid"
    assert {path.name for path in tmp_path.iterdir()} == {
        f"r.{suffix}" for suffix in ("html", "csv", "topics.csv", "grouping.csv", "periods.csv")
    }
    with pytest.raises(InputError, match="Give the page another name"):
        save([review("[fan]", day="2020-01-02")], date_column="day")
    assert table("r.periods.csv") == [{"text": "My only copy."}]


@pytest.mark.parametrize("name", ["r.csv", "."])
def test_output_must_leave_room_for_the_table(save, name):
    with pytest.raises(InputError, match="Name a file such as"):
        save([], name)
