"""Where topics are complained of, since when, and at what cost. Without polarity, mentions stand for complaints."""

import numpy as np
import pandas as pd

from scd_hf.report.mentions import Mentions
from scd_hf.report.statistics import FALSE_ALARM_RATE, corrected, differs_from_rest, regress, share_interval
from scd_hf.report.tables import count_reviews
from scd_hf.report.topics import IGNORED, PRODUCT

# Each further test makes the correction harsher, so those that could hardly show anything are not made.
FEWEST_REVIEWS = 10
MOST_TOPICS = 50
ALWAYS_LISTED_GROUPS = 60


def measure_of(table: pd.DataFrame) -> str:
    return "NEG" if "NEG" in table else "reviews"


def leading_topics(topics: pd.DataFrame) -> pd.Series:
    """The topics most complained of, with their counts."""
    counts = topics.set_index("topic")[measure_of(topics)].drop(PRODUCT, errors="ignore")
    return counts[counts > 0].nlargest(MOST_TOPICS)


def by_group(mentions: Mentions, leading: pd.Series, groups: pd.Series) -> pd.DataFrame:
    """Each group is tested against all other reviews."""
    sizes = groups.value_counts()
    listed = sizes.index[: max(ALWAYS_LISTED_GROUPS, (sizes >= FEWEST_REVIEWS).sum())]
    table = _shares(mentions, "group", groups, leading.index, listed)
    hits, size = table[measure_of(table)].to_numpy(), table["reviews_in_group"].to_numpy()
    all_hits = table.groupby("topic")[measure_of(table)].transform("sum").to_numpy()
    others = len(groups) - size
    table["share_elsewhere"] = (all_hits - hits) / np.where(others, others, np.nan)
    tested = table["topic"].isin(leading.index).to_numpy() & (table["group"] != "").to_numpy()
    tested &= np.minimum.reduce([all_hits, size, others]) >= FEWEST_REVIEWS
    table["p_corrected"] = np.nan
    table.loc[tested, "p_corrected"] = corrected(
        differs_from_rest(hits[tested], size[tested], all_hits[tested], len(groups))
    )
    table["stands_out"] = table["p_corrected"] < FALSE_ALARM_RATE
    return table


def by_period(mentions: Mentions, leading: pd.Series, periods: pd.Series) -> pd.DataFrame:
    return _shares(mentions, "period", periods, leading.index, pd.Index(periods.dropna().unique()))


def changes(periods: pd.DataFrame, leading: pd.Series) -> pd.DataFrame:
    """Each topic's clearest change beyond noise: from some period on, or a peak in one. All are corrected together."""
    hits = periods[periods["topic"].isin(leading.index)].pivot(
        index="topic", columns="period", values=measure_of(periods)
    )
    sizes = periods.groupby("period")["reviews_in_period"].first()
    windows = [(False, first, slice(first, None)) for first in range(1, len(sizes))]
    windows += [(True, only, slice(only, only + 1)) for only in range(1, len(sizes) - 1)]
    table = pd.DataFrame(
        [
            (topic, is_peak, sizes.index[first], row[window].sum(), sizes.to_numpy()[window].sum(), row.sum())
            for topic, row in zip(hits.index, hits.to_numpy(), strict=True)
            for is_peak, first, window in windows
        ],
        columns=["topic", "is_peak", "period", "hits", "size", "all_hits"],
    ).astype({"is_peak": bool, "hits": int, "size": int, "all_hits": int})
    table["others"] = sizes.sum() - table["size"]
    table = table[table[["all_hits", "size", "others"]].min(axis=1) >= FEWEST_REVIEWS]
    table["p"] = differs_from_rest(
        table["hits"].to_numpy(), table["size"].to_numpy(), table["all_hits"].to_numpy(), sizes.sum()
    )
    table["p_corrected"] = corrected(table["p"].to_numpy())
    table["share"] = table["hits"] / table["size"]
    table["share_otherwise"] = (table["all_hits"] - table["hits"]) / table["others"]
    is_higher = table["share"] > table["share_otherwise"]
    table["change"] = np.where(table["is_peak"], "peaked", np.where(is_higher, "rose", "fell"))
    table["gap"] = -abs(table["share"] - table["share_otherwise"])  # Decides where p is too small for a float.
    table = table[(table["p_corrected"] < FALSE_ALARM_RATE) & (is_higher | ~table["is_peak"])]
    table = table.sort_values(["p", "gap"]).drop_duplicates("topic", ignore_index=True)
    return table[["topic", "change", "period", "share", "share_otherwise", "p_corrected"]]


def stars_lost(mentions: Mentions, leading: pd.Series, ratings: pd.Series) -> pd.DataFrame:
    """One regression for all topics, because complaints come together and each would get the blame for the rest."""
    rated = ratings.dropna()
    rows = mentions.table[mentions.table["label"] == "NEG"]
    complains = {topic: rated.index.isin(rows["review"][rows["topic"] == topic]) for topic in leading.index}
    complains = {
        topic: flags
        for topic, flags in complains.items()
        if FEWEST_REVIEWS <= flags.sum() <= len(flags) - FEWEST_REVIEWS
    }
    causes = np.array(list(complains.values())).reshape(len(complains), len(rated)).T
    slopes, margins, p_values = regress(causes, rated.to_numpy())
    table = pd.DataFrame(
        {
            "topic": list(complains),
            "rated_complaints": causes.sum(0),
            "rating_with": [rated[flags].mean() for flags in complains.values()],
            "rating_without": [rated[~flags].mean() for flags in complains.values()],
            "stars_lost": -slopes,
            "low": -slopes - margins,
            "high": -slopes + margins,
            "p_corrected": corrected(np.nan_to_num(p_values, nan=1)),
        }
    ).dropna()
    table["stands_out"] = table["p_corrected"] < FALSE_ALARM_RATE
    return table.sort_values("stars_lost", ascending=False, ignore_index=True)


def _shares(mentions: Mentions, part: str, of_review: pd.Series, topics: pd.Index, parts: pd.Index) -> pd.DataFrame:
    """A row for each topic and part that mentions it, and for each of `topics` and `parts` even if it does not."""
    rows = mentions.table[mentions.table["topic"] != IGNORED]
    rows = rows.assign(**{part: of_review.astype("category").array[rows["review"].to_numpy()]})
    table = count_reviews(rows, ["topic", part], mentions.has_polarity).set_index(["topic", part])
    every = pd.MultiIndex.from_product([topics.astype(object), parts.astype(object)], names=["topic", part])
    table = table.reindex(table.index.union(every), fill_value=0).sort_index().reset_index()
    largest_first = np.argsort(-table.groupby("topic")["reviews"].transform("sum").to_numpy(), kind="stable")
    table = table.iloc[largest_first].reset_index(drop=True)
    size = table[f"reviews_in_{part}"] = table[part].map(of_review.value_counts()).astype(int)
    table["share"] = table[measure_of(table)] / size
    table["low"], table["high"] = share_interval(table[measure_of(table)].to_numpy(), size.to_numpy())
    return table
