"""The shipped models on the scoring cases beside the corpora: hard sentences, and text that is not the customer's."""

import json
from collections import defaultdict
from statistics import fmean

import ftfy
import pytest

from scd_hf import TargetExtractor
from scd_hf.corpora import read_records

# The labels that the statements over some words may have, by what is expected of those words.
ALLOWED = {"NEG": [{"NEG"}], "POS": [{"POS"}], "NONE": [set()], "NOT_NEG": [set(), {"POS"}]}


@pytest.fixture(scope="module")
def extract():
    return TargetExtractor()


def holds(record, words, expected):
    start = record["text"].find(words := ftfy.fix_encoding(words))
    if start < 0:
        return expected == "NONE"
    touching = [one for one in record["statements"] if one["start"] < start + len(words) and start < one["end"]]
    return {one["label"] for one in touching} in ALLOWED[expected]


def is_right(record, row):
    name = row.get("no_target_contains")
    return (
        all(holds(record, words, expected) for expected in ALLOWED for words in row.get(expected, ()))
        and not (row.get("no_signals") and record["signals"])
        and not (name and any(name in target["text"] for target in record["targets"]))
    )


def rows_right(extract, folder):
    """For each file, whether each of its rows is wholly right."""
    results = defaultdict(list)
    for name, case in json.loads((folder / "expected.json").read_bytes())["files"].items():
        columns = {flag[2:]: value for flag, value in zip(case["flags"][::2], case["flags"][1::2], strict=True)}
        records = list(extract.annotate(read_records(folder / name, **columns)))
        results[name] = [is_right(records[row["row"] - 1], row) for row in case["rows"]]
    return results


def sentences_right(extract, file):
    cases = list(map(json.loads, file.read_bytes().splitlines()))
    return [
        all(holds(record, one["text"] or record["text"], one["label"]) for one in case["expected"])
        for case, record in zip(cases, extract.annotate(case["text"] for case in cases), strict=True)
    ]


def test_most_hard_sentences_are_right(extract, shared_data):
    assert fmean(sentences_right(extract, shared_data.parent / "cases" / "hard_sentences.jsonl")) > 0.75


def test_most_rows_of_each_kind_of_voice_are_right(extract, shared_data):
    results = rows_right(extract, shared_data.parent / "cases" / "voices")
    assert {name: fmean(rows) for name, rows in results.items() if fmean(rows) < 0.5} == {}
    assert fmean(is_right for rows in results.values() for is_right in rows) >= 0.85
