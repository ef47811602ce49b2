"""The whole: the share of reviews that complain, and the mean rating, by group and over time."""

import numpy as np
import pandas as pd

from scd_hf.report.changes import Change, Timeline, change_table
from scd_hf.report.comparisons import corrected_over_groups, group_p_values, ratings_vary_within_groups
from scd_hf.report.statistics import FALSE_ALARM_RATE, Z_95, share_interval

COMPLAINTS, RATING = "complaints", "rating"
OPPOSITES = {"rose": "fell", "fell": "rose", "peaked": "dipped"}
COLUMNS = ["measure", "by", "name", "reviews", "mean", "low", "high", "mean_elsewhere", "p_corrected"]


def overall_tables(complains: pd.Series | None, reviews: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The tables `overall` and, with dates, `overall_changes`. Together they keep the promise of one part of the page.

    `complains` says which reviews do. A model without polarity cannot tell.
    """
    measures = {COMPLAINTS: complains, RATING: reviews["rating"].dropna() if "rating" in reviews else None}
    measures = {name: values for name, values in measures.items() if values is not None and len(values)}
    # Groups and periods have half of the false alarms each.
    halves = 2 if "group" in reviews and "period" in reviews else 1

    parts = [_means(name, values, reviews, by) for name, values in measures.items() for by in _parts_of(reviews)]
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    table = table.reindex(columns=COLUMNS)
    if "group" in reviews and measures:
        p_values = _group_tests(measures, reviews)
        by_group = table[table["by"] == "group"]
        found = [p_values.at[key] for key in zip(by_group["measure"], by_group["name"], strict=True)]
        table.loc[by_group.index, "p_corrected"] = (halves * np.array(found)).clip(max=1)
    tables = {"overall": table.assign(stands_out=table["p_corrected"] < FALSE_ALARM_RATE)}

    if "period" in reviews:
        changes = _changes(measures, reviews)
        changes["p_corrected"] = (halves * changes["p_corrected"]).clip(upper=1)
        tables["overall_changes"] = changes.assign(stands_out=changes["p_corrected"] < FALSE_ALARM_RATE)
    return tables


def _parts_of(reviews: pd.DataFrame) -> list[str]:
    return ["all", *(by for by in ("group", "period") if by in reviews)]


def _means(measure: str, values: pd.Series, reviews: pd.DataFrame, by: str) -> pd.DataFrame:
    """A row for each group or period that has any of the `values`, or one for all."""
    parts = pd.Categorical([""] * len(values)) if by == "all" else reviews[by].reindex(values.index).array
    is_in_part, numbers = parts.codes >= 0, values.to_numpy(float)
    codes, sizes = np.unique(parts.codes[is_in_part], return_counts=True)
    sums = np.bincount(parts.codes[is_in_part], numbers[is_in_part])[codes]
    means = sums / sizes
    if measure == COMPLAINTS:
        low, high = share_interval(sums, sizes)
    else:
        margins = Z_95 * numbers.std() / np.sqrt(sizes)
        low, high = np.clip([means - margins, means + margins], numbers.min(), numbers.max())
    columns = {"measure": measure, "by": by, "name": parts.categories[codes].astype(object), "reviews": sizes}
    columns |= {"mean": means, "low": low, "high": high}
    if by == "group" and len(sizes) > 1:
        columns["mean_elsewhere"] = (sums.sum() - sums) / (sizes.sum() - sizes)
    return pd.DataFrame(columns)


def _group_tests(measures: dict[str, pd.Series], reviews: pd.DataFrame) -> pd.DataFrame:
    """The corrected p-values of each measure in each group."""
    groups = reviews["group"].cat.categories
    p_values = np.full((len(measures), len(groups)), np.nan)
    for row, (name, values) in enumerate(measures.items()):
        if name == COMPLAINTS or ratings_vary_within_groups(reviews):
            p_values[row] = group_p_values(values.to_numpy(), reviews.loc[values.index])
    return pd.DataFrame(corrected_over_groups(p_values, np.ones(len(measures))), list(measures), groups)


def _changes(measures: dict[str, pd.Series], reviews: pd.DataFrame) -> pd.DataFrame:
    """Each measure's clearest change among all reviews, and within groups, where a shifting mix of them is none."""
    ways = {False: reviews.drop(columns="group", errors="ignore")}
    if "group" in reviews and reviews["group"].nunique() > 1:
        ways[True] = reviews
    names, found = [], []
    for name, values in measures.items():
        for within_groups, table in ways.items():
            timeline = Timeline(table.loc[values.index])
            if name == RATING:  # A peak is a bad period, and there the rating is low.
                change = _mirrored(timeline.clearest_change(-values.to_numpy()))
            else:
                change = timeline.clearest_change(values.to_numpy())
            if change:
                names.append((name, within_groups))
                found.append(change)
    table = change_table(pd.DataFrame(names, columns=["measure", "within_groups"]), found)
    return table.rename(columns={"share": "mean", "share_otherwise": "mean_otherwise", "gap_within_groups": "gap"})


def _mirrored(change: Change | None) -> Change | None:
    if change is None:
        return None
    return change._replace(
        change=OPPOSITES[change.change],
        share=-change.share,
        share_otherwise=-change.share_otherwise,
        gap_within_groups=-change.gap_within_groups,
    )
