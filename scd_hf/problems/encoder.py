"""The sentence encoder: statements that say the same thing get vectors that lie close."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from scd_hf.problems import pretrained
from scd_hf.problems.codebook import fold
from scd_hf.problems.spelling import spelling_vectors
from scd_hf.problems.vector_cache import BLOCK, VectorCache
from scd_hf.text.language import tell_languages

EXAMPLES = Path(__file__).with_name("weights") / "examples.json"
# The cosine distance within which two targets are one topic.
MAX_DISTANCE = {pretrained.ENGLISH.name: 0.44, pretrained.MULTILINGUAL.name: 0.3}


@dataclass(frozen=True)
class Calibration:
    """What makes one encoder's vectors comparable with another's."""

    verdict: np.ndarray  # its product with a vector, plus its last number, is the log-odds of a bare verdict
    scale: float  # thresholds on similarity are multiples of this


class SentenceEncoder:
    """`embed` turns texts into vectors of any length. With a `cache_key` they are kept on disk."""

    def __init__(
        self, name: str, embed: Callable[[list[str]], np.ndarray], cache_key: str | None = None, scale: float = 0.75
    ) -> None:
        self.name, self.by_meaning, self._scale = name, name != "none", scale
        self.max_distance = MAX_DISTANCE.get(name, 0.44)
        self._cache = VectorCache(lambda texts: unit(embed(texts)), cache_key)

    def __call__(self, texts: Iterable[str]) -> np.ndarray:
        """A unit vector for each text."""
        rows = self._rows(texts)
        return self._cache.vectors[rows].astype(np.float32)

    words = __call__

    def dot(self, texts: Iterable[str], directions: np.ndarray) -> np.ndarray:
        """The product of each text's vector with each direction, without holding all the vectors in 32 bits."""
        rows = self._rows(texts)
        products = np.zeros((len(rows), len(directions)), np.float32)
        for at in range(0, len(rows), BLOCK):
            products[at : at + BLOCK] = self._cache.vectors[rows[at : at + BLOCK]].astype(np.float32) @ directions.T
        return products

    def verdict_odds(self, texts: Iterable[str]) -> np.ndarray:
        """The log-odds that each text judges the whole and gives no reason."""
        weights = self.calibration.verdict
        return self.dot(texts, weights[None, :-1])[:, 0] + weights[-1]

    @cached_property
    def calibration(self) -> Calibration:
        examples = json.loads(EXAMPLES.read_bytes())
        vectors = self([*examples["verdicts"], *examples["specific"]])
        features = np.c_[vectors, np.ones(len(vectors))]
        signs = np.where(np.arange(len(vectors)) < len(examples["verdicts"]), 4, -4)
        weights = features.T @ np.linalg.solve(features @ features.T + 0.5 * np.eye(len(features)), signs)
        weights[-1] -= 1
        return Calibration(weights.astype(np.float32), self._scale)

    def _rows(self, texts: Iterable[str]) -> np.ndarray:
        return self._cache.rows([fold(text) for text in texts])


def choose_encoder(name: str, texts: Iterable[str] = ()) -> SentenceEncoder:
    """`auto` is the English encoder, unless a twentieth of the `texts` are in other languages."""
    if name == "none":
        return SentenceEncoder(name, spelling_vectors, scale=0.4)
    if name == "auto":
        is_foreign = [language != "en" for language in tell_languages({"text": text} for text in texts)]
        name = (pretrained.MULTILINGUAL if 20 * sum(is_foreign) > len(is_foreign) else pretrained.ENGLISH).name
    if built_in := pretrained.BUILT_IN.get(name):
        tokenizer, transformer = pretrained.load_built_in(built_in)
        embed = pretrained.MeanPooling(tokenizer, pretrained.in_torch(transformer), pretrained.MAX_TOKENS)
        return SentenceEncoder(name, embed, built_in.revision[:16])
    tokenizer, transformer, max_tokens = pretrained.load_other(name)
    return SentenceEncoder(name, pretrained.MeanPooling(tokenizer, pretrained.in_torch(transformer), max_tokens))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
