"""Labelled statements in place of an analyst who checks the topics and problems that a report found."""

from typing import NamedTuple

import pandas as pd

from scd_hf.benchmark.simulated_checking import ANSWER
from scd_hf.problems import OTHER, PRODUCT

PLACE = ["review", "start", "end"]
# Labels that no topic and no problem can stand for.
UNSPECIFIC = {"verdict": (PRODUCT, ""), "other": (OTHER, OTHER)}


class Meaning(NamedTuple):
    """Where the statements with one label belong. The likeliest of each list comes first."""

    topics: list[str]
    problems: list[tuple[str, str]]  # each after its topic


def answers_from_labels(counted: pd.DataFrame, labelled: pd.DataFrame) -> pd.DataFrame:
    """The answers of someone who checks every sentence, with the columns ANSWER.

    `counted` has those columns too. `labelled` has a PLACE, a `label` and `gold`, its problem on a closed list.
    """
    pairs = counted.reset_index(names="row").merge(
        labelled.reset_index(names="id"), on="review", suffixes=("", "_gold")
    )
    pairs = pairs[(pairs["start"] < pairs["end_gold"]) & (pairs["start_gold"] < pairs["end"])]
    meanings = {label: _meanings(side) for label, side in pairs[pairs["label"] == pairs["label_gold"]].groupby("label")}

    def answer(label: str, gold: str, shown: list[tuple[str, str]]) -> tuple[str, str, str]:
        return label, *(UNSPECIFIC.get(gold) or _place(meanings.get(label, {}).get(gold), shown))

    answers = []
    for (*place, label, gold), rows in pairs.groupby([*PLACE, "label_gold", "gold"]):
        agreeing = rows[rows["label"] == label]
        answers.append((*place, *answer(label, gold, list(zip(agreeing["topic"], agreeing["problem"], strict=True)))))
    for *place, label, gold in labelled.drop(index=pairs["id"])[[*PLACE, "label", "gold"]].to_numpy():
        answers.append((*place, *answer(label, gold, [])))
    answers += [(*place, "", "", "") for place in counted.drop(index=pairs["row"])[PLACE].to_numpy()]
    return pd.DataFrame(answers, columns=ANSWER).drop_duplicates(ignore_index=True)


def _meanings(pairs: pd.DataFrame) -> dict[str, Meaning]:
    """A topic or problem stands for its commonest label. A topic also stands for each label of which it has most."""
    pairs = pairs[~pairs["gold"].isin(UNSPECIFIC) & (pairs["topic"] != PRODUCT)]
    meanings: dict[str, Meaning] = {}
    by_topic = pairs.value_counts(["gold", "topic"]).reset_index()
    by_topic = by_topic[~by_topic.duplicated("gold") | (~by_topic.duplicated("topic") & (by_topic["topic"] != OTHER))]
    for gold, topic in by_topic[["gold", "topic"]].to_numpy():
        meanings.setdefault(gold, Meaning([], [])).topics.append(topic)
    by_problem = pairs[~pairs["problem"].isin(["", OTHER])].value_counts(["gold", "topic", "problem"]).reset_index()
    for gold, topic, problem in by_problem.drop_duplicates("problem")[["gold", "topic", "problem"]].to_numpy():
        meanings[gold].problems.append((topic, problem))
    return meanings


def _place(meaning: Meaning | None, shown: list[tuple[str, str]]) -> tuple[str, str]:
    """The card stays as it is where it is right."""
    if meaning is None:
        return OTHER, OTHER
    for place in shown:
        if place in meaning.problems:
            return place
    topic = next((topic for topic, _ in shown if topic in meaning.topics), meaning.topics[0])
    return next((place for place in meaning.problems if place[0] == topic), (topic, OTHER))
