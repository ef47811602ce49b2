"""Find problems: the key points of the statements, each named by one of them and put under its topic."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from scd_hf.problems.classifier import Classifier, Rows
from scd_hf.problems.codebook import IGNORED, OTHER, RESERVED, Category, Codebook, fold
from scd_hf.problems.encoder import unit
from scd_hf.problems.key_points import KEY_POINT_SIMILARITY, key_points
from scd_hf.problems.mentions import Mentions
from scd_hf.problems.problem_names import best_name, name_of
from scd_hf.problems.sample import MIN_NEW_REVIEWS, Sample

MIN_SHARE_OF_SAMPLE = 0.003
# Statements whose mean log-odds of being a bare verdict are higher say too little.
VAGUE_LOG_ODDS = -1.7
# Statements whose mean score from the tagger is under this share of the sample's median are mostly misread.
MIN_RELATIVE_SCORE = 0.85
# A problem without a topic needs targets in this share of its statements. "It does not work" names nothing to fix.
MIN_SHARE_WITH_TARGET = 1 / 3


def new_problems(sample: Sample, codebook: Codebook) -> Iterator[Category]:
    """A row for each key point that the codebook lacks, the largest first."""
    mentions, topics, problems = _placed_statements(sample, codebook)
    earlier = [row for row in sample.rows_that_take_it(codebook) if row.topic or _is_of_dropped_topic(row)]
    fewest = max(MIN_SHARE_OF_SAMPLE * len(mentions), sample.min_reviews)
    # Beside an earlier report's problems, a new one must be larger than half of them.
    if sizes := [_reviews(mentions[problems == row.name]) for row in earlier if row.is_problem and row.found_as]:
        fewest = max(MIN_NEW_REVIEWS, float(np.median(sizes)) + 1)
    names = {fold(row.name) for row in codebook.categories}
    name_vectors = [*sample.encoder(row.found_as or row.name for row in earlier)]
    scale = sample.encoder.scale

    for centre, near in key_points(mentions.vectors, Rows(earlier, sample.encoder).prototypes, scale):
        if len(near) < fewest:
            return
        members = mentions[near]
        if _is_vague(members, sample) or _is_doubted(members, sample):
            continue
        number = best_name(members, _commonest(topics[near]), sample.words)
        if number is None:
            continue
        name, name_vector = name_of(number, members), members.vectors[number]
        if fold(name) in names or any(name_vector @ other >= KEY_POINT_SIMILARITY for other in name_vectors):
            continue

        # Halfway to the name, so that what is counted says what the name says.
        centre = unit(centre + name_vector)
        near = near[members.vectors @ centre / scale >= KEY_POINT_SIMILARITY]
        topic = _commonest(topics[near])
        members = mentions[near[topics[near] == topic]]
        if _reviews(members) >= fewest and _has_subject(members, topic, codebook):
            names.add(fold(name))
            name_vectors.append(name_vector)
            yield sample.row(name, topic, members, centre, KEY_POINT_SIMILARITY)


def _placed_statements(sample: Sample, codebook: Codebook) -> tuple[Mentions, np.ndarray, np.ndarray]:
    """One mention of each statement that could have a problem, with its topic and problem so far."""
    topics, problems = Classifier(codebook, sample.encoder).place(sample.mentions)
    is_first_mention = ~sample.mentions.table["statement"].duplicated().to_numpy()
    chosen = is_first_mention & (problems != "") & (topics != IGNORED)
    return sample.mentions[chosen], topics[chosen], problems[chosen]


def _is_of_dropped_topic(row: Category) -> bool:
    return row.name in RESERVED and row.found_as not in ("", *RESERVED)


def _is_vague(members: Mentions, sample: Sample) -> bool:
    # Without an adapter, all log-odds lie nearer to 0, so the limit follows the sample's median.
    limit = max(VAGUE_LOG_ODDS, np.median(sample.mentions.verdict_odds) / 3)
    return bool(members.verdict_odds.mean() > limit)


def _is_doubted(members: Mentions, sample: Sample) -> bool:
    return bool(members.column("score").mean() < MIN_RELATIVE_SCORE * np.median(sample.mentions.column("score")))


def _has_subject(members: Mentions, topic: str, codebook: Codebook) -> bool:
    if topic != OTHER or codebook.own_topics:  # A user's own list may leave out whole subjects.
        return True
    return bool((members.column("target") != "").mean() > MIN_SHARE_WITH_TARGET)


def _reviews(mentions: Mentions) -> int:
    return mentions.table["review"].nunique()


def _commonest(topics: np.ndarray) -> str:
    return Counter(topics).most_common(1)[0][0]
