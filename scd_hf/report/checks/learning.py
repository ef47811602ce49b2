"""Carry corrections over to other statements, but only if answers that were held out show that this helps.

A softmax regression on the statements' vectors learns from the answers that changed a topic. Those that confirmed one
teach nothing, and only test what was learnt. It may change a topic, and never whether a statement complains or praises.
"""

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest

from scd_hf.problems import OTHER, PRODUCT, Codebook, SentenceEncoder
from scd_hf.problems.codebook import RESERVED, text_key
from scd_hf.problems.encoder import unit
from scd_hf.problems.mentions import blocks_of_reviews, read_mentions, sample_of_reviews
from scd_hf.problems.softmax import fit_softmax

FOLDS = 10
# Before learning, a topic's log-odds are so many times the similarity to its centre, plus TRUST for the report's own.
SIMILARITY_WEIGHT = 12
TRUST = 0.5
# Of the normal prior on the weights and the bias.
PRIOR_SPREAD = 1.5
# The centres come from a sample of the report's decisions. A few of those also hold the regression in place, and
# together they weigh as much as so many corrections.
SAMPLE_SIZE = 5000
ANCHORS = 200
ANCHOR_WEIGHT = 15
# Without confirmations, no test could show any harm.
MIN_CONFIRMATIONS = 10
# Of the held-out answers, it must mend so many more than it spoils, and more by so many standard deviations.
# Found topics fit these very reviews already, so it takes more to show that learning improves on them.
MIN_NET_GAIN = 4
MIN_DEVIATIONS_FOR_OWN_TOPICS = 1
MIN_DEVIATIONS_FOR_FOUND_TOPICS = 2
IMPOSSIBLE = -1e4
BLOCK = 20_000


def carry_over(
    rows: pd.DataFrame, points: pd.DataFrame, statements: pd.DataFrame, codebook: Codebook, encoder: SentenceEncoder
) -> pd.DataFrame:
    """The `rows` of a placement, with the topics that the answers teach.

    Args:
        rows: All complaints and praise, as the report placed them.
        points: The answered ones, as `obey` gives them, and whether each `teaches`. Those of other reviews have the
            span -1.
        statements: By their spans, as `statement_table` gives them.
        codebook: What they were placed by.
        encoder: For their vectors.
    """
    points = points[(points["given_topic"] != "") | (points["given_problem"] != "")]
    points = points.sort_values(["text", "label", "topic", "shown_topic", "span"], ignore_index=True)
    corrections = points["teaches"].sum()
    if corrections < MIN_NET_GAIN or len(points) - corrections < MIN_CONFIRMATIONS or rows.empty:
        return rows

    # Answers on other reviews come without their targets and context, so then all are read without.
    reads_context = bool((points["span"] >= 0).all())

    def embed(table: pd.DataFrame) -> np.ndarray:
        return _subjects(table["span"], statements, encoder) if reads_context else encoder(table["text"])

    texts = statements["text"].loc[rows["span"]].array
    placed = rows.assign(shown_topic=rows["topic"], shown_problem=rows["problem"], text=texts)
    sample = sample_of_reviews(placed, SAMPLE_SIZE)
    learner = _Learner(sample, embed(sample), points["topic"], _settled_problems(codebook), encoder.scale)
    vectors = embed(points)
    mended, spoilt = _cross_validate(learner, points, vectors)
    found_topics = set(codebook.topics) - codebook.own_topics - set(RESERVED)
    is_own_list = len(codebook.own_topics) > len(found_topics)
    deviations = MIN_DEVIATIONS_FOR_OWN_TOPICS if is_own_list else MIN_DEVIATIONS_FOR_FOUND_TOPICS
    if mended - spoilt < max(MIN_NET_GAIN, deviations * np.sqrt(mended + spoilt)):
        return rows

    learner.fit(points, vectors)
    topics = pd.concat(learner.predict(block, embed(block)) for block in blocks_of_reviews(placed, BLOCK))
    topics = topics.loc[rows.index]
    problems = np.select([topics == rows["topic"], topics == PRODUCT], [rows["problem"], ""], OTHER)
    return rows.assign(topic=topics, problem=problems)


def _settled_problems(codebook: Codebook) -> set[str]:
    """A statement that says what a problem says keeps its topic, so learning never lowers that problem's count.

    The exception is a problem that was merely found in what a user's list holds or leaves over, which may be misplaced.
    """
    listed = {*codebook.own_topics, OTHER} if codebook.own_topics else set()
    return {row.name for row in codebook.categories if row.is_problem and not (row.found_as and row.topic in listed)}


class _Learner:
    """Its tables have `label`, `shown_topic` and `shown_problem`, and those that it learns from the right `topic`."""

    def __init__(
        self, sample: pd.DataFrame, vectors: np.ndarray, answered_topics: pd.Series, settled: set[str], scale: float
    ) -> None:
        self._topics = pd.Index(sorted({*sample["topic"], *answered_topics}), dtype=object)
        self._sums = self._sums_by_topic(sample, vectors)
        self._known_places = sample[["label", "topic"]].drop_duplicates()
        anchors = np.unique(np.linspace(0, len(sample) - 1, ANCHORS).astype(int))
        self._anchors, self._anchor_vectors = sample.iloc[anchors], vectors[anchors]
        self._settled_problems, self._scale = settled, scale

    def fit(self, points: pd.DataFrame, vectors: np.ndarray) -> None:
        is_correction = points["teaches"].to_numpy(bool)
        corrections, vectors = points[is_correction], vectors[is_correction]
        self._centres = unit(self._sums + self._sums_by_topic(corrections, vectors))
        self._destinations = pd.concat([self._known_places, corrections[["label", "topic"]]]).drop_duplicates()

        examples, vectors = pd.concat([corrections, self._anchors]), np.r_[vectors, self._anchor_vectors]
        weights = np.ones(len(examples))
        weights[len(corrections) :] = ANCHOR_WEIGHT / len(self._anchors)
        classes = self._topics.get_indexer(examples["topic"])
        prior_logits = self._prior_logits(examples, vectors)
        self._weights = fit_softmax(vectors, prior_logits, classes, PRIOR_SPREAD, PRIOR_SPREAD, weights)

    def predict(self, rows: pd.DataFrame, vectors: np.ndarray) -> pd.Series:
        logits = self._prior_logits(rows, vectors) + vectors @ self._weights[:, :-1].T + self._weights[:, -1]
        topics = pd.Series(self._topics[logits.argmax(1)], rows.index, object)
        may_move = rows["shown_topic"].isin(self._topics) & ~rows["shown_problem"].isin(self._settled_problems)
        return topics.where(may_move, rows["shown_topic"])

    def _prior_logits(self, rows: pd.DataFrame, vectors: np.ndarray) -> np.ndarray:
        """A statement stays, or goes to a topic that has others of its polarity."""
        is_shown = self._topics.get_indexer(rows["shown_topic"])[:, None] == np.arange(len(self._topics))
        is_possible, labels = is_shown.copy(), rows["label"].to_numpy(object)
        for label, topics in self._destinations.groupby("label")["topic"]:
            is_possible[np.ix_(labels == label, self._topics.get_indexer(topics))] = True
        logits = SIMILARITY_WEIGHT * vectors @ self._centres.T / self._scale + TRUST * is_shown
        return np.where(is_possible, logits, IMPOSSIBLE)

    def _sums_by_topic(self, rows: pd.DataFrame, vectors: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(self._topics), vectors.shape[1]), np.float32)
        np.add.at(sums, self._topics.get_indexer(rows["topic"]), vectors)
        return sums


def _cross_validate(learner: _Learner, points: pd.DataFrame, vectors: np.ndarray) -> tuple[int, int]:
    """How many held-out answers it mends and spoils. Equal texts share a fold, or one would give the other away."""
    folds = np.array([xxh3_64_intdigest(text_key(text).encode(errors="replace")) % FOLDS for text in points["text"]])
    was_right = (points["shown_topic"] == points["topic"]).to_numpy()
    is_right = was_right.copy()
    for fold in np.unique(folds):
        is_held_out = folds == fold
        learner.fit(points[~is_held_out], vectors[~is_held_out])
        predicted = learner.predict(points[is_held_out], vectors[is_held_out])
        is_right[is_held_out] = predicted == points["topic"][is_held_out]
    return int((is_right & ~was_right).sum()), int((was_right & ~is_right).sum())


def _subjects(spans: pd.Series, statements: pd.DataFrame, encoder: SentenceEncoder) -> np.ndarray:
    """The vectors of those statements, drawn towards their targets and their reviews, as for placing them."""
    mentions = read_mentions(statements[statements["review"].isin(statements["review"].loc[spans])], encoder)
    sums = pd.DataFrame(mentions.subjects).groupby(mentions.column("statement").astype(int)).sum()
    return unit(sums.loc[spans].to_numpy())
