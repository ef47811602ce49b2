"""Find the topics and the problems in statements, and write them down as a codebook."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from scd_hf.problems.calibration import calibrate
from scd_hf.problems.classifier import Classifier, Rows
from scd_hf.problems.clustering import consensus_clusters, exemplars
from scd_hf.problems.codebook import (
    IGNORED,
    LABELS,
    OTHER,
    PRODUCT,
    PRODUCT_WORDS,
    RESERVED,
    VERDICT,
    Category,
    Codebook,
    as_cell,
    fold,
)
from scd_hf.problems.encoder import SentenceEncoder, unit
from scd_hf.problems.key_points import KEY_POINT_SIMILARITY, key_points
from scd_hf.problems.mentions import Mentions, read_mentions, sample_of_reviews
from scd_hf.problems.problem_names import best_name, heading
from scd_hf.problems.product import product_words
from scd_hf.problems.topic_names import topic_name, topic_terms, word_counts
from scd_hf.problems.words import WordUse

MAX_PROBLEMS = 30
# Clustering is quadratic, so it reads this many complaints, and as much praise. Counting then reads everything.
MAX_CLUSTERED = 2500
# The number of clusters is the square root of the number of statements, within these bounds.
MIN_CLUSTERS, MAX_CLUSTERS = 5, 20
TOPIC_SIMILARITY = 0.45
# As shares of the complaints, or of the praise.
MIN_TOPIC_SHARE = 0.01
MIN_PROBLEM_SHARE = 0.003
# In a file of so few statements, even one makes a topic or a problem.
SMALL_FILE = 50
VAGUE_LOG_ODDS = -1.7
# What is added to an earlier codebook has at least so many reviews. A new topic is less like any row than this.
MIN_NEW_REVIEWS = 5
MAX_NEW_TOPIC_SIMILARITY = 0.65
EXAMPLES = 12
# An Excel cell holds 32,767 characters.
MAX_EXAMPLE_CHARACTERS = 2000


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
    sample = sample_of_reviews(statements.reset_index(drop=True))
    words = WordUse(sample["text"], encoder, names)
    codebook = (
        calibrate(given, statements, encoder) if given else _empty_codebook(product_words(sample, words, encoder))
    )
    encoder = encoder.without(codebook.product_words)
    mentions = read_mentions(sample, encoder)
    is_own_list = bool(codebook.own_topics) and codebook.own_topics >= set(codebook.topics) - {OTHER, PRODUCT}
    for label, most in zip(LABELS, (max_problems, math.ceil(max_problems / 2)), strict=True):
        side = mentions[np.flatnonzero((mentions.column("label") == label) & ~mentions.is_verdict)[:MAX_CLUSTERED]]
        finder = _Finder(side, label, words, encoder, min_reviews=1 if len(sample) <= SMALL_FILE else 2)
        if not is_own_list:
            codebook = codebook.extended(finder.topics(codebook))
        codebook = codebook.extended(islice(finder.problems(codebook), most))
    return codebook


def _empty_codebook(words: tuple[str, ...]) -> Codebook:
    codebook = Codebook((Category(VERDICT, topic=PRODUCT),))
    return codebook.extended([Category(PRODUCT_WORDS, examples=words)]) if words else codebook


@dataclass
class _Finder:
    """For the complaints, or for the praise. It finds what a codebook does not have yet, the largest first."""

    mentions: Mentions
    label: str
    words: WordUse
    encoder: SentenceEncoder
    min_reviews: int

    def topics(self, codebook: Codebook) -> Iterator[Category]:
        """Clusters of one name are one topic, so praise and complaints of "food" meet."""
        known = Rows(self._rows_for_label(codebook), self.encoder).prototypes
        fewest = max(MIN_TOPIC_SHARE * len(self.mentions), MIN_NEW_REVIEWS if len(known) else self.min_reviews)
        names = [name for name in codebook.topics if name not in RESERVED]
        all_uses = word_counts(self.mentions)
        k = min(max(math.isqrt(len(self.mentions)), MIN_CLUSTERS), MAX_CLUSTERS)
        for cluster in consensus_clusters(self.mentions.subjects, k):
            members = self.mentions[cluster]
            centre = unit(members.subjects.sum(0))
            if len(members) < fewest or (known @ centre).max(initial=-1) > MAX_NEW_TOPIC_SIMILARITY:
                continue
            # A cluster without a name keeps its row, or its statements would swell the nearest topic.
            terms = topic_terms(members, all_uses, self.words, self.encoder)
            name = topic_name(terms, names, self.encoder) if terms else OTHER
            row = self._row(name, "", members, centre, TOPIC_SIMILARITY)
            if name not in (*names, OTHER):
                names.append(name)
                # "A poor choice of drinks" may lie nearer to the complaints of food, but its target settles it.
                if fold(terms[0]) in map(fold, members.column("target")):
                    row = replace(row, targets=(terms[0],))
            yield row

    def problems(self, codebook: Codebook) -> Iterator[Category]:
        topics, problems = Classifier(codebook, self.encoder).place(self.mentions)
        is_candidate = (problems != "") & (topics != IGNORED)
        is_candidate &= ~self.mentions.table["statement"].duplicated().to_numpy()
        mentions, topics, problems = self.mentions[is_candidate], topics[is_candidate], problems[is_candidate]
        earlier = [row for row in self._rows_for_label(codebook) if row.topic]
        fewest = max(MIN_PROBLEM_SHARE * len(mentions), self.min_reviews)
        # Beside an earlier report's problems, a new one must be larger than half of them.
        if sizes := [_reviews(mentions[problems == row.name]) for row in earlier if row.is_problem and row.found_as]:
            fewest = max(MIN_NEW_REVIEWS, float(np.median(sizes)) + 1)

        taken = {fold(row.name) for row in codebook.categories}
        name_vectors: list[np.ndarray] = []
        for centre, near in key_points(mentions.vectors, Rows(earlier, self.encoder).prototypes, self.encoder.scale):
            if len(near) < fewest:
                return
            members = mentions[near]
            number = None if self._is_vague(members) else best_name(members, _commonest(topics[near]), self.words)
            if number is None:
                continue
            name, vector = heading(members.column("text")[number]), members.vectors[number]
            if fold(name) in taken or any(vector @ other >= KEY_POINT_SIMILARITY for other in name_vectors):
                continue
            # Halfway to the name, so that what is counted says what the name says.
            middle = unit(centre + vector)
            alike = near[members.vectors @ middle / self.encoder.scale >= KEY_POINT_SIMILARITY]
            topic = _commonest(topics[alike])
            members = mentions[alike[topics[alike] == topic]]
            if _reviews(members) >= fewest:
                taken.add(fold(name))
                name_vectors.append(vector)
                yield self._row(name, topic, members, middle, KEY_POINT_SIMILARITY)

    def _rows_for_label(self, codebook: Codebook) -> list[Category]:
        return [row for row in codebook.categories if row.label in ("", self.label)]

    def _is_vague(self, members: Mentions) -> bool:
        """Whether they are little more than bare verdicts. Without an adapter, all log-odds lie nearer to 0."""
        usual = np.median(self.mentions.verdict_odds)
        return bool(members.verdict_odds.mean() > max(VAGUE_LOG_ODDS, usual / 3))

    def _row(self, name: str, topic: str, members: Mentions, centre: np.ndarray, min_similarity: float) -> Category:
        texts = [as_cell(text)[:MAX_EXAMPLE_CHARACTERS] for text in members.column("text")]
        examples = tuple(texts[number] for number in exemplars(members.vectors, centre, EXAMPLES) if texts[number])
        return Category(name, "", examples, self.label, topic, min_similarity=min_similarity, found_as=name)


def _reviews(mentions: Mentions) -> int:
    return mentions.table["review"].nunique()


def _commonest(topics: np.ndarray) -> str:
    return Counter(topics).most_common(1)[0][0]
