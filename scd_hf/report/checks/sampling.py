"""The order of the cards. To stop after any number of them leaves a random sample."""

import numpy as np
import pandas as pd

from scd_hf.problems import OTHER, PRODUCT

LEADING_TOPICS = 10
LEADING_COMPLAINT, OTHER_COMPLAINT, NO_COMPLAINT = range(3)
# How many cards go to each of those kinds of sentence, where they are equally many.
EMPHASIS = np.array([3.0, 1.5, 0.8])
GOLDEN_RATIO = (5**0.5 - 1) / 2
DRAWS_PER_SENTENCE = 4


def card_order(has_words: np.ndarray, counted: pd.DataFrame, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The sentences that get a card, in order, and each sentence's chance at one draw.

    The sentences lie on a circle, sorted by topic and problem, each as wide as its chance. The draws go round it from
    a random start, in steps of the golden ratio. So however few cards are answered, each topic has had its share.

    `counted` has a row for each point that the report counts: `sentence`, `review`, `label`, `topic` and `problem`.
    """
    generator = np.random.default_rng(seed)
    kinds, groups = _kinds_and_groups(len(has_words), counted)
    asked = np.union1d(np.flatnonzero(has_words), counted["sentence"].to_numpy(int))
    chances = np.zeros(len(kinds))
    if not len(asked):
        return asked, chances
    # A kind gets cards by the root of its size, so that a rare one is not passed over.
    sizes = np.bincount(kinds[asked])
    chances[asked] = EMPHASIS[kinds[asked]] / np.sqrt(sizes[kinds[asked]])
    chances /= chances.sum()

    shuffled = generator.permutation(asked)
    circle = shuffled[np.lexsort((groups[shuffled], kinds[shuffled]))]
    draws = (generator.random() + GOLDEN_RATIO * np.arange(DRAWS_PER_SENTENCE * len(asked))) % 1
    drawn = circle[np.searchsorted(chances[circle].cumsum()[:-1], draws)]
    return pd.unique(np.concatenate([drawn, shuffled])), chances


def _kinds_and_groups(sentences: int, counted: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each sentence, the kind of its most important point, and a number for that point's topic and problem."""
    is_complaint = counted["label"] == "NEG"
    named = counted[is_complaint & ~counted["topic"].isin([OTHER, PRODUCT])]
    leading = named.groupby("topic")["review"].nunique().nlargest(LEADING_TOPICS).index
    is_leading = is_complaint & counted["topic"].isin(leading)
    points = counted.assign(
        kind=np.select([is_leading, is_complaint], [LEADING_COMPLAINT, OTHER_COMPLAINT], NO_COMPLAINT),
        group=counted.groupby(["label", "topic", "problem"]).ngroup(),
    )
    points = points.sort_values("kind", kind="stable").drop_duplicates("sentence")
    kinds, groups = np.full(sentences, NO_COMPLAINT), np.full(sentences, -1)
    chosen = points["sentence"].to_numpy(int)
    kinds[chosen], groups[chosen] = points["kind"], points["group"]
    return kinds, groups
