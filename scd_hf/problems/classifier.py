"""A codebook as a classifier: a statement goes to the nearest row, if that is near enough."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from scd_hf.problems.codebook import LABELS, OTHER, PRODUCT_WORDS, RESERVED, VERDICT, Category, Codebook, fold
from scd_hf.problems.encoder import SentenceEncoder, unit
from scd_hf.problems.mentions import Mentions

# From this similarity on, a statement surely speaks of what a row describes.
SURE_SIMILARITY = 0.5
SURE_VERDICT_LOG_ODDS = 2
# A description weighs as much as this many examples. Beside so many, a bare name weighs nothing, so it can be changed.
DESCRIPTION_WEIGHT = 3
# A statement that the tagger doubts is often no complaint at all, so it must lie nearer to a problem.
DOUBT_COST = 0.3


class Rows:
    """Some rows of a codebook, each with its prototype: the mean vector of its description and examples."""

    def __init__(self, rows: Sequence[Category], encoder: SentenceEncoder) -> None:
        self.rows = [row for row in rows if _texts(row)]
        self._scale = encoder.scale
        texts = [_texts(row) for row in self.rows]
        vectors = encoder(text for own in texts for text in own)
        sums = np.zeros((len(texts), vectors.shape[1]), np.float32)
        np.add.at(sums, np.repeat(np.arange(len(texts)), [len(own) for own in texts]), vectors)
        self.prototypes = unit(sums)

    def similarities(self, vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Of each vector to each row. It is -1 where the row is for the other polarity."""
        similarities = vectors @ self.prototypes.T / self._scale
        for label, opposite in (LABELS, LABELS[::-1]):
            similarities[np.ix_(labels == label, [row.label == opposite for row in self.rows])] = -1
        return similarities

    def nearest(self, similarities: np.ndarray) -> np.ndarray:
        """For each vector, the number of the nearest row that is near enough, or -1."""
        floors = [SURE_SIMILARITY if row.min_similarity is None else row.min_similarity for row in self.rows]
        near_enough = np.where(similarities >= np.array(floors), similarities, -1)
        return np.c_[np.full(len(similarities), -1), near_enough].argmax(1) - 1


class Classifier:
    """It gives each mention a topic, and then a problem under that topic."""

    def __init__(self, codebook: Codebook, encoder: SentenceEncoder) -> None:
        rows = codebook.categories
        self._topic_of_target = {fold(target): row.counts_for for row in rows for target in row.targets}
        verdict_rows = [row for row in rows if row.name == VERDICT and not row.is_dropped]
        self._topic_of_verdicts = verdict_rows[0].topic if verdict_rows else OTHER
        # What is found within a user's own topic, or within the rest, does not change what those hold.
        settled = {*codebook.own_topics, OTHER}
        problems = [row for row in rows if row.is_problem or row.is_dropped]
        self.topics = Rows([row for row in rows if not (row.topic in settled and row in problems)], encoder)
        self.problems = Rows(problems, encoder)

    def place(self, mentions: Mentions) -> tuple[np.ndarray, np.ndarray]:
        """The topics and the problems. A bare verdict has the problem "", and one that fits none `(other)`."""
        topics, is_verdict = self._topics(mentions)
        similarities = self.problems.similarities(mentions.vectors, mentions.column("label"))
        similarities -= DOUBT_COST * (1 - mentions.column("score")[:, None])
        for column, row in enumerate(self.problems.rows):
            similarities[topics != row.topic, column] = -1
        nearest = self.problems.nearest(similarities)
        problems = np.array([*(row.name for row in self.problems.rows), OTHER], object)[nearest]
        for number, row in enumerate(self.problems.rows):
            if row.is_dropped:
                topics[nearest == number] = self._topic_of_verdicts if row.name == VERDICT else row.name
                is_verdict[nearest == number] |= row.name == VERDICT
        problems[is_verdict | ~np.isin(mentions.column("label"), LABELS)] = ""
        return topics, problems

    def _topics(self, mentions: Mentions) -> tuple[np.ndarray, np.ndarray]:
        rows = self.topics.rows
        similarities = self.topics.similarities(mentions.subjects, mentions.column("label"))
        nearest = self.topics.nearest(similarities)
        # A dropped problem still draws to its topic, so that the statements around it stay where they were.
        topics = np.array([*(row.topic if row.is_dropped else row.counts_for for row in rows), OTHER], object)[nearest]
        # "Excellent service" sounds like a verdict, but is none where a row is about that.
        is_verdict = mentions.verdict_odds > np.where(topics != OTHER, SURE_VERDICT_LOG_ODDS, 0)
        is_verdict |= np.array([*(row.name == VERDICT and not row.is_dropped for row in rows), False])[nearest]
        topics[is_verdict] = self._topic_of_verdicts
        if self._topic_of_target:
            named = mentions.table["target"].map(fold).map(self._topic_of_target).to_numpy(object)
            topics = np.where(pd.isna(named), topics, named)
        return topics, is_verdict


def _texts(row: Category) -> list[str]:
    if row.name == PRODUCT_WORDS:
        return []
    if row.description:
        return [f"{row.name}: {row.description}"] * DESCRIPTION_WEIGHT + [*row.examples]
    if row.targets or row.name in RESERVED or len(row.examples) >= (1 if row.found_as else DESCRIPTION_WEIGHT):
        return [*row.examples]
    return [row.name, *row.examples]
