"""What `--output` writes, and what it must not replace."""

import csv
import json
import os
import stat

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scd_hf import InputError
from scd_hf.cli import main
from scd_hf.cli.outputs import guarded_output, write_records
from scd_hf.corpora import read_records
from scd_hf.corpora.writers import TABLE_WRITERS, json_line
from scd_hf.storage.partial_output import partial_output

LID = {"start": 5, "end": 8, "text": "lid", "label": "NEG", "score": 0.5}
BENT = {"start": 9, "end": 13, "text": "bent"}
TAGGED = [
    {"text": "", "targets": [], "statements": [], "id": "007"},
    {"text": "=The lid bent", "targets": [LID | {"opinions": []}], "statements": [LID], "id": "-1"},
    {"text": "'The lid bent;+1\r\n", "targets": [LID | {"opinions": [BENT]}], "statements": [], "id": "NA"},
]


@pytest.fixture(autouse=True)
def small_batches_and_an_empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr("scd_hf.corpora.writers.ROW_GROUP", 1)
    monkeypatch.setenv("SCD_HF_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize("name", ["a.jsonl", "a.CSV", "a.parquet"])
def test_each_format_reads_back(tmp_path, name):
    write_records(TAGGED, str(tmp_path / name))
    assert list(read_records(tmp_path / name)) == TAGGED


def test_csv_reads_back_with_a_header_in_capitals_and_the_version_as_a_fraction(tmp_path):
    write_records(TAGGED[1:2], str(path := tmp_path / "a.csv"))
    header, row = path.read_text("utf-8-sig").splitlines()
    path.write_text(f"{header.upper().replace('ID', 'id')}\n{row}.0\n")
    assert list(read_records(path)) == TAGGED[1:2]
    path.write_text(f"{header}\n{row[:-1]}2\n")
    with pytest.raises(InputError, match=r"line 2: has '2' as its scd_hf_format.*upgrade"):
        list(read_records(path))


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text("a1é😀 ,;\t\r\n\"'=+-@[", max_size=8), min_size=1, max_size=4))
def test_any_text_comes_back_from_csv_and_is_no_formula(tmp_path, texts):
    records = [{"text": text, "targets": []} for text in texts]
    write_records(records, str(tmp_path / "a.csv"))
    assert list(read_records(tmp_path / "a.csv")) == records
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not any(cell.lstrip().startswith((*"=+-@",)) for row in csv.reader(file) for cell in row)


def test_parquet_takes_columns_that_change_type_or_come_late(tmp_path):
    rows = [{"text": "a", "id": 1, "stars": 4, "more": {}}, {"text": "b", "id": "x", "stars": 4.5, "tags": ["new"]}]
    write_records(rows, str(tmp_path / "a.parquet"))
    assert list(read_records(tmp_path / "a.parquet")) == [
        {"text": "a", "id": "1", "stars": 4.0, "more": "{}", "tags": None},
        {"text": "b", "id": "x", "stars": 4.5, "more": None, "tags": ["new"]},
    ]


@pytest.mark.parametrize("suffix", TABLE_WRITERS)
def test_a_stopped_job_goes_on_into_a_table(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    with pytest.raises(KeyboardInterrupt), partial_output(path, TABLE_WRITERS[suffix]) as output:
        output.resume({}, list)
        output.append([json_line(TAGGED[0])], [{}])
        raise KeyboardInterrupt
    assert not path.exists()
    with partial_output(path, TABLE_WRITERS[suffix]) as output:
        output.resume({}, list)
        output.append(list(map(json_line, TAGGED[output.records :])), [{}])
    assert list(read_records(path)) == TAGGED
    assert os.listdir(tmp_path) == [path.name]


@pytest.mark.parametrize("name", ["a.xlsx", "a.json", "a.jsonl.gz"])
def test_other_suffixes_are_refused_before_any_work(tmp_path, capsys, name):
    assert main(["predict", "--input", "absent.txt", "--output", str(tmp_path / name)]) == 1
    assert "end the name in .jsonl, .csv or .parquet" in capsys.readouterr().err


def write_guarded(path):
    with guarded_output(str(path)):
        write_records(TAGGED, str(path))


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
@pytest.mark.parametrize("edit", [(b"NEG", b"POS"), (b"5, ", b"5 ")])
def test_an_output_is_replaced_until_it_is_edited(tmp_path, name, edit):
    path = tmp_path / name
    write_guarded(path)
    write_guarded(path)
    path.write_bytes(edited := path.read_bytes().replace(*edit))
    with pytest.raises(InputError, match="edited by hand"):
        write_guarded(path)
    assert path.read_bytes() == edited


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.jsonl", '{"text": "The lid", "targets": [{"start": 4, "end": 7}]}'), ("a.csv", "text,span\nThe lid,lid\n")],
)
def test_predict_refuses_to_replace_hand_made_labels(write, capsys, name, content):
    assert main(["predict", "--input", str(write("in.txt", "Hot")), "--output", str(write(name, content))]) == 1
    assert "edited by hand" in capsys.readouterr().err


def test_a_models_output_from_elsewhere_is_replaced(write):
    write_guarded(path := write("a.jsonl", json.dumps(TAGGED[1])))
    assert list(read_records(path)) == TAGGED


@pytest.mark.parametrize(("given", "expected"), [(0o600, 0o600), (0o640, 0o640), (0o444, 0o644)])
@pytest.mark.parametrize("exists", [False, True])
def test_outputs_are_as_private_as_the_input(write, tmp_path, given, expected, exists):
    umask = os.umask(0o022)
    (source := write("in.txt", "Hot")).chmod(given)
    output = write("out.csv", "") if exists else tmp_path / "out.csv"
    assert main(["convert", str(source), "--output", str(output)]) == 0
    assert os.umask(umask) == 0o022
    assert stat.S_IMODE(output.stat().st_mode) == expected
