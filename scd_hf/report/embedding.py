"""Sentence embeddings of a few words, through plain Transformers."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby, islice
from typing import Any

import numpy as np

from scd_hf.errors import InputError
from scd_hf.report.vector_cache import cached_vectors

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The cosine distance within which wordings are one topic, chosen on train files by benchmark/topics.py.
REACH = {ENGLISH: 0.44, MULTILINGUAL: 0.3}
MOST_PIECES = 24
BATCH_SIZE = 128

ENGLISH_WORD = re.compile(r"\b(?:the|and|it|is|this|my|of|to|with|very|not|but|for|you|are|were|have)\b", re.IGNORECASE)


class NotDownloaded(Exception):
    """A built-in model cannot be had, as when offline. That costs the grouping, but not the report."""


class Embedder:
    def __init__(self, name: str = ENGLISH) -> None:
        self.name = name
        self.reach = REACH.get(name, REACH[ENGLISH])
        if name not in REACH:
            _ = self._loaded  # A wrong name must fail before the tagging.

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each text. A user's own model may change under its name, so it has no cache."""
        return cached_vectors(self.name, texts, self._embed) if self.name in REACH else self._embed(texts)

    def _embed(self, texts: Sequence[str]) -> np.ndarray:
        import torch

        tokenizer, model = self._loaded
        pieces = tokenizer(list(texts), truncation=True, max_length=MOST_PIECES)["input_ids"]
        vectors = np.zeros((len(texts), model.config.hidden_size), np.float32)
        by_length = sorted(range(len(texts)), key=lambda index: len(pieces[index]))
        for _, alike in groupby(by_length, key=lambda index: len(pieces[index])):  # So nothing is padded.
            while batch := list(islice(alike, BATCH_SIZE)):
                with torch.inference_mode():
                    states = model(input_ids=torch.tensor([pieces[index] for index in batch])).last_hidden_state
                    vectors[batch] = torch.nn.functional.normalize(states.mean(1).float()).numpy()
        return vectors

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from transformers import AutoModel, AutoTokenizer

        def load(**options: bool) -> tuple[Any, Any]:
            model = AutoModel.from_pretrained(self.name, use_safetensors=True, **options)
            return AutoTokenizer.from_pretrained(self.name, **options), model

        with suppress(OSError, ValueError):
            return load(local_files_only=True)  # Asking the Hub for news would take longer than the work.
        try:
            return load()
        except (OSError, ValueError) as error:
            if self.name in REACH:
                raise NotDownloaded(f"{self.name} could not be downloaded") from error
            raise InputError(
                f"--topic_model {self.name}: cannot be loaded; name a model's folder or Hub name"
            ) from error


def fitting_model(texts: Iterable[str]) -> str:
    """The English model, unless a fifth of the longer texts have none of the commonest English words."""
    is_english = [bool(ENGLISH_WORD.search(text)) for text in texts if len(text.encode()) >= 60]
    return MULTILINGUAL if sum(is_english) < 0.8 * len(is_english) else ENGLISH
