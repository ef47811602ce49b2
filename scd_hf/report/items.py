"""What the page speaks of: the whole, the topics and their problems, each with all that is known of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import pandas as pd

from scd_hf.problems import OTHER, PRODUCT
from scd_hf.report.overall import COMPLAINTS, RATING
from scd_hf.report.selection import Selection
from scd_hf.report.statements import readable
from scd_hf.report.tables import ANY_COMPLAINT, TABLE_NAMES, Counts

CALLED = {PRODUCT: "The product as a whole", OTHER: "All the rest", ANY_COMPLAINT: "Any complaint"}
LEADING_PROBLEMS = 2

Row = dict[str, Any]


class Checks(Protocol):
    """What a person's answers on a sample say of the counts."""

    @property
    def has_estimates(self) -> bool: ...

    def estimate(self, level: str, label: str, name: str) -> Row | None: ...


@dataclass
class Cell:
    """A share of complaints or a mean rating, in one group or period."""

    name: str
    reviews: int
    value: float
    low: float
    high: float
    elsewhere: float = math.nan
    p_corrected: float = math.nan
    stands_out: bool = False

    @property
    def is_tested(self) -> bool:
        return not math.isnan(self.p_corrected)

    @property
    def is_higher(self) -> bool:
        return self.value > self.elsewhere


@dataclass(eq=False)
class Item:
    """A topic or a problem on one side, or a measure of the whole."""

    level: str  # topic, problem, complaints or rating
    name: str
    selection: Selection | None  # the statements that it counts; a rating has none
    reviews: int  # the one number that the page gives for it: the estimate of a check, or else the count
    topic: str = ""
    check: Row | None = None
    is_new: bool = False
    problems: list["Item"] = field(default_factory=list)  # the largest first
    gaps: list[Cell] = field(default_factory=list)  # the groups that stand out
    change: Row | None = None
    cost: Row | None = None

    @property
    def is_reserved(self) -> bool:
        return self.level == "topic" and self.name in CALLED

    @property
    def stands_out(self) -> bool:
        return bool(self.gaps or self.change)

    @property
    def higher_groups(self) -> list[Cell]:
        return [cell for cell in self.gaps if cell.is_higher]

    @property
    def worse_groups(self) -> list[Cell]:
        return [cell for cell in self.gaps if cell.is_higher != (self.level == RATING)]

    @property
    def better_groups(self) -> list[Cell]:
        return [cell for cell in self.gaps if cell.is_higher == (self.level == RATING)]

    def adds_to(self, topic: "Item") -> bool:
        """Whether this problem is new, or stands out in a way that its topic does not."""
        return self.is_new or bool(self.groups_beyond(topic) or self.change_beyond(topic))

    def groups_beyond(self, topic: "Item | None") -> list[Cell]:
        """The groups where this problem is commoner, but for those where its whole topic is."""
        known = {cell.name for cell in topic.higher_groups} if topic else set()
        return [cell for cell in self.higher_groups if cell.name not in known]

    def change_beyond(self, topic: "Item | None") -> Row | None:
        """This problem's change, unless its whole topic changed in the same way."""
        is_known = topic and topic.change and self.change and topic.change["change"] == self.change["change"]
        return None if is_known else self.change

    @property
    def leading_problems(self) -> list["Item"]:
        """The largest, and one more if there is something to say of it."""
        notable = [problem for problem in self.problems[LEADING_PROBLEMS:] if problem.adds_to(self)]
        return self.problems[:LEADING_PROBLEMS] + notable[:1]


class Items:
    """Makes the items from a report's tables. `everything` selects all the placed statements."""

    def __init__(self, counts: Counts, everything: Selection, checks: Checks | None) -> None:
        self._counts, self._tables, self._everything, self._checks = counts, counts.tables, everything, checks
        self.side = "NEG" if counts.has_polarity else None
        self._topics: dict[str | None, list[Item]] = {}

    def topics(self, label: str | None) -> list[Item]:
        """All of them, as they are complained of, praised, or (with `None`) spoken of. The largest come first."""
        if label not in self._topics:
            topics = {row["topic"]: self._item("topic", row, label) for row in _rows(self._tables["topics"])}
            for row in _rows(self._tables["problems"]) if label and self._counts.has_polarity else []:
                if row["label"] == label:
                    topics[row["topic"]].problems.append(self._item("problem", row, label))
            for topic in topics.values():
                topic.problems.sort(key=lambda problem: -problem.reviews)
            self._topics[label] = sorted(topics.values(), key=lambda item: (item.is_reserved, -item.reviews, item.name))
        return self._topics[label]

    @cached_property
    def complaints(self) -> list[Item]:
        """Each topic that has any, followed by its problems."""
        return [item for topic in self.topics(self.side) if topic.reviews for item in (topic, *topic.problems)]

    @cached_property
    def whole(self) -> list[Item]:
        """The share of reviews that complain and the mean rating, as far as there are such."""
        items = []
        for row in _rows(self._tables["overall"].query("by == 'all'")):
            item = Item(row["measure"], row["measure"], None, row["reviews"])
            if item.level == COMPLAINTS:
                item.selection = self._everything.part(self._everything.index.columns["label"] == "NEG", "Complaints")
                item.check = self._checks.estimate("all", "NEG", "") if self._checks else None
                item.reviews = round(item.check["estimate"]) if item.check else item.selection.reviews
            gaps = [cell for cell in self.cells(item, "group").values() if cell.stands_out]
            # The most extreme come first, in either direction.
            item.gaps = sorted(gaps, key=lambda cell: -cell.value if cell.is_higher else cell.value)
            item.change = self._change_of_whole(item.name)
            items.append(item)
        return items

    def cells(self, item: Item, by: str) -> dict[str, Cell]:
        """An item's figures in each `group` or `period`, or in `all`."""
        if item.level in TABLE_NAMES:
            table = self._tables[TABLE_NAMES[item.level]["where" if by == "group" else "when"]]
            cells = _cells(table[table[item.level] == item.name], by)
        else:
            table = self._tables["overall"]
            table = table[(table["measure"] == item.name) & (table["by"] == by)]
            table = table.rename(columns={"mean": "value", "mean_elsewhere": "elsewhere"})
            cells = [Cell(**row) for row in _rows(table.drop(columns=["measure", "by"]))]
        return {cell.name: cell for cell in cells}

    def _item(self, level: str, row: Row, label: str | None) -> Item:
        name = row[level]
        title = f"“{called(name)}”" if level == "problem" else called(name)
        selection = self._everything.where(level, name, title).polarity(label)
        check = self._checks.estimate(level, label, name) if self._checks and label else None
        reviews = round(check["estimate"]) if check else selection.reviews
        item = Item(level, name, selection, reviews, row["topic"], check, row["new"])
        if label == self.side:
            item.gaps = self._gaps.get((level, name), [])
            item.change, item.cost = self._changes.get((level, name)), self._costs.get((level, name))
        elif label == "POS":
            key = row["topic"], name if level == "problem" else ""
            item.gaps, item.change = self._gaps_in_praise.get(key, []), self._changes_in_praise.get(key)
        return item

    def _change_of_whole(self, measure: str) -> Row | None:
        """That among all reviews, or else one that only shows within groups."""
        if (table := self._tables.get("overall_changes")) is None:
            return None
        table = table[table["measure"] == measure]
        names = {"mean": "share", "mean_otherwise": "share_otherwise", "gap": "gap_within_groups"}
        found = _rows(table[table["stands_out"]].rename(columns=names))
        if not found:
            return None
        first, last = found[0], found[-1]
        holds_within_groups = last["within_groups"] and first["gap_within_groups"] * last["gap_within_groups"] > 0
        return first | {"may_be_mix": table["within_groups"].any() and not holds_within_groups}

    @cached_property
    def _gaps(self) -> dict[tuple[str, str], list[Cell]]:
        def gaps(table: pd.DataFrame, level: str) -> dict[str, list[Cell]]:
            found = table[table["stands_out"]].groupby(level)
            return {name: _surest_first(_cells(rows, "group")) for name, rows in found}

        return self._of_both_levels("where", gaps)

    @cached_property
    def _changes(self) -> dict[tuple[str, str], Row]:
        return self._of_both_levels("changes", _by_name)

    @cached_property
    def _costs(self) -> dict[tuple[str, str], Row]:
        return self._of_both_levels("cost", _by_name)

    @cached_property
    def _gaps_in_praise(self) -> dict[tuple[str, str], list[Cell]]:
        if (table := self._tables.get("praise_groups")) is None:
            return {}
        found = table.assign(stands_out=True).groupby(["topic", "problem"])
        return {key: _surest_first(_cells(rows, "group")) for key, rows in found}

    @cached_property
    def _changes_in_praise(self) -> dict[tuple[str, str], Row]:
        return {
            (row["topic"], row["problem"]): row for row in _rows(self._tables.get("praise_changes", pd.DataFrame()))
        }

    def _of_both_levels(self, part: str, read: Callable[[pd.DataFrame, str], Row]) -> dict[tuple[str, str], Any]:
        found: dict[tuple[str, str], Any] = {}
        for level, names in TABLE_NAMES.items():
            if names[part] in self._tables:
                found |= {(level, name): value for name, value in read(self._tables[names[part]], level).items()}
        return found


def called(name: str) -> str:
    return CALLED.get(name) or readable(name)


def _rows(table: pd.DataFrame) -> list[Row]:
    return table.to_dict("records")


def _by_name(table: pd.DataFrame, level: str) -> dict[str, Row]:
    return {row[level]: row for row in _rows(table)}


def _cells(table: pd.DataFrame, by: str) -> list[Cell]:
    names = {by: "name", f"reviews_in_{by}": "reviews", "share": "value", "share_elsewhere": "elsewhere"}
    kept = [name for name in (*names, "low", "high", "p_corrected", "stands_out") if name in table]
    return [Cell(**row) for row in _rows(table[kept].rename(columns=names))]


def _surest_first(cells: list[Cell]) -> list[Cell]:
    return sorted(cells, key=lambda cell: (cell.p_corrected, -abs(cell.value - cell.elsewhere), cell.name))
