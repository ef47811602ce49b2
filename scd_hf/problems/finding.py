"""Find the problems in statements, and write them down as a codebook."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest

from scd_hf.problems.clustering import cluster, exemplars
from scd_hf.problems.codebook import LABELS, OTHER, PRODUCT, Category, Codebook, as_cell, fold
from scd_hf.problems.counting import apply_codebook
from scd_hf.problems.encoder import SentenceEncoder, unit
from scd_hf.problems.naming import problem_name, topic_name

# Clustering is quadratic, so it reads a sample. Counting then reads everything.
MAX_CLUSTERED = 4000
MAX_PROBLEMS = {"NEG": 24, "POS": 14}
# Groups whose centres are more alike than this, in units of the encoder's scale, are one problem.
SAME_PROBLEM = 1.05
# A problem is in at least this share of the reviews that complain, or that praise.
MIN_SHARE = 0.005
EXAMPLES = 12


def find_codebook(
    statements: pd.DataFrame, encoder: SentenceEncoder, given: Codebook | None = None, names: Iterable[str] = ()
) -> Codebook:
    """The problems and the kinds of praise, under topics. The rows of a `given` codebook are kept, and come first.

    `statements` has the columns `review`, `text` and `label`, and may have `targets`, a list of words in each row.
    The `names`, such as those of shops, name no problem and no topic.
    """
    statements = statements.reset_index(drop=True)
    names = [str(name) for name in names]
    if given and any(category.topic for category in given.categories):
        return given
    if given:
        placed = apply_codebook(given, statements, encoder)
        specific = placed[placed["problem"] != ""]
    else:
        specific = statements[encoder.verdict_odds(statements["text"]) <= 0].assign(topic="")
    categories: list[Category] = []
    topics: dict[str, str] = {}
    taken = {OTHER, PRODUCT}
    for label in LABELS:
        side = specific[specific["label"] == label]
        min_reviews = math.ceil(MIN_SHARE * side["review"].nunique())
        for topic, rows in side.groupby("topic", sort=False):
            most = math.ceil(MAX_PROBLEMS[label] * len(rows) / len(side))
            sample = _sample(rows)
            vectors = encoder(sample["text"])
            groups = cluster(vectors, most, SAME_PROBLEM * encoder.calibration.scale)
            for members in sorted(groups, key=len, reverse=True):
                texts = sample["text"].iloc[members].tolist()
                if len(members) * len(rows) / len(sample) < min_reviews:
                    continue
                if not (name := problem_name(texts, vectors[members], names, taken)):
                    continue
                taken.add(fold(name))
                subject = str(topic) or topic_name(sample.iloc[members], unit(vectors[members].sum(0)), encoder, names)
                examples = dict.fromkeys(as_cell(texts[at]) for at in exemplars(vectors[members], EXAMPLES))
                categories.append(Category(name, "", tuple(examples), label, topics.setdefault(fold(subject), subject)))
    return given.extended(categories) if given else Codebook((*categories, Category(PRODUCT)))


def _sample(statements: pd.DataFrame) -> pd.DataFrame:
    """The same, in the same order, however the reviews are ordered."""
    texts = statements["text"]
    repeats = texts.groupby(texts.to_numpy()).cumcount()
    keys = [xxh3_64_intdigest(text.encode(errors="replace"), seed) for text, seed in zip(texts, repeats, strict=True)]
    return statements.iloc[np.argsort(np.array(keys, np.uint64))[:MAX_CLUSTERED]]
