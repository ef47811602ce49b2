"""Records of one domain, made ready for the model: sentences, words, tags and features."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from scd_hf.inference.batching import batches_by_length, word_rows
from scd_hf.inference.windows import Window, cut_windows, pad
from scd_hf.modeling import Role, ScdForTokenClassification
from scd_hf.modeling.words import Words
from scd_hf.records import Record
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.text.spans import spans_to_tags
from scd_hf.training.feature_cache import FeatureCache
from scd_hf.training.pos_tags import tag_parts_of_speech
from scd_hf.training.selection import WEIGHT_COLUMN

# Padded words in a batch of the tagger, when it only predicts.
MAX_WORDS = 4096


def words_of(model: ScdForTokenClassification, inputs: Mapping[str, torch.Tensor], role: Role = "student") -> Words:
    """From what `EncodedText.inputs` gives."""
    return Words(**inputs) if "features" in inputs else model.encode(**inputs, role=role)


class EncodedText:
    """Its sentences are numbered, and anything about their words is packed in that order.

    Each window of an overlong sentence counts as a sentence. Without `cache`, the encoder runs in every batch.
    """

    def __init__(
        self, name: str, records: Sequence[Record], model: ScdForTokenClassification, cache: FeatureCache | None
    ) -> None:
        self.records, self.width = records, model.config.feature_size
        self.model: Any = None if cache else model  # Shared text must not keep each run's model alive.
        self.windows = cut_windows(model, records)
        self.lengths = np.array([len(window.words) for window in self.windows], dtype=np.int64)
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.batches = list(batches_by_length(self.lengths, MAX_WORDS))
        self.features = cache.features(self.windows, name) if cache and self.windows else None
        self.word_classes = _word_classes(self.windows, model) if model.config.tidy_spans and self.windows else None
        self.fingerprint = fingerprint(cache and cache.key, *(window.input_ids for window in self.windows))

    def __len__(self) -> int:
        return len(self.windows)

    def inputs(self, sentences: np.ndarray) -> dict[str, torch.Tensor]:
        """Cached features, or tokens for an encoder that learns."""
        if self.features is None:
            return pad([self.windows[index] for index in sentences], self.model)
        classes = {} if self.word_classes is None else {"classes": self.word_classes[self.rows(sentences)]}
        return {
            "features": self.features.read(sentences),
            "lengths": torch.from_numpy(self.lengths[sentences]),
        } | classes

    @torch.no_grad()
    def word_features(self, sentences: np.ndarray) -> torch.Tensor:
        return words_of(self.model and self.model.eval(), self.inputs(sentences)).features.float().cpu()

    def column(self, name: str, default: Any = None) -> list[Any]:
        """For each sentence, its record's value."""
        return [self.records[window.record].get(name, default) for window in self.windows]

    def sample_weights(self) -> np.ndarray | None:
        weights = np.array(self.column(WEIGHT_COLUMN, 1.0))
        return None if (weights == 1).all() else weights

    def words(self) -> Iterator[list[str]]:
        for window in self.windows:
            text = self.records[window.record]["text"]
            yield [text[start:end] for start, end in window.words.tolist()]

    def rows(self, sentences: np.ndarray) -> np.ndarray:
        return word_rows(self.starts[sentences], self.lengths[sentences])

    def sentences_with(self, marked_words: torch.Tensor) -> np.ndarray:
        """True for each sentence that has a marked word."""
        return np.logical_or.reduceat(marked_words.numpy(), self.starts)

    def gold_tags(self) -> Iterator[str]:
        for window in self.windows:
            yield from spans_to_tags(window.words.tolist(), self.records[window.record]["targets"])

    def gold_tag_ids(self, label2id: Mapping[str, int]) -> torch.Tensor:
        """A type that the model lacks counts as its first."""
        return torch.tensor([label2id.get(tag, 1 if tag[0] == "B" else 2) for tag in self.gold_tags()])

    def padded(self, words: torch.Tensor) -> np.ndarray:
        """(sentences, words, ...), filled up as `Trainer` does it."""
        return pad_sequence(words.split(self.lengths.tolist()), batch_first=True, padding_value=-100).numpy()

    @cached_property
    def word_ids(self) -> torch.Tensor:
        """A number for each word, the same for all its mentions."""
        ids: dict[str, int] = {}
        return torch.tensor([ids.setdefault(word.lower(), len(ids)) for words in self.words() for word in words])

    @cached_property
    def follows_this(self) -> torch.Tensor:
        return torch.tensor([before.lower() == "this" for words in self.words() for before in ["", *words[:-1]]])

    @cached_property
    def pos_ids(self) -> torch.Tensor:
        return tag_parts_of_speech(self.words())

    @cached_property
    def moments(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The mean and the deviation of each feature."""
        sums, squares = torch.zeros(2, self.width, dtype=torch.float64)
        for batch in self.batches:
            features = self.word_features(batch)
            sums += features.sum(0)
            squares += features.square().sum(0)
        mean = sums / self.lengths.sum()
        deviation = (squares / self.lengths.sum() - mean.square()).clamp(min=0).sqrt()
        # Some encoders have a dimension that hardly varies, which must not be blown up.
        return mean.float(), deviation.clamp(min=0.05 * float(deviation.mean()) + 1e-3).float()


def _word_classes(windows: Sequence[Window], model: ScdForTokenClassification) -> torch.Tensor:
    batches = (windows[first : first + 256] for first in range(0, len(windows), 256))
    return torch.cat([model.word_classes(**pad(batch, model)) for batch in batches]).cpu()
