"""The sentence encoder: statements that say the same thing get vectors that lie close."""

import json
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from scd_hf.errors import InputError
from scd_hf.inference.embedder import TextEmbedder
from scd_hf.problems.adapter import FOLDER, adapter_path, merge, read_adapter
from scd_hf.problems.codebook import fold
from scd_hf.problems.softmax import fit_verdicts
from scd_hf.problems.spelling import spelling_vectors
from scd_hf.problems.vector_cache import VectorCache
from scd_hf.text.language import tell_languages

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The cosine distance within which two targets are one topic, chosen on train files by benchmark/topics.py.
MAX_DISTANCE = {ENGLISH: 0.44, MULTILINGUAL: 0.3}
MAX_FOREIGN_FRACTION = 0.05


class SentenceEncoder:
    """Unit vectors of texts, each embedded once.

    Args:
        embed: Turns texts into vectors.
        verdict: What `fit_verdicts` learnt on them. Without it, that and their centre are learnt from a few examples.
        cache_key: Names all that `embed` depends on. With it, the vectors are kept on disk.
        scale: How alike it finds two statements of one problem, next to a built-in encoder.
    """

    def __init__(
        self,
        name: str,
        embed: Callable[[list[str]], np.ndarray],
        verdict: np.ndarray | None = None,
        cache_key: str | None = None,
        scale: float = 0.8,
    ) -> None:
        self.name, self.by_meaning, self.scale = name, name != "none", scale
        self.max_distance = MAX_DISTANCE.get(name, MAX_DISTANCE[ENGLISH])
        self._embed, self._verdict, self.is_adapted = embed, verdict, verdict is not None
        self._cache = VectorCache(lambda texts: unit(unit(embed(texts)) - self._calibration[0]), cache_key)

    def __call__(self, texts: Iterable[str]) -> np.ndarray:
        folded = [fold(text) for text in texts]
        return self._cache(folded or [""])[: len(folded)]  # Even no vectors have a width.

    words = __call__

    @property
    def verdict(self) -> np.ndarray:
        """The weights, and last the bias, of the log-odds of a bare verdict."""
        return self._calibration[1]

    def verdict_odds(self, texts: Iterable[str]) -> np.ndarray:
        return self(texts) @ self.verdict[:-1] + self.verdict[-1]

    @cached_property
    def _calibration(self) -> tuple[np.ndarray | float, np.ndarray]:
        if self._verdict is not None:
            return 0.0, self._verdict
        examples = json.loads((FOLDER / "examples.json").read_bytes())
        vectors = unit(self._embed([fold(text) for text in (*examples["verdicts"], *examples["specific"])]))
        centre = vectors.mean(0)  # Some encoders find any two texts alike.
        return centre, fit_verdicts(unit(vectors - centre), np.arange(len(vectors)) < len(examples["verdicts"]))


def choose_encoder(name: str, texts: Iterable[str] = ()) -> SentenceEncoder:
    """`name` is `none`, a model's folder or name on the Hub, or `auto`, which goes by the languages of the `texts`."""
    if name == "none":
        return SentenceEncoder(name, spelling_vectors, scale=0.6)
    if name == "auto":
        is_foreign = [language != "en" for language in tell_languages({"text": text} for text in texts)]
        name = MULTILINGUAL if sum(is_foreign) > MAX_FOREIGN_FRACTION * len(is_foreign) else ENGLISH
    return adapted_encoder(name) if name in (ENGLISH, MULTILINGUAL) else plain_encoder(name)


def adapted_encoder(name: str, folder: Path = FOLDER) -> SentenceEncoder:
    path = adapter_path(name, folder)
    adapter, key = read_adapter(path), xxh3_64_hexdigest(path.read_bytes())  # The model's commit is pinned.
    embed = TextEmbedder(lambda: _load(name, adapter), key)
    return SentenceEncoder(name, embed, adapter["verdict"], f"{key}-{embed.backend}", scale=1)


def plain_encoder(name: str) -> SentenceEncoder:
    """A user's model may change under its name, so its vectors are not kept."""
    return SentenceEncoder(name, TextEmbedder(lambda: _load(name, {})))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def _load(name: str, adapter: dict[str, np.ndarray]) -> tuple[Any, Any]:
    from scd_hf.inference.loading import explaining_load_errors
    from scd_hf.modeling.encoders import load_pretrained

    try:
        with explaining_load_errors(name):
            transformer, tokenizer = load_pretrained(name)
    except InputError as error:
        raise InputError(f"{error} (--topic_model none needs no model, and groups by spelling alone)") from error
    merge(adapter, transformer)
    return transformer, tokenizer
