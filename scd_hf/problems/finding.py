"""Find the topics and the problems in statements, and write them down as a codebook."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from scd_hf.problems.calibration import calibrate
from scd_hf.problems.codebook import LABELS, OTHER, PRODUCT, PRODUCT_WORDS, VERDICT, Category, Codebook
from scd_hf.problems.encoder import SentenceEncoder
from scd_hf.problems.mentions import read_mentions, sample_of_reviews
from scd_hf.problems.problem_finding import new_problems
from scd_hf.problems.product import product_words
from scd_hf.problems.sample import Sample
from scd_hf.problems.topic_finding import new_topics
from scd_hf.problems.words import WordUse
from scd_hf.storage.fingerprints import fingerprint

MAX_PROBLEMS = 30
# Clustering is quadratic, so it reads this many complaints, and as much praise. Counting then reads everything.
MAX_CLUSTERED = 2500
# In a file of so few statements, even one makes a topic or a problem.
SMALL_FILE = 50
FINGERPRINT_LENGTH = 12


def find_codebook(
    statements: pd.DataFrame,
    encoder: SentenceEncoder,
    given: Codebook | None = None,
    names: Iterable[str] = (),
    max_problems: int = MAX_PROBLEMS,
) -> Codebook:
    """Find the topics of the statements, and the problems and kinds of praise under each.

    Args:
        statements: A row for each, with `review`, `text` and `label`. `targets` may list the words that it judges,
            and `score` say how sure the tagger is.
        encoder: From `choose_encoder`.
        given: Rows to keep. A user's own list of topics gains only problems, and an earlier codebook what is new.
        names: Words that are to name nothing, such as those of shops.
        max_problems: How many problems to find in all. There are half as many kinds of praise.

    Returns:
        The codebook, for `apply_codebook`. The order of the reviews does not change it.
    """
    drawn = sample_of_reviews(statements.reset_index(drop=True))
    words = WordUse(drawn["text"], encoder, names)
    codebook = given or _empty_codebook(product_words(drawn, words, encoder))
    codebook = calibrate(codebook, statements, encoder)
    found_in = fingerprint(drawn["text"].tolist())[:FINGERPRINT_LENGTH]
    if codebook.found_in == found_in:  # So a codebook gives the same counts again, and a deleted row stays away.
        return codebook
    encoder = encoder.without(codebook.product_words)
    mentions = read_mentions(drawn, encoder)
    min_reviews = 1 if len(drawn) <= SMALL_FILE else 2
    is_own_list = bool(codebook.own_topics) and codebook.own_topics >= set(codebook.topics) - {OTHER, PRODUCT}

    for label, most in zip(LABELS, (max_problems, math.ceil(max_problems / 2)), strict=True):
        chosen = np.flatnonzero((mentions.column("label") == label) & ~mentions.is_verdict)[:MAX_CLUSTERED]
        sample = Sample(mentions[chosen], label, words, encoder, min_reviews)
        if not is_own_list:
            codebook = codebook.extended(new_topics(sample, codebook))
        codebook = codebook.extended(islice(new_problems(sample, codebook), most))
    return replace(codebook, found_in=found_in)


def _empty_codebook(words: tuple[str, ...]) -> Codebook:
    codebook = Codebook((Category(VERDICT, topic=PRODUCT),))
    return codebook.extended([Category(PRODUCT_WORDS, examples=words)]) if words else codebook
