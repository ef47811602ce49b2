"""Scores of statements and signals. As a command, it counts the hard sentences that a model gets right.

python -m scd_hf.benchmark.statements FILE [--model M]

A line of FILE has a `kind`, a `text`, and `expected`: words of the text (null for all), each with a `label`: POS, NEG
or NONE.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from scd_hf.inference.extractor import TargetExtractor
from scd_hf.inference.metrics import exact_match
from scd_hf.text.sentences import record_sentences

Records = Sequence[Mapping[str, Any]]


def sentence_scores(found: Records, gold: Records) -> dict[str, float]:
    """The F1 of "this sentence complains" and of "praises", where the labels say that of every sentence."""
    if not (pairs := [pair for pair in zip(found, gold, strict=True) if _labels_each_sentence(pair[1])]):
        return {}
    sides = [list(_sentence_polarities(side)) for side in zip(*pairs, strict=True)]
    return {
        name: exact_match(*({n: label for n, labels in enumerate(side) if label in labels} for side in sides))["f1"]
        for name, label in (("complaint_f1", "NEG"), ("praise_f1", "POS"))
    }


def span_scores(found: Records, gold: Records) -> dict[str, float]:
    """The F1 of exact clauses with their polarity, and of the sentences with each signal."""

    def spans(records: Records, key: str) -> dict[Any, str]:
        return {
            (number, span["start"], span["end"], span["label"]): span["label"]
            for number, record in enumerate(records)
            for span in record[key]
        }

    return {f"{key}_f1": exact_match(spans(found, key), spans(gold, key))["f1"] for key in ("statements", "signals")}


def right_by_kind(extractor: TargetExtractor, cases: Records) -> Counter[str]:
    """A case is right if the statements that touch each of its expected words have just the expected label."""

    def is_right(record: Any, expected: Mapping[str, str]) -> bool:
        words = expected["text"] or record["text"]
        start = record["text"].index(words)
        return _labels_between(record["statements"], start, start + len(words)) == {expected["label"]} - {"NONE"}

    found = extractor.annotate(case["text"] for case in cases)
    right = Counter(dict.fromkeys((case["kind"] for case in cases), 0))
    for case, record in zip(cases, found, strict=True):
        right[case["kind"]] += all(is_right(record, expected) for expected in case["expected"])
    return right


def _labels_each_sentence(record: Mapping[str, Any]) -> bool:
    return "statements" in record or ("polarities" in record and ("implicit" in record or "is_sentence" in record))


def _sentence_polarities(records: Sequence[Any]) -> Iterator[set[str]]:
    for record in records:
        if "statements" not in record and record.get("is_sentence"):
            yield set(record["polarities"])
            continue
        spans = record.get("statements")
        if spans is None:  # A corpus of whole reviews: a sentence says what the opinion words in it say.
            spans = [*record["implicit"], *(one for target in record["targets"] for one in target["opinions"])]
        yield from (_labels_between(spans, *sentence) for sentence in record_sentences(record))


def _labels_between(spans: Records, start: int, end: int) -> set[str]:
    return {span["label"] for span in spans if span["start"] < end and start < span["end"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="auto")
    options = parser.parse_args()
    cases = [json.loads(line) for line in options.file.read_bytes().splitlines()]
    right = right_by_kind(TargetExtractor(options.model), cases)
    print(f"{right.total()} of {len(cases)}:", ", ".join(f"{kind} {count}" for kind, count in right.most_common()))


if __name__ == "__main__":
    main()
