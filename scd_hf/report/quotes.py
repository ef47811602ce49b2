"""The sentences behind the page's numbers. They are fetched from disk, and only as many as fit the page."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.report.forms import fold
from scd_hf.report.mentions import LONGEST_SPELLING, Mentions
from scd_hf.report.reviews import Reviews
from scd_hf.text.markup import MARKUP, shown_text
from scd_hf.text.sentences import record_sentences

MOST_PER_NUMBER = 25
# When room is short, a topic's own numbers get this many sentences for each that a detail gets.
LEADING_WEIGHT = 5
BYTES_FOR_QUOTES = 3_000_000
CANDIDATES = 12
MAX_CONTEXT = 160
READABLE_LENGTHS = range(35, 150)
MAX_WORD_OVERLAP = 0.6


@dataclass(frozen=True, slots=True)
class Quote:
    pieces: list[tuple[str, str]]  # A text, and the element that it stands in: "mark" for a target, "b" for an opinion.
    source: str
    label: str

    @property
    def sentence(self) -> str:
        return "".join(text for text, _ in self.pieces)


class Quotes:
    def __init__(self, reviews: Reviews, mentions: Mentions) -> None:
        self._reviews = reviews
        table, opinions = mentions.table, mentions.opinions.sort_values("mention", kind="stable")
        self._spans = table[["review", "start", "end", "is_target"]].to_numpy(np.int32)
        self._labels = table["label"].array
        self._opinions = opinions[["mention", "start", "end"]].to_numpy()
        self._opinion_owners = opinions["mention"].to_numpy()
        self._sources = {
            name: reviews.table[name].array for name in ("group", "date", "rating") if name in reviews.table
        }
        self._lists: list[tuple[str, int, list[int], int]] = []

    def __getitem__(self, mention: int) -> Quote:
        review, start, end, is_target = self._spans[mention].tolist()
        record = self._reviews[review]
        text, end = record["text"], min(end, start + 2 * LONGEST_SPELLING)
        left, right, is_cut_left, is_cut_right = _extent(text, record_sentences(record), start, end)
        first, last = np.searchsorted(
            self._opinion_owners, np.array([mention, mention + 1], self._opinion_owners.dtype)
        )
        opinions = [(begin, stop, "b") for begin, stop in self._opinions[first:last, 1:].tolist() if is_target]
        marks = [(start, end, "mark"), *(span for span in opinions if span[1] <= start or span[0] >= end)]

        pieces, done = [("…" * is_cut_left, "")], left
        for mark_start, mark_end, element in sorted(marks):
            if done <= mark_start and mark_end <= right:
                pieces += [(text[done:mark_start], ""), (text[mark_start:mark_end], element)]
                done = mark_end
        pieces.append((text[done:right] + "…" * is_cut_right, ""))
        pieces = [(_shown(piece), element) for piece, element in pieces if piece]
        return Quote(pieces, self._source(review), self._labels[mention])

    def telling(self, sources: Iterable[np.ndarray]) -> list[Quote]:
        """From the first mentions of each source, one that is easy to read and unlike those before it."""
        chosen: list[Quote] = []
        for mentions in sources:
            quotes = (self[mention] for mention in mentions[:CANDIDATES])
            fresh = [quote for quote in quotes if not any(_is_near_repeat(quote, other) for other in chosen)]
            chosen += sorted(fresh, key=lambda quote: len(quote.sentence) not in READABLE_LENGTHS)[:1]
        return chosen

    def behind(self, title: str, mentions: np.ndarray, is_leading: bool) -> int:
        """Note the mentions behind a number, and return the key by which the page finds their sentences."""
        self._lists.append(
            (title, len(mentions), mentions[:MOST_PER_NUMBER].tolist(), LEADING_WEIGHT if is_leading else 1)
        )
        return len(self._lists) - 1

    def for_page(self) -> dict[str, Any]:
        """Every number gets one sentence, then another, until the room is used up."""
        stored: dict[int, list[Any]] = {}
        size = 0
        for rounds in range(1, MOST_PER_NUMBER + 1):
            kept = len(stored)
            for _, _, mentions, weight in self._lists:
                for mention in mentions[(rounds - 1) * weight : rounds * weight]:
                    size += 8
                    if mention not in stored:
                        quote = self[mention]
                        stored[mention] = [quote.source, quote.label, *quote.pieces]
                        size += _size_in_page(stored[mention])
                if size > BYTES_FOR_QUOTES and rounds > 1:
                    return self._packed(dict(islice(stored.items(), kept)), rounds - 1)
        return self._packed(stored, MOST_PER_NUMBER)

    def _packed(self, stored: dict[int, list[Any]], rounds: int) -> dict[str, Any]:
        lists = [[title, count, mentions[: rounds * weight]] for title, count, mentions, weight in self._lists]
        return {"quotes": stored, "lists": lists, "caps": [min(MOST_PER_NUMBER, rounds * LEADING_WEIGHT), rounds]}

    def _source(self, review: int) -> str:
        forms = {"group": "{:.60}", "date": "{:%Y-%m-%d}", "rating": "rated {:g}"}
        values = {name: column[review] for name, column in self._sources.items()}
        return " · ".join(
            forms[name].format(value) for name, value in values.items() if pd.notna(value) and value != ""
        )


def _extent(text: str, sentences: list[tuple[int, int]], start: int, end: int) -> tuple[int, int, bool, bool]:
    """The sentence around `text[start:end]`, cut between words if it runs on, and whether each side was cut."""
    first, last = (max(0, bisect_right(sentences, edge, key=lambda span: span[0]) - 1) for edge in (start, end - 1))
    left, right = min(start, sentences[first][0]), max(end, sentences[last][1])
    is_cut_left, is_cut_right = start - left > MAX_CONTEXT, right - end > MAX_CONTEXT
    if is_cut_left:
        left = start - len(re.sub(r"^\S{0,30}\s", "", text[start - MAX_CONTEXT : start]))
    if is_cut_right:
        right = end + len(re.sub(r"\s\S{0,30}$", "", text[end : end + MAX_CONTEXT]))
    return left, right, is_cut_left, is_cut_right


def _shown(piece: str) -> str:
    return re.sub(r"\s+", " ", shown_text(piece)[0] if MARKUP.search(piece) else piece)


def _is_near_repeat(one: Quote, other: Quote) -> bool:
    words, other_words = (set(re.findall(r"\w+", fold(quote.sentence))) for quote in (one, other))
    return len(words & other_words) > MAX_WORD_OVERLAP * len(words | other_words)


def _size_in_page(value: Any) -> int:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return len(text.encode()) + 5 * len(re.findall("[<>&']", text)) + 10  # Jinja escapes those four.
