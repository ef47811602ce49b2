"""The sentences of a report's reviews: what a sample is drawn from."""

import re
from array import array
from collections.abc import Iterable, Iterator

import numpy as np
import xxhash
from numpy.typing import ArrayLike

from scd_hf.problems.codebook import text_key
from scd_hf.report.statements import readable
from scd_hf.text.sentences import split_sentences

# A letter, a digit, or a symbol such as an emoji.
WORD = re.compile(r"[^\W_]|[\u2600-\u27bf\U0001f000-\U0001faff]")


class Sentences:
    """`review`, `start`, `end` and `has_words` have an entry for each. The `texts` come in the order of their numbers.

    `input_id` names the reviews, as `input_id(texts)` does.
    """

    def __init__(self, texts: Iterable[tuple[int, str]]) -> None:
        numbers, keys, has_words = array("q"), array("Q"), array("b")

        def read() -> Iterator[tuple[int, str]]:
            for review, text in texts:
                for start, end in split_sentences(text) or [(0, len(text))]:
                    sentence = readable(text[start:end])
                    numbers.extend((review, start, end))
                    keys.append(_hash(sentence))
                    has_words.append(bool(WORD.search(sentence)))
                yield review, text

        self.input_id = input_id(read())
        self.review, self.start, self.end = np.array(numbers).reshape(-1, 3).T
        self.has_words = np.array(has_words, bool)
        self._keys, self._places = np.array(keys), (self.review << 32) + self.start

    def __len__(self) -> int:
        return len(self.review)

    def place(self, sentence: int) -> tuple[int, int, int]:
        """Its review, start and end."""
        return int(self.review[sentence]), int(self.start[sentence]), int(self.end[sentence])

    def at(self, reviews: ArrayLike, offsets: ArrayLike) -> np.ndarray:
        """The sentence in which each offset lies."""
        reviews = np.asarray(reviews, np.int64)
        found = np.searchsorted(self._places, (reviews << 32) + np.asarray(offsets, np.int64), "right") - 1
        return np.maximum(found, np.searchsorted(self.review, reviews))

    def reading(self, texts: list[str]) -> list[list[int]]:
        """For each text, the sentences that read the same."""
        keys = [_hash(text) for text in texts]
        found: dict[int, list[int]] = {key: [] for key in keys}
        for sentence in np.flatnonzero(np.isin(self._keys, np.array(keys, np.uint64))).tolist():
            found[int(self._keys[sentence])].append(sentence)
        return [found[key] for key in keys]


def input_id(texts: Iterable[tuple[int, str]]) -> str:
    """Names these reviews in this order. It begins with a letter, or a spreadsheet might take it for a number."""
    digest = xxhash.xxh3_64()
    for review, text in texts:
        digest.update(f"{review}:{len(text)}:{text}".encode(errors="replace"))
    return f"i{digest.hexdigest()[:10]}"


def _hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text_key(text).encode(errors="replace"))
