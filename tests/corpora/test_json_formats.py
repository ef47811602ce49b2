import json

import pytest

from scd_hf.errors import InputError

LID = {"start": 4, "end": 7, "text": "lid", "label": "ASP"}


@pytest.mark.parametrize("name", ["a.json", "a.JSONL", "a.txt"])
@pytest.mark.parametrize(
    "dump", [json.dumps, lambda rows: json.dumps(rows, indent=2), lambda rows: "\n\n".join(map(json.dumps, rows))]
)
def test_layouts(read, name, dump):
    rows = [{"id": 7, "text": "The lid", "targets": [{"start": 4, "end": 7}]}, {"text": None, "stars": float("nan")}]
    assert read(name, dump(rows)) == [{"id": 7, "text": "The lid", "targets": [LID]}, {"text": "", "stars": None}]


def test_array_of_strings(read):
    assert read("a.json", '["Fine.", ""]') == [{"text": "Fine."}, {"text": ""}]


def test_targets_are_sorted_and_distinct_but_may_overlap(read, marked):
    spans = [{"start": 4, "end": 7, "label": "PART"}, {"start": 0, "end": 7, "score": 0.5}, {"start": 4, "end": 7}]
    records = read("a.jsonl", json.dumps({"text": "The lid", "targets": spans}), polarity=True)
    assert marked(records) == [[("The lid", "ASP"), ("lid", "PART")]]


def test_corpus_survives_a_round_trip(read):
    records = read("a.txt", "The lid####The=O lid=T-POS\nOh####Oh=O\n")
    assert read("a.jsonl", "\n".join(map(json.dumps, records))) == records


def test_text_column_keeps_a_column_named_text(read):
    assert read("a.jsonl", '{"body": "a", "text": "b"}', text_column="body") == [{"text": "a", "text.1": "b"}]


def test_labelled_records_need_not_have_the_text_column(read):
    assert read("a.jsonl", '{"text": "a", "targets": []}', text_column="body") == [{"text": "a", "targets": []}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "a"', "not valid JSON"),
        ('{"text": ["a"]}', "one string"),
        ('{"text": "\\ud83d"}', "half of a character"),
        ("12", "not a record"),
        ('{"text": "a", "targets": [{"start": 0, "end": 2}]}', "outside the text"),
        ('{"text": "a", "targets": [{"start": -1, "end": 1}]}', "outside the text"),
        ('{"text": "a", "targets": [{"start": 0.5, "end": 1}]}', "whole number"),
        ('{"text": "a", "targets": [{"start": 0, "end": 1, "text": "b"}]}', "covers 'a', not 'b'"),
        ('{"text": "a", "targets": ["a"]}', "no offsets"),
        ('{"tokens": ["a"], "ner_tags": [0]}', "not a tag"),
    ],
)
@pytest.mark.parametrize("name", ["a.jsonl", "a.txt"])
def test_bad_record_names_its_line(read, name, line, cause):
    with pytest.raises(InputError, match=f"{name}, line 2.*{cause}"):
        read(name, f'{{"text": "Fine."}}\n{line}\n')


def test_deep_nesting(read):
    with pytest.raises(InputError, match="nested too deeply"):
        read("a.json", "[" * 100_000)


def test_label_studio(read):
    result = [{"value": {"start": 4, "end": 7, "text": "lid", "labels": ["ASP"]}}, {"value": {"choices": ["ok"]}}]
    data = {"text": "The lid", "shop": "A"}
    tasks = [
        {"data": data, "annotations": [{"result": []}, {"result": result}, {"result": [], "was_cancelled": True}]},
        {"data": data, "annotations": [{"result": []}]},
        {"data": data, "annotations": [{"result": result, "was_cancelled": True}]},
        {"data": data, "predictions": [{"result": result}]},
    ]
    assert read("a.json", json.dumps(tasks)) == [{**data, "targets": [LID]}, {**data, "targets": []}, data, data]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_list_inside_an_object(read, indent):
    answer = {"page": 1, "shops": [{"id": 1}], "data": {"reviews": [{"text": "Hot"}, {"text": "Cold"}]}}
    assert read("a.json", json.dumps(answer, indent=indent)) == [{"text": "Hot"}, {"text": "Cold"}]
    with pytest.raises(InputError, match=r"several lists \('a', 'b'\)"):
        read("a.json", json.dumps({"a": [{"text": "Hot"}], "b": [{"text": "Cold"}]}, indent=indent))


def test_a_record_may_lack_the_text(read, monkeypatch):
    lines = '{"id": 1}\n{"id": 2}\n{"Body": "Hot"}\n{"id": 4}'
    assert [record["text"] for record in read("a.jsonl", lines, text_column="body")] == ["", "", "Hot", ""]
    with pytest.raises(InputError, match=r"no column is named 'bod' \(found: 'id', 'Body'\)"):
        read("a.jsonl", lines, text_column="bod")
    monkeypatch.setattr("scd_hf.corpora.rows.file_rows.MAX_RECORDS_BEFORE_TEXT", 2)
    with pytest.raises(InputError, match="no column is named 'body'"):
        read("a.jsonl", lines, text_column="body")


def test_own_values_under_the_names_of_opinions_are_kept(read):
    row = {"text": "The lid", "implicit": "yes", "targets": [LID | {"opinions": ["hot"]}]}
    assert read("a.jsonl", json.dumps(row)) == [
        {"text": "The lid", "implicit.1": "yes", "targets": [LID | {"opinions.1": ["hot"]}]}
    ]
