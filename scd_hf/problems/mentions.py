"""Statements as vectors: what each says, and what it is about."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest

from scd_hf.problems.codebook import fold
from scd_hf.problems.encoder import SentenceEncoder, unit

# "It never came" is about a parcel or a refund. Its target and the rest of its review say which.
TARGET_WEIGHT = 0.3
REVIEW_WEIGHT = 0.15
# A codebook is found and calibrated in this many statements.
SAMPLE_SIZE = 10_000


@dataclass
class Mentions:
    """A mention is a statement with one of its targets, so "cold soup and slow wifi" has two. It may have none.

    Attributes:
        table: `statement` (its index), `review`, `text`, `label`, `score` and `target`. `cut_before` and `cut_after`
            say whether its sentence has a word there, with no mark between.
        vectors: Of the statement alone. They decide its problem.
        subjects: The same, drawn towards the target and the review's other statements. They decide its topic.
        verdict_odds: The log-odds that it judges the whole and gives no reason.
    """

    table: pd.DataFrame
    vectors: np.ndarray
    subjects: np.ndarray
    verdict_odds: np.ndarray

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, chosen: np.ndarray) -> "Mentions":
        table = self.table.iloc[chosen].reset_index(drop=True)
        return Mentions(table, self.vectors[chosen], self.subjects[chosen], self.verdict_odds[chosen])

    @property
    def is_verdict(self) -> np.ndarray:
        return self.verdict_odds > 0

    def column(self, name: str) -> np.ndarray:
        return self.table[name].to_numpy()


def read_mentions(statements: pd.DataFrame, encoder: SentenceEncoder) -> Mentions:
    """`statements` has the columns `review`, `text` and `label`, and may have `targets` and those of `Mentions`."""
    table = statements[["review", "text", "label"]].astype(object).reset_index(names="statement")
    scores = statements["score"].to_numpy(float) if "score" in statements else np.ones(len(table))
    table["score"] = np.where(scores > 0, scores, 1)
    for side in ("cut_before", "cut_after"):
        table[side] = statements[side].to_numpy(bool) if side in statements else True
    vectors = encoder(table["text"])
    verdict_odds = encoder.verdict_odds(table["text"])
    context = _rest_of_review(table, vectors * (verdict_odds <= 0)[:, None])

    targets = statements["targets"] if "targets" in statements else [()] * len(table)
    table["target"] = [[target for target in own if fold(target) not in encoder.left_out] for own in targets]
    table = table.explode("target").fillna({"target": ""})
    rows = table.index.to_numpy()
    subjects = vectors[rows] + REVIEW_WEIGHT * context[rows]
    has_target = (table["target"] != "").to_numpy(bool)
    subjects[has_target] += TARGET_WEIGHT * encoder(table["target"][has_target])
    return Mentions(table.reset_index(drop=True), vectors[rows], unit(subjects), verdict_odds[rows])


def blocks_of_reviews(statements: pd.DataFrame, size: int) -> Iterator[pd.DataFrame]:
    """Parts of about `size` statements, in which each review is whole. There is at least one."""
    reviews = pd.factorize(statements["review"])[0]
    block_of_review = np.bincount(reviews).cumsum() // size
    blocks = block_of_review[reviews]
    for block in np.unique(blocks) if len(blocks) else [0]:
        yield statements[blocks == block]


def sample_of_reviews(statements: pd.DataFrame, size: int = SAMPLE_SIZE) -> pd.DataFrame:
    """Up to `size` statements of whole reviews: the same, in the same order, however the reviews are ordered."""
    reviews = pd.factorize(statements["review"])[0]
    hashes = np.fromiter(map(_hash, statements["text"]), np.uint64, len(statements))
    hashes += pd.util.hash_pandas_object(statements.filter(["label", "score"]), index=False).to_numpy()
    keys = np.zeros(reviews.max(initial=-1) + 1, np.uint64)
    np.add.at(keys, reviews, hashes)
    # Reviews that say the same must not be drawn all together.
    repeats = pd.Series(keys).groupby(keys).cumcount().to_numpy(np.uint64)
    keys = pd.util.hash_array(keys + repeats)
    return statements.iloc[np.lexsort((hashes, keys[reviews]))[:size]]


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="replace"))


def _rest_of_review(table: pd.DataFrame, vectors: np.ndarray) -> np.ndarray:
    """For each statement, the direction of its review's other statements of the same polarity."""
    sides = table.groupby(["review", "label"], sort=False).ngroup().to_numpy()
    totals = np.zeros((sides.max(initial=-1) + 1, vectors.shape[1]), np.float32)
    np.add.at(totals, sides, vectors)
    return unit(totals[sides] - vectors)
