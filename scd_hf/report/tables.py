"""What was said, counted: by target and by topic."""

import pandas as pd

from scd_hf.report.mentions import Mentions, counts_of
from scd_hf.report.topics import IGNORED, Topics

POLARITY_NAMES = {"POS": "positive", "NEU": "neutral", "NEG": "negative"}
WORDINGS_LISTED = 10


def count_reviews(rows: pd.DataFrame, keys: list[str], has_polarity: bool) -> pd.DataFrame:
    """For each value of `keys`: its reviews, and its reviews of each polarity. One that says both counts in both."""
    rows = rows[[*keys, "review", "label"]]
    table = rows.groupby(keys, observed=True)["review"].nunique().to_frame("reviews")
    for label in POLARITY_NAMES if has_polarity else ():
        chosen = rows[rows["label"] == label].groupby(keys, observed=True)["review"].nunique()
        table[label] = chosen.reindex(table.index, fill_value=0)
    return table.reset_index().astype(dict.fromkeys(keys, object))


def commonest(rows: pd.DataFrame, key: str, column: str) -> dict[str, list[str]]:
    """For each value of `key`, the values of `column`, commonest first."""
    lists: dict[str, list[str]] = {}
    for owner, value in (
        rows.groupby([key, column], observed=True).size().sort_values(ascending=False, kind="stable").index
    ):
        lists.setdefault(owner, []).append(value)
    return lists


def target_table(mentions: Mentions, topics: Topics, reviews: int) -> pd.DataFrame:
    """Indexed by wording. The labels' columns count mentions."""
    rows = mentions.table[mentions.table["is_target"]]
    spellings = commonest(rows, "wording", "spelling")
    table = rows.groupby("wording", observed=True)["review"].agg(mentions="size", reviews="nunique")
    table.insert(0, "target", [spellings[wording][0] for wording in table.index])
    table["share_of_reviews"] = table["reviews"] / reviews
    own_columns = {*table, "rank", "forms", "topic", "new"}
    for label, name in _label_names(mentions).items():
        by_wording = rows[rows["label"] == label].groupby("wording", observed=True).size()
        table[f"{name} (label)" if name in own_columns else name] = by_wording.reindex(table.index, fill_value=0)
    table.index = table.index.astype(object)
    table["forms"] = [" | ".join(spellings[wording]) for wording in table.index]
    table["topic"] = [topics.of_wording[wording] for wording in table.index]
    table["new"] = table.index.isin(topics.new_wordings)
    table = table.sort_values(["mentions", "reviews", "target"], ascending=[False, False, True])
    table.insert(0, "rank", range(1, len(table) + 1))
    return table


def target_group_table(mentions: Mentions, targets: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """One row for each target and group that mentions it: a column for each group would be nearly all zeros."""
    rows = mentions.table[mentions.table["is_target"]]
    rows = rows.assign(group=groups.astype("category").array[rows["review"].to_numpy()])
    table = count_reviews(rows, ["wording", "group"], mentions.has_polarity)
    table = table.join(targets[["rank", "target", "topic"]], on="wording")
    table["reviews_in_group"] = table["group"].map(groups.value_counts())
    table["share_of_group"] = table["reviews"] / table["reviews_in_group"]
    leading = ["rank", "target", "group", "reviews", "reviews_in_group", "share_of_group"]
    table = table.sort_values(["rank", "reviews"], ascending=[True, False], ignore_index=True)
    return table[[*leading, *(label for label in POLARITY_NAMES if label in table), "topic"]]


def topic_table(mentions: Mentions, topics: Topics, reviews: int) -> pd.DataFrame:
    rows = mentions.table[mentions.table["topic"] != IGNORED]
    wordings = commonest(rows, "topic", "wording")
    table = count_reviews(rows, ["topic"], mentions.has_polarity)
    table["share_of_reviews"] = table["reviews"] / reviews
    table["wordings"] = [" | ".join(wordings[topic][:WORDINGS_LISTED]) for topic in table["topic"]]
    table["new"] = table["topic"].isin(topics.new_topics)
    return table.sort_values(["reviews", "topic"], ascending=[False, True], ignore_index=True)


def _label_names(mentions: Mentions) -> dict[str, str]:
    """The labels to split mentions by, each with its column; none if there is nothing to tell apart."""
    labels = {label: label for label in counts_of(mentions.table["label"][mentions.table["is_target"]])}
    if mentions.has_polarity:
        return POLARITY_NAMES | labels | POLARITY_NAMES
    return labels if len(labels) > 1 else {}
