"""A codebook as a classifier: a statement goes to the nearest category, if that is near enough."""

import math
from itertools import pairwise

import numpy as np
import pandas as pd

from scd_hf.problems.codebook import OTHER, PRODUCT, RESERVED, VERDICT, Category, Codebook
from scd_hf.problems.encoder import SentenceEncoder, unit
from scd_hf.problems.softmax import fit_softmax

# Similarities are in units of the encoder's scale. This turns them into log-odds.
TEMPERATURE = 0.08
MIN_SIMILARITY_TO_PROBLEM = 0.4
# That of a list of one row. A longer list covers more, so each doubling lowers it.
MIN_SIMILARITY_TO_TOPIC = 0.4
PER_DOUBLING = 0.06
LOWEST_MIN_SIMILARITY = 0.25
TARGET_WEIGHT = 0.5
# A description weighs as much as this many examples. Beside so many, a bare name weighs nothing, so it can be changed.
DESCRIPTION_WEIGHT = 3
# Of the prior on what answers add to the log-odds.
WEIGHT_SPREAD = 2.0
BIAS_SPREAD = 1.0
IMPOSSIBLE = -1e4
BLOCK = 20_000


class Classifier:
    """It reads tables of `text`, `label` and `target`, as `mentions` makes them."""

    def __init__(self, codebook: Codebook, encoder: SentenceEncoder) -> None:
        self.encoder, self._categories = encoder, codebook.categories
        self.topics = pd.Index(codebook.topics, dtype=object)
        self._described = codebook.described_topics
        named = dict.fromkeys(one.name for one in self._categories if one.topic and one.name not in RESERVED)
        self.problems = pd.Index([*named, OTHER, ""], dtype=object)
        self._prototypes = _prototypes(self._categories, encoder)
        doublings = math.log2(max(1, len({one.name for one in self._categories if self._is_typed(one)})))
        lowest = max(MIN_SIMILARITY_TO_TOPIC - PER_DOUBLING * doublings, LOWEST_MIN_SIMILARITY)
        self._thresholds = np.array(
            [lowest if self._is_typed(one) else MIN_SIMILARITY_TO_PROBLEM for one in self._categories], np.float32
        )
        width = self._prototypes.shape[1] + 1
        self._learnt_topics = np.zeros((len(self.topics), width), np.float32)
        self._learnt_problems = np.zeros((len(self.problems), width), np.float32)

    def mentions(self, statements: pd.DataFrame) -> pd.DataFrame:
        """A row for each target of a statement, where a user's categories may part them; else one for the statement."""
        if self._described and "targets" in statements:
            rows = statements.explode("targets")
            return rows.assign(target=rows["targets"].fillna(""))
        return statements.assign(target="")

    def place(self, mentions: pd.DataFrame) -> pd.DataFrame:
        """`label`, `topic`, `problem` and `similarity`, under the same index. A given `topic` or `problem` stays."""
        parts = []
        for at in range(0, max(1, len(mentions)), BLOCK):
            block = mentions.iloc[at : at + BLOCK]
            reading = self._read(block)
            topics = _unless_given(block, "topic", self.topics[self._topic_logits(*reading).argmax(1)])
            problems = _unless_given(block, "problem", self.problems[self._problem_logits(*reading, topics).argmax(1)])
            similarity = self._similarity(reading[0], topics, problems)
            columns = {"label": block["label"].to_numpy(object), "topic": topics, "problem": problems}
            parts.append(pd.DataFrame(columns, block.index, dtype=object).assign(similarity=similarity))
        return pd.concat(parts)

    def topic_logits(self, mentions: pd.DataFrame) -> np.ndarray:
        return self._topic_logits(*self._read(mentions))

    def learn(self, answers: pd.DataFrame) -> None:
        """From mentions with a `topic` and a `problem`. An empty one says nothing."""
        reading = self._read(answers)
        topics, problems = answers["topic"].to_numpy(object), answers["problem"].to_numpy(object)
        self._learnt_topics += _fit(reading[1], self._topic_logits(*reading), self.topics.get_indexer(topics))
        classes = np.where(problems == "", -1, self.problems.get_indexer(problems))
        self._learnt_problems += _fit(reading[0], self._problem_logits(*reading, topics), classes)

    def _read(self, mentions: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The vectors; the same, drawn towards the targets; and the log-odds of each category against none."""
        has_target = (mentions["target"] != "").to_numpy(bool)
        vectors = self.encoder([*mentions["text"].tolist(), *mentions["target"][has_target].tolist()])
        vectors, targets = vectors[: len(mentions)], vectors[len(mentions) :]
        aimed = vectors.copy()
        aimed[has_target] = unit(vectors[has_target] + TARGET_WEIGHT * targets)
        is_topic = np.array([not one.topic for one in self._categories])
        similarities = np.where(is_topic, aimed @ self._prototypes.T, vectors @ self._prototypes.T)
        margins = (similarities / self.encoder.scale - self._thresholds) / TEMPERATURE
        labels, sides = mentions["label"].to_numpy(str), np.array([one.label for one in self._categories])
        return vectors, aimed, np.where((sides == "") | (sides == labels[:, None]), margins, IMPOSSIBLE)

    def _topic_logits(self, vectors: np.ndarray, aimed: np.ndarray, margins: np.ndarray) -> np.ndarray:
        logits = np.full((len(vectors), len(self.topics)), IMPOSSIBLE, np.float32)
        logits[:, -1] = 0
        for category, margin in zip(self._categories, margins.T, strict=True):
            is_vague = category.name == OTHER and not self._described  # It takes nothing from a user's categories.
            if is_vague or (category.topic != OTHER and category.topic not in self._described):
                column = self.topics.get_loc(category.topic or category.name)
                logits[:, column] = np.maximum(logits[:, column], margin)
        if PRODUCT in self.topics:
            column = self.topics.get_loc(PRODUCT)
            rivals = np.delete(logits, column, 1).max(1)
            logits[:, column] = np.maximum(logits[:, column], rivals + _linear(vectors, self.encoder.verdict))
        return logits + _linear(aimed, self._learnt_topics)

    def _problem_logits(
        self, vectors: np.ndarray, _: np.ndarray, margins: np.ndarray, topics: np.ndarray
    ) -> np.ndarray:
        logits = np.full((len(vectors), len(self.problems)), IMPOSSIBLE, np.float32)
        logits[:, -2] = 0
        numbers = self.topics.get_indexer(topics)
        for category, margin in zip(self._categories, margins.T, strict=True):
            if category.name == VERDICT:
                logits[:, -1] = np.maximum(logits[:, -1], margin)
            elif category.topic and category.name != PRODUCT and (category.name != OTHER or category.label):
                column, is_under = self.problems.get_loc(category.name), numbers == self.topics.get_loc(category.topic)
                logits[:, column] = np.maximum(logits[:, column], np.where(is_under, margin, IMPOSSIBLE))
        logits[:, -1] = np.maximum(logits[:, -1], logits[:, :-1].max(1) + _linear(vectors, self.encoder.verdict))
        logits[topics == PRODUCT, -2] = IMPOSSIBLE  # Of the whole, what fits no problem is a verdict.
        logits[topics == PRODUCT, -1] = logits[topics == PRODUCT, -1].clip(0)
        return logits + _linear(vectors, self._learnt_problems)

    def _similarity(self, vectors: np.ndarray, topics: np.ndarray, problems: np.ndarray) -> np.ndarray:
        """To the statement's own problem or topic: how typical it is."""
        names = pd.Index([*{one.name for one in self._categories}], dtype=object)
        own = names.get_indexer(np.where((problems == "") | (problems == OTHER), topics, problems))
        is_own = own[:, None] == names.get_indexer([one.name for one in self._categories])
        return np.where(is_own, vectors @ self._prototypes.T, 0).max(1)

    def _is_typed(self, category: Category) -> bool:
        """Whether it is a user's row, and not the centre of a group that was found."""
        return category.name not in RESERVED and not (category.topic and category.examples)


def _prototypes(categories: tuple[Category, ...], encoder: SentenceEncoder) -> np.ndarray:
    texts, ends = [], [0]
    for one in categories:
        if one.description:
            texts += [f"{one.name}: {one.description}"] * DESCRIPTION_WEIGHT
        elif len(one.examples) < DESCRIPTION_WEIGHT and one.name not in RESERVED:
            texts.append(one.name)
        texts += one.examples
        ends.append(len(texts))
    vectors = encoder(texts)
    return unit(np.array([vectors[start:end].sum(0) for start, end in pairwise(ends)]))


def _linear(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return vectors @ weights[..., :-1].T + weights[..., -1]


def _fit(vectors: np.ndarray, logits: np.ndarray, classes: np.ndarray) -> np.ndarray | int:
    # An answer that the codebook rules out, such as praise in a row for complaints, is obeyed but teaches nothing.
    is_usable = (classes >= 0) & (logits[np.arange(len(classes)), classes] > IMPOSSIBLE / 2)
    if not is_usable.any():
        return 0
    return fit_softmax(vectors[is_usable], logits[is_usable], classes[is_usable], WEIGHT_SPREAD, BIAS_SPREAD)


def _unless_given(mentions: pd.DataFrame, column: str, guesses: pd.Index) -> np.ndarray:
    given = mentions[column].to_numpy(object) if column in mentions else np.full(len(mentions), "", object)
    return np.where(given == "", guesses.to_numpy(object), given)
