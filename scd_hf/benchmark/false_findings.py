"""How often the report points out what is not there, and finds what is.

python -m scd_hf.benchmark.false_findings --input TAGGED.jsonl [--draws 300] [--reviews 400] [--topic_model M]

The problems of real reviews are found once. Each draw gives a sample of them groups, dates and ratings at random, reads
those rows as `report` does, and makes the page's tests.
"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.corpora import read_records
from scd_hf.report.changes import changes
from scd_hf.report.comparisons import group_tests, stars_lost
from scd_hf.report.pairs import compare, find_pair
from scd_hf.report.report import build_report
from scd_hf.report.reviews import Reviews
from scd_hf.report.statistics import FALSE_ALARM_RATE

DAYS = pd.date_range("2023-01-01", "2024-12-31").strftime("%Y-%m-%d").to_numpy()
STARS = (0.15, 0.05, 0.08, 0.17, 0.55)
PARTS = ("where", "when", "cost", "two groups", "two periods")
PLANTED = "planted"

Random = np.random.Generator


@dataclass
class Draw:
    rows: pd.DataFrame  # text, group, date, rating, and `source`: the row of `flags`
    flags: pd.DataFrame
    real: tuple[str, ...] = ()  # the parts in which something does differ


def at_random(texts: pd.Series, flags: pd.DataFrame, random: Random, groups: int | None = None) -> Draw:
    """Two to twelve groups of unequal sizes, two years, and mostly five stars."""
    count, groups = len(texts), groups or int(random.integers(2, 13))
    group = random.choice(groups, count, p=random.dirichlet([3] * groups))
    group[:2] = 0, 1
    columns = {"group": group, "date": random.choice(DAYS, count), "rating": 1 + random.choice(5, count, p=STARS)}
    return Draw(pd.DataFrame({"text": texts.to_numpy(), "source": range(count), **columns}), flags)


def many_groups(texts: pd.Series, flags: pd.DataFrame, random: Random) -> Draw:
    return at_random(texts, flags, random, groups=len(texts) // 4)


def repeats(texts: pd.Series, flags: pd.DataFrame, random: Random) -> Draw:
    """As a shop shows a review under each size."""
    rows = at_random(texts, flags, random).rows
    rows = rows.loc[rows.index.repeat(random.integers(2, 7, len(rows)))]
    return Draw(rows.assign(size=rows.groupby("source").cumcount()), flags)


def rows_without_text(texts: pd.Series, flags: pd.DataFrame, random: Random) -> Draw:
    """As many again: five stars and no word, in one group and in the second year."""
    rows = at_random(texts, flags, random).rows
    empty = rows.assign(text="", source=-1, group=0, date=random.choice(DAYS[365:], len(rows)), rating=5)
    return Draw(pd.concat([rows, empty]), flags)


def shifting_mix(texts: pd.Series, flags: pd.DataFrame, random: Random) -> Draw:
    """One group has more complaints and fewer stars, and ever fewer of the reviews. Within a group, all is chance."""
    rows = at_random(texts, flags, random).rows
    complaints = flags.sum(axis=1).to_numpy()
    is_bad = random.random(len(rows)) < np.where(complaints > np.median(complaints), 0.8, 0.15)
    rows["group"] = np.where(is_bad, 0, 1 + rows["group"])
    rows["date"] = DAYS[(len(DAYS) * random.beta(np.where(is_bad, 1, 2), np.where(is_bad, 3, 1))).astype(int)]
    rows["rating"] = np.where(is_bad, 6 - rows["rating"], rows["rating"])
    return Draw(rows, flags, real=("where", "two groups"))


def planted(by: str, low: float) -> Callable[[pd.Series, pd.DataFrame, Random], Draw]:
    """One more problem, 20 points commoner in one of two groups, or in the second year."""

    def draw(texts: pd.Series, flags: pd.DataFrame, random: Random) -> Draw:
        rows = at_random(texts, flags, random).rows.assign(group=random.permutation(len(texts)) % 2)
        is_higher = rows["group"] == 0 if by == "group" else rows["date"] >= DAYS[365]
        flags = flags.assign(**{PLANTED: random.random(len(rows)) < low + 0.2 * is_higher.to_numpy()})
        return Draw(rows, flags, real=("where", "two groups") if by == "group" else ("when", "two periods"))

    return draw


NOTHING_THERE = {
    "at random": at_random,
    "many small groups": many_groups,
    "repeats": repeats,
    "rows without text": rows_without_text,
    "a shifting mix": shifting_mix,
}
SOMETHING_THERE = {
    f"{low:.0%} against {low + 0.2:.0%}, by {by}": planted(by, low) for by in ("group", "year") for low in (0.1, 0.3)
}


def pointed_out(draw: Draw, parts: Iterable[str]) -> dict[str, set[str]]:
    """The problems that each of the page's `parts` points out."""
    rows: Any = draw.rows.to_dict("records")
    reviews = Reviews(rows, group_by="group", date_column="date", rating_column="rating").table
    sources = draw.rows["source"].to_numpy()[reviews.index - 1]
    values = np.r_[draw.flags.to_numpy(), np.zeros((1, draw.flags.shape[1]), bool)][sources]
    flags = pd.DataFrame(values, reviews.index, draw.flags.columns.rename("problem"))
    tests = {
        "where": lambda: group_tests(flags, reviews),
        "when": lambda: changes(flags, reviews),
        "cost": lambda: stars_lost(flags, reviews),
        "two groups": lambda: compare(flags, reviews, find_pair(reviews["group"].value_counts().index[:2], reviews)),
        "two periods": lambda: compare(flags, reviews, find_pair(("2023-01..2023-12", "2024-01..2024-12"), reviews)),
    }
    tables = {part: tests[part]() for part in parts}
    return {part: set(table["problem"][table["p_corrected"] < FALSE_ALARM_RATE]) for part, table in tables.items()}


def rates(texts: pd.Series, flags: pd.DataFrame, scenario: str, draws: int, reviews: int) -> dict[str, float]:
    """For each part, the fraction of pages with a false finding or, where one is planted, with that."""
    is_planted = scenario in SOMETHING_THERE
    pages: list[dict[str, bool]] = []
    for seed in range(draws):
        random = np.random.default_rng(seed)
        sample = random.permutation(len(texts))[:reviews]
        draw = (NOTHING_THERE | SOMETHING_THERE)[scenario](texts.iloc[sample], flags.iloc[sample], random)
        found = pointed_out(draw, [part for part in PARTS if (part in draw.real) == is_planted])
        pages.append({part: PLANTED in names if is_planted else bool(names) for part, names in found.items()})
    return pd.DataFrame(pages).mean().to_dict()


def problems_of(records: Iterable[Any], topic_model: str) -> tuple[pd.Series, pd.DataFrame]:
    """The texts of the reviews that count, and which of them complain of each problem."""
    counts = build_report(records, topic_model=topic_model).counts
    return pd.Series([record["text"] for record in counts.reviews], dtype=object), counts.flags[counts.level]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--input", required=True, help="the output of predict")
    parser.add_argument("--draws", type=int, default=300)
    parser.add_argument("--reviews", type=int, default=400, help="in each draw")
    parser.add_argument("--topic_model", default="auto")
    options = parser.parse_args()
    texts, flags = problems_of(read_records(options.input, polarity=True), options.topic_model)
    print(
        f"{min(options.reviews, len(texts))} of {len(texts)} reviews, {flags.shape[1]} problems, {options.draws} draws"
    )
    for heading, scenarios in (("pages with a false finding", NOTHING_THERE), ("pages that find it", SOMETHING_THERE)):
        print(f"\n| {heading} |", *(f"{part} |" for part in PARTS), "\n| --- |" + " --: |" * len(PARTS))
        for scenario in scenarios:
            found = rates(texts, flags, scenario, options.draws, options.reviews)
            print(f"| {scenario} |", *(f"{found[part]:.1%} |" if part in found else "|" for part in PARTS), flush=True)


if __name__ == "__main__":
    main()
