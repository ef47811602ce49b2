"""Group the terms of targets into named topics. A *term* stands for the spellings that differ in case or number."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from scd_hf.problems import PRODUCT, SentenceEncoder
from scd_hf.problems.codebook import IGNORED, fold
from scd_hf.report.targets.forms import group_plurals, terms_of
from scd_hf.report.targets.product import product_names, proper_names

# Clustering is quadratic, so only the commonest terms take part. The others join their nearest.
MAX_CLUSTERED = 3000
# One near neighbour is weaker evidence than a mean, so it must lie within this fraction of the encoder's distance.
NEIGHBOUR_FRACTION = 0.8
# As fractions of all mentions.
LARGE_TOPIC = 0.01
LEADING_TOPIC = 0.025


@dataclass
class Topics:
    of_term: dict[str, str]
    # With a topics file: the terms and the topics that it did not have.
    new_terms: set[str] = field(default_factory=set)
    new_topics: set[str] = field(default_factory=set)


def find_topics(
    targets: pd.DataFrame, encoder: SentenceEncoder, given: Mapping[str, str]
) -> tuple[pd.DataFrame, Topics]:
    """The `targets` with a `term` and a `topic` each. A term keeps its `given` topic.

    An opinion without a target stays only if `given` has it, or its last words: "far too crowded" is "crowded".
    """
    targets = _with_terms(targets, given)
    counts = counts_of(targets["term"])
    topic_of = _with_plurals(given, counts)
    known = set(topic_of)
    topic_of = dict.fromkeys(_product_terms(targets[targets["is_target"]], topic_of), PRODUCT) | topic_of
    rest = [term for term in counts if term not in topic_of]
    groups = [[term] for term in rest]
    if rest and encoder.max_distance:
        joined, groups = _group(rest, counts, topic_of, encoder)
        topic_of |= joined

    # A group is named after its commonest term, as that is most often spelt.
    names = {fold(topic): topic for topic in topic_of.values()}
    for spelling in counts_of(targets["spelling"]):
        names.setdefault(fold(spelling), spelling)
    topic_of |= {term: names.get(group[0], group[0]) for group in groups for term in group}
    topics = Topics(topic_of, counts.keys() - known, {*topic_of.values()} - {*given.values()})
    return targets.assign(topic=recoded(targets["term"], topic_of)), topics if given else Topics(topic_of)


def counts_of(column: pd.Series) -> dict[str, int]:
    """The values that occur, commonest first. Ties go by the alphabet, so that the order of the rows cannot matter."""
    counts = [(value, count) for value, count in column.value_counts().items() if count]
    return dict(sorted(counts, key=lambda pair: (-pair[1], pair[0])))


def recoded(column: pd.Series, new_value: Mapping[str, str]) -> pd.Categorical:
    """A categorical column through a mapping, with no string made for each row. What that lacks is missing."""
    values = pd.Index(sorted(set(new_value.values())), dtype=object)
    codes = values.get_indexer(pd.Index([new_value.get(old) for old in column.cat.categories], dtype=object))
    return pd.Categorical.from_codes(codes[column.cat.codes], values)


def _with_terms(targets: pd.DataFrame, given: Mapping[str, str]) -> pd.DataFrame:
    term_of = {}
    for spelling in counts_of(targets["spelling"][~targets["is_target"]]) if given else ():
        words = fold(spelling).split()
        if ending := next((end for at in range(len(words)) if (end := " ".join(words[at:])) in given), None):
            term_of[spelling] = ending
    targets = targets[targets["is_target"] | targets["spelling"].isin(term_of)]
    term_of |= terms_of(counts_of(targets["spelling"][targets["is_target"]]))
    return targets.assign(term=recoded(targets["spelling"], term_of))


def _with_plurals(given: Mapping[str, str], counts: Mapping[str, int]) -> dict[str, str]:
    """Last month's commonest form may have been the other one."""
    topic_of = dict(given)
    for forms in group_plurals({**dict.fromkeys(given, 1), **counts}) if given else []:
        if topic := next((given[form] for form in forms if form in given), None):
            topic_of.update({form: topic for form in forms if form not in given})
    return topic_of


def _product_terms(targets: pd.DataFrame, given: Mapping[str, str]) -> list[str]:
    has_capital = targets["spelling"].isin([one for one in counts_of(targets["spelling"]) if one[0].isupper()])
    counts, after_this, with_capital, loved = (
        counts_of(targets["term"][chosen])
        for chosen in (targets["is_target"], targets["after_this"], has_capital, targets["is_loved"])
    )
    names = product_names(counts, after_this) | proper_names(counts, with_capital, loved)
    names = {name for name in names if given.get(name, PRODUCT) == PRODUCT}
    return [term for term in counts if term in names or term.rpartition(" ")[2] in names]


def _group(
    terms: list[str], counts: Mapping[str, int], known: Mapping[str, str], encoder: SentenceEncoder
) -> tuple[dict[str, str], list[list[str]]]:
    """The terms, commonest first, that join a known topic, and groups of the others."""
    members = [term for term, topic in known.items() if topic not in (PRODUCT, IGNORED)]
    members = sorted(members, key=lambda term: -counts.get(term, 0))[:MAX_CLUSTERED]
    product = {term for term, topic in known.items() if topic == PRODUCT}
    # The product's name would make "kettle lid" and "kettle handle" look alike.
    bare = [" ".join(word for word in term.split() if word not in product) or term for term in (*terms, *members)]
    vectors, member_vectors = np.split(encoder(bare), [len(terms)])
    nearest = _nearest(vectors, member_vectors, NEIGHBOUR_FRACTION * encoder.max_distance)
    joined = {term: known[members[member]] for term, member in zip(terms, nearest, strict=True) if member >= 0}

    left = np.flatnonzero(nearest < 0)
    weights = np.array([counts[terms[index]] for index in left])
    clusters = _cluster(vectors[left], weights, encoder.max_distance, LARGE_TOPIC * sum(counts.values()))
    groups: dict[int, list[str]] = {}
    for index, cluster in zip(left, clusters, strict=True):
        groups.setdefault(cluster, []).append(terms[index])
    return joined, _joined_by_name(list(groups.values()), counts)


def _joined_by_name(groups: list[list[str]], counts: Mapping[str, int]) -> list[list[str]]:
    """A group whose name holds that of a leading one joins it: "choice of soups" is about "soups"."""
    sizes = {group[0]: sum(counts[term] for term in group) for group in groups}
    least = LEADING_TOPIC * sum(counts.values())
    joined: dict[str, list[str]] = {}
    for group in groups:
        hosts = [word for word in group[0].split() if word in joined and sizes[word] >= least]
        joined.setdefault(max(hosts, key=sizes.__getitem__, default=group[0]), []).extend(group)
    return list(joined.values())


def _cluster(vectors: np.ndarray, weights: np.ndarray, max_distance: float, large: float) -> np.ndarray:
    """Average linkage on cosine distance. Then a small cluster joins a large one whose *mentions* lie near."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(vectors) < 2:
        return np.arange(len(vectors))
    common, rare = vectors[:MAX_CLUSTERED], vectors[MAX_CLUSTERED:]
    distances = squareform(1 - common @ common.T, checks=False).clip(0)
    clusters = fcluster(linkage(distances, "average"), max_distance, "distance") - 1
    neighbours = _nearest(rare, common, NEIGHBOUR_FRACTION * max_distance)
    clusters = np.r_[clusters, np.where(neighbours >= 0, clusters[neighbours], len(common) + np.arange(len(rare)))]

    clusters = np.unique(clusters, return_inverse=True)[1]
    sizes = np.bincount(clusters, weights)
    means = np.zeros((len(sizes), vectors.shape[1]), np.float32)
    np.add.at(means, clusters, vectors * (weights / sizes[clusters]).astype(np.float32)[:, None])
    hosts = np.flatnonzero(sizes >= large)
    host = _nearest(means, means[hosts], max_distance)
    return np.where((host >= 0) & (sizes < large), np.r_[hosts, -1][host], np.arange(len(sizes)))[clusters]


def _nearest(vectors: np.ndarray, others: np.ndarray, max_distance: float) -> np.ndarray:
    """For each vector, the index of the nearest of `others`, or -1 if none is near enough."""
    found = np.full(len(vectors), -1)
    for start in range(0, len(vectors) if len(others) else 0, 1000):
        similarity = vectors[start : start + 1000] @ others.T
        found[start : start + 1000] = np.where(similarity.max(1) >= 1 - max_distance, similarity.argmax(1), -1)
    return found
