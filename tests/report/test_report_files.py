import csv
import re

import pytest

from scd_hf import InputError, build_report
from scd_hf.report import sections, tables, view


@pytest.mark.usefixtures("placed_by_targets")
def test_page_says_what_it_leaves_out_and_the_tables_have_all(review, save, table, monkeypatch):
    monkeypatch.setattr(view, "MAX_TOPICS_LISTED", 3)
    for module in (sections, tables):
        monkeypatch.setattr(module, "ALWAYS_LISTED_GROUPS", 10)
    page = save((review(f"[part{number}]", shop=f"s{number}") for number in range(30)), group_by="shop")
    assert "top 3 of 30 topics" in page and "largest 10 of 30 groups" in page
    assert len(table("r.csv")) == len(table("r.topics.csv")) == len(table("r.groups.csv")) == 30


def test_parts_without_their_data_are_left_out(review, save):
    def parts(label, **options):
        page = save([review("[fan]", label, day="2020-01-02", stars=3)], **options)
        return re.findall(r'<section id="(where|when|cost|topics)"', page)

    everything = {"group_by": "stars", "date_column": "day", "rating_column": "stars"}
    assert parts("NEG", **everything) == ["where", "when", "cost", "topics"]
    assert parts("ASP", **everything) == ["where", "when", "topics"]
    assert parts("POS", **everything) == ["where", "when", "topics"]
    assert parts("NEG") == ["topics"]


def test_formulas_stay_text_whichever_separator_a_spreadsheet_splits_at(review, save, table, tmp_path):
    formulas = ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=2", "a;=1+1;", 'b;"=1+1"', "c; +1;=2"]
    save([review(f"[{formula}]", formula, shop=formula) for formula in formulas], group_by="shop")
    assert {"'=1+1", "a;'=1+1;"} <= {row["group"] for row in table("r.groups.csv")}
    for path in tmp_path.glob("*.csv"):
        for separator in ",;\t":
            rows = csv.reader(path.read_text(encoding="utf-8-sig").splitlines(), delimiter=separator)
            assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]


@pytest.mark.parametrize("records", [[], [{"text": "Fine.", "targets": [], "n": 2020}], [{"text": None, "n": 2020}]])
def test_nothing_found(save, table, records):
    assert "Nothing found" in save(records, group_by="text", date_column="n")
    assert table("r.csv") == table("r.topics.csv") == []


@pytest.mark.parametrize("suffix", ["", ".topics", ".groups", ".periods", ".reviews", ".grouping"])
def test_no_side_file_replaces_the_input(cli, tmp_path, suffix):
    reviews = tmp_path / f"r{suffix}.csv"
    reviews.write_text(content := "rank,target,mentions,reviews,share_of_reviews,text\n1,a,1,1,1,The soup was cold.\n")
    code, _, errors = cli("report", "--model", "nowhere", "--input", reviews, "--output", tmp_path / "r.html")
    assert code == 1 and "is also the input" in errors and "give the page another name" in errors
    assert reviews.read_text() == content


@pytest.mark.parametrize("name", ["r.csv", "r.pptx", "."])
def test_the_output_is_a_page(save, name):
    with pytest.raises(InputError, match="Name a file such as"):
        save([], name)


def test_the_reviews_keep_their_own_columns_whatever_those_are_called(said, save, table):
    save([said("The fan rattles", review="r1", fan=2**60 + 1, tags=["a", "b"]), said(note=5)])
    first, second = table("r.reviews.csv")
    assert [first[name] for name in ("review", "review.1", "fan", "fan.1")] == ["1", "r1", str(2**60 + 1), "NEG"]
    assert (first["tags"], second["note"], list(first)[-1]) == ('["a", "b"]', "5", "scd-hf reviews 1")


def test_long_ids_are_unchanged_in_the_table_of_reviews(said):
    ids = [1234567890123456789, 1234567890123456790, None]
    table = build_report([said("The fan rattles", id=number, price=1.5) for number in ids]).tables["reviews"]
    assert table["id"].tolist() == ids and table["price"].dtype == float


def test_the_title_is_the_one_given_or_names_the_file(said, command, save, tmp_path):
    for flags, title in [((), "What customers say in in.jsonl"), (("--title", "Our fans"), "Our fans")]:
        assert command([said("The fan rattles")], *flags)[0] == 0
        assert f"<h1>{title}</h1>" in (tmp_path / "r.html").read_text()
    assert "<h1>Lids</h1>" in save([said("The lid leaks")], title="Lids")


def test_the_files_are_as_private_as_the_input(said, command, tmp_path):
    assert command([said("The fan rattles")])[0] == 0
    (tmp_path / "in.jsonl").chmod(0o600)
    assert command([said("The fan rattles", shop="A")], "--group_by", "shop")[0] == 0
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


def test_a_notebook_shows_the_page_in_a_frame(said):
    frame = build_report([said("The fan rattles")])._repr_html_()
    assert frame.startswith("<iframe sandbox") and "fan rattles" in frame and frame.count("<") == 2
