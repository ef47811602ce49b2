"""Find the problems in statements, and write them down as a codebook."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest

from scd_hf.problems.classifier import MIN_SIMILARITY_TO_PROBLEM
from scd_hf.problems.clustering import cohesion, exemplars
from scd_hf.problems.codebook import LABELS, OTHER, PRODUCT, VERDICT, Category, Codebook, as_cell
from scd_hf.problems.counting import apply_codebook
from scd_hf.problems.encoder import SentenceEncoder, unit
from scd_hf.problems.grouping import Group, Grouper
from scd_hf.problems.naming import Namer

# Clustering is quadratic, so it reads a sample. Counting then reads everything.
MAX_CLUSTERED = 4000
MAX_PROBLEMS = {"NEG": 20, "POS": 10}
# A problem has at least this fraction of the complaints, or of the praise.
MIN_FRACTION = 0.004
# What is left over is mostly noise, so a problem in it must be larger, and its statements this alike.
MIN_LEFT_OVER = 5
MIN_LEFT_OVER_FRACTION = 0.01
MIN_COHESION = 0.35
EXAMPLES = 12
# An Excel cell holds 32,767 characters.
MAX_EXAMPLE_CHARACTERS = 2000


def find_codebook(
    statements: pd.DataFrame, encoder: SentenceEncoder, given: Codebook | None = None, names: Iterable[str] = ()
) -> Codebook:
    """The problems and the kinds of praise, under topics. The rows of a `given` codebook are kept, and come first.

    `statements` has the columns `review`, `text` and `label`, and may have the tagger's `score`, and `targets`,
    a list of words in each row. The `names`, such as those of shops, name no problem and no topic.
    Given its own result, it adds nothing.
    """
    statements = statements.reset_index(drop=True)
    codebook = given or Codebook((Category(VERDICT, topic=PRODUCT),))
    finder = _Finder(statements, encoder, Namer(encoder, codebook, names, _sample(statements)))
    if not any(category.topic and category.name != VERDICT for category in codebook.categories):
        placed = apply_codebook(codebook, statements, encoder)
        found = list(finder.problems(placed[placed["problem"] == OTHER], names_topics=not codebook.is_closed))
        codebook = codebook.extended(found) if given else Codebook((*found, *codebook.categories))

    left = finder.left_over(codebook)
    while new := list(finder.further_problems(left, names_topics=not given)):
        if len(still_left := finder.left_over(codebook.extended(new))) >= len(left):
            break
        codebook, left = codebook.extended(new), still_left
    return codebook


class _Finder:
    def __init__(self, statements: pd.DataFrame, encoder: SentenceEncoder, namer: Namer) -> None:
        self._statements, self._encoder, self._namer = statements, encoder, namer
        self._totals = statements["label"].value_counts()
        self._groupers: dict[str, Grouper] = {}

    def problems(self, placed: pd.DataFrame, names_topics: bool) -> Iterator[Category]:
        for label in LABELS:
            side = placed[placed["label"] == label]
            for topic, rows in side.groupby("topic"):
                most = math.ceil(MAX_PROBLEMS[label] * len(rows) / len(side))
                groups = self._groups(rows, label, most, MIN_FRACTION * len(side))
                yield from self._categories(groups, label, "" if names_topics else str(topic))

    def left_over(self, codebook: Codebook) -> pd.DataFrame:
        placed = apply_codebook(codebook, self._statements, self._encoder)
        is_vague = placed["similarity"] > MIN_SIMILARITY_TO_PROBLEM * self._encoder.scale  # to a row named `(other)`
        return placed[(placed["topic"] == OTHER) & (placed["problem"] == OTHER) & ~is_vague]

    def further_problems(self, left: pd.DataFrame, names_topics: bool) -> Iterator[Category]:
        for label in LABELS:
            rows = left[left["label"] == label]
            fewest = max(MIN_LEFT_OVER, MIN_LEFT_OVER_FRACTION * self._totals.get(label, 0))
            if len(rows) < fewest:
                continue
            groups = self._groups(rows, label, min(MAX_PROBLEMS[label], int(len(rows) / fewest)), fewest)
            least = MIN_COHESION * self._encoder.scale
            groups = [group for group in groups if not group.reserved and cohesion(group.vectors) >= least]
            yield from self._categories(groups, label, "" if names_topics else OTHER)

    def _groups(self, rows: pd.DataFrame, label: str, most: int, fewest: float) -> list[Group]:
        if label not in self._groupers:
            self._groupers[label] = Grouper(
                _sample(self._statements[self._statements["label"] == label]), self._encoder
            )
        return [group for group in self._groupers[label](_sample(rows), most) if group.fraction * len(rows) >= fewest]

    def _categories(self, groups: list[Group], label: str, topic: str) -> Iterator[Category]:
        """Groups whose names would read as one are one. Praise that is best named "Very nice lounge" is a verdict."""
        centres = np.array([unit(group.vectors.sum(0)) for group in groups])
        named: dict[str, Group] = {}
        for number, group in enumerate(groups):
            name = group.reserved or self._namer.problem(group, np.delete(centres, number, 0), label)
            if name and (group.reserved or (label == "POS" and self._groupers[label].is_verdict(name))):
                name = group.reserved or VERDICT
                yield Category(name, "", _examples(group), label, topic or (PRODUCT if name == VERDICT else OTHER))
            elif name:
                named[name] = group
        for names in self._namer.alike(list(named)):
            group = Group.of([named[name] for name in names])
            yield Category(names[0], "", _examples(group), label, topic or self._namer.topic(group, names[0]))


def _examples(group: Group) -> tuple[str, ...]:
    texts = group.members["text"].tolist()
    penalties = np.array([(len(text) > MAX_EXAMPLE_CHARACTERS) + len(text) / 1e4 for text in texts])
    return tuple(filter(None, (as_cell(texts[at]) for at in exemplars(group.vectors, penalties, EXAMPLES))))


def _sample(statements: pd.DataFrame) -> pd.DataFrame:
    """The same texts, in the same order, however the reviews are ordered."""
    texts = statements["text"]
    repeats = texts.groupby(texts.to_numpy()).cumcount()
    keys = [xxh3_64_intdigest(text.encode(errors="replace"), seed) for text, seed in zip(texts, repeats, strict=True)]
    return statements.iloc[np.argsort(np.array(keys, np.uint64))[:MAX_CLUSTERED]]
