"""The counts from which templates/compare.js compares the two groups or periods that a reader picks."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.report.items import called
from scd_hf.report.pairs import MAX_STRATA, cell_counts, large_strata
from scd_hf.report.periods import period_name
from scd_hf.report.sections import MAX_PERIODS
from scd_hf.report.statistics import FALSE_ALARM_RATE, MIN_REVIEWS, corrected_z
from scd_hf.report.tables import ANY_COMPLAINT, Counts

MAX_GROUPS = 3000


def compare_data(counts: Counts, quoted: Collection[int]) -> dict[str, Any]:
    """The `rows` to compare, the `groups` and `periods` with their counts, and the `complaints` that they open.

    A group has one cell of counts, and a period one for each stratum. `quoted` are the spans whose sentences the page
    holds.
    """
    reviews, flags = counts.reviews.table, counts.compared_flags
    data: dict[str, Any] = {
        "rows": [[called(topic), called(problem)] for topic, problem in flags.columns],
        "minReviews": MIN_REVIEWS,
        "falseAlarmRate": FALSE_ALARM_RATE,
        "correctedZ": [corrected_z(tests) for tests in range(flags.shape[1] + 1)],
        "groups": [],
        "periods": [],
    }
    places = pd.DataFrame({"group": -1, "period": -1}, reviews.index)
    if "group" in reviews:
        largest = reviews["group"].value_counts().index[:MAX_GROUPS].astype(object)
        places["group"] = largest.get_indexer(reviews["group"].astype(object))
        cells = _cells(flags, places["group"].to_numpy(), reviews)
        data["groups"] = [
            {"name": name[:80] or "(missing)", "cells": {0: cells[at]}} for at, name in enumerate(largest)
        ]
    if "period" in reviews:
        periods = reviews["period"].cat.categories[-MAX_PERIODS:]
        places["period"] = periods.get_indexer(reviews["period"].astype(object))
        codes = np.where(places["period"] >= 0, places["period"] * (MAX_STRATA + 1) + large_strata(reviews), -1)
        names = [period_name(period, counts.reviews.period).removeprefix("the ") for period in periods]
        data["periods"] = [{"name": name, "cells": {}} for name in names]
        for code, cell in _cells(flags, codes, reviews).items():
            period, stratum = divmod(code, MAX_STRATA + 1)
            data["periods"][period]["cells"][stratum] = cell
    if "rating" in reviews:
        for kind, column in (("groups", "group"), ("periods", "period")):
            for at, mean in reviews["rating"].groupby(places[column]).mean().dropna().items():
                if at >= 0:
                    data[kind][at]["rating"] = f"{mean:.2f}"
    return data | {"complaints": _complaints(counts, quoted, places)}


def _cells(flags: pd.DataFrame, codes: np.ndarray, reviews: pd.DataFrame) -> dict[int, dict[str, Any]]:
    """For each code that occurs, its size and the hits of each row. `tested` has both as weighed, if that differs."""
    count = codes.max(initial=-1) + 1
    sizes = np.bincount(codes + 1, minlength=count + 1)[1:]
    hits = np.zeros((count, flags.shape[1]), int)
    tested = np.zeros((count, flags.shape[1], 2))
    for row, own in enumerate(flags.to_numpy(bool).T):
        hits[:, row] = np.bincount(codes[own] + 1, minlength=count + 1)[1:]
        tested[:, row] = cell_counts(own, codes, reviews, count).T
    cells: dict[int, dict[str, Any]] = {}
    for code in np.flatnonzero(sizes).tolist():
        cells[code] = {"size": int(sizes[code]), "hits": hits[code].tolist()}
        if not np.allclose(tested[code, :, 1], sizes[code]):
            cells[code]["tested"] = tested[code].round(2).tolist()
    return cells


def _complaints(counts: Counts, quoted: Collection[int], places: pd.DataFrame) -> list[list[int]]:
    """For each quoted complaint, in a random order: its span, review, group and period, and the rows that count it."""
    rows = counts.placement.rows
    rows = rows[rows["span"].isin(list(quoted)) & ((rows["label"] == "NEG") | (not counts.has_polarity))]
    rows = rows.join(places, on="review").sample(frac=1, random_state=0)
    number_of = {key: number for number, key in enumerate(counts.compared_flags.columns)}
    complaints = []
    for row in rows.itertuples():
        keys = dict.fromkeys([(ANY_COMPLAINT, ""), (row.topic, ""), (row.topic, row.problem)])
        complaints.append(
            [row.span, row.review, row.group, row.period, *(number_of[key] for key in keys if key in number_of)]
        )
    return complaints
