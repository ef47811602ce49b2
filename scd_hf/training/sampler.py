"""The batches of a phase. Each draws on every set, so that a small set is learnt from in every step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from scd_hf.storage.fingerprints import fingerprint
from scd_hf.training.encoded_text import EncodedText


@dataclass(frozen=True)
class SentenceSet:
    """Some sentences of a text: one term of the loss."""

    text: EncodedText
    domain: int
    sentences: np.ndarray
    tags: torch.Tensor | None = None  # of all the text's words; None for text that is not learnt from by tags
    weight: float = 1.0  # of this set's mean loss
    batch_fraction: float = 1.0  # relative to the other sets

    def fingerprint(self) -> str:
        parts = self.text.fingerprint, self.domain, self.sentences, self.tags, self.weight, self.batch_fraction
        return fingerprint(*parts, *([] if (weights := self.text.sample_weights()) is None else [weights]))


@dataclass
class Batch:
    inputs: dict[str, torch.Tensor]  # for `words_of`
    lengths: torch.Tensor  # (sentences,)
    domain_ids: torch.Tensor  # (sentences,)
    set_ids: torch.Tensor  # (sentences,)
    set_weights: torch.Tensor  # (sets,)
    tags: torch.Tensor  # (words,), with UNTAGGED for a set without tags
    progress: float  # from 0 to 1 over the phase
    pos_ids: torch.Tensor | None = None  # (words,)


UNTAGGED = -100


class Batches(torch.utils.data.IterableDataset):
    """Goes through each set in shuffled passes, so a set that runs out before the others is resampled."""

    def __init__(self, sets: Sequence[SentenceSet], size: int, steps: int, seed: Sequence[int], with_pos: bool) -> None:
        self.sets, self.steps, self.seed, self.with_pos = sets, steps, seed, with_pos
        fractions = np.array([part.batch_fraction for part in sets])
        self.sizes = np.maximum(np.round(size * fractions / fractions.sum()), 1).astype(int)

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[dict[str, Any]]:
        streams = [_shuffled_passes(part, [*self.seed, index]) for index, part in enumerate(self.sets)]
        for step in range(self.steps):
            draws = [np.array(list(islice(stream, size))) for stream, size in zip(streams, self.sizes, strict=True)]
            yield vars(self._collate(draws, step / self.steps))

    def _collate(self, draws: list[np.ndarray], progress: float) -> Batch:
        inputs, lengths, tags, pos_ids = [], [], [], []
        for part, sentences in zip(self.sets, draws, strict=True):
            rows = part.text.rows(sentences)
            inputs.append(part.text.inputs(sentences))
            lengths.append(torch.from_numpy(part.text.lengths[sentences]))
            tags.append(torch.full((len(rows),), UNTAGGED) if part.tags is None else part.tags[rows])
            if self.with_pos:
                pos_ids.append(part.text.pos_ids[rows])
        set_ids = torch.repeat_interleave(torch.from_numpy(self.sizes))
        return Batch(
            inputs={name: _join(name, [part[name] for part in inputs]) for name in inputs[0]},
            lengths=torch.cat(lengths),
            domain_ids=torch.tensor([part.domain for part in self.sets])[set_ids],
            set_ids=set_ids,
            set_weights=torch.tensor([float(part.weight) for part in self.sets]),
            tags=torch.cat(tags),
            progress=progress,
            pos_ids=torch.cat(pos_ids) if pos_ids else None,
        )


def _shuffled_passes(part: SentenceSet, seed: Sequence[int]) -> Iterator[int]:
    """A sentence's `sample_weight` is how often it is drawn, so it holds for every loss."""
    sentences, weights = part.sentences, part.text.sample_weights()
    for number in count():
        generator = np.random.default_rng([*seed, number])
        if weights is None:
            yield from generator.permutation(sentences)
        else:
            yield from generator.choice(sentences, len(sentences), p=weights[sentences] / weights[sentences].sum())


def _join(name: str, parts: list[torch.Tensor]) -> torch.Tensor:
    if name in ("input_ids", "attention_mask"):  # Padded with zeros, which the mask hides.
        return pad_sequence([row for part in parts for row in part], batch_first=True)
    return torch.cat(parts)
