"""The topics and problems that answers name: the report's own, new ones, and those of an earlier list."""

from dataclasses import dataclass

import pandas as pd

from scd_hf.problems import OTHER, Category, Codebook
from scd_hf.problems.codebook import RESERVED, RESERVED_SPELLINGS, VERDICT, as_cell, fold
from scd_hf.problems.key_points import KEY_POINT_SIMILARITY
from scd_hf.problems.sample import MAX_EXAMPLE_CHARACTERS, MAX_EXAMPLES
from scd_hf.report.checks.corrections_file import LEVELS, LISTED

# Fewer answers than this may well all be about new topics.
MIN_ANSWERS_OF_ANOTHER_LIST = 10
# If a larger share of the answers name topics that are gone, the rest no longer stand for the whole.
MAX_OUTDATED_SHARE = 0.1
NAMES_IN_MESSAGE = 3
UNNAMED = ("", *RESERVED)


@dataclass(frozen=True)
class NamedAnswers:
    """`table` spells names as the codebook does, and has "" for a name of an earlier list.

    If the answers were given on another list, `foreign_names` are the commonest of its names that this one lacks.
    """

    table: pd.DataFrame
    foreign_names: list[str]


def name_answers(answers: pd.DataFrame, codebook: Codebook) -> NamedAnswers:
    """A name that the codebook lacks is the person's own, unless it comes from the list of another report."""
    table = answers.copy()
    is_unknown, is_outdated = pd.DataFrame(index=table.index), pd.DataFrame(index=table.index)
    for level in LEVELS:
        names = table[level].where(table["label"] != "", "")
        keys, known = names.map(fold), _spellings(codebook, level)
        is_unknown[level] = ~keys.isin(known)
        # If any answer typed the name in, it is the person's own, even where a later report listed it.
        was_listed = keys == table[LISTED[level]].map(fold)
        is_outdated[level] = is_unknown[level] & was_listed.groupby(keys).transform("all")
        own_spellings = {fold(name): name for name in sorted(names, reverse=True)}
        table[level] = keys.map(own_spellings | known).astype(object)

    is_foreign = is_outdated["topic"].sum() > MAX_OUTDATED_SHARE * (table["label"] != "").sum()
    # A typed file, or one of version 0.2, does not say which names were listed. Only their number can tell.
    is_unmarked = table[LISTED["topic"]] == ""
    if _is_mostly_unknown(table[is_unmarked], is_unknown[is_unmarked]):
        is_foreign = True
        is_from_card = table["input"] != ""
        is_outdated["topic"] |= is_unknown["topic"] & is_unmarked & is_from_card

    foreign_names = []
    if is_foreign:
        level = "topic" if is_unknown["topic"].any() else "problem"
        foreign_names = table[level][is_unknown[level]].sort_values().value_counts().index[:NAMES_IN_MESSAGE].tolist()
        is_outdated |= table[list(LEVELS)] == OTHER  # What fitted nothing on that list may fit this one.
    table[list(LEVELS)] = table[list(LEVELS)].mask(is_outdated, "")
    return NamedAnswers(table, foreign_names)


def topic_of_verdicts(codebook: Codebook) -> str:
    return next((row.topic for row in codebook.categories if row.name == VERDICT), OTHER)


def with_new_names(codebook: Codebook, points: pd.DataFrame) -> Codebook:
    """With a row for each name that only the `points` have. Their `text` gives its examples."""
    known_problems = {row.name for row in codebook.categories if row.is_problem}
    new_topics = points[~points["topic"].isin([*UNNAMED, *codebook.topics])]
    new_problems = points[~points["problem"].isin([*UNNAMED, *known_problems])]
    rows = [Category(name, examples=_examples(own)) for name, own in new_topics.groupby("topic")]
    rows += [
        Category(name, examples=_examples(own), label=label, topic=topic, min_similarity=KEY_POINT_SIMILARITY)
        for (name, label, topic), own in new_problems.groupby(["problem", "label", "topic"])
    ]
    return codebook.extended(rows)


def _spellings(codebook: Codebook, level: str) -> dict[str, str]:
    """By its folded form, each name as the codebook spells it. A row that was renamed also has its first name."""
    rows = [row for row in codebook.categories if (row.is_problem if level == "problem" else not row.topic)]
    names = [row.name for row in rows] if level == "problem" else codebook.topics
    earlier = {fold(row.found_as): row.name for row in rows if row.found_as}
    return earlier | {fold(name): name for name in names} | RESERVED_SPELLINGS | {"": ""}


def _is_mostly_unknown(answers: pd.DataFrame, is_unknown: pd.DataFrame) -> bool:
    unknown, known = 0, 0
    for level in LEVELS:
        unknown += answers[level][is_unknown[level]].nunique()
        known += answers[level][~is_unknown[level] & ~answers[level].isin(UNNAMED)].nunique()
    return bool(is_unknown.any(axis=1).sum() >= MIN_ANSWERS_OF_ANOTHER_LIST and unknown > known)


def _examples(points: pd.DataFrame) -> tuple[str, ...]:
    texts = {as_cell(text)[:MAX_EXAMPLE_CHARACTERS] for text in points["text"]}
    return tuple(sorted(texts, key=lambda text: (len(text), text))[:MAX_EXAMPLES])
