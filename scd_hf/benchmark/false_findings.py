"""How often the report points out what is not there, and finds what is.

The topics and problems of real reviews are found once. Each draw gives a sample of those reviews groups, dates and
ratings at random, reads the rows as `report` does, and makes the page's tests.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.corpora import read_records
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.report.changes import changes
from scd_hf.report.comparisons import group_tests, stars_lost
from scd_hf.report.overall import overall_tables
from scd_hf.report.pairs import compare, find_pair
from scd_hf.report.praise import MAX_PRAISE_TESTED, praise_tables
from scd_hf.report.report import build_report
from scd_hf.report.reviews import Reviews
from scd_hf.report.statistics import FALSE_ALARM_RATE
from scd_hf.report.tables import ANY_COMPLAINT

EXPORT, TEXT_COLUMN = "exports/skytrax_lounge.csv", "content"
DRAWS, REVIEWS = 100, 400
DAYS = pd.date_range("2023-01-01", "2024-12-31").strftime("%Y-%m-%d").to_numpy()
STARS = (0.15, 0.05, 0.08, 0.17, 0.55)
PARTS = ("the whole", "where", "when", "cost", "two groups", "two periods", "praise")
PLANTED = "planted"

Random = np.random.Generator


@dataclass
class Draw:
    rows: pd.DataFrame  # text, group, date, rating, and `source`: the row of `flags`
    flags: pd.DataFrame  # as `Counts.compared_flags`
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


def copies(texts: pd.Series, flags: pd.DataFrame, random: Random) -> Draw:
    """As a shop shows a review under each size."""
    rows = at_random(texts, flags, random).rows
    rows = rows.loc[rows.index.repeat(random.integers(2, 7, len(rows)))]
    return Draw(rows.assign(size=rows.groupby("source").cumcount()), flags)


def repeats_in_other_groups(texts: pd.Series, flags: pd.DataFrame, random: Random) -> Draw:
    """As a review is shown under several products, with its date and rating."""
    rows = copies(texts, flags, random).rows
    return Draw(rows.assign(group=random.permutation(rows["group"].to_numpy())), flags)


def repeats_on_other_days(texts: pd.Series, flags: pd.DataFrame, random: Random) -> Draw:
    """One customer in ten posts the same text again on each of the next days, up to eight times in all."""
    rows = at_random(texts, flags, random).rows
    times = np.where(random.random(len(rows)) < 0.1, random.integers(2, 9, len(rows)), 1)
    rows = rows.loc[rows.index.repeat(times)]
    days = np.searchsorted(DAYS, rows["date"].to_numpy()) + rows.groupby("source").cumcount().to_numpy()
    return Draw(rows.assign(date=DAYS[days.clip(max=len(DAYS) - 1)]), flags)


def preset_sentence(texts: pd.Series, flags: pd.DataFrame, random: Random) -> Draw:
    """One group's form offers a complaint, which its customers choose in place of writing one."""
    rows = at_random(texts, flags, random).rows
    complains = flags[ANY_COMPLAINT, ""].to_numpy()
    rows.loc[complains & (rows["group"] == 0), "text"] = "The parcel arrived late and the box was damaged."
    return Draw(rows, flags)


def shifting_mix(texts: pd.Series, flags: pd.DataFrame, random: Random) -> Draw:
    """One group has more complaints and fewer stars, and ever fewer of the reviews. Within a group, all is chance."""
    rows = at_random(texts, flags, random).rows
    complaints = flags.sum(axis=1).to_numpy()
    is_bad = random.random(len(rows)) < np.where(complaints > np.median(complaints), 0.8, 0.15)
    rows["group"] = np.where(is_bad, 0, 1 + rows["group"])
    rows["date"] = DAYS[(len(DAYS) * random.beta(np.where(is_bad, 1, 2), np.where(is_bad, 3, 1))).astype(int)]
    rows["rating"] = np.where(is_bad, 6 - rows["rating"], rows["rating"])
    return Draw(rows, flags, real=("the whole", "where", "two groups", "praise"))


def planted(by: str, low: float, is_topic: bool = True) -> Callable[[pd.Series, pd.DataFrame, Random], Draw]:
    """One more problem, 20 points commoner in one of two groups, or in the second year.

    It is a topic of its own, or else a part of the largest one, where it has to stand out by itself.
    """

    def draw(texts: pd.Series, flags: pd.DataFrame, random: Random) -> Draw:
        rows = at_random(texts, flags, random).rows.assign(group=random.permutation(len(texts)) % 2)
        is_higher = rows["group"] == 0 if by == "group" else rows["date"] >= DAYS[365]
        flags = flags.copy()
        hits = random.random(len(rows)) < low + 0.2 * is_higher.to_numpy()
        topic = PLANTED if is_topic else flags.sum().drop((ANY_COMPLAINT, "")).idxmax()[0]
        flags[topic, ""] = hits | flags.get((topic, ""), False)
        flags[topic, PLANTED] = hits
        return Draw(rows, flags, real=("where", "two groups") if by == "group" else ("when", "two periods"))

    return draw


NOTHING_THERE = {
    "at random": at_random,
    "many small groups": many_groups,
    "copies": copies,
    "repeats in other groups": repeats_in_other_groups,
    "repeats on other days": repeats_on_other_days,
    "a preset sentence": preset_sentence,
    "a shifting mix": shifting_mix,
}
SOMETHING_THERE = {
    f"{level}: {low:.0%} against {low + 0.2:.0%}, by {by}": planted(by, low, level == "a topic")
    for level in ("a topic", "a problem")
    for by in ("group", "year")
    for low in (0.1, 0.3)
}


def pointed_out(draw: Draw, parts: Iterable[str]) -> dict[str, pd.DataFrame]:
    """The rows that each of the page's `parts` points out."""
    rows: Any = draw.rows.to_dict("records")
    reviews = Reviews(rows, group_by="group", date_column="date", rating_column="rating").table
    sources = draw.rows["source"].to_numpy()[reviews.index - 1]
    compared = draw.flags.iloc[sources].set_axis(reviews.index)
    complains, flags = compared[ANY_COMPLAINT, ""], compared.loc[:, compared.columns != (ANY_COMPLAINT, "")]
    tests = {
        "the whole": lambda: pd.concat(overall_tables(complains, reviews).values()),
        "where": lambda: group_tests(flags, reviews),
        "when": lambda: changes(flags, reviews),
        "cost": lambda: stars_lost(flags, reviews),
        "two groups": lambda: compare(compared, reviews, find_pair(reviews["group"].value_counts().index[:2], reviews)),
        "two periods": lambda: compare(compared, reviews, find_pair(("2023-01..2023-12", "2024-01..2024-12"), reviews)),
        # Where nothing differs, any flags can stand in for those of praise.
        "praise": lambda: pd.concat(praise_tables(flags.iloc[:, : 2 * MAX_PRAISE_TESTED], reviews).values()),
    }
    tables = {part: tests[part]() for part in parts}
    return {part: table[table["p_corrected"] < FALSE_ALARM_RATE] for part, table in tables.items()}


def rates(texts: pd.Series, flags: pd.DataFrame, scenario: str, draws: int, reviews: int) -> dict[str, float]:
    """For each part, the fraction of pages with a false finding or, where one is planted, with that."""
    pages: list[dict[str, bool]] = []
    for seed in range(draws):
        random = np.random.default_rng(seed)
        sample = random.permutation(len(texts))[:reviews]
        draw = (NOTHING_THERE | SOMETHING_THERE)[scenario](texts.iloc[sample], flags.iloc[sample], random)
        if scenario in SOMETHING_THERE:
            found = pointed_out(draw, draw.real)
            pages.append({part: PLANTED in {*rows["topic"], *rows["problem"]} for part, rows in found.items()})
        else:
            found = pointed_out(draw, [part for part in PARTS if part not in draw.real])
            pages.append({part: not rows.empty for part, rows in found.items()})
    return pd.DataFrame(pages).mean().to_dict()


def tables_of(tagged: Iterable[Any], draws: int = DRAWS) -> str:
    """The two tables, as Markdown."""
    counts = build_report(tagged).counts
    texts = pd.Series([record["text"] for record in counts.reviews], dtype=object)
    topics, problems = (counts.flags_of(level).shape[1] for level in ("topic", "problem"))
    lines = [f"{draws} draws of {REVIEWS} of {len(texts):,} reviews, with {topics} topics and {problems} problems."]
    for heading, scenarios in (("pages with a false finding", NOTHING_THERE), ("pages that find it", SOMETHING_THERE)):
        lines += ["", f"| {heading} | {' | '.join(PARTS)} |", "| --- |" + " --: |" * len(PARTS)]
        for scenario in scenarios:
            found = rates(texts, counts.compared_flags, scenario, draws, REVIEWS)
            cells = [f"{found[part]:.1%}" if part in found else "" for part in PARTS]
            lines.append(f"| {scenario} | {' | '.join(cells)} |")
    return "\n".join(lines)


def study(data_dir: Path, output_dir: Path) -> str:
    """On the public export of reviews of airport lounges, as `ready` tags it."""
    records = read_records(data_dir / EXPORT, text_column=TEXT_COLUMN)
    return tables_of(TargetExtractor("ready").annotate(records))
