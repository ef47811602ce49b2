"""Apply a codebook: give each statement its topic, and then a problem within that topic."""

import pandas as pd

from scd_hf.problems.calibration import calibrate
from scd_hf.problems.classifier import Classifier
from scd_hf.problems.codebook import IGNORED, OTHER, Codebook
from scd_hf.problems.encoder import SentenceEncoder
from scd_hf.problems.mentions import blocks_of_reviews, read_mentions

BLOCK_SIZE = 10_000


def apply_codebook(codebook: Codebook, statements: pd.DataFrame, encoder: SentenceEncoder) -> pd.DataFrame:
    """Place each statement in the codebook.

    Args:
        codebook: From `find_codebook` or `read_codebook`.
        statements: A row for each, with `review`, `text` and `label`. `targets` may list the words that it judges.
        encoder: From `choose_encoder`.

    Returns:
        The statements with a `topic` and a `problem`, under their own index. One whose targets belong to several
        topics has a row for each. What fits no row has `(other)`, and a bare verdict has the problem "".
    """
    numbered = statements.reset_index(drop=True)
    codebook = calibrate(codebook, numbered, encoder)
    encoder = encoder.without(codebook.product_words)
    classifier = Classifier(codebook, encoder)
    parts = []
    for block in blocks_of_reviews(numbered, BLOCK_SIZE):
        mentions = read_mentions(block, encoder)
        topics, problems = classifier.place(mentions)
        places = pd.DataFrame({"topic": topics, "problem": problems}, dtype=object)
        parts.append(_distinct(places.assign(statement=mentions.column("statement"))))
    places = pd.concat(parts).sort_values("statement", kind="stable")
    return statements.iloc[places["statement"]].assign(topic=places["topic"].array, problem=places["problem"].array)


def _distinct(places: pd.DataFrame) -> pd.DataFrame:
    """A statement is in the rest only if none of its targets has a topic."""
    places = places[places["topic"] != IGNORED].drop_duplicates()
    is_rest = places["topic"] == OTHER
    return places[~is_rest | ~places["statement"].isin(places["statement"][~is_rest])]
