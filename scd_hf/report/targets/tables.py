"""The targets, counted."""

import pandas as pd

from scd_hf.report.counting import POLARITY_NAMES, commonest, count_reviews, of_review
from scd_hf.report.targets.topics import Topics, counts_of


def target_table(targets: pd.DataFrame, topics: Topics, reviews: int, has_polarity: bool) -> pd.DataFrame:
    """Indexed by term. The labels' columns count mentions."""
    spellings = commonest(targets, "term", "spelling")
    table = targets.groupby("term", observed=True)["review"].agg(mentions="size", reviews="nunique")
    table.index = table.index.astype(object)
    table.insert(0, "target", pd.Series([spellings[term][0] for term in table.index], table.index, object))
    table["share_of_reviews"] = table["reviews"] / reviews
    own_columns = {*table, "rank", "forms", "topic", "new"}
    for label, name in _label_names(targets, has_polarity).items():
        mentions = counts_of(targets["term"][targets["label"] == label])
        table[f"{name} (label)" if name in own_columns else name] = [mentions.get(term, 0) for term in table.index]
    table["forms"] = [" | ".join(spellings[term]) for term in table.index]
    table["topic"] = [topics.of_term[term] for term in table.index]
    table["new"] = table.index.isin(topics.new_terms)
    table = table.sort_values(["mentions", "reviews", "target"], ascending=[False, False, True])
    table.insert(0, "rank", range(1, len(table) + 1))
    return table


def target_group_table(
    targets: pd.DataFrame, ranked: pd.DataFrame, groups: pd.Series, has_polarity: bool
) -> pd.DataFrame:
    """One row for each target and group that mentions it: a column for each group would be nearly all zeros."""
    table = count_reviews(targets.assign(group=of_review(targets, groups)), ["term", "group"], has_polarity)
    table = table.join(ranked[["rank", "target", "topic"]], on="term")
    table["reviews_in_group"] = table["group"].map(counts_of(groups)).astype(int)
    table["share_of_group"] = table["reviews"] / table["reviews_in_group"]
    leading = ["rank", "target", "group", "reviews", "reviews_in_group", "share_of_group"]
    table = table.sort_values(["rank", "reviews"], ascending=[True, False], ignore_index=True)
    return table[[*leading, *(label for label in POLARITY_NAMES if label in table), "topic"]]


def _label_names(targets: pd.DataFrame, has_polarity: bool) -> dict[str, str]:
    """The labels to split mentions by, each with its column; none if there is nothing to tell apart."""
    labels = {label: label for label in counts_of(targets["label"])}
    if has_polarity:
        return POLARITY_NAMES | labels | POLARITY_NAMES
    return labels if len(labels) > 1 else {}
