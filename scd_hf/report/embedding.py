"""Sentence embeddings of a few words, through plain Transformers."""

import logging
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby, islice
from typing import Any

import numpy as np

from scd_hf.errors import InputError

logger = logging.getLogger(__name__)

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The cosine distance within which wordings are one topic, chosen on train files by benchmark/topics.py.
REACH = {ENGLISH: 0.44, MULTILINGUAL: 0.3}
MOST_PIECES = 24
BATCH_SIZE = 128

ENGLISH_WORD = re.compile(r"\b(?:the|and|it|is|this|my|of|to|with|very|not|but|for|you|are|were|have)\b", re.IGNORECASE)


class Embedder:
    """Loads its model on first use: a report whose targets are all in a topics file never imports torch."""

    def __init__(self, name: str = ENGLISH, reach: float | None = None) -> None:
        self.name = name
        self.reach = reach or REACH.get(name, REACH[ENGLISH])

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each text."""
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

    def is_available(self) -> bool:
        """A built-in model that cannot be had, as when offline, costs the grouping but not the report."""
        try:
            return bool(self._loaded)
        except (OSError, ValueError) as error:
            if self.name not in REACH:
                raise InputError(
                    f"--topic_model {self.name}: cannot be loaded; name a model's folder or Hub name"
                ) from error
            logger.warning("%s could not be downloaded, so topics join only case and plural forms", self.name)
            return False

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from transformers import AutoModel, AutoTokenizer

        def load(**options: bool) -> tuple[Any, Any]:
            model = AutoModel.from_pretrained(self.name, use_safetensors=True, **options)
            return AutoTokenizer.from_pretrained(self.name, **options), model

        try:
            return load(local_files_only=True)  # Asking the Hub for news would take longer than the work.
        except OSError:
            return load()


def fitting_model(texts: Iterable[str]) -> str:
    """The English model, unless a fifth of the longer texts have none of the commonest English words."""
    is_english = [bool(ENGLISH_WORD.search(text)) for text in texts if len(text.encode()) >= 60]
    return MULTILINGUAL if sum(is_english) < 0.8 * len(is_english) else ENGLISH
