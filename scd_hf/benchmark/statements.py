"""Scores of statements, signals and voices."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scd_hf.inference.metrics import exact_match
from scd_hf.text.sentences import record_sentences

Records = Sequence[Mapping[str, Any]]


def sentence_scores(found: Records, gold: Records) -> dict[str, float]:
    """The F1 of "this sentence complains" and of "praises", where the labels say that of every sentence."""
    if not (pairs := [pair for pair in zip(found, gold, strict=True) if labels_each_sentence(pair[1])]):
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


def text_scores(found: Records, gold: Sequence[bool], key: str, label: str) -> dict[str, float]:
    """The precision, recall and F1 of "this text has a span with the label among its `key`"."""
    guessed = [any(span["label"] == label for span in record[key]) for record in found]
    return exact_match(*({number: label for number, holds in enumerate(side) if holds} for side in (guessed, gold)))


def is_wholly_right(found: Mapping[str, Any], gold: Mapping[str, Any]) -> bool:
    """Nothing is counted in another's words, and each sentence has just its own polarities."""
    counted = [*found["statements"], *found["signals"]]
    if any(_labels_between(counted, span["start"], span["end"]) for span in gold["voice_spans"]):
        return False
    return list(_sentence_polarities([found])) == list(_sentence_polarities([gold]))


def labels_each_sentence(record: Mapping[str, Any]) -> bool:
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
