"""Group wordings into named topics."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from scd_hf.report.embedding import Embedder, NotDownloaded
from scd_hf.report.forms import fold, group_plurals
from scd_hf.report.mentions import Mentions, counts_of
from scd_hf.report.product import AFFECTION, VERDICTS, product_names, proper_names

logger = logging.getLogger(__name__)

PRODUCT = "(product)"
IGNORED = "(ignore)"
# Clustering is quadratic, so only the commonest wordings take part. The others join their nearest.
MOST_CLUSTERED = 3000
# One near neighbour is weaker evidence than a mean, so it must lie within this share of the reach.
NEIGHBOUR_REACH = 0.8
LARGE_TOPIC_SHARE = 0.01
LEADING_TOPIC_SHARE = 0.025


@dataclass
class Topics:
    of_wording: dict[str, str]
    # With a topics file: the wordings and the topics that it did not have.
    new_wordings: set[str] = field(default_factory=set)
    new_topics: set[str] = field(default_factory=set)
    by_meaning: bool = True


def find_topics(mentions: Mentions, embedder: Embedder | None, given: Mapping[str, str]) -> tuple[Mentions, Topics]:
    """Keeps the `given` topic of a wording. The mentions come back with a `topic` each, and with some more:

    "The kettle is noisy" speaks of the product, but also of noise, just as "Noisy!" does.
    """
    topic_of = _with_plurals(given, counts_of(mentions.table["wording"]))
    targets = mentions.table[mentions.table["is_target"]]
    as_target = counts_of(targets["wording"])
    loved = mentions.opinions["mention"][mentions.opinions["spelling"].str.match(AFFECTION, case=False)]
    after_this, with_capital, is_loved = (
        counts_of(targets["wording"][chosen])
        for chosen in (targets["after_this"], targets["spelling"].str.match("[A-Z]"), targets.index.isin(loved))
    )
    names = product_names(as_target, after_this) | proper_names(as_target, with_capital, is_loved)
    names = {name for name in names if topic_of.get(name, PRODUCT) == PRODUCT}
    topic_of = {name: PRODUCT for name in as_target if name in names or name.rpartition(" ")[2] in names} | topic_of
    product = [wording for wording, topic in topic_of.items() if topic == PRODUCT]
    mentions = mentions.with_opinions_of(mentions.table["is_target"] & mentions.table["wording"].isin(product))

    counts = counts_of(mentions.table["wording"])
    opinions = {wording for wording, count in counts.items() if count > 2 * as_target.get(wording, 0)}
    topic_of = dict.fromkeys(opinions.intersection(VERDICTS), PRODUCT) | topic_of
    rest = [wording for wording in counts if wording not in topic_of]
    groups, by_meaning = [[wording] for wording in rest], not rest
    if rest and embedder:
        try:
            joined, groups = _group(rest, counts, opinions, topic_of, embedder)
            topic_of, by_meaning = topic_of | joined, True
        except NotDownloaded as error:
            logger.warning("%s, so topics join only case and plural forms", error)
    topic_of |= _named(groups, mentions, taken=topic_of)

    mentions.table["topic"] = mentions.table["wording"].map(topic_of).astype("category")
    topics = Topics(topic_of, by_meaning=by_meaning)
    if given:
        topics.new_wordings = counts.keys() - _with_plurals(given, counts).keys()
        topics.new_topics = {*topic_of.values()} - {*given.values()}
    return mentions, topics


def _with_plurals(given: Mapping[str, str], counts: Mapping[str, int]) -> dict[str, str]:
    """Last month's commonest form may have been the other one."""
    topic_of = dict(given)
    for forms in group_plurals({**dict.fromkeys(given, 1), **counts}) if given else []:
        if topic := next((given[form] for form in forms if form in given), None):
            topic_of.update({form: topic for form in forms if form not in given})
    return topic_of


def _group(
    wordings: list[str], counts: Mapping[str, int], opinions: set[str], known: Mapping[str, str], embedder: Embedder
) -> tuple[dict[str, str], list[list[str]]]:
    """The wordings, commonest first, that join a known topic, and groups of the others."""
    members = [wording for wording, topic in known.items() if topic not in (PRODUCT, IGNORED)]
    members = sorted(members, key=lambda wording: -counts.get(wording, 0))[:MOST_CLUSTERED]
    product = {wording for wording, topic in known.items() if topic == PRODUCT} - opinions - {*VERDICTS}
    vectors, member_vectors, verdict_vectors = np.split(
        embedder([*(_without(product, wording) for wording in (*wordings, *members)), *VERDICTS]),
        [len(wordings), len(wordings) + len(members)],
    )
    near = NEIGHBOUR_REACH * embedder.reach
    joined = {}
    for wording, verdict, member in zip(
        wordings, _nearest(vectors, verdict_vectors, near), _nearest(vectors, member_vectors, near), strict=True
    ):
        if verdict >= 0 and wording in opinions:
            joined[wording] = PRODUCT
        elif member >= 0:
            joined[wording] = known[members[member]]

    left = [index for index, wording in enumerate(wordings) if wording not in joined]
    weights = np.array([counts[wordings[index]] for index in left])
    clusters = _cluster(vectors[left], weights, embedder.reach, LARGE_TOPIC_SHARE * sum(counts.values()))
    groups: dict[int, list[str]] = {}
    for index, cluster in zip(left, clusters, strict=True):
        groups.setdefault(cluster, []).append(wordings[index])
    return joined, _joined_by_name(list(groups.values()), counts)


def _without(product: set[str], wording: str) -> str:
    """The product's name would make "kettle lid" and "kettle handle" look alike."""
    return " ".join(word for word in wording.split() if word not in product) or wording


def _joined_by_name(groups: list[list[str]], counts: Mapping[str, int]) -> list[list[str]]:
    """A group whose name holds that of a leading one joins it: "choice of soups" is about "soups"."""
    sizes = {group[0]: sum(counts[wording] for wording in group) for group in groups}
    least = LEADING_TOPIC_SHARE * sum(counts.values())
    joined: dict[str, list[str]] = {}
    for group in groups:
        hosts = [word for word in group[0].split() if word in joined and sizes[word] >= least]
        joined.setdefault(max(hosts, key=sizes.__getitem__, default=group[0]), []).extend(group)
    return list(joined.values())


def _cluster(vectors: np.ndarray, weights: np.ndarray, reach: float, large: float) -> np.ndarray:
    """Average linkage on cosine distance. Then a small cluster joins a large one whose *mentions* lie within reach."""
    if len(vectors) < 2:
        return np.arange(len(vectors))
    common, rare = vectors[:MOST_CLUSTERED], vectors[MOST_CLUSTERED:]
    distances = squareform(1 - common @ common.T, checks=False).clip(0)
    clusters = fcluster(linkage(distances, "average"), reach, "distance") - 1
    neighbours = _nearest(rare, common, NEIGHBOUR_REACH * reach)
    clusters = np.r_[clusters, np.where(neighbours >= 0, clusters[neighbours], len(common) + np.arange(len(rare)))]

    clusters = np.unique(clusters, return_inverse=True)[1]
    sizes = np.bincount(clusters, weights)
    means = np.zeros((len(sizes), vectors.shape[1]), np.float32)
    np.add.at(means, clusters, vectors * (weights / sizes[clusters]).astype(np.float32)[:, None])
    hosts = np.flatnonzero(sizes >= large)
    host = _nearest(means, means[hosts], reach)
    return np.where((host >= 0) & (sizes < large), np.r_[hosts, -1][host], np.arange(len(sizes)))[clusters]


def _nearest(vectors: np.ndarray, others: np.ndarray, reach: float) -> np.ndarray:
    """For each vector, the index of the nearest of `others`, or -1 if none is within `reach`."""
    found = np.full(len(vectors), -1)
    for start in range(0, len(vectors) if len(others) else 0, 1000):
        similarity = vectors[start : start + 1000] @ others.T
        found[start : start + 1000] = np.where(similarity.max(1) >= 1 - reach, similarity.argmax(1), -1)
    return found


def _named(groups: Sequence[list[str]], mentions: Mentions, taken: Mapping[str, str]) -> dict[str, str]:
    """A group is named after its commonest wording, as that is most often spelt."""
    names = {fold(topic): topic for topic in taken.values()}
    for spelling in counts_of(mentions.table["spelling"]):
        names.setdefault(fold(spelling), spelling)
    return {wording: names.get(group[0], group[0]) for group in groups for wording in group}
