"""Statements for a record that has none: the clauses around its targets and its opinions without a target."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

MAX_DISTANCE = 160  # characters beyond a target and its opinions
BREAK = re.compile(r"[,;:，；、]\s*(?:(?:but|and)\b)?|\s(?:but|and|[-–—])\s", re.IGNORECASE)
EDGE = " \t\r\n\u2029,;:.!。！"


def clauses(text: str, sentence: tuple[int, int], spans: Sequence[Any]) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """Each statement of a sentence, with those of the `spans` that it holds. They are in order, and NEG or POS."""
    groups = [[spans[0]]]
    starts, ends = [_cut_before(text, _extent(spans[0], sentence)[0], sentence[0])], []
    for one, other in pairwise(spans):
        left, right = _extent(one, sentence)[1], _extent(other, sentence)[0]
        is_alike = one["label"] == other["label"]
        if left > right and not is_alike:
            left, right = one["end"], other["start"]
        breaks = [match.span() for match in BREAK.finditer(text, left, right)]
        if is_alike and not breaks and right - left < MAX_DISTANCE:
            groups[-1].append(other)
            continue
        end, start = breaks[-1] if breaks else (right, right)
        groups.append([other])
        ends.append(_cut_after(text, left, end))
        starts.append(_cut_before(text, right, start))
    ends.append(_cut_after(text, _extent(spans[-1], sentence)[1], sentence[1]))

    for group, start, end in zip(groups, starts, ends, strict=True):
        first, last = group[0]["start"], max(span["end"] for span in group)
        start, end = first - len(text[start:first].lstrip(EDGE)), last + len(text[last:end].rstrip(EDGE))
        yield {"start": start, "end": end, "label": group[0]["label"], "score": group[0].get("score")}, group


def _extent(span: Any, sentence: tuple[int, int]) -> tuple[int, int]:
    """From the start to the end of a target and of its opinions in the same sentence."""
    opinions = [one for one in span.get("opinions") or () if sentence[0] <= one["start"] and one["end"] <= sentence[1]]
    return min(one["start"] for one in (span, *opinions)), max(one["end"] for one in (span, *opinions))


def _cut_before(text: str, start: int, limit: int) -> int:
    """`limit`, or in text that runs on, the start of a word not far before `start`."""
    if start - limit <= MAX_DISTANCE:
        return limit
    blank = text.find(" ", start - MAX_DISTANCE, start)
    return blank if blank >= 0 else start - MAX_DISTANCE


def _cut_after(text: str, end: int, limit: int) -> int:
    """`limit`, or in text that runs on, the end of a word not far after `end`."""
    if limit - end <= MAX_DISTANCE:
        return limit
    blank = text.rfind(" ", end, end + MAX_DISTANCE)
    return blank if blank >= 0 else end + MAX_DISTANCE
