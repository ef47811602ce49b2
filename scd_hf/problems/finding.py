"""Find the problems in statements, and write them down as a codebook."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest

from scd_hf.problems.clustering import Tree, exemplars
from scd_hf.problems.codebook import LABELS, OTHER, PRODUCT, VERDICT, Category, Codebook, as_cell
from scd_hf.problems.counting import apply_codebook
from scd_hf.problems.encoder import SentenceEncoder, unit
from scd_hf.problems.naming import Namer
from scd_hf.problems.verdicts import VerdictTest

# Clustering is quadratic, so it reads a sample. Counting then reads everything.
MAX_CLUSTERED = 4000
MAX_PROBLEMS = {"NEG": 20, "POS": 12}
# Groups whose centres are more alike than this are one problem.
SAME_PROBLEM = 0.78
# A problem has at least this fraction of the complaints, or of the praise.
MIN_FRACTION = 0.004
# What is left over is mostly noise, so a problem in it must be larger, and its statements this alike.
MIN_LEFT_OVER = 5
MIN_LEFT_OVER_FRACTION = 0.01
MIN_COHESION = 0.35
EXAMPLES = 12
# An Excel cell holds 32,767 characters.
MAX_EXAMPLE_CHARACTERS = 2000


class Group(NamedTuple):
    members: pd.DataFrame
    vectors: np.ndarray
    size: float  # among all the statements, and not only the sample
    is_verdict: bool


def find_codebook(
    statements: pd.DataFrame, encoder: SentenceEncoder, given: Codebook | None = None, names: Iterable[str] = ()
) -> Codebook:
    """The problems and the kinds of praise, under topics. The rows of a `given` codebook are kept, and come first.

    `statements` has the columns `review`, `text` and `label`, and may have `targets`, a list of words in each row.
    The `names`, such as those of shops, name no problem and no topic. Given its own result, it adds nothing.
    """
    statements = statements.reset_index(drop=True)
    codebook = given or Codebook((Category(VERDICT, topic=PRODUCT),))
    finder = _Finder(statements, encoder, Namer(encoder, codebook, names, _sample(statements)))
    if not any(category.topic and category.name != VERDICT for category in codebook.categories):
        placed = apply_codebook(codebook, statements, encoder)
        found = list(finder.problems(placed[placed["problem"] == OTHER], names_topics=not codebook.is_closed))
        codebook = codebook.extended(found) if given else Codebook((*found, *codebook.categories))

    left = finder.left_over(codebook)
    while new := list(finder.further_problems(left)):
        if len(still_left := finder.left_over(codebook.extended(new))) >= len(left):
            break
        codebook, left = codebook.extended(new), still_left
    return codebook


class _Finder:
    def __init__(self, statements: pd.DataFrame, encoder: SentenceEncoder, namer: Namer) -> None:
        self._statements, self._encoder, self._namer = statements, encoder, namer
        self._totals = statements["label"].value_counts()
        self._verdict_tests: dict[str, VerdictTest] = {}

    def problems(self, placed: pd.DataFrame, names_topics: bool) -> Iterator[Category]:
        for label in LABELS:
            side = placed[placed["label"] == label]
            for topic, rows in side.groupby("topic"):
                groups = self._groups(rows, label, math.ceil(MAX_PROBLEMS[label] * len(rows) / len(side)))
                groups = [group for group in groups if group.size >= MIN_FRACTION * len(side)]
                yield from self._categories(groups, label, "" if names_topics else str(topic))

    def left_over(self, codebook: Codebook) -> pd.DataFrame:
        placed = apply_codebook(codebook, self._statements, self._encoder)
        return placed[(placed["topic"] == OTHER) & (placed["problem"] == OTHER)]

    def further_problems(self, left: pd.DataFrame) -> Iterator[Category]:
        for label in LABELS:
            rows = left[left["label"] == label]
            fewest = max(MIN_LEFT_OVER, MIN_LEFT_OVER_FRACTION * self._totals.get(label, 0))
            if len(rows) < fewest:
                continue
            groups = self._groups(rows, label, min(MAX_PROBLEMS[label], int(len(rows) / fewest)))
            least = MIN_COHESION * self._encoder.scale
            groups = [group for group in groups if group.size >= fewest and _cohesion(group.vectors) >= least]
            yield from self._categories(groups, label, OTHER)

    def _groups(self, rows: pd.DataFrame, label: str, most: int) -> list[Group]:
        sample = _sample(rows)
        vectors, texts = self._encoder(sample["text"]), sample["text"].to_numpy(object)
        tree, same = Tree(vectors), 1 - (1 - SAME_PROBLEM) / self._encoder.scale

        def cut(count: int) -> list[Group]:
            groups = tree.cut(count, same)
            are_verdicts = self._verdict_test(label)([texts[at] for at in groups])
            return [
                Group(sample.iloc[at], vectors[at], len(at) * len(rows) / len(sample), is_verdict)
                for at, is_verdict in zip(groups, are_verdicts, strict=True)
            ]

        return cut(most + sum(group.is_verdict for group in cut(most)))

    def _verdict_test(self, label: str) -> VerdictTest:
        if label not in self._verdict_tests:
            texts = _sample(self._statements[self._statements["label"] == label])["text"].tolist()
            self._verdict_tests[label] = VerdictTest(texts, self._encoder)
        return self._verdict_tests[label]

    def _categories(self, groups: list[Group], label: str, topic: str) -> Iterator[Category]:
        centres = np.array([unit(group.vectors.sum(0)) for group in groups])
        for number, (members, vectors, _, is_verdict) in enumerate(groups):
            texts = members["text"].tolist()
            penalties = np.array([len(text) > MAX_EXAMPLE_CHARACTERS for text in texts]) + [
                len(text) / 1e4 for text in texts
            ]
            examples = tuple(filter(None, (as_cell(texts[at]) for at in exemplars(vectors, penalties, EXAMPLES))))
            if is_verdict:
                yield Category(VERDICT, "", examples, label, topic or PRODUCT)
            elif name := self._namer.problem(texts, vectors, np.delete(centres, number, 0), label):
                yield Category(name, "", examples, label, topic or self._namer.topic(members, centres[number]))


def _cohesion(vectors: np.ndarray) -> float:
    """The mean similarity of two of them."""
    total = vectors.sum(0)
    return float(total @ total - len(vectors)) / max(1, len(vectors) * (len(vectors) - 1))


def _sample(statements: pd.DataFrame) -> pd.DataFrame:
    """The same texts, in the same order, however the reviews are ordered."""
    texts = statements["text"]
    repeats = texts.groupby(texts.to_numpy()).cumcount()
    keys = [xxh3_64_intdigest(text.encode(errors="replace"), seed) for text, seed in zip(texts, repeats, strict=True)]
    return statements.iloc[np.argsort(np.array(keys, np.uint64))[:MAX_CLUSTERED]]
