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
