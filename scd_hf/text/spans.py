"""Character spans to BIO tags and back."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import regex

from scd_hf.text.markup import after_entity

Offsets = Sequence[Sequence[int]]
OUTSIDE = "O"
GRAPHEME = regex.compile(r"\X")
LONGEST_GRAPHEME = 32
# In the scripts without spaces, a word may start at any letter.
SPACED_LETTERS = regex.compile(r"(?V1)[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}]]{2}")


def whole_span(text: str, start: int, end: int) -> tuple[int, int]:
    """The span without blanks at its edges, and with the whole of each accented letter, emoji or entity in it."""
    span = text[start:end]
    if not span.strip():
        return end, end
    start, end = end - len(span.lstrip()), start + len(span.rstrip())
    whole_start, _ = grapheme_around(text, start)
    _, whole_end = grapheme_around(text, after_entity(text, end))
    # A combining mark after a blank makes one grapheme with it.
    return (start if text[whole_start].isspace() else whole_start), whole_end


def is_inside_word(text: str, offset: int) -> bool:
    return offset > 0 and bool(SPACED_LETTERS.match(text, offset - 1))


def grapheme_around(text: str, offset: int) -> tuple[int, int]:
    """The edges of the grapheme cluster that `offset` falls inside, or `offset` twice if it is an edge."""
    if not text[offset : offset + 1].isascii():
        for cluster in GRAPHEME.finditer(text, max(0, offset - LONGEST_GRAPHEME), offset + LONGEST_GRAPHEME):
            if cluster.start() < offset < cluster.end():
                return cluster.span()
    return offset, offset


def tag_names(types: Iterable[str]) -> list[str]:
    """`O`, then `B-` and `I-` for each type. The model relies on this order: B is odd, and I follows its B."""
    return [OUTSIDE, *(f"{prefix}-{name}" for name in sorted(set(types)) for prefix in "BI")]


def spans_to_tags(words: Offsets, spans: Iterable[Mapping[str, Any]]) -> list[str]:
    """Tag every word that a span touches. BIO cannot hold overlaps, so of two that overlap the longer stays."""
    starts, ends = [word[0] for word in words], [word[1] for word in words]
    tags = [OUTSIDE] * len(words)
    for span in sorted(spans, key=lambda span: (span["start"] - span["end"], span["start"])):
        first, stop = bisect_right(ends, span["start"]), bisect_left(starts, span["end"])
        if first < stop and all(tag == OUTSIDE for tag in tags[first:stop]):
            tags[first:stop] = [f"B-{span['label']}"] + [f"I-{span['label']}"] * (stop - first - 1)
    return tags


def tag_runs(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """The first word, the word past the last, and the type of each span. As in the pipeline, a stray I opens one."""
    first = 0
    while first < len(tags):
        stop = first + 1
        if tags[first] != OUTSIDE:
            label = tags[first][2:]
            while stop < len(tags) and tags[stop] == f"I-{label}":
                stop += 1
            yield first, stop, label
        first = stop


def tags_to_spans(text: str, words: Offsets, tags: Sequence[str], scores: Sequence[float]) -> list[dict[str, Any]]:
    """The targets of a record. A span's score is the mean of its words' scores."""
    spans = []
    for first, stop, label in tag_runs(tags):
        start, end = whole_span(text, int(words[first][0]), int(words[stop - 1][1]))
        score = round(float(sum(scores[first:stop])) / (stop - first), 4)
        spans.append({"start": start, "end": end, "text": text[start:end], "label": label, "score": score})
    return without_overlaps(text, spans)


def without_overlaps(text: str, spans: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """One emoji can be several words, and so lie in two spans. The first keeps it, and a span left empty goes."""
    kept: list[dict[str, Any]] = []
    for span in spans:
        if kept and span["start"] < kept[-1]["end"]:
            start, end = whole_span(text, kept[-1]["end"], span["end"])
            span = span | {"start": start, "end": end, "text": text[start:end]}
        if span["text"]:
            kept.append(span)
    return kept
