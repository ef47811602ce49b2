"""Quote the sentence around a mention, and choose the few quotations worth showing."""

import re
import zlib
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest

from scd_hf.report.forms import fold

CANDIDATES_KEPT = 8
EXAMPLES_SHOWN = 5
READABLE_LENGTHS = range(30, 200)
MAX_CONTEXT = 160
MAX_WORD_OVERLAP = 0.6


@dataclass(frozen=True, slots=True)
class Example:
    before: str
    target: str
    after: str
    label: str
    score: float
    review: int

    @property
    def sentence(self) -> str:
        return self.before + self.target + self.after

    @property
    def merit(self) -> tuple[float, bool, int]:
        # The very top scores go to sentences that are all alike, so scores are rounded and a hash breaks the ties.
        sentence = self.sentence
        return round(self.score, 1), len(sentence) in READABLE_LENGTHS, zlib.crc32(sentence.encode())


def context_of(text: str, sentences: list[tuple[int, int]], start: int, end: int) -> tuple[str, str]:
    """The rest of the sentence before and after `text[start:end]`, each shortened if it runs on."""
    first, last = (max(0, bisect_right(sentences, edge, key=lambda span: span[0]) - 1) for edge in (start, end - 1))
    left, right = sentences[first][0], sentences[last][1]
    before, after = text[max(left, start - MAX_CONTEXT) : start], text[end : min(right, end + MAX_CONTEXT)]
    if start - left > MAX_CONTEXT:
        before = "…" + re.sub(r"^\S{0,30}\s", "", before)
    if right - end > MAX_CONTEXT:
        after = re.sub(r"\s\S{0,30}$", "", after) + "…"
    return before, after


def keep_if_good(candidates: list[Example], example: Example) -> None:
    """Add `example` to `candidates`, which stay few, distinct and in order of merit."""
    if len(candidates) == CANDIDATES_KEPT and example.merit <= candidates[-1].merit:
        return
    if not any(kept.sentence == example.sentence or kept.review == example.review for kept in candidates):
        candidates.append(example)
        candidates.sort(key=lambda kept: kept.merit, reverse=True)
        del candidates[CANDIDATES_KEPT:]


def choose_examples(candidates_by_label: Iterable[list[Example]]) -> list[Example]:
    """Take from each label in turn, so that complaints show beside praise, and skip near repeats."""
    queues = [sorted(candidates, key=lambda kept: kept.merit, reverse=True) for candidates in candidates_by_label]
    chosen: list[Example] = []
    for turn in zip_longest(*queues):
        for example in filter(None, turn):
            if not any(_is_repeat(example, other) for other in chosen):
                chosen.append(example)
            if len(chosen) == EXAMPLES_SHOWN:
                return chosen
    return chosen


def _is_repeat(one: Example, other: Example) -> bool:
    words, other_words = (set(re.findall(r"\w+", fold(example.sentence))) for example in (one, other))
    return one.review == other.review or len(words & other_words) > MAX_WORD_OVERLAP * len(words | other_words)
