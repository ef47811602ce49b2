"""Name a group of statements in a customer's words, and its topic after their targets."""

import re
from collections import Counter
from collections.abc import Container, Sequence

import numpy as np
import pandas as pd

from scd_hf.problems.codebook import OTHER, PRODUCT, as_cell, fold
from scd_hf.problems.encoder import SentenceEncoder, unit

WORD = re.compile(r"[^\W\d_]{3,}")


def problem_name(texts: Sequence[str], vectors: np.ndarray, names: Sequence[str], taken: Container[str]) -> str | None:
    """The most central short statement, if any is not `taken`."""
    lengths = np.array([len(text) for text in texts])
    fit = vectors @ unit(vectors.sum(0)) - 0.004 * np.maximum(lengths - 35, 0) - 0.01 * np.maximum(16 - lengths, 0)
    for index in np.argsort(-fit, kind="stable"):
        name = as_cell(texts[index]).strip(" .,;:!…。！")
        if name and fold(name) not in taken:
            return name[0].upper() + name[1:]
    return None


def topic_name(members: pd.DataFrame, centre: np.ndarray, encoder: SentenceEncoder, names: Sequence[str]) -> str:
    """The frequent target that is nearest to the group. Without targets, any of its words will do."""
    excluded = {*map(fold, names), OTHER, PRODUCT}
    targets = Counter(
        target for found in members.get("targets", []) for target in found if fold(target) not in excluded
    )
    if targets.total() < len(members) / 10:
        targets = Counter(word for text in members["text"] for word in WORD.findall(fold(text)) if word not in excluded)
    if not targets:
        return OTHER
    candidates, counts = zip(*targets.most_common(15), strict=True)
    return " ".join(candidates[int((encoder(candidates) @ centre + 0.1 * np.log(counts)).argmax())].split())
