"""The record, and the pieces from which every reader builds one."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

Record = dict[str, Any]

DEFAULT_LABEL = "ASP"


class Span(NamedTuple):
    """A labelled stretch of characters or of tokens, end exclusive."""

    start: int
    end: int
    label: str


def targets_of(text: str, spans: Iterable[Span]) -> list[dict[str, Any]]:
    """One target for each distinct span, in text order. A repeated span keeps its first label."""
    labels: dict[tuple[int, int], str] = {}
    for start, end, label in spans:
        labels.setdefault((start, end), label)
    return [
        {"start": start, "end": end, "text": text[start:end], "label": label}
        for (start, end), label in sorted(labels.items())
    ]


def sentence_record(text: str, spans: Iterable[Span] | None) -> Record:
    targets = {} if spans is None else {"targets": targets_of(text, spans)}
    return {"text": text, **targets, "is_sentence": True}


def token_record(tokens: Sequence[str], token_spans: Iterable[Span] | None) -> Record:
    text = " ".join(tokens)
    if token_spans is None:
        return sentence_record(text, None)
    starts = [0, *accumulate(len(token) + 1 for token in tokens)]
    spans = (Span(starts[start], starts[end] - 1, label) for start, end, label in token_spans)
    return sentence_record(text, (span for span in spans if span.start < span.end))
