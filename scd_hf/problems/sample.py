"""What topics and problems are found in, and how a group that was found becomes a row of the codebook."""

from dataclasses import dataclass

import numpy as np

from scd_hf.problems.clustering import exemplars
from scd_hf.problems.codebook import Category, Codebook, as_cell
from scd_hf.problems.encoder import SentenceEncoder
from scd_hf.problems.mentions import Mentions
from scd_hf.problems.words import WordUse

# What is added to an earlier codebook has at least so many reviews.
MIN_NEW_REVIEWS = 5
MAX_EXAMPLES = 12
# An Excel cell holds 32,767 characters.
MAX_EXAMPLE_CHARACTERS = 2000


@dataclass
class Sample:
    """A sample of the complaints, or of the praise, without the bare verdicts.

    Attributes:
        mentions: The sample.
        label: `NEG` or `POS`.
        words: How the file uses its words.
        encoder: The one that made the vectors.
        min_reviews: The smallest topic or problem.
    """

    mentions: Mentions
    label: str
    words: WordUse
    encoder: SentenceEncoder
    min_reviews: int

    def rows_that_take_it(self, codebook: Codebook) -> list[Category]:
        return [row for row in codebook.categories if row.label in ("", self.label)]

    def row(self, name: str, topic: str, members: Mentions, centre: np.ndarray, min_similarity: float) -> Category:
        """Its examples are the `members` that together stand for the `centre`."""
        texts = members.column("text")[exemplars(members.vectors, centre, MAX_EXAMPLES)]
        cells = (as_cell(text)[:MAX_EXAMPLE_CHARACTERS] for text in texts)
        examples = tuple(cell for cell in cells if cell)
        return Category(name, "", examples, self.label, topic, min_similarity=min_similarity, found_as=name)
