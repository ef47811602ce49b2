import csv
import re

import pytest

from scd_hf.errors import InputError
from scd_hf.report import write, write_report
from scd_hf.report.examples import CANDIDATES_KEPT, MAX_CONTEXT
from scd_hf.report.forms import group_plurals
from scd_hf.report.ranking import rank_targets
from scd_hf.report.tally import Tally


def review(marked, label="ASP", score=0.9, **columns):
    """A prediction whose targets are the [bracketed] parts of `marked`."""
    text, targets = "", []
    for index, part in enumerate(re.split(r"[\[\]]", marked)):
        if index % 2:
            targets.append({"start": len(text), "end": len(text + part), "text": part, "label": label, "score": score})
        text += part
    return {"text": text, "targets": targets, **columns}


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def top_target(records):
    tally = Tally()
    for record in records:
        tally.add(record)
    return rank_targets(tally)[0]


@pytest.fixture
def report(tmp_path):
    def run(records, **options):
        write_report(iter(records), tmp_path / "r.html", **options)
        return (tmp_path / "r.html").read_text(encoding="utf-8"), read_csv(tmp_path / "r.csv")

    return run


def test_targets_rank_by_mentions_and_a_review_counts_once(report):
    _, rows = report([review("A [lens]."), review("[Batteries] die. A [battery], a [battery]."), review("[lenses]")])
    assert [list(row.values()) for row in rows] == [
        ["1", "battery", "3", "1", "0.333333", "battery | Batteries"],
        ["2", "lens", "2", "2", "0.666667", "lens | lenses"],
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


@pytest.mark.parametrize(
    ("labels", "split"),
    [
        (["NEG", "POS", "NEG"], {"positive": "1", "neutral": "0", "negative": "2"}),
        (["LOC", "ORG", "ORG"], {"ORG": "2", "LOC": "1"}),
        (["ASP"], {}),
    ],
)
def test_mentions_split_by_label(report, labels, split):
    page, rows = report(review("I saw [Paris].", label) for label in labels)
    assert dict(list(rows[0].items())[5:-1]) == split
    assert ('class="legend"' in page) == bool(split)


@pytest.mark.parametrize(
    ("record", "quoted"),
    [
        (review("I 😀 it.The [screen] is good. Buy it."), "The screen is good."),
        (review("Wow! The [screen] is good.", is_sentence=True), "Wow! The screen is good."),
        (review("First. I use [Yahoo! Mail] daily. Last."), "I use Yahoo! Mail daily."),
    ],
)
def test_example_is_the_sentence_alone(record, quoted):
    assert [example.sentence for example in top_target([record]).examples()] == [quoted]


def test_run_on_sentence_is_shortened_between_words():
    (example,) = top_target([review("blather " * 500 + "[screen]" + " blather" * 500)]).examples()
    assert re.fullmatch("…(blather )+screen( blather)+…", example.sentence)
    assert len(example.sentence) < 2 * MAX_CONTEXT + 10


def test_examples_are_few_confident_varied_and_show_the_rare_label():
    records = [review(f"The [fan] is ever so quiet in room {number}.", "POS") for number in range(200)]
    records += [review(f"Doubtful{number} [fan].", "POS", score=0.5) for number in range(20)]
    records += [review("My [fan] broke.", "NEG")] * 3
    target = top_target(records)
    assert len(target.forms[0].candidates["POS"]) == CANDIDATES_KEPT
    assert [(example.label, example.score) for example in target.examples()] == [("POS", 0.9), ("NEG", 0.9)]


def test_groups_compare_shares_and_gather_missing_values(report, tmp_path):
    records = [review("[fan] [fans]", stars=5), review("No.", stars=5.0), review("[fan]", stars=None), review("No.")]
    page, _ = report([*records, review("No.", stars=float("nan")), review("No.", stars=" ")], group_by="stars")
    assert [list(row.values())[2:] for row in read_csv(tmp_path / "r.groups.csv")] == [
        ["5", "1", "2", "0.5"],
        ["", "1", "4", "0.25"],
    ]
    assert "(missing)" in page


def test_unknown_group_column_fails_on_the_first_record(tmp_path):
    records = iter([review("[fan]", product="A")] * 2)
    with pytest.raises(InputError, match=r"no column 'Product'.*'text', 'product'"):
        write_report(records, tmp_path / "r.html", group_by="Product")
    assert len(list(records)) == 1
    assert list(tmp_path.iterdir()) == []


def test_page_says_what_it_leaves_out_and_the_tables_have_all(report, tmp_path, monkeypatch):
    monkeypatch.setattr(write, "TARGETS_LISTED", 3)
    monkeypatch.setattr(write, "GROUPS_LISTED", 10)
    page, rows = report((review(f"[part{number}]", shop=f"s{number}") for number in range(30)), group_by="shop")
    assert "top 3 of 30 targets" in page
    assert "largest 10 of 30 groups" in page
    assert page.count("<details") == 3
    assert len(rows) == len(read_csv(tmp_path / "r.groups.csv")) == 30


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1"])
def test_formulas_stay_text_in_the_tables(report, tmp_path, formula):
    _, (row,) = report([review(f"[{formula}]", label, shop=formula) for label in (formula, "B")], group_by="shop")
    (group_row,) = read_csv(tmp_path / "r.groups.csv")
    assert {row["target"], row["forms"], group_row["target"], group_row["group"]} == {"'" + formula.strip()}
    assert "'" + formula in row


@pytest.mark.parametrize("records", [[], [review("Fine.")], [{"text": None, "targets": None}]])
def test_no_targets(report, records):
    page, rows = report(records, group_by="text")
    assert "No targets found" in page
    assert rows == []


def test_table_replaces_an_earlier_table_but_never_the_reviews(report, tmp_path):
    report([review("[fan]")])
    assert report([review("[lid]")])[1][0]["target"] == "lid"
    (tmp_path / "r.csv").write_text("text\nMy only copy.\n")
    with pytest.raises(InputError, match="Give the page another name"):
        report([review("[fan]")])
    assert read_csv(tmp_path / "r.csv") == [{"text": "My only copy."}]


@pytest.mark.parametrize("name", ["r.csv", "."])
def test_output_must_leave_room_for_the_table(tmp_path, name):
    with pytest.raises(InputError, match="Name a file such as"):
        write_report([], tmp_path / name)
