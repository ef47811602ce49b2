"""Records from labelled stretches of tokens."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from scd_hf.records import Record, Target
from scd_hf.text.spans import whole_span


class Mark(NamedTuple):
    """A labelled stretch of characters or of tokens, end exclusive."""

    start: int
    end: int
    label: str


def token_marks(tokens: Sequence[str], marks: Iterable[Mark]) -> Iterator[Mark]:
    """From tokens to the characters of the tokens joined by spaces."""
    starts = [0, *accumulate(len(token) + 1 for token in tokens)]
    return (Mark(starts[start], starts[end] - 1, label) for start, end, label in marks)


def token_record(tokens: Sequence[str], marks: Iterable[Mark] | None) -> Record:
    """One target for each distinct span, in text order. A repeated span keeps its first label."""
    text = " ".join(tokens)
    if marks is None:
        return {"text": text, "is_sentence": True}
    targets: dict[tuple[int, int], Target] = {}
    for mark in token_marks(tokens, marks):
        start, end = whole_span(text, mark.start, mark.end)
        if start < end:
            targets.setdefault((start, end), {"start": start, "end": end, "text": text[start:end], "label": mark.label})
    return {"text": text, "targets": [targets[span] for span in sorted(targets)], "is_sentence": True}
