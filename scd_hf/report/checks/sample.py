"""Which of the answers are a random sample of these reviews' sentences."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from scd_hf.problems import PRODUCT
from scd_hf.report.checks.sentences import Sentences

MIN_SAMPLE = 30
# Of a typed sample, this share must stand in the reviews. Of any, this share must name its topics or problems.
NEARLY_ALL = 0.9
# A sample that is less likely than this was not drawn from all sentences.
IMPLAUSIBLE = 1e-3


@dataclass(frozen=True)
class Sample:
    """`fault` says why the `answers` can correct no count, and is otherwise empty."""

    answers: pd.DataFrame
    fault: str = ""

    @property
    def size(self) -> int:
        return self.answers["sentence"].nunique()

    @property
    def levels(self) -> list[str]:
        """Those that the answers name. What the report filled in for an empty cell is no check on it."""
        points = self.answers[self.answers["label"] != ""]
        has_problem = (points["problem"] != "") | (points["topic"] == PRODUCT)
        has_topic = (points["topic"] != "") | has_problem
        named = {"topic": has_topic, "problem": has_problem}
        return [level for level, flags in named.items() if flags.sum() >= NEARLY_ALL * len(flags)]

    def weights(self, sentences: int) -> np.ndarray:
        """For each of all sentences, in proportion to 1 / its chance of being drawn. It is 0 outside the sample."""
        drawn = self.answers.drop_duplicates("sentence")
        inverse = 1 / drawn["probability"].astype(float)
        weights = np.zeros(sentences)
        # Ours are chances at one draw, and a user's those of being in the sample.
        weights[drawn["sentence"]] = inverse / inverse.groupby(drawn["input"]).transform("mean")
        return weights


def random_sample(answers: pd.DataFrame, sentences: Sentences, counted: np.ndarray) -> Sample:
    """`answers` are those of `find_answers`, and `counted` the sentences in which the report counts anything."""
    drawn = answers[answers["probability"] != ""]
    inputs = [sentences.input_id]
    if _is_of_these_reviews(drawn["sentence"][drawn["input"] == ""], len(sentences)):
        inputs.append("")
    own = drawn[drawn["input"].isin(inputs) & (drawn["sentence"] >= 0)]
    size = own["sentence"].nunique()
    if drawn.empty:
        return Sample(own, "none of them was drawn at random")
    if not size:
        return Sample(own, "their random sample was drawn from other reviews")
    if size < MIN_SAMPLE:
        return Sample(own, f"it takes {MIN_SAMPLE} sentences drawn at random, and they have {size}")
    # Our own cards favour the complaints, so only a typed sample can be told by this.
    chance_of_only_counted = (len(counted) / len(sentences)) ** size
    if (own["input"] == "").all() and own["sentence"].isin(counted).all() and chance_of_only_counted < IMPLAUSIBLE:
        return Sample(own, "their random sample has no sentence that the model passed over")
    return Sample(own)


def _is_of_these_reviews(typed: pd.Series, sentences: int) -> bool:
    """A sample of last month's export is missing from this one, or lies in one part of it."""
    found = typed[typed >= 0].unique()
    if not len(found) or (typed >= 0).mean() < NEARLY_ALL:
        return False
    covered = (np.ptp(found) + 1) / sentences
    return len(found) * covered ** (len(found) - 1) > IMPLAUSIBLE
