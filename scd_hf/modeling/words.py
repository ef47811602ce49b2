"""From a tokenizer's tokens to words and back.

Inside the model a batch is *packed*: the words of all its sentences in one row each, with no padding, beside a
tensor of sentence lengths.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch

from .windows import NOT_TEXT, STARTS_WORD


class Words(NamedTuple):
    """A packed batch, which every head reads."""

    features: torch.Tensor  # (words, feature size)
    lengths: torch.Tensor  # (sentences,)
    classes: torch.Tensor | None = None  # (words,), if the model tidies its spans


@dataclass
class WordLayout:
    """Which tokens of a padded batch make up which words."""

    in_text: torch.Tensor  # (sentences, tokens): neither padding nor a special token
    starts_word: torch.Tensor  # (sentences, tokens)

    @classmethod
    def of(cls, kinds: torch.Tensor, attention_mask: torch.Tensor) -> "WordLayout":
        in_text = (kinds != NOT_TEXT) & attention_mask.bool()
        return cls(in_text, in_text & ((kinds == STARTS_WORD) | (in_text.cumsum(1) == 1)))

    @property
    def lengths(self) -> torch.Tensor:
        return self.starts_word.sum(1)

    @property
    def word_of_token(self) -> torch.Tensor:
        return self.starts_word[self.in_text].cumsum(0) - 1

    def pool(self, token_features: torch.Tensor) -> torch.Tensor:
        """The mean of each word's tokens, packed."""
        return segment_mean(token_features[self.in_text], self.word_of_token.bincount())

    def alone(self, token_values: torch.Tensor, filler: int) -> torch.Tensor:
        """For each word, the value of its token if it has just one, and else `filler`."""
        return token_values[self.starts_word].masked_fill(self.word_of_token.bincount() > 1, filler)

    def spread(
        self, first_token: torch.Tensor, later_tokens: torch.Tensor, filler: torch.Tensor | None = None
    ) -> torch.Tensor:
        """Per-word values as (sentences, tokens, ...), with `filler` or zeros outside the text."""
        filler = first_token.new_zeros(first_token.shape[1]) if filler is None else filler
        spread = filler.expand(*self.in_text.shape, *filler.shape).clone()
        spread[self.in_text] = later_tokens[self.word_of_token]
        spread[self.starts_word] = first_token
        return spread


def segment_mean(rows: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """The mean of each run of `lengths[i]` rows."""
    sums = rows.new_zeros(len(lengths), rows.shape[1]).index_add(0, torch.repeat_interleave(lengths), rows)
    return sums / lengths.clamp(min=1)[:, None]


def segment_max(rows: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """The maximum of each run of `lengths[i]` rows, and 0 for an empty run."""
    runs = torch.repeat_interleave(lengths)[:, None].expand_as(rows)
    return rows.new_zeros(len(lengths), rows.shape[1]).scatter_reduce(0, runs, rows, "amax", include_self=False)


def opens_sentence(lengths: torch.Tensor) -> torch.Tensor:
    """True at the first word of each sentence."""
    sentence = torch.repeat_interleave(lengths)
    return sentence.diff(prepend=sentence.new_full((1,), -1)) > 0
