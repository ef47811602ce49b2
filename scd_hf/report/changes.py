"""What rose, fell or peaked. Time is tested within groups, so that a shifting mix of them is no change."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from scd_hf.report.comparisons import strata_of
from scd_hf.report.counting import review_flags
from scd_hf.report.repeats import effective_weights
from scd_hf.report.statistics import FALSE_ALARM_RATE, MIN_REVIEWS, corrected, level_weights
from scd_hf.report.stratified import MAX_NORMAL_Z, saddlepoint_test

MIN_PERIODS_OF_TREND = 4
MAX_GROUPS_OF_MIX = 20
# A step or a peak is free to choose its period. Akaike's price for one parameter makes up for that.
TREND_BONUS = 2


class Change(NamedTuple):
    """How a share, or a mean rating, moved. `share` is that since or in the `period`."""

    change: str  # rose, fell or peaked
    period: str  # since when, or of the peak
    share: float
    share_otherwise: float
    p_value: float
    steady: bool
    first_until: str  # For a steady change, `share_otherwise` is that of the periods up to this one.
    gap_within_groups: float


class Shape(NamedTuple):
    """One way to change. Its `values` are tested, and the periods `inside` are shown against those `outside`."""

    kind: str  # step, peak or trend
    values: np.ndarray
    inside: np.ndarray
    outside: np.ndarray


def changes(flags: pd.DataFrame, reviews: pd.DataFrame) -> pd.DataFrame:
    """A row for each column of `flags` that could be tested: its clearest change, beyond noise or not."""
    timeline = Timeline(reviews)
    found = [timeline.clearest_change(hits) for hits in flags.to_numpy(bool).T]
    is_tested = np.array([change is not None for change in found], bool)
    names = flags.columns[is_tested].to_frame(index=False)
    return change_table(names, [change for change in found if change]).sort_values("p_corrected", kind="stable")


def change_table(names: pd.DataFrame, found: list[Change]) -> pd.DataFrame:
    """The `names`, each with its change. The tests are corrected together."""
    table = pd.DataFrame(found, columns=Change._fields).astype({"steady": bool})
    table["p_value"] = corrected(table["p_value"].to_numpy(float), level_weights(names))
    return names.join(table.rename(columns={"p_value": "p_corrected"}))


def mix_changes(reviews: pd.DataFrame) -> pd.DataFrame:
    """The groups whose share of the reviews moved, the largest move first."""
    largest = reviews["group"].value_counts().index[:MAX_GROUPS_OF_MIX]
    flags = review_flags(reviews.reset_index(names="review"), "group", list(largest), reviews.index)
    table = changes(flags, reviews.drop(columns="group"))
    # It stands beside the changes, and must not add to their false alarms.
    table = table[table["p_corrected"] < FALSE_ALARM_RATE / 10]
    return table.sort_values("gap_within_groups", key=lambda gaps: -gaps.abs().astype(float).round(6), kind="stable")


class Timeline:
    """The reviews that have a period, and the shapes that a change among them may take."""

    def __init__(self, reviews: pd.DataFrame) -> None:
        self._is_dated = reviews["period"].notna().to_numpy()
        self._reviews = reviews[self._is_dated]
        periods = self._reviews["period"].cat.remove_unused_categories().cat
        self._names, self._period = periods.categories, periods.codes.to_numpy(int)
        self._stratum = np.unique(strata_of(self._reviews), return_inverse=True)[1]
        self._shapes = _shapes(np.bincount(self._period, self._reviews["weight"]))

    def clearest_change(self, outcome: np.ndarray) -> Change | None:
        """The shape that fits flags or ratings best, with the p-value of any change. None if there are too few."""
        outcome = outcome[self._is_dated]
        if not self._shapes or (outcome.dtype == bool and self._reviews["weight"].to_numpy() @ outcome < MIN_REVIEWS):
            return None
        weights = effective_weights(outcome, self._period, self._reviews)
        tests = ScoreTests(outcome, weights, self._stratum, self._period, self._shapes)
        if not tests.is_usable.any():
            return None
        best, p_value = tests.best_shape()
        shape, gap = self._shapes[best], tests.gap(best)
        is_trend = shape.kind == "trend"
        return Change(
            change="peaked" if shape.kind == "peak" else "rose" if gap > 0 else "fell",
            period=self._names[shape.inside][0],
            share=outcome[shape.inside[self._period]].mean(),
            share_otherwise=outcome[shape.outside[self._period]].mean(),
            p_value=p_value,
            steady=is_trend,
            first_until=self._names[shape.outside][-1] if is_trend else "",
            gap_within_groups=gap,
        )


class ScoreTests:
    """A test of each shape within strata, as Cochran, Mantel and Haenszel's. The arguments run over the reviews.

    A shape's score is the sum, over the periods, of its value times the outcome's excess over what the strata predict.
    """

    def __init__(
        self, outcome: np.ndarray, weights: np.ndarray, stratum: np.ndarray, period: np.ndarray, shapes: list[Shape]
    ) -> None:
        self.shapes = shapes
        self.values = np.array([shape.values for shape in shapes]).T  # periods by shapes
        self.sizes = _cross_table(stratum, period, weights)
        totals = self.sizes.sum(1)
        self.mean_values = self.sizes @ self.values / totals[:, None]  # strata by shapes
        self.squares = (self.sizes @ self.values**2 - totals[:, None] * self.mean_values**2).round(6)
        # A stratum's spread is estimated from its own reviews, which would make a small one look too even.
        self.inflation = totals / np.maximum(totals - 1, totals / 2)

        level, levels = pd.factorize(outcome, sort=True)
        self.levels = levels.astype(float)
        self.chances = _cross_table(stratum, level, weights) / totals[:, None]
        means = self.chances @ self.levels
        spreads = self.chances @ self.levels**2 - means**2
        self.scores = (np.bincount(period, weights * outcome) - means @ self.sizes) @ self.values
        self.variances = (spreads * self.inflation) @ self.squares
        self.is_usable = self.variances > 1e-6

    def best_shape(self) -> tuple[int, float]:
        """The shape that fits best, and the p-value of any change."""
        kinds = np.array([shape.kind for shape in self.shapes])
        # A step or a trend may go either way, and a peak only up.
        z = np.where(kinds == "peak", self.scores, abs(self.scores)) / np.sqrt(self.variances.clip(1e-6))
        usable_kinds = dict.fromkeys(kinds[self.is_usable])
        p_values, fits = {}, {}
        for kind in usable_kinds:
            alike = np.flatnonzero(self.is_usable & (kinds == kind))
            best = alike[z[alike].round(9).argmax()]
            p_value = self._p_value(best) if z[best] > MAX_NORMAL_Z else 2 * stats.norm.sf(z[best])
            # Each kind has an equal part of the false alarms, and each of its shapes an equal part of that.
            p_values[best] = p_value * len(alike) * len(usable_kinds)
            fits[best] = round(z[best] ** 2, 6) + (TREND_BONUS if kind == "trend" else 0)
        best = max(fits, key=lambda shape: (p_values[shape] < FALSE_ALARM_RATE, fits[shape]))
        return best, min(1, *p_values.values())

    def gap(self, at: int) -> float:
        """Between the periods inside and outside a shape, within strata."""
        shape, sizes = self.shapes[at], self.sizes.sum(0)
        inside, outside = (np.average(shape.values, weights=sizes * side) for side in (shape.inside, shape.outside))
        slope = self.scores[at] / self.squares[:, at].sum()
        return slope * (inside - outside)

    def _p_value(self, at: int) -> float:
        strata, periods = np.nonzero(self.sizes)
        contrasts = self.values[periods, at] - self.mean_values[strata, at]
        sizes = self.sizes[strata, periods] * self.inflation[strata]
        return saddlepoint_test(self.scores[at], contrasts, sizes, self.levels, self.chances[strata])


def _shapes(sizes: np.ndarray) -> list[Shape]:
    """For periods of these `sizes`: a step at each, a peak in each, and a trend, if both sides have enough reviews."""
    order = np.arange(len(sizes))
    windows = [("step", order >= first) for first in order[1:]] + [("peak", order == only) for only in order[1:-1]]
    shapes = [Shape(kind, inside.astype(float), inside, ~inside) for kind, inside in windows]
    if len(order) >= MIN_PERIODS_OF_TREND:  # It is told by the first and the last quarter of the reviews.
        early, late = np.searchsorted(sizes.cumsum(), [sizes.sum() / 4, sizes.sum() * 3 / 4 + 1e-9])
        early = min(early, len(order) - 2)
        shapes.append(Shape("trend", order.astype(float), order >= max(late, early + 1), order <= early))
    return [shape for shape in shapes if min(sizes @ shape.inside, sizes @ shape.outside) >= MIN_REVIEWS]


def _cross_table(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    height, width = rows.max() + 1, columns.max() + 1
    return np.bincount(rows * width + columns, weights, height * width).reshape(height, width)
