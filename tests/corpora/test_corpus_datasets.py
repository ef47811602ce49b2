import json

import datasets
import pytest

from scd_hf.corpora import as_records, load_corpus, read_records
from scd_hf.errors import InputError


def test_targets_have_the_same_features_when_all_are_empty(write):
    empty = load_corpus(write("a.txt", "Oh####Oh=O"))
    full = load_corpus(write("a.txt", "Lid####Lid=T-POS"))
    assert empty.features == full.features
    assert (empty[0]["targets"], full[0]["targets"]) == ([], [{"start": 0, "end": 3, "text": "Lid", "label": "ASP"}])


def test_unlabelled_rows(write):
    assert load_corpus(write("a.txt", "Hot")).column_names == ["text"]
    path = write("a.jsonl", '{"text": "a"}\n{"text": "b", "targets": [], "is_sentence": true}')
    dataset = load_corpus(path)
    assert list(dataset["targets"]) == [None, []]
    assert list(as_records(dataset)) == list(read_records(path))


def test_ragged_and_mixed_columns(write):
    lines = f'{{"text": "a", "id": 1, "x": {{}}, "big": {10**30}}}\n{{"text": "b", "id": "x7", "y": [1, "a"]}}'
    dataset = load_corpus(write("a.jsonl", lines))
    assert list(dataset["id"]) == ["1", "x7"]
    assert list(dataset["y"]) == [None, '[1, "a"]']
    assert dataset[0]["big"] == str(10**30)


def test_class_label_ids_in_memory_and_in_parquet(tmp_path, marked):
    tags = datasets.List(datasets.ClassLabel(names=["O", "B-PART", "I-PART"]))
    features = datasets.Features(tokens=datasets.List(datasets.Value("string")), ner_tags=tags)
    dataset = datasets.Dataset.from_dict({"tokens": [["A", "tin", "lid"]], "ner_tags": [[0, 1, 2]]}, features)
    dataset.to_parquet(tmp_path / "a.parquet")
    assert marked(as_records(dataset)) == marked(read_records(tmp_path / "a.parquet")) == [[("tin lid", "PART")]]


def test_strings_and_tokens_need_no_tags():
    assert list(as_records(["Hot", {"tokens": ["A", "lid"], "id": 1}])) == [
        {"text": "Hot"},
        {"text": "A lid", "is_sentence": True, "id": 1},
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Hot", "not rows"),
        ({"train": []}, "one split"),
        (["Hot", {"tokens": ["A", "lid"], "ner_tags": ["O"]}], "row 1.*2 tokens"),
        ([{"tokens": [1]}], "strings"),
        ([{"text": b"Hot"}], "bytes"),
    ],
)
def test_bad_rows(rows, cause):
    with pytest.raises(InputError, match=cause):
        list(as_records(rows))


def test_every_key_of_a_span_survives_a_dataset(write):
    hot = {"start": 0, "end": 3, "text": "Hot"}
    lid = {"start": 4, "end": 7, "text": "lid", "label": "NEG", "by": {"name": "A"}}
    records = [
        {"text": "Hot lid", "targets": [lid | {"score": 0.5, "opinions": [hot]}], "implicit": [hot | {"label": "NEG"}]},
        {"text": "Hot lid", "targets": [lid]},
        {"text": "Oh"},
    ]
    path = write("a.json", json.dumps(records))
    assert list(read_records(path)) == list(as_records(load_corpus(path))) == records


def test_a_column_too_deep_for_arrow_becomes_json(write):
    deep = "[" * 100 + "]" * 100
    assert load_corpus(write("a.jsonl", f'{{"text": "Hot", "x": {deep}}}'))[0] == {"text": "Hot", "x": deep}
