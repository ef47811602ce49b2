"""A second view of a sentence: its review's rating, and what the review's other sentences say.

What either is worth is learnt from the teacher's own answers, and never assumed. So ratings that are noise say nothing,
and ratings that run backwards say as much as any.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from scd_hf.corpora import find_column
from scd_hf.corpora.ratings import parse_rating
from scd_hf.errors import InputError
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.selection import RECORD_COLUMN

# The record's key for the level of its rating.
RATING_LEVEL = "rating_level"
# Up to this many different ratings are each a level of their own, however they are spelt. More are grouped by size.
MAX_LEVELS = 12
# The precision of a normal prior on each weight, which keeps a rare rating from saying much.
PRIOR_PRECISION = 4.0


def with_rating_levels(records: Sequence[Any], column: str) -> list[Any]:
    """A record without a rating gets no level."""
    cells = [record.get(find_column(record, column)) for record in records]
    cells = ["" if cell is None else str(cell).strip().casefold() for cell in cells]
    if not (ratings := sorted(set(cells) - {""})):
        names = ", ".join(repr(name) for name in records[0] if name not in ("is_sentence", RECORD_COLUMN))
        raise InputError(f"target: has no rating in a column {column!r} (found: {names}); correct --rating_column")
    levels = dict(zip(ratings, range(len(ratings)), strict=True))
    if len(ratings) > MAX_LEVELS:
        numbers = {cell: rating.value for cell in ratings if (rating := parse_rating(cell))}
        if len(ratings) - len(numbers) > MAX_LEVELS:
            example = next(cell for cell in ratings if cell not in numbers)[:40]
            raise InputError(f"target: column {column!r} holds texts such as {example!r}; name a column of ratings")
        edges = np.quantile([numbers[cell] for cell in cells if cell in numbers], np.arange(1, MAX_LEVELS) / MAX_LEVELS)
        levels = {cell: int(np.searchsorted(edges, number)) for cell, number in numbers.items()}
    return [{**record, RATING_LEVEL: levels.get(cell)} for record, cell in zip(records, cells, strict=True)]


def second_view(text: EncodedText, probabilities: torch.Tensor) -> torch.Tensor:
    """For each sentence and each of the teacher's `probabilities`, the log-odds that the second view adds."""
    review = torch.tensor(text.column(RECORD_COLUMN)).unique(return_inverse=True)[1]
    centred = probabilities - probabilities.mean(0)
    sums = torch.zeros_like(centred).index_add(0, review, centred)[review]
    others = (sums - centred) / review.bincount()[review, None]  # One more than there are, so that few say little.
    levels = torch.tensor([MAX_LEVELS if level is None else level for level in text.column(RATING_LEVEL)])
    features = torch.cat([others, nn.functional.one_hot(levels, MAX_LEVELS + 1)], dim=1)
    usual = probabilities.mean(0).logit(eps=1e-4)
    return torch.stack([_fitted(features, *pair) for pair in zip(probabilities.T, usual, strict=True)], dim=1)


def _fitted(features: torch.Tensor, probabilities: torch.Tensor, offset: torch.Tensor) -> torch.Tensor:
    """A logistic regression's log-odds, less the `offset` that it starts from."""
    weights = features.new_zeros(features.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        fit = nn.functional.binary_cross_entropy_with_logits(
            features @ weights + offset, probabilities, reduction="sum"
        )
        (total := fit + PRIOR_PRECISION * weights.square().sum() / 2).backward()
        return total

    optimiser.step(loss)
    return features @ weights.detach()
