"""The topics of targets as a codebook, for `--topics` and for a model without polarity."""

from collections import defaultdict

import pandas as pd

from scd_hf.problems.codebook import PRODUCT, RESERVED, VERDICT, Category, Codebook
from scd_hf.report.targets.topics import Topics, counts_of

# A statement without a target is compared with the commonest terms of the leading topics.
LEADING_TOPICS = 100
COMMONEST_TERMS = 3


def codebook_of_targets(targets: pd.DataFrame, topics: Topics) -> Codebook:
    """A row for each topic that is mentioned, with its terms as `targets`. The commonest come first."""
    terms_of: dict[str, list[str]] = defaultdict(list)
    for term in counts_of(targets["term"]):
        terms_of[topics.of_term[term]].append(term)
    rows = []
    for rank, topic in enumerate(counts_of(targets["topic"])):
        terms = tuple(terms_of[topic])
        examples = terms[:COMMONEST_TERMS] if rank < LEADING_TOPICS and topic not in RESERVED else ()
        rows.append(Category(topic, examples=examples, targets=terms))
    return Codebook((*rows, Category(VERDICT, topic=PRODUCT)))
