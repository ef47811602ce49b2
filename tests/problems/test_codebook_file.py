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
    codebook_text,
    find_codebook,
    read_codebook,
)
from scd_hf.problems.codebook import as_cell

CODEBOOK = Codebook(
    (
        Category("Café", "coffee, cake; =tea"),
        Category("3/4", "", ("=1+1", "-1 star", 'a "quote"'), "NEG", "Café", ("tea", "1/2"), 0.57, "3/4"),
    )
)


@pytest.fixture
def read(tmp_path):
    def run(content, name="list.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return read_codebook(tmp_path / name)

    return run


@pytest.fixture(scope="module")
def written(statements, encoder):
    codebook = find_codebook(statements, encoder)
    return codebook_text(codebook), apply_codebook(codebook, statements, encoder)


@pytest.fixture
def recount(read, statements, encoder):
    return lambda text: apply_codebook(find_codebook(statements, encoder, read(text)), statements, encoder)


def test_the_written_file_gives_the_same_counts(written, recount):
    text, placed = written
    pd.testing.assert_frame_equal(recount(text), placed)


def test_a_new_name_in_one_cell_renames_a_problem_or_a_topic(written, recount):
    text, placed = written
    problem = placed["problem"].iloc[0]
    edited = text.replace(f'\n"{problem}"', '\n"Ticket 12"').replace('\n"showers"', '\n"Washing"', 1)
    expected = placed.replace({"problem": {problem: "Ticket 12"}, "topic": {"showers": "Washing"}})
    pd.testing.assert_frame_equal(recount(edited), expected, check_dtype=False)


def test_a_row_named_other_is_gone_everywhere(written, recount):
    text, placed = written
    problem = placed["problem"][placed["topic"] == "staff"].mode()[0]
    for name, is_gone in (("showers", placed["topic"] == "showers"), (problem, placed["problem"] == problem)):
        after = recount(text.replace(f'\n"{name}"', '\n"(other)"', 1))
        assert set(after["topic"][is_gone]) == set(after["problem"][is_gone]) == {OTHER}
        assert after[placed["topic"] == "fee"].equals(placed[placed["topic"] == "fee"])


def test_a_row_of_ones_own_leaves_the_rest_as_it_was(written, recount):
    text, placed = written
    pd.testing.assert_frame_equal(recount(text + "Parking\r\n"), placed)


@pytest.mark.parametrize(
    ("separator", "name", "encoding"),
    [(",", "a.csv", "utf-8"), (";", "a.csv", "utf-8"), (";", "a.csv", "utf-8-sig"), ("\t", "a.txt", "utf-16")],
)
def test_any_way_that_a_spreadsheet_saves_it(read, separator, name, encoding):
    rows = list(csv.reader(io.StringIO(codebook_text(CODEBOOK)[1:])))
    assert not any(cell[:1] in tuple("=+-@3") or "; =" in cell for row in rows for cell in row)
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator).writerows([[cell.upper() for cell in rows[0]], *rows[1:], [""] * 9])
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
    codebook = read("category,description\nShowers,\nOther,anything else\n")
    assert codebook.topics == ["Showers", OTHER]
    assert apply_codebook(codebook, statements, encoder)["topic"].value_counts().to_dict() == {OTHER: 75, "Showers": 30}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,description\nFood,meals\n", "the column 'category'"),
        ("category,description\n", "list.csv"),
        ("category,description\nFood,\n,meals\n", "'meals' has no category"),
        ("category,label\nFood,good\n", "write NEG or POS"),
        ("category,topic\nCold,Food\ncold,Room\n", "both 'Food' and 'Room'"),
        ("category,scd-hf categories 3\nFood,\n", "upgrade"),
        ("category,min_similarity\nFood,0.5\n", "whole number from 1 to 100"),
        ("category\n" + "".join(f"c{number}\n" for number in range(1001)), "1 to 1,000"),
    ],
    ids=range(8),
)
def test_a_bad_list_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_column_that_would_be_passed_over_is_named(read, caplog):
    with pytest.raises(InputError, match="the column 'Definition' is not known; name it 'description'"):
        read('category,Definition\nTeam A,"wifi, computers"\n')
    assert read("id,category\n1,Food\n") == Codebook((Category("Food"),))
    assert read("category,description,Owner\nFood,meals,Chef\n") == Codebook((Category("Food", "meals"),))
    assert "'Owner' is not read" in caplog.text


def test_found_rows_of_the_first_format_count_as_widely_as_they_did(read):
    rows = read("category,topic,label,examples,scd-hf categories 1 found 0a1b2c3d\nCold,soup,NEG,a | b,\nMine,,,,\n")
    assert [(row.min_similarity, row.found_as) for row in rows.categories] == [(0.35, "Cold"), (None, "")]


def test_a_problem_named_verdict_takes_no_other_verdict_to_its_topic(written, recount):
    text, placed = written
    problem = placed["problem"][placed["topic"] == "staff"].mode()[0]
    is_gone = placed["problem"] == problem
    after = recount(text.replace(f'\n"{problem}"', '\n"(verdict)"', 1))
    assert set(after["topic"][is_gone]) == {"(product)"} and set(after["problem"][is_gone]) == {""}
    assert after[~is_gone].equals(placed[~is_gone])


def test_a_topic_of_ones_own_is_renamed_with_its_problems_month_after_month(statements, encoder, tmp_path):
    codebook = find_codebook(statements, encoder, Codebook((Category("Washing", "showers and changing rooms"),)))
    counts = apply_codebook(codebook, statements, encoder)["problem"].value_counts()
    for old, new in [("Washing", "Showers"), ("Showers", "Wet area")]:
        (tmp_path / "c.csv").write_text(codebook_text(codebook).replace(f'\n"{old}"', f'\n"{new}"', 1), newline="")
        codebook = read_codebook(tmp_path / "c.csv")
        assert codebook.topics == [new, OTHER]
        assert apply_codebook(codebook, statements, encoder)["problem"].value_counts().equals(counts)


def test_the_problems_of_a_dropped_topic_are_not_found_again(written, statements, encoder, tmp_path):
    (tmp_path / "c.csv").write_text(written[0].replace('\n"staff"', '\n"(other)"', 1), newline="")
    later = pd.concat([statements, statements[statements["point"] == "rude staff"].eval("review = review + 999")])
    codebook = find_codebook(later, encoder, read_codebook(tmp_path / "c.csv"))
    assert not any("staff" in row.name for row in codebook.categories)


def test_a_problem_of_ones_own_does_not_swallow_its_topic(written, recount):
    after = recount(written[0] + "Mould,showers,NEG,black mould grows on the tiles\r\n")
    assert after.equals(written[1])
