"""What the sections on where, when and cost show."""

import math
from typing import Any, NamedTuple

from scd_hf.report.changes import mix_changes
from scd_hf.report.items import Cell, Item, Items
from scd_hf.report.overall import RATING
from scd_hf.report.periods import READABLE_REVIEWS, periods_between
from scd_hf.report.statistics import MIN_REVIEWS
from scd_hf.report.tables import ALWAYS_LISTED_GROUPS, TABLE_NAMES, Counts
from scd_hf.report.targets.topics import counts_of

SHOWN = 10
MAX_POINTED_OUT = 4
MAX_FINDINGS = 10
MAX_PERIODS = 60
COSTLIEST = 5


class Chart(NamedTuple):
    item: Item
    cells: dict[str, Cell]
    bottom: float
    top: float


def where(counts: Counts, items: Items) -> dict[str, Any]:
    sizes = counts.reviews.table["group"].value_counts()
    more = _surest_first([(item, cell) for item in items.complaints for cell in item.worse_groups])
    fewer = _surest_first([(item, cell) for item in items.complaints for cell in item.better_groups])
    if len(sizes) == 2 and "" not in sizes.index:  # One group has fewer just where the other has more.
        fewer = []
    groups = _in_order(list(sizes.index[:ALWAYS_LISTED_GROUPS]))
    columns = [(item, items.cells(item, "group")) for item in _shown(counts, items, [item for item, _ in more])]
    tables = [counts.tables[TABLE_NAMES[level]["where"]] for level in counts.levels]
    return {
        "more": more[:MAX_FINDINGS],
        "fewer": fewer[:MAX_FINDINGS],
        "unlisted": len(more[MAX_FINDINGS:]) + len(fewer[MAX_FINDINGS:]),
        "brief": _one_a_topic(more or fewer),
        "tests": sum(table["p_corrected"].count() for table in tables),
        "whole": [(item, items.cells(item, "group")) for item in items.whole],
        "columns": columns,
        "groups": groups,
        "sizes": sizes,
        # Lower bounds, so that one review in a group of one does not wash out the shading of all the rest.
        "darkest": max([0.01, *(cells[group].low for _, cells in columns for group in groups)]),
    }


def when(counts: Counts, items: Items) -> dict[str, Any]:
    reviews = counts.reviews.table
    known, sizes = reviews["period"].cat.categories, counts_of(reviews["period"])
    every = periods_between(known[0], known[-1], counts.reviews.period) if len(known) else []
    periods = every[-MAX_PERIODS:]
    changed = [(item, item.change) for item in items.complaints if item.change]
    changed.sort(key=lambda pair: (pair[1]["change"] == "fell", pair[1]["p_corrected"]))
    shown = [*items.whole, *_shown(counts, items, [item for item, _ in changed])] if periods else []
    return {
        "changed": [item for item, _ in changed],
        "brief": [item for item, _ in _one_a_topic(changed)],
        "tests": counts.changes_tested,
        "mix": mix_changes(reviews).to_dict("records") if "group" in reviews else [],
        "charts": [_chart(item, items.cells(item, "period"), periods, counts) for item in shown],
        # A period with fewer than MIN_REVIEWS gets no bar, and one bar is no chart.
        "has_bars": sum(sizes.get(period, 0) >= MIN_REVIEWS for period in periods) > 1,
        "readable": READABLE_REVIEWS,
        "periods": periods,
        "sizes": sizes,
        "earlier": len(every) - len(periods),
        "undated": int(reviews["date"].isna().sum()) - counts.reviews.stray_dates,
        "too_coarse": int((reviews["date"].notna() & reviews["period"].isna()).sum()),
    }


def cost(counts: Counts, items: Items) -> dict[str, Any]:
    """On each level, the largest and the costliest."""
    levels = {}
    for level in counts.levels:
        tested = [(item, item.cost) for item in items.complaints if item.level == level and item.cost]
        largest = sorted((item for item, _ in tested), key=lambda item: -item.reviews)[:SHOWN]
        tested.sort(key=lambda pair: -pair[1]["stars_lost"])
        costliest = [item for item, row in tested if row["stands_out"]][:COSTLIEST]
        levels[level] = [(item, row) for item, row in tested if item in largest or item in costliest]
    rows = [row for shown in levels.values() for _, row in shown]
    return {
        "levels": {level: shown for level, shown in levels.items() if shown},
        "span": (
            min([0, *(row["low_corrected"] for row in rows)]),
            max([0.1, *(row["high_corrected"] for row in rows)]),
        ),
        "unrated": int(counts.reviews.table["rating"].isna().sum()),
    }


def _shown(counts: Counts, items: Items, pointed_out: list[Item]) -> list[Item]:
    """The leading topics. Lesser ones and problems that stand out take the last few places."""
    tested = set(counts.flags_of("topic"))
    leading = [topic for topic in items.topics(items.side) if topic.name in tested]
    chosen = list(dict.fromkeys([*leading[: SHOWN - MAX_POINTED_OUT], *pointed_out, *leading]))[:SHOWN]
    return [item for item in items.complaints if item in chosen]


def _surest_first(gaps: list[tuple[Item, Cell]]) -> list[tuple[Item, Cell]]:
    return sorted(gaps, key=lambda gap: (gap[1].p_corrected, gap[1].elsewhere - gap[1].low))


def _one_a_topic(findings: list[tuple[Item, Any]]) -> list[tuple[Item, Any]]:
    first: dict[str, tuple[Item, Any]] = {}
    for item, finding in findings:
        first.setdefault(item.topic, (item, finding))
    return list(first.values())


def _chart(item: Item, cells: dict[str, Cell], periods: list[str], counts: Counts) -> Chart:
    drawn = [cells[period].value for period in periods if period in cells and cells[period].reviews >= MIN_REVIEWS]
    if item.level == RATING:
        return Chart(item, cells, min(0, counts.reviews.table["rating"].min()), counts.reviews.scale.top)
    highest = max([0.01, *drawn])
    step = 0.02 if highest <= 0.1 else 0.1  # So that half the scale is a round number too.
    return Chart(item, cells, 0, math.ceil(round(highest / step, 6)) * step)


def _in_order(largest: list[str]) -> list[str]:
    """The largest groups first, but numbers such as ratings in their own order; the missing value comes last."""
    named = [name for name in largest if name]
    if all(name.replace(".", "", 1).isdecimal() for name in named):
        named.sort(key=float)
    return [*named, ""] if "" in largest else named
