"""A codebook as a classifier: a statement goes to the nearest category, if that is near enough."""

import numpy as np
import pandas as pd

from scd_hf.problems.codebook import OTHER, PRODUCT, Category, Codebook
from scd_hf.problems.encoder import SentenceEncoder, unit
from scd_hf.problems.softmax import Adjustment

# Similarities are in units of the encoder's scale. This turns them into log-odds.
TEMPERATURE = 0.08
MIN_SIMILARITY_TO_EXAMPLES = 0.4
MIN_SIMILARITY_TO_DESCRIPTION = 0.2
# A description weighs as much as this many examples. Beside so many, a bare name weighs nothing, so it can be changed.
DESCRIPTION_WEIGHT = 3
IMPOSSIBLE = -1e4
BLOCK = 20_000


class Classifier:
    def __init__(self, codebook: Codebook, encoder: SentenceEncoder) -> None:
        self.encoder, self.categories = encoder, codebook.categories
        self.topics = pd.Index(codebook.topics, dtype=object)
        self._described = codebook.described_topics
        problems = dict.fromkeys((one.topic, one.name) for one in self.categories if one.topic)
        self.problems = [*problems, ("", OTHER), ("", "")]
        texts = [_texts(category) for category in self.categories]
        encoder([text for weighed in texts for text, _ in weighed])  # In one batch.
        self._prototypes = unit(
            np.array([np.array([weight for _, weight in one]) @ encoder(text for text, _ in one) for one in texts])
        ).astype(np.float32)
        self._thresholds = np.array([_threshold(category) for category in self.categories], np.float32)
        self.topic_adjustment: Adjustment | None = None
        self.problem_adjustment: Adjustment | None = None

    def place(self, statements: pd.DataFrame) -> pd.DataFrame:
        """`label`, `topic` and `problem`, under the statements' index."""
        self.encoder.verdict_odds(statements["text"])  # In one batch.
        parts = []
        for at in range(0, max(1, len(statements)), BLOCK):
            block = statements.iloc[at : at + BLOCK]
            block = block.assign(topic=self.topics[self.topic_logits(block).argmax(1)].to_numpy())
            parts.append(block[["label", "topic"]].assign(problem=self.problems_of(block)))
        return pd.concat(parts)

    def problems_of(self, statements: pd.DataFrame) -> np.ndarray:
        """For statements that have their `topic`."""
        return np.array([name for _, name in self.problems], object)[self.problem_logits(statements).argmax(1)]

    def topic_logits(self, statements: pd.DataFrame) -> np.ndarray:
        margins, verdict = self._margins(statements), self.encoder.verdict_odds(statements["text"])
        logits = np.full((len(statements), len(self.topics)), IMPOSSIBLE, np.float32)
        logits[:, -1] = 0
        for category, margin in zip(self.categories, margins.T, strict=True):
            if category.topic == OTHER or category.topic in self._described:
                continue
            column = self.topics.get_loc(category.topic or category.name)
            logits[:, column] = np.maximum(logits[:, column], margin)
        if PRODUCT in self.topics:
            column = self.topics.get_loc(PRODUCT)
            logits[:, column] = np.maximum(logits[:, column], np.delete(logits, column, 1).max(1) + verdict)
        return logits + self.topic_adjustment(statements["text"]) if self.topic_adjustment else logits

    def problem_logits(self, statements: pd.DataFrame) -> np.ndarray:
        margins, topics = self._margins(statements), statements["topic"].to_numpy(object)
        columns = {problem: column for column, problem in enumerate(self.problems)}
        logits = np.full((len(statements), len(columns)), IMPOSSIBLE, np.float32)
        logits[:, -2] = 0
        for category, margin in zip(self.categories, margins.T, strict=True):
            if category.topic:
                column = columns[category.topic, category.name]
                logits[:, column] = np.where(
                    topics == category.topic, np.maximum(logits[:, column], margin), IMPOSSIBLE
                )
        logits[:, -1] = logits.max(1) + self.encoder.verdict_odds(statements["text"])
        logits[topics == PRODUCT, -1] = -IMPOSSIBLE
        return logits + self.problem_adjustment(statements["text"]) if self.problem_adjustment else logits

    def _margins(self, statements: pd.DataFrame) -> np.ndarray:
        """The log-odds of each category against none."""
        similarities = self.encoder.dot(statements["text"], self._prototypes) / self.encoder.calibration.scale
        margins = (similarities - self._thresholds) / TEMPERATURE
        labels = statements["label"].to_numpy(object)
        for column, category in enumerate(self.categories):
            if category.label:
                margins[labels != category.label, column] = IMPOSSIBLE
        return margins


def _texts(category: Category) -> list[tuple[str, float]]:
    """What says what a category means, and the weight of each text."""
    examples = [(example, 1.0) for example in category.examples]
    if category.description:
        return [(f"{category.name}: {category.description}", DESCRIPTION_WEIGHT), *examples]
    return examples if len(examples) >= DESCRIPTION_WEIGHT else [(category.name, 1.0), *examples]


def _threshold(category: Category) -> float:
    return MIN_SIMILARITY_TO_EXAMPLES if category.topic and category.examples else MIN_SIMILARITY_TO_DESCRIPTION
