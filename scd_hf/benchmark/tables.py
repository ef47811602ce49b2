"""A table's rows and columns, the runs behind them, and its Markdown."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from statistics import fmean, stdev
from typing import Any

from scd_hf.benchmark.runs import Results, RunSpec, System


@dataclass(frozen=True)
class Row:
    """With several systems, or several pairs for a column, a cell is their mean, or the best if `takes_best`."""

    label: str
    systems: Sequence[System]
    metric: str = "f1"
    pairs_of: Callable[[str], Sequence[str]] = lambda column: [column]
    takes_best: bool = False
    points: Sequence[tuple[str, float]] = ()  # in the table's picture: a curve's name, and a place on its x axis


@dataclass(frozen=True)
class Table:
    title: str
    protocol: str
    columns: Sequence[str]
    rows: Sequence[Row]
    published: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    seeds: Sequence[int] = (1, 2, 3)
    split: str = "test"
    shows_seconds: bool = False
    x_label: str = ""  # of a table that is also drawn

    def runs(self) -> Iterator[RunSpec]:
        for row in self.rows:
            for column in self.columns:
                for by_seed in self._candidates(row, column):
                    yield from by_seed

    def values(self, results: Results) -> dict[str, Any]:
        """For each row and column, a value for each seed."""
        rows = {}
        for row in self.rows:
            cells = {column: self._cell(results, row, column, row.metric) for column in self.columns}
            rows[row.label] = cells | {"mean": [fmean(of_seed) for of_seed in zip(*cells.values(), strict=True)]}
            if self.shows_seconds:
                seconds = [self._cell(results, row, column, "seconds") for column in self.columns]
                rows[row.label]["seconds"] = [fmean(of_seed) for of_seed in zip(*seconds, strict=True)]
        return {"title": self.title, "protocol": self.protocol, "split": self.split, "seeds": self.seeds, "rows": rows}

    def curves(self, results: Results) -> dict[str, dict[str, dict[str, list[float]]]]:
        """A panel for each column, as `plot_f1_curves` takes them."""
        panels: dict[str, dict[str, dict[str, list[float]]]] = {}
        for column, row in product(self.columns, self.rows):
            for curve, x in row.points:
                panel = panels.setdefault(column.replace("-", "→"), {})
                panel.setdefault(curve, {})[f"{x:g}"] = self._cell(results, row, column, row.metric)
        return panels

    def markdown(self, results: Results) -> str:
        columns = [*self.columns, *["mean"] * (len(self.columns) > 1), *["seconds"] * self.shows_seconds]
        lines = [["", *(column.replace("-", "→") for column in columns)], ["---"] + ["--:"] * len(columns)]
        values = self.values(results)["rows"]
        for row in self.rows:
            metrics = ["seconds" if column == "seconds" else row.metric for column in columns]
            lines.append([row.label, *map(_format, (values[row.label][column] for column in columns), metrics)])
        for label, published in self.published.items():
            lines.append([f"*{label}*", *(f"*{published[c]:g}*" if c in published else "" for c in columns)])
        seeds = ("seeds " if len(self.seeds) > 1 else "seed ") + ", ".join(map(str, self.seeds))
        heading = f"**{self.title}** (`{self.protocol}` protocol, {self.split} files, {seeds})"
        return "\n".join([heading, "", *(f"| {' | '.join(cells)} |" for cells in lines)])

    def _candidates(self, row: Row, column: str) -> list[list[RunSpec]]:
        return [
            [RunSpec(pair, self.protocol, self.split, seed, system) for seed in self.seeds]
            for pair in row.pairs_of(column)
            for system in row.systems
        ]

    def _cell(self, results: Results, row: Row, column: str, metric: str) -> list[float]:
        candidates = [[results.metrics(run)[metric] for run in by_seed] for by_seed in self._candidates(row, column)]
        if row.takes_best:
            return max(candidates, key=fmean)
        return [fmean(of_seed) for of_seed in zip(*candidates, strict=True)]


def _format(by_seed: Sequence[float], metric: str) -> str:
    """The mean and the sample deviation over the seeds, with F1 in percent."""
    if metric == "seconds":
        return f"{fmean(by_seed):.1f}"
    scale, digits = (100, 1) if metric.endswith(("f1", "accuracy", "triplets")) else (1, 3)
    spread = f" ±{scale * stdev(by_seed):.{digits}f}" if len(by_seed) > 1 else ""
    return f"{scale * fmean(by_seed):.{digits}f}{spread}"
