"""What rose, fell or peaked. Time is tested within groups, so that a shifting mix of them is no change."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from scd_hf.report.comparisons import strata_of
from scd_hf.report.counting import review_flags
from scd_hf.report.statistics import FALSE_ALARM_RATE, MIN_REVIEWS, corrected, saddlepoint_test, sums_by

COLUMNS = ["change", "period", "share", "share_otherwise", "p_corrected", "steady", "first_until", "gap_within_groups"]
MIN_PERIODS_OF_TREND = 4
MAX_GROUPS_OF_MIX = 20
# Below this z-score nothing stands out, so a rough p-value will do.
MIN_Z = 2.5


class Shape(NamedTuple):
    """One way to change. Its `values` are tested, and the periods `inside` are shown against those `outside`."""

    kind: str  # step, peak or trend
    values: np.ndarray
    inside: np.ndarray
    outside: np.ndarray


def changes(flags: pd.DataFrame, reviews: pd.DataFrame) -> pd.DataFrame:
    """A row for each column of `flags` that could be tested: its clearest change, beyond noise or not."""
    is_dated = reviews["period"].notna().to_numpy()
    reviews, hits = reviews[is_dated], flags.to_numpy()[is_dated]
    periods, period = reviews["period"].cat.categories, reviews["period"].cat.codes.to_numpy(int)
    stratum, weights = np.unique(strata_of(reviews), return_inverse=True)[1], reviews["weight"].to_numpy()
    sizes = np.zeros((stratum.max(initial=0) + 1, len(periods)))
    np.add.at(sizes, (stratum, period), weights)
    rows = []
    if shapes := _shapes(sizes):
        tests = _Tests(sizes, shapes)
        counts = sums_by(period, hits, np.ones(len(period)), len(periods))
        reviews_in = np.bincount(period, minlength=len(periods))
        by_period, by_stratum = (
            sums_by(period, hits, weights, len(periods)),
            sums_by(stratum, hits, weights, len(sizes)),
        )
        for name, count, own, totals in zip(flags.columns, counts, by_period, by_stratum, strict=True):
            if own.sum() >= MIN_REVIEWS and (found := tests.clearest(own, totals)):
                rows.append({flags.columns.name: name, **_described(*found, count, reviews_in, periods)})
    table = pd.DataFrame(rows, columns=[flags.columns.name, *COLUMNS]).astype({"p_corrected": float, "steady": bool})
    table["p_corrected"] = corrected(table["p_corrected"].to_numpy())
    return table.sort_values("p_corrected", kind="stable", ignore_index=True)


def mix_changes(reviews: pd.DataFrame) -> pd.DataFrame:
    """The groups whose share of the reviews moved, the largest move first."""
    largest = reviews["group"].value_counts().index[:MAX_GROUPS_OF_MIX]
    flags = review_flags(reviews.reset_index(names="review"), "group", list(largest), reviews.index)
    table = changes(flags, reviews.drop(columns="group"))
    # It stands beside the changes, and must not add to their false alarms.
    table = table[table["p_corrected"] < FALSE_ALARM_RATE / 10]
    return table.sort_values("gap_within_groups", key=lambda gaps: -gaps.abs().astype(float).round(6), kind="stable")


def _shapes(sizes: np.ndarray) -> list[Shape]:
    totals, order = sizes.sum(0), np.arange(sizes.shape[1])
    windows = [("step", order >= first) for first in order[1:]] + [("peak", order == only) for only in order[1:-1]]
    shapes = [Shape(kind, inside.astype(float), inside, ~inside) for kind, inside in windows]
    if len(order) >= MIN_PERIODS_OF_TREND:  # It is told by the first and the last quarter of the reviews.
        early, late = np.searchsorted(totals.cumsum(), [totals.sum() / 4, totals.sum() * 3 / 4 + 1e-9])
        early = min(early, len(order) - 2)
        shapes.append(Shape("trend", order.astype(float), order >= max(late, early + 1), order <= early))
    return [shape for shape in shapes if min(totals @ shape.inside, totals @ shape.outside) >= MIN_REVIEWS]


class _Tests:
    """Score tests, as Cochran, Mantel and Haenszel's. `sizes` has a row for each group and a column for each period."""

    def __init__(self, sizes: np.ndarray, shapes: list[Shape]) -> None:
        self.sizes, self.shapes, self.totals = sizes, shapes, sizes.sum(1)
        self.values = np.array([shape.values for shape in shapes]).T
        self.kinds = np.array([shape.kind for shape in shapes])
        self.means = sizes @ self.values / self.totals[:, None]
        self.squares = (sizes @ self.values**2 - self.totals[:, None] * self.means**2).round(6)
        # A group's rate is estimated from its own reviews, which would make a small group look too even.
        self.inflation = self.totals / np.maximum(self.totals - 1, self.totals / 2)

    def clearest(self, hits: np.ndarray, hits_of_groups: np.ndarray) -> tuple[Shape, float, float] | None:
        """The shape that fits best, the p-value of any change, and the gap within groups."""
        rates = hits_of_groups / self.totals
        scores = (hits - rates @ self.sizes) @ self.values
        variances = (rates * (1 - rates) * self.inflation) @ self.squares
        is_usable = variances > 1e-6
        if not is_usable.any():
            return None
        z = np.where(is_usable, np.where(self.kinds == "peak", scores, abs(scores)), 0) / np.sqrt(variances.clip(1e-6))
        kinds = dict.fromkeys(self.kinds[is_usable])
        found = []
        for kind in kinds:
            alike = np.flatnonzero(is_usable & (self.kinds == kind))
            best = alike[z[alike].argmax()]
            p = self._p_value(best, scores[best], rates) if z[best] > MIN_Z else min(1, 2 * ndtr(-z[best]))
            # Each kind has an equal part of the false alarms, and each of its shapes an equal part of that.
            found.append((p * len(alike) * len(kinds), z[best] ** 2 + 2 * (kind == "trend"), best))
        p = min(1, *(p for p, _, _ in found))
        best = max(found, key=lambda one: (one[0] < FALSE_ALARM_RATE, one[1]))[2]
        shape, totals = self.shapes[best], self.sizes.sum(0)
        distance = np.average(shape.values, weights=totals * shape.inside) - np.average(
            shape.values, weights=totals * shape.outside
        )
        return shape, p, distance * scores[best] / self.squares[:, best].sum()

    def _p_value(self, shape: int, score: float, rates: np.ndarray) -> float:
        groups, periods = np.nonzero(self.sizes)
        centred = self.values[periods, shape] - self.means[groups, shape]
        return saddlepoint_test(score, centred, self.sizes[groups, periods] * self.inflation[groups], rates[groups])


def _described(
    shape: Shape, p: float, gap: float, hits: np.ndarray, sizes: np.ndarray, periods: pd.Index
) -> dict[str, Any]:
    return {
        "change": "peaked" if shape.kind == "peak" else "rose" if gap > 0 else "fell",
        "period": periods[shape.inside][0],
        "share": hits @ shape.inside / (sizes @ shape.inside),
        "share_otherwise": hits @ shape.outside / (sizes @ shape.outside),
        "p_corrected": p,
        "steady": shape.kind == "trend",
        "first_until": periods[shape.outside][-1] if shape.kind == "trend" else "",
        "gap_within_groups": gap,
    }
