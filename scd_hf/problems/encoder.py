"""The sentence encoder: statements that say the same thing get vectors that lie close."""

import heapq
import json
from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.linalg import orth
from scipy.special import softmax
from xxhash import xxh3_64_hexdigest

from scd_hf.errors import InputError
from scd_hf.inference.embedder import TextEmbedder
from scd_hf.problems.adapter import FOLDER, adapter_path, merge, read_adapter
from scd_hf.problems.codebook import fold
from scd_hf.problems.softmax import fit_softmax
from scd_hf.problems.spelling import spelling_vectors
from scd_hf.problems.vector_cache import VectorCache
from scd_hf.text.language import tell_languages

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The cosine distance within which two targets are one topic, chosen against people's categories on train files.
MAX_DISTANCE = {ENGLISH: 0.44, MULTILINGUAL: 0.3, "none": 0}
MAX_FOREIGN_FRACTION = 0.05
LANGUAGE_SAMPLE = 1000
EXAMPLES: dict[str, list[str]] = json.loads((FOLDER / "examples.json").read_bytes())
NAME_KINDS = {"subjects": "", "faults": "NEG", "compliments": "POS"}
# Of the weights and of the bias that are learnt from the examples.
PRIOR_SPREADS = 2.0, 3.0
PROPER_NAME_LOG_ODDS = 1.0


class SentenceEncoder:
    """Unit vectors of texts, each embedded once. `choose_encoder` makes one.

    Args:
        name: The model's.
        embed: Turns texts into vectors.
        verdict: What an adapter's training learnt about bare verdicts. Without it, a few examples must do.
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
        self.name, self.scale = name, scale
        self.left_out: list[str] = []
        self._left_out_directions: np.ndarray | None = None
        self.max_distance = MAX_DISTANCE.get(name, MAX_DISTANCE[ENGLISH])
        self._embed, self._verdict = embed, verdict
        self._cache = VectorCache(lambda texts: unit(unit(embed(texts)) - self._centre), cache_key)

    def __call__(self, texts: Iterable[str]) -> np.ndarray:
        return self._projected(self._whole_vectors(texts))

    def without(self, words: Iterable[str]) -> "SentenceEncoder":
        """An encoder whose vectors have no part in the directions of these words."""
        encoder = copy(self)
        encoder.left_out = [fold(word) for word in words]
        encoder._left_out_directions = orth(self._whole_vectors(encoder.left_out).T) if encoder.left_out else None
        return encoder

    def verdict_odds(self, texts: Iterable[str]) -> np.ndarray:
        """The log-odds that each text judges the whole and gives no reason."""
        vectors, weights = self._whole_vectors(texts), self._verdict_weights
        # The product's name may show that the whole is meant, or hide it if the encoder takes it for a part.
        return np.maximum(vectors @ weights[:-1], self._projected(vectors) @ weights[:-1]) + weights[-1]

    def name_chances(self, names: Iterable[str]) -> dict[str, np.ndarray]:
        """How likely each name is a fault (`NEG`), a compliment (`POS`), or just a subject ("")."""
        weights = self._name_weights
        chances = softmax(self._whole_vectors(names) @ weights[:, :-1].T + weights[:, -1], axis=1)
        return dict(zip(NAME_KINDS.values(), chances.T, strict=True))

    def is_proper_name(self, words: Iterable[str]) -> np.ndarray:
        """Whether each word names a person, a company or a place. A capital alone does not tell: "WiFi"."""
        weights = self._proper_name_weights
        return self._whole_vectors(words) @ weights[:-1] + weights[-1] > PROPER_NAME_LOG_ODDS

    def _whole_vectors(self, texts: Iterable[str]) -> np.ndarray:
        folded = [fold(text) for text in texts]
        return self._cache(folded or [""])[: len(folded)]  # Even no vectors have a width.

    def _projected(self, vectors: np.ndarray) -> np.ndarray:
        directions = self._left_out_directions
        return vectors if directions is None else unit(vectors - vectors @ directions @ directions.T)

    @cached_property
    def _centre(self) -> np.ndarray | float:
        """Some encoders find any two texts alike. An adapter has learnt not to."""
        if self._verdict is not None:
            return 0.0
        return unit(self._embed([fold(text) for text in EXAMPLES["verdicts"] + EXAMPLES["specific"]])).mean(0)

    @cached_property
    def _verdict_weights(self) -> np.ndarray:
        vectors, classes = self._examples(["specific", "verdicts"])
        learnt = np.zeros(vectors.shape[1] + 1, np.float32) if self._verdict is None else self._verdict
        logits = np.c_[np.zeros(len(vectors)), vectors @ learnt[:-1] + learnt[-1]]
        specific, verdict = fit_softmax(vectors, logits, classes, *PRIOR_SPREADS)
        return learnt + verdict - specific

    @cached_property
    def _name_weights(self) -> np.ndarray:
        vectors, classes = self._examples(NAME_KINDS)
        return fit_softmax(vectors, np.zeros((len(vectors), len(NAME_KINDS))), classes, *PRIOR_SPREADS)

    @cached_property
    def _proper_name_weights(self) -> np.ndarray:
        vectors, classes = self._examples(["common_words", "proper_names"])
        common, proper = fit_softmax(vectors, np.zeros((len(vectors), 2)), classes, *PRIOR_SPREADS)
        return proper - common

    def _examples(self, kinds: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """The vectors of the examples, and the number of each one's kind."""
        lists = [EXAMPLES[kind] for kind in kinds]
        classes = np.repeat(np.arange(len(lists)), [len(texts) for texts in lists])
        return self._whole_vectors(text for texts in lists for text in texts), classes


def choose_encoder(name: str, texts: Iterable[str] = ()) -> SentenceEncoder:
    """Load the sentence encoder by which statements are compared.

    Args:
        name: `auto` for a built-in encoder, a model's folder or name on the Hub, or `none` to compare spellings.
        texts: The reviews. `auto` takes the multilingual encoder if over 5% of them are not English.

    Returns:
        The encoder, for `find_codebook` and `apply_codebook`.

    Raises:
        InputError: If the model cannot be downloaded or read.
    """
    if name == "none":
        return SentenceEncoder(name, spelling_vectors, scale=0.6)
    if name == "auto":
        # By their hashes, so that the order of the reviews cannot matter.
        sample = heapq.nsmallest(
            LANGUAGE_SAMPLE, texts, key=lambda text: xxh3_64_hexdigest(text.encode(errors="replace"))
        )
        is_foreign = [language != "en" for language in tell_languages({"text": text} for text in sample)]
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
