import pytest

from scd_hf import InputError
from scd_hf.corpora import find_column, read_sheet
from scd_hf.problems import read_codebook
from scd_hf.problems.codebook import text_key
from scd_hf.report.checks.corrections_file import read_corrections

HINT = "needs the column 'category'"
RUSSIAN = "Category;description\r\nДоставка;долго\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_read(write, encoding):
    rows = read_sheet(write("a.csv", RUSSIAN.encode(encoding)), "category", HINT)
    assert rows == [{"text": "Доставка", "description": "долго"}]


@pytest.mark.parametrize(("text", "encoding"), [(RUSSIAN, "cp1251"), ("category\nCafé\n", "cp1252")])
def test_a_code_page_is_never_guessed(write, text, encoding):
    with pytest.raises(InputError, match=r"a\.csv, line 2: not UTF-8 text; save the file as CSV UTF-8, or as xlsx$"):
        read_sheet(write("a.csv", text.encode(encoding)), "category", HINT)


def test_no_column_is_taken_for_labels_and_no_cell_is_tidied(write):
    name = "(Translated by Google) Tea"
    path = write("a.csv", f"category,targets,span,signals,text\n{name},tea | cup,wide,[],mine\nWifi\n")
    assert read_sheet(path, "category", HINT) == [
        {"text": name, "targets": "tea | cup", "span": "wide", "signals": "[]", "text.1": "mine"},
        {"text": "Wifi", "targets": "", "span": "", "signals": "", "text.1": ""},
    ]


def test_a_missing_header_gets_the_callers_hint_and_an_empty_table_no_rows(write):
    with pytest.raises(InputError, match=f"a.csv: {HINT}$"):
        read_sheet(write("a.csv", "name,about\nWifi,slow\n"), "category", HINT)
    assert read_sheet(write("a.csv", "category,about\n"), "category", HINT) == []


def test_a_table_that_was_copied_from_a_chat(write):
    [row] = read_sheet(write("a.csv", "```csv\nCategory,Min Similarity\nWifi,45\n```\n"), "category", HINT)
    assert (row["text"], row[find_column(row, "min_similarity")]) == ("Wifi", "45")


def test_a_codebook_keeps_its_version_when_its_headings_are_retyped(write):
    rows = "\nSlow wifi,wifi,NEG,,the wifi was slow,\n"
    written = write("a.csv", "category,topic,label,description,examples,scd-hf categories 1 found" + rows)
    retyped = write("b.csv", "Category,Topic,Label,Description,Examples,Scd Hf Categories 1 Found" + rows)
    assert read_codebook(retyped) == read_codebook(written)


def test_a_correction_with_curled_quotes_matches_its_statement(write):
    [row] = read_corrections(write("a.csv", "text,label,topic\nIt’s “fresh” – not,NEG,Food\n"))
    assert text_key(row["text"]) == text_key('It\'s "fresh" - not.')
