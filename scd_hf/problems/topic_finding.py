"""Find topics: broad clusters of statements on one subject, named by their targets."""

import math
from collections.abc import Iterator
from dataclasses import replace

from scd_hf.problems.classifier import Rows
from scd_hf.problems.clustering import consensus_clusters
from scd_hf.problems.codebook import OTHER, RESERVED, Category, Codebook, fold
from scd_hf.problems.encoder import unit
from scd_hf.problems.sample import MIN_NEW_REVIEWS, Sample
from scd_hf.problems.topic_names import topic_name, topic_terms, word_counts

# Each run of k-means splits n statements into √(3n) clusters, within these bounds. Their consensus has fewer.
MIN_CLUSTERS, MAX_CLUSTERS = 5, 28
MIN_SHARE_OF_SAMPLE = 0.01
# A statement is about a topic from this similarity on.
TOPIC_SIMILARITY = 0.45
# A cluster that is more like one of the codebook's rows is not new.
MAX_NEW_TOPIC_SIMILARITY = 0.65


def new_topics(sample: Sample, codebook: Codebook) -> Iterator[Category]:
    """A row for each cluster that the codebook lacks, the largest first.

    Rows of one name are one topic, so the praise and the complaints of "food" meet.
    """
    mentions = sample.mentions
    known = Rows(sample.rows_that_take_it(codebook), sample.encoder).prototypes
    fewest = max(MIN_SHARE_OF_SAMPLE * len(mentions), MIN_NEW_REVIEWS if len(known) else sample.min_reviews)
    names = [name for name in codebook.topics if name not in RESERVED]
    all_uses = word_counts(mentions)
    k = min(max(math.isqrt(3 * len(mentions)), MIN_CLUSTERS), MAX_CLUSTERS)

    for cluster in consensus_clusters(mentions.subjects, k):
        members = mentions[cluster]
        centre = unit(members.subjects.sum(0))
        if len(members) < fewest or (known @ centre).max(initial=-1) > MAX_NEW_TOPIC_SIMILARITY:
            continue
        terms = topic_terms(members, all_uses, sample.words, sample.encoder)
        # A cluster without a name keeps its row, or its statements would swell the nearest topic.
        name = topic_name(terms, names, sample.encoder) if terms else OTHER
        row = sample.row(name, "", members, centre, TOPIC_SIMILARITY)
        if name not in (*names, OTHER):
            names.append(name)
            # "A poor choice of drinks" may lie nearer to the complaints of food, but its target settles it.
            if fold(terms[0]) in map(fold, members.column("target")):
                row = replace(row, targets=(terms[0],))
        yield row
