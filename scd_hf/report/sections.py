"""What the sections on where, when and cost show."""

import math
from typing import NamedTuple

from scd_hf.report.changes import mix_changes
from scd_hf.report.items import Cell, Item, Items, Row
from scd_hf.report.overall import RATING
from scd_hf.report.periods import READABLE_REVIEWS, periods_between
from scd_hf.report.statistics import MIN_REVIEWS
from scd_hf.report.tables import ALWAYS_LISTED_GROUPS, TABLE_NAMES, Counts
from scd_hf.report.targets.topics import counts_of

SHOWN = 10
MAX_POINTED_OUT = 4
MAX_GAPS_LISTED = 10
MAX_PERIODS = 60
COSTLIEST = 5


class Gap(NamedTuple):
    """A topic or problem in a group where it stands out."""

    item: Item
    cell: Cell


class Chart(NamedTuple):
    """An item's figure in each period, on an axis from `bottom` to `top`."""

    item: Item
    cells: dict[str, Cell]
    bottom: float
    top: float


class Where:
    """The gaps between groups, and a table with a row for each of the largest `groups`."""

    def __init__(self, counts: Counts, items: Items) -> None:
        self.sizes = counts.reviews.table["group"].value_counts()
        self.groups = _in_order(list(self.sizes.index[:ALWAYS_LISTED_GROUPS]))
        self.tests = sum(counts.tables[TABLE_NAMES[level]["where"]]["p_corrected"].count() for level in counts.levels)

        more = _surest_first([Gap(item, cell) for item in items.complaints for cell in item.worse_groups])
        fewer = _surest_first([Gap(item, cell) for item in items.complaints for cell in item.better_groups])
        # Of two groups, one has fewer just where the other has more.
        self.is_pair = len(self.sizes) == 2 and "" not in self.sizes.index
        if self.is_pair:
            fewer = []
        self.more, self.fewer = more[:MAX_GAPS_LISTED], fewer[:MAX_GAPS_LISTED]
        self.unlisted = len(more) + len(fewer) - len(self.more) - len(self.fewer)
        first_of_topic: dict[str, Gap] = {}
        for gap in more or fewer:
            first_of_topic.setdefault(gap.item.topic, gap)
        self.brief = list(first_of_topic.values())

        shown = _shown(counts, items, [gap.item for gap in more])
        self.whole = [(item, items.cells(item, "group")) for item in items.whole]
        self.columns = [(item, items.cells(item, "group")) for item in shown]
        # Lower bounds, so that one review in a group of one does not wash out the shading of all the rest.
        self.darkest = max([0.01, *(cells[group].low for _, cells in self.columns for group in self.groups)])


class When:
    """What rose, fell or peaked, and charts over the last `periods`."""

    readable = READABLE_REVIEWS

    def __init__(self, counts: Counts, items: Items) -> None:
        reviews = counts.reviews.table
        self.sizes = counts_of(reviews["period"])
        known = reviews["period"].cat.categories
        all_periods = periods_between(known[0], known[-1], counts.reviews.period) if len(known) else []
        self.periods = all_periods[-MAX_PERIODS:]
        self.earlier = len(all_periods) - len(self.periods)
        self.undated = int(reviews["date"].isna().sum()) - counts.reviews.stray_dates
        self.too_coarse = int((reviews["date"].notna() & reviews["period"].isna()).sum())

        self.tests = counts.changes_tested
        self.mix = mix_changes(reviews).to_dict("records") if "group" in reviews else []
        changes = {item: item.change for item in items.complaints if item.change}
        self.changed = sorted(
            changes, key=lambda item: (changes[item]["change"] == "fell", changes[item]["p_corrected"])
        )
        first_of_topic: dict[str, Item] = {}
        for item in self.changed:
            first_of_topic.setdefault(item.topic, item)
        self.brief = list(first_of_topic.values())

        shown = [*items.whole, *_shown(counts, items, self.changed)] if self.periods else []
        self.charts = [self._chart(item, items.cells(item, "period")) for item in shown]
        # A period with fewer than MIN_REVIEWS gets no bar, and one bar is no chart.
        self.has_bars = sum(self.sizes.get(period, 0) >= MIN_REVIEWS for period in self.periods) > 1

    def latest(self, item: Item) -> Cell | None:
        """A charted item's figure in the last period that has enough reviews to be read, if there are several."""
        cells = next((chart.cells for chart in self.charts if chart.item is item), {})
        readable = [cell for cell in self._by_period(cells) if cell.reviews >= READABLE_REVIEWS]
        return readable[-1] if len(readable) > 1 else None

    def _by_period(self, cells: dict[str, Cell]) -> list[Cell]:
        return [cells[period] for period in self.periods if period in cells]

    def _chart(self, item: Item, cells: dict[str, Cell]) -> Chart:
        drawn = [cell.value for cell in self._by_period(cells) if cell.reviews >= MIN_REVIEWS] or [0.0]
        if item.level == RATING:  # It is drawn as marks and not as bars, so its axis need not start at 0.
            top = math.ceil(max(drawn))
            return Chart(item, cells, min(math.floor(min(drawn)), top - 1), top)
        highest = max(0.01, *drawn)
        step = 0.02 if highest <= 0.1 else 0.1  # So that half the scale is a round number too.
        return Chart(item, cells, 0, math.ceil(round(highest / step, 6)) * step)


class Cost:
    """On each level, the stars lost with the largest and the costliest, on an axis from `lowest` to `highest`."""

    def __init__(self, counts: Counts, items: Items) -> None:
        self.levels: dict[str, list[tuple[Item, Row]]] = {}
        for level in counts.levels:
            costs = {item: item.cost for item in items.complaints if item.level == level and item.cost}
            if costs:
                self.levels[level] = _largest_and_costliest(costs)
        rows = [row for shown in self.levels.values() for _, row in shown]
        self.lowest = min([0, *(row["low_corrected"] for row in rows)])
        self.highest = max([0.1, *(row["high_corrected"] for row in rows)])
        self.unrated = int(counts.reviews.table["rating"].isna().sum())


def _largest_and_costliest(costs: dict[Item, Row]) -> list[tuple[Item, Row]]:
    """The costs that are clear come first, from the highest down."""
    largest = sorted(costs, key=lambda item: -item.reviews)[:SHOWN]
    ranked = sorted(costs, key=lambda item: (not costs[item]["stands_out"], -costs[item]["stars_lost"]))
    costliest = [item for item in ranked[:COSTLIEST] if costs[item]["stands_out"]]
    return [(item, costs[item]) for item in ranked if item in largest or item in costliest]


def _shown(counts: Counts, items: Items, pointed_out: list[Item]) -> list[Item]:
    """The leading topics. Lesser ones and problems that stand out take the last few places."""
    tested = set(counts.flags_of("topic"))
    leading = [topic for topic in items.topics(items.side) if topic.name in tested]
    chosen = list(dict.fromkeys([*leading[: SHOWN - MAX_POINTED_OUT], *pointed_out, *leading]))[:SHOWN]
    return [item for item in items.complaints if item in chosen]


def _surest_first(gaps: list[Gap]) -> list[Gap]:
    return sorted(gaps, key=lambda gap: (gap.cell.p_corrected, gap.cell.elsewhere - gap.cell.low))


def _in_order(largest: list[str]) -> list[str]:
    """The largest groups first, but numbers such as ratings in their own order; the missing value comes last."""
    named = [name for name in largest if name]
    if all(name.replace(".", "", 1).isdecimal() for name in named):
        named.sort(key=float)
    return [*named, ""] if "" in largest else named
