"""Find the topics and the problems in statements, and write them down as a codebook."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pandas as pd

from scd_hf.problems.calibration import calibrate
from scd_hf.problems.classifier import Classifier, Rows
from scd_hf.problems.clustering import consensus_clusters, exemplars
from scd_hf.problems.codebook import IGNORED, LABELS, OTHER, PRODUCT, VERDICT, Category, Codebook, as_cell, fold
from scd_hf.problems.counting import SAMPLE_SIZE
from scd_hf.problems.encoder import SentenceEncoder, unit
from scd_hf.problems.key_points import KEY_POINT_SIMILARITY, key_points
from scd_hf.problems.mentions import Mentions, read_mentions, sample_of_reviews
from scd_hf.problems.naming import Namer

MAX_PROBLEMS = 30
# Clustering is quadratic, so it reads this many complaints, and as much praise. Counting then reads everything.
MAX_CLUSTERED = 3000
CLUSTERS = 20
TOPIC_SIMILARITY = 0.5
# As shares of the complaints, or of the praise.
MIN_TOPIC_SHARE = 0.01
MIN_PROBLEM_SHARE = 0.003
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
    mentions = read_mentions(sample_of_reviews(statements.reset_index(drop=True), SAMPLE_SIZE), encoder)
    namer = Namer(mentions, encoder, names)
    codebook = calibrate(given or Codebook((Category(VERDICT, topic=PRODUCT),)), mentions, encoder)
    is_own_list = bool(codebook.own_topics) and codebook.own_topics >= set(codebook.topics) - {OTHER, PRODUCT}
    for label, most in zip(LABELS, (max_problems, math.ceil(max_problems / 2)), strict=True):
        side = mentions[np.flatnonzero((mentions.column("label") == label) & ~mentions.is_verdict)[:MAX_CLUSTERED]]
        if not is_own_list:
            codebook = codebook.extended(_topics(side, label, codebook, namer, encoder))
        codebook = codebook.extended(islice(_problems(side, label, codebook, namer, encoder), most))
    return codebook


def _topics(
    mentions: Mentions, label: str, codebook: Codebook, namer: Namer, encoder: SentenceEncoder
) -> Iterator[Category]:
    """Clusters whose names begin with the same term are one topic, so praise and complaints of "food" meet."""
    known = Rows([row for row in codebook.categories if row.label in ("", label)], encoder).prototypes
    fewest = max(MIN_TOPIC_SHARE * len(mentions), MIN_NEW_REVIEWS if len(known) else 1)
    name_of_term = {fold(name.partition(", ")[0]): name for name in codebook.topics}
    for cluster in consensus_clusters(mentions.subjects, CLUSTERS):
        members = mentions[cluster]
        centre = unit(members.subjects.sum(0))
        if len(members) < fewest or (known @ centre).max(initial=-1) > MAX_NEW_TOPIC_SIMILARITY:
            continue
        if encoder.verdict_odds(centre) > 0:
            name, topic = VERDICT, PRODUCT
        elif terms := namer.topic_terms(members):
            name, topic = name_of_term.setdefault(fold(terms[0]), ", ".join(terms)), ""
        else:
            name, topic = OTHER, ""
        yield Category(name, "", _examples(members, centre), label, topic, (), TOPIC_SIMILARITY, name)


def _problems(
    mentions: Mentions, label: str, codebook: Codebook, namer: Namer, encoder: SentenceEncoder
) -> Iterator[Category]:
    """The largest first. Beside earlier problems, a new one must be larger than half of them."""
    classifier = Classifier(codebook, encoder)
    topics, problems = classifier.place(mentions)
    is_candidate = (problems != "") & (topics != IGNORED) & ~mentions.table["statement"].duplicated().to_numpy()
    mentions, topics, problems = mentions[is_candidate], topics[is_candidate], problems[is_candidate]
    fewest = max(1, MIN_PROBLEM_SHARE * len(mentions))
    earlier = [row for row in codebook.categories if row.topic and row.name != VERDICT and row.label in ("", label)]
    if sizes := [_reviews(mentions[problems == row.name]) for row in earlier if row.found_as]:
        fewest = max(MIN_NEW_REVIEWS, float(np.median(sizes)) + 1)

    taken = {fold(row.name) for row in codebook.categories}
    for centre, near in key_points(mentions.vectors, Rows(earlier, encoder).prototypes, encoder.scale):
        if len(near) < fewest:
            return
        topic = Counter(topics[near]).most_common(1)[0][0]
        members = mentions[near[topics[near] == topic]]
        if _reviews(members) < fewest or encoder.verdict_odds(centre) > 0:
            continue
        name = namer.problem_name(members, centre, topic)
        if name and fold(name) not in taken:
            taken.add(fold(name))
            yield Category(name, "", _examples(members, centre), label, topic, (), KEY_POINT_SIMILARITY, name)


def _reviews(mentions: Mentions) -> int:
    return mentions.table["review"].nunique()


def _examples(members: Mentions, centre: np.ndarray) -> tuple[str, ...]:
    texts = [as_cell(text)[:MAX_EXAMPLE_CHARACTERS] for text in members.column("text")]
    return tuple(filter(None, (texts[number] for number in exemplars(members.vectors, centre, EXAMPLES))))
