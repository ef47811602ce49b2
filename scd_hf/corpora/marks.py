"""Records from labelled stretches of characters or tokens."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from scd_hf.records import Record, Target


class Mark(NamedTuple):
    """A labelled stretch of characters or of tokens, end exclusive."""

    start: int
    end: int
    label: str


def targets_of(text: str, spans: Iterable[Mark]) -> list[Target]:
    """One target for each distinct span, in text order. A repeated span keeps its first label."""
    labels: dict[tuple[int, int], str] = {}
    for start, end, label in spans:
        labels.setdefault((start, end), label)
    return [
        {"start": start, "end": end, "text": text[start:end], "label": label}
        for (start, end), label in sorted(labels.items())
    ]


def sentence_record(text: str, spans: Iterable[Mark] | None) -> Record:
    if spans is None:
        return {"text": text, "is_sentence": True}
    return {"text": text, "targets": targets_of(text, spans), "is_sentence": True}


def token_record(tokens: Sequence[str], token_spans: Iterable[Mark] | None) -> Record:
    text = " ".join(tokens)
    if token_spans is None:
        return sentence_record(text, None)
    starts = [0, *accumulate(len(token) + 1 for token in tokens)]
    spans = (Mark(starts[start], starts[end] - 1, label) for start, end, label in token_spans)
    return sentence_record(text, (span for span in spans if span.start < span.end))
