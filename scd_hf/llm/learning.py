"""Past the limit, a regression learns from the model's answers, and places the statements that the model never saw."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from scd_hf.llm.choices import Place
from scd_hf.problems.codebook import OTHER
from scd_hf.problems.encoder import SentenceEncoder
from scd_hf.problems.mentions import blocks_of_reviews, read_mentions
from scd_hf.problems.softmax import fit_softmax

# The standard deviations of the priors on the weights and on the bias.
# With these, the chances were about as high as the share of right guesses.
PRIOR_SPREADS = 3.0, 3.0
# A problem's count is a floor, so it takes only the statements that more likely make it than not.
MIN_PROBLEM_CHANCE = 0.5
BLOCK = 10_000
# The class of statements that count for nothing.
NOWHERE = Place("", "", "")


def guess_places(statements: pd.DataFrame, answers: dict[int, list[Place]], encoder: SentenceEncoder) -> pd.DataFrame:
    """For each of the statements that has no answer: `label`, `topic`, `problem`, and the `chance` of being right.

    The topic is "" for one that counts for nothing. Complaints and praise each have a regression of their own.
    """
    guesses = []
    for label, side in statements.groupby("label", observed=True):
        answered = side.index[side.index.isin(list(answers))]
        places = [next(iter(answers[row]), NOWHERE) for row in answered]
        if not places:
            guesses.append(side[[]].assign(label=label, topic=OTHER, problem=OTHER, chance=0.0))
            continue
        classes = sorted(set(places))
        with_answers = side[side["review"].isin(side["review"][answered])]
        vectors = _vectors(with_answers, encoder)[with_answers.index.get_indexer(answered)]
        wanted = np.array([classes.index(place) for place in places])
        weights = fit_softmax(vectors, np.zeros((len(places), len(classes))), wanted, *PRIOR_SPREADS)
        for block in blocks_of_reviews(side, BLOCK):
            chances = softmax(_vectors(block, encoder) @ weights[:, :-1].T + weights[:, -1], axis=1)
            guesses.append(_likeliest(chances, classes).set_axis(block.index).drop(index=answered, errors="ignore"))
    return pd.concat(guesses)


def _vectors(statements: pd.DataFrame, encoder: SentenceEncoder) -> np.ndarray:
    """One for each statement, drawn towards the rest of its review."""
    return read_mentions(statements[["review", "text", "label"]], encoder).subjects


def _likeliest(chances: np.ndarray, classes: list[Place]) -> pd.DataFrame:
    """The likeliest topic, and then the likeliest problem within it."""
    table = pd.DataFrame(classes, dtype=object)
    topic_of_class = table.groupby(["label", "topic"]).ngroup().to_numpy()
    is_in_topic = np.eye(topic_of_class.max() + 1)[topic_of_class]
    likeliest_topics = (chances @ is_in_topic).argmax(1)
    within_topic = chances * (topic_of_class == likeliest_topics[:, None])
    guesses = table.iloc[within_topic.argmax(1)].assign(chance=within_topic.max(1))
    is_unsure = (guesses["chance"] < MIN_PROBLEM_CHANCE) & (guesses["problem"] != "")
    return guesses.assign(problem=guesses["problem"].mask(is_unsure, OTHER))
