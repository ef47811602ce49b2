"""Vectors that need no model: texts are alike as far as their words are spelt alike."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from xxhash import xxh32_intdigest

WIDTH = 1024
NGRAM = 4
# Chinese and Japanese have no spaces, so there each character is a word.
WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


def spelling_vectors(texts: Sequence[str]) -> np.ndarray:
    """Hashed character n-grams. A long word has more of them, and so outweighs "the"."""
    vectors = np.zeros((len(texts), WIDTH), np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        hashes = np.array([*{one for word in WORD.findall(text) or [text] for one in _hashes(word)}])
        np.add.at(vector, hashes % WIDTH, np.where(hashes & WIDTH, 1, -1))
    return vectors


@lru_cache(maxsize=2**16)
def _hashes(word: str) -> list[int]:
    padded = f" {word} "
    return [xxh32_intdigest(padded[at : at + NGRAM].encode()) for at in range(max(1, len(padded) - NGRAM + 1))]
