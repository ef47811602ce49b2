"""Tables as shops, booking sites and survey tools export them."""

import json
import shlex

import openpyxl
import pytest

from scd_hf import InputError, load_corpus
from scd_hf.cli import main
from scd_hf.corpora import read_records

STAYS = (
    "inn,Negative_Review,Positive_Review\nElm,No Negative, Warm bath \nOak, The stairs ,No Positive\nAsh,Noise,View\n"
)


def texts(records):
    return [record["text"] for record in records]


def sections(records):
    return [[(one["text"][part["start"] : part["end"]], part["label"]) for part in one["sections"]] for one in records]


def workbook(path, sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_several_columns_are_joined_and_pass_through(read):
    assert read("a.csv", "title,text\nNo sync,Since May.\n,Fine.\nAds,\n,\n", text_column=["Title", "text"]) == [
        {"text": "No sync\n\nSince May.", "title": "No sync", "text.1": "Since May."},
        {"text": "Fine.", "title": "", "text.1": "Fine."},
        {"text": "Ads", "title": "Ads", "text.1": ""},
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"complaint_column": "negative_review", "praise_column": "Positive_Review"},
        {"text_column": ["Negative_Review", "Positive_Review"]},
    ],
)
def test_columns_of_complaints_and_praise(write, options):
    records = list(load_corpus(write("a.csv", STAYS), **options))
    assert texts(records) == [" Warm bath ", " The stairs ", "Noise\n\nView"]
    assert sections(records) == [[("Warm bath", "POS")], [("The stairs", "NEG")], [("Noise", "NEG"), ("View", "POS")]]
    assert records[0]["Negative_Review"] == "No Negative"


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        *((name, ["NEG"]) for name in ("cons", "reviewCons", "What do you dislike?", "Nachteile")),
        *((name, ["POS"]) for name in ("Pros", "What do you like best?")),
        *((name, []) for name in ("pros and cons", "What did you like or dislike?", "Anything you would like to add?")),
        ("How could we make your stay more positive?", []),
    ],
)
def test_a_columns_name_may_tell_its_polarity(read, name, labels):
    [record] = read("a.csv", f"id,{name}\n1,The pay\n", text_column=name)
    assert [section.get("label", section.get("question")) for section in record["sections"]] == (labels or [name])


@pytest.mark.parametrize("name", ["review", "review_text"])
def test_a_short_name_is_no_question(read, name):
    assert "sections" not in read("a.csv", f"id,{name}\n1,The pay\n", text_column=name)[0]


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.jsonl"])
def test_text_that_was_decoded_as_cp1252_and_saved_again_is_repaired(read, name):
    clean = "Чай был тёплый, and the café isn’t cheap"
    garbled = clean.encode().decode("cp1252")
    content = {"a.csv": f'text\n"{garbled}"\n', "a.txt": garbled, "a.jsonl": f'{{"text": "{garbled}"}}'}[name]
    assert [record["text"] for record in read(name, content)] == [clean]


@pytest.mark.parametrize("cell", ["No Negative", " N A ", "n/a", "-", "Nothing!", "None that I can think of", ""])
def test_a_non_answer_is_no_complaint(read, cell):
    [record] = read("a.csv", f"id,cons\n1,{cell}\n", complaint_column="cons")
    assert (record["text"], record["sections"]) == ("", [])


@pytest.mark.parametrize("cell", ["No parking", "Nothing works", "👎"])
def test_a_lack_is_a_complaint(read, cell):
    assert sections(read("a.csv", f"id,bad\n1,{cell}\n", complaint_column="bad")) == [[(cell, "NEG")]]


def test_the_column_named_text_is_still_read_beside_complaints(read):
    assert texts(read("a.csv", "text,bad\nNice.,Nice view of bins\n", complaint_column="bad")) == [
        "Nice.\n\nNice view of bins"
    ]


def test_json_records_may_lack_some_of_the_columns(read):
    lines = '{"body": "Slow."}\n{"id": 2}\n{"title": "Ads", "body": "Many."}\n'
    assert texts(read("a.jsonl", lines, text_column=["title", "body"])) == ["Slow.", "", "Ads\n\nMany."]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_joined_records_are_not_joined_again(write, tmp_path, suffix):
    flags, output = ["--text_column", "inn", "--complaint_column", "Negative_Review"], tmp_path / f"out.{suffix}"
    assert main(["convert", str(write("a.csv", STAYS)), *flags, "--output", str(output)]) == 0
    options = {"text_column": "inn", "complaint_column": "Negative_Review"}
    assert list(read_records(output, **options)) == list(read_records(tmp_path / "a.csv", **options))


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("title,body\na,b\n", {"text_column": ["title", "bdy"]}, "no column is named 'bdy'"),
        ("a,b\nx,y\n", {"complaint_column": "a", "praise_column": "A"}, "both complaints and praise"),
        ("title,body,targets\nx,y,[]\n", {"text_column": ["title", "body"]}, "line 2: its labels count"),
        ('id,text,stars\n1,"Dim.,2\n2,Loud.,1\n\n3,Only 15",5\n', {}, "line 2: a stray quote .* to line 5"),
        ('mail;text\na@b.example;"Dim\nc@d.example;Loud\ne@f.example;Only 15"\n', {}, "line 2: a stray quote"),
        ("shop,text,stars\nA,Fine.,5\nB,The bed\nwas hard.,1\n", {}, "line 3: has 2 cells"),
        ("shop,text\nB,The bed\nwas hard.\n", {}, "line 3: has 1 cell,"),
    ],
)
def test_what_would_be_misread_is_refused(read, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read("a.csv", content, **options)


@pytest.mark.parametrize("text", ["Hot, fast\nand quiet", "Hot,fast\nand quiet", "Hot, fast\nlight, small\nand quiet"])
def test_a_cell_of_several_lines_is_no_stray_quote(read, text):
    assert texts(read("a.csv", f'text,name\n"{text}",Ann\n')) == [text]


def test_a_table_is_never_read_as_lines_of_text(read):
    table = "name\tWhat did you think of your stay with us?\nAnn\tCold soup\nBo\tFine\n".encode("utf-16")
    with pytest.raises(InputError, match="found: 'name', 'What did"):
        read("a.txt", table)


@pytest.mark.parametrize("last", ["Total,,9", "Grand Total:,,9", "Average,,4.5", ",Total,9", "B Total,,9", "Summe,9"])
def test_totals_are_no_review(read, last):
    assert texts(read("a.csv", f"shop,text,stars\nTotal,Cheap fuel,5\n,Average,4\nB,,1\n{last}\n")) == [
        "Cheap fuel",
        "Average",
        "",
    ]


@pytest.mark.parametrize(
    "headers",
    [
        'ResponseId,Q1\nResponse ID,Why?\n"{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}"\n',
        "ResponseId,Q1\nResponse ID,Why?\n",
        "Respondent ID,Q1\n,Open-Ended Response\n",
    ],
)
def test_a_surveys_further_header_rows_are_skipped(read, caplog, headers):
    assert texts(read("a.csv", f"{headers}7,Slow\n{headers}8,Response\n", text_column="Q1")) == ["Slow", "Response"]
    assert "line 2: skipped as a further header row" in caplog.text


def test_every_visible_sheet_with_the_text_column_is_read(tmp_path):
    sheets = {
        "Legend": [["column", "meaning"], ["review", "what they wrote"], ["stars", "out of five"]],
        "May": [["review", "stars"], ["Hot", 5], ["Total", "=SUM(B2:B2)"]],
        "Hidden": [["review"], ["Draft"]],
        "June": [["June's reviews"], [], ["stars", "Review"], [1, "Cold"]],
    }
    assert list(read_records(workbook(tmp_path / "a.xlsx", sheets), text_column="review")) == [
        {"text": "Hot", "stars": 5, "sheet": "May"},
        {"text": "Cold", "stars": 1, "sheet": "June"},
    ]


def test_a_sheet_whose_text_column_was_renamed_is_not_passed_over(tmp_path):
    sheets = {month: [["id", name, "stars"], [1, "Hot", 5]] for month, name in (("May", "text"), ("June", "comment"))}
    with pytest.raises(InputError, match=r"sheet 'June': .* 'comment' in place of"):
        list(read_records(workbook(tmp_path / "a.xlsx", sheets)))


def test_a_folder_loses_no_workbook_that_cannot_be_read(write, tmp_path):
    write("may.csv", "text\nHot\n"), write("june.xls", b"\xd0\xcf")
    with pytest.raises(InputError, match=r"june\.xls: \.xls files are not read"):
        list(read_records(tmp_path))


@pytest.mark.parametrize(
    "comment",
    ["(Translated by Google) Cold tea.\n\n(Original)\nTé frío.", "Té frío.\n\n(Translated by Google)\nCold tea."],
)
def test_a_translation_and_its_original_count_once(read, comment):
    document = json.dumps({"reviews": [{"comment": comment}, {"comment": "Fine."}]})
    assert read("a.json", document, text_column="comment") == [
        {"text": "Cold tea.", "comment": comment},
        {"text": "Fine."},
    ]


def test_a_nested_text_is_named_by_its_path(read):
    document = json.dumps({"reviews": [{"text": {"body": "Fine."}}, {"id": 2}]})
    assert texts(read("a.json", document, text_column="text.body")) == ["Fine.", ""]
    with pytest.raises(InputError, match=r"--text_column text\.KEY"):
        read("a.json", document)


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (
            "Product Name,visited,published,Headline,Customer Review,Stars\n"
            "Big steel kettle with a long name,,2031-05-06,No good,It leaks.,1\n"
            "Small pot,2031-01-01,2031-05-07,Good,Very hot.,5\n",
            "--text_column Headline --text_column 'Customer Review' --date_column published --rating_column Stars",
        ),
        (STAYS, "--complaint_column Negative_Review --praise_column Positive_Review"),
        ("id;Q2\n1;The till was slow\n", "--text_column Q2"),
    ],
)
def test_the_error_suggests_a_whole_command(write, tmp_path, capsys, content, flags):
    command = ["report", "--input", str(write("my file.csv", content)), "--output", str(tmp_path / "o.html")]
    assert main(command) == 1
    assert capsys.readouterr().err.endswith(f"as in: scd-hf {shlex.join(command)} {flags}\n")
