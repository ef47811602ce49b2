"""Statements for a record that has none: the clauses around its targets and its opinions without a target."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

MAX_DISTANCE = 160  # characters beyond a target and its opinions
BREAK = re.compile(r"[,;:，；、]\s*(?:(?:but|and)\b)?|\s(?:but|and|[-–—])\s", re.IGNORECASE)
EDGE = " \t\r\n\u2029,;:.!。！"


def clauses(text: str, sentence: tuple[int, int], spans: Sequence[Any]) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """Cut a sentence into statements, and yield each with the spans that it holds.

    `spans` are the sentence's targets and its opinions without a target. They must be sorted, and labelled NEG or POS.
    Two neighbours share a statement if they have the same polarity, are close, and have no `BREAK` between them.
    Otherwise the sentence is cut at the last break between them, or just before the second if there is none.
    """
    sentence_start, sentence_end = sentence
    first_start, _ = _extent(spans[0], sentence)
    _, last_end = _extent(spans[-1], sentence)

    groups = [[spans[0]]]
    starts = [_cut_before(text, first_start, sentence_start)]
    ends = []
    for previous, current in pairwise(spans):
        _, gap_start = _extent(previous, sentence)
        gap_end, _ = _extent(current, sentence)
        same_polarity = previous["label"] == current["label"]
        if gap_start > gap_end and not same_polarity:
            # With their opinions the two overlap, so the cut must go between the spans themselves.
            gap_start, gap_end = previous["end"], current["start"]
        breaks = [match.span() for match in BREAK.finditer(text, gap_start, gap_end)]
        if same_polarity and not breaks and gap_end - gap_start < MAX_DISTANCE:
            groups[-1].append(current)
            continue
        break_start, break_end = breaks[-1] if breaks else (gap_end, gap_end)
        groups.append([current])
        ends.append(_cut_after(text, gap_start, break_start))
        starts.append(_cut_before(text, gap_end, break_end))
    ends.append(_cut_after(text, last_end, sentence_end))

    for group, start, end in zip(groups, starts, ends, strict=True):
        first, last = group[0]["start"], max(span["end"] for span in group)
        # Blanks and punctuation are trimmed from the text around the spans, and never from the spans themselves.
        before = text[start:first].lstrip(EDGE)
        after = text[last:end].rstrip(EDGE)
        start, end = first - len(before), last + len(after)
        yield {"start": start, "end": end, "label": group[0]["label"], "score": group[0].get("score")}, group


def _extent(span: Any, sentence: tuple[int, int]) -> tuple[int, int]:
    """From the start to the end of a target and of its opinions in the same sentence."""
    opinions = [one for one in span.get("opinions") or () if sentence[0] <= one["start"] and one["end"] <= sentence[1]]
    return min(one["start"] for one in (span, *opinions)), max(one["end"] for one in (span, *opinions))


def _cut_before(text: str, start: int, limit: int) -> int:
    """Extend a clause from `start` back to `limit`. If that is too far, stop at a blank within `MAX_DISTANCE`."""
    if start - limit <= MAX_DISTANCE:
        return limit
    blank = text.find(" ", start - MAX_DISTANCE, start)
    return blank if blank >= 0 else start - MAX_DISTANCE


def _cut_after(text: str, end: int, limit: int) -> int:
    """Extend a clause from `end` up to `limit`. If that is too far, stop at a blank within `MAX_DISTANCE`."""
    if limit - end <= MAX_DISTANCE:
        return limit
    blank = text.rfind(" ", end, end + MAX_DISTANCE)
    return blank if blank >= 0 else end + MAX_DISTANCE
