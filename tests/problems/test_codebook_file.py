import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scd_hf.errors import InputError
from scd_hf.problems import (
    OTHER,
    Category,
    Codebook,
    apply_codebook,
    check_no_edits_lost,
    codebook_text,
    find_codebook,
    read_codebook,
)
from scd_hf.problems.codebook import as_cell

CODEBOOK = Codebook(
    (
        Category("Café", "coffee, cake; =tea"),
        Category("3/4", "", ("=1+1", "-1 star", 'a "quote"'), "NEG", "Café"),
    )
)


@pytest.fixture
def read(tmp_path):
    def run(content, name="list.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return read_codebook(tmp_path / name)

    return run


def test_the_written_file_gives_the_same_counts_also_after_a_rename(statements, encoder, read):
    codebook = find_codebook(statements, encoder)
    placed, text, name = (
        apply_codebook(codebook, statements, encoder),
        codebook_text(codebook),
        codebook.categories[0].name,
    )
    pd.testing.assert_frame_equal(apply_codebook(read(text), statements, encoder), placed)
    renamed = apply_codebook(read(text.replace(name, "Ticket 12")), statements, encoder)
    assert renamed["problem"].tolist() == placed["problem"].replace(name, "Ticket 12").tolist()


@pytest.mark.parametrize(
    ("separator", "name", "encoding"),
    [(",", "a.csv", "utf-8"), (";", "a.csv", "cp1252"), (";", "a.csv", "utf-8-sig"), ("\t", "a.txt", "utf-16")],
)
def test_any_way_that_a_spreadsheet_saves_it(read, separator, name, encoding):
    rows = list(csv.reader(io.StringIO(codebook_text(CODEBOOK)[1:])))
    assert not any(cell[:1] in tuple("=+-@3") or "; =" in cell for row in rows for cell in row)
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator).writerows([[cell.upper() for cell in rows[0]], *rows[1:], [""] * 6])
    assert read(saved.getvalue(), name, encoding) == CODEBOOK


cells = st.text("aé=+-@';,\"|\n\t 1/", min_size=1, max_size=8).map(as_cell).filter(bool)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(name=cells, topic=cells, examples=st.lists(cells, max_size=3))
def test_any_text_comes_back(tmp_path_factory, name, topic, examples):
    codebook, path = (
        Codebook((Category(name, "", tuple(examples), "POS", topic),)),
        tmp_path_factory.mktemp("c") / "c.csv",
    )
    path.write_bytes(codebook_text(codebook).encode())
    assert read_codebook(path) == codebook


def test_a_typed_list_needs_only_names(read):
    assert read("Category\nRefunds\n") == Codebook((Category("Refunds"),))
    typed = read('category,topic,label,examples\nStaff\nRude,staff,Complaint,"shouted\nignored us"\n')
    assert typed.categories[1] == Category("Rude", "", ("shouted", "ignored us"), "NEG", "Staff")


def test_a_row_named_other_is_the_rest(read, statements, encoder):
    codebook = read("category,description\nSeats,\nOther,anything else\n")
    assert codebook.topics == ["Seats", OTHER]
    answer = pd.DataFrame({"text": ["narrow chairs 1"], "label": "NEG", "topic": "other"})
    placed = apply_codebook(find_codebook(statements, encoder, codebook), statements, encoder, answer)
    assert placed["topic"].value_counts().to_dict() == {OTHER: 111, "Seats": 29}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,description\nFood,meals\n", "the column 'category'"),
        ("category,description\n", "list.csv"),
        ("category,description\nFood,\n,meals\n", "'meals' has no category"),
        ("category,label\nFood,good\n", "write NEG or POS"),
        ("category,topic\nCold,Food\ncold,Room\n", "both 'Food' and 'Room'"),
        ("category,scd-hf categories 2\nFood,\n", "upgrade"),
        ("category\n" + "".join(f"c{number}\n" for number in range(1001)), "1 to 1,000"),
    ],
    ids=range(7),
)
def test_a_bad_list_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_edits_are_never_replaced(tmp_path):
    path = tmp_path / "r.categories.csv"
    path.write_bytes(codebook_text(CODEBOOK).encode())
    check_no_edits_lost(path, is_reused=False)
    path.write_bytes(codebook_text(CODEBOOK).replace("coffee", "cocoa").encode())
    with pytest.raises(InputError, match="has been edited"):
        check_no_edits_lost(path, is_reused=True)
    path.write_bytes(codebook_text(CODEBOOK, is_reused=True).encode())
    check_no_edits_lost(path, is_reused=True)
    with pytest.raises(InputError, match="an earlier --categories"):
        check_no_edits_lost(path, is_reused=False)
