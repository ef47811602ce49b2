"""Ratings as people export them, on one scale."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from scd_hf.errors import InputError
from scd_hf.report.cells import check_readable, filled

NUMBER = re.compile(r"(?:^-)?\d+(?:[.,]\d+)?")
NUMBER_WORDS = ("one", "two", "three", "four", "five")  # Google's interface writes FIVE.
SCALES = (5, 10, 20, 100)
# A part of the file is on a scale of its own only if it has this many ratings, and chance is ruled out this firmly.
MIN_RATINGS = 30
MAX_CHANCE = 1e-9
MAX_SET_ASIDE = 0.05


@dataclass
class Scale:
    top: float = 5
    notes: list[str] = field(default_factory=list)  # what was converted or left out, for the page

    @property
    def unit(self) -> str:
        return "stars" if self.top == 5 else "points"


def read_ratings(cells: pd.Series, column: str, reviews: pd.DataFrame) -> tuple[pd.Series, Scale]:
    """The `date` and `group` of `reviews`, where it has them, show a scale that changes within the file."""
    counts = filled(cells)
    read = {cell: rating for cell in counts if (rating := _rating(cell))}
    if len(cells) and not counts:
        raise InputError(f"Column {column!r}: it holds no rating; name another column")
    check_readable(counts, counts.keys() - read.keys(), column, "rating", "write the ratings as numbers")
    ratings, tops = (cells.map({cell: pair[part] for cell, pair in read.items()}).astype(float) for part in (0, 1))

    scale = Scale()
    if (is_code := _is_code(ratings.where(tops.isna()), tops)).any():
        codes = ", ".join(f"{code:g}" for code in np.unique(ratings[is_code])[:5])
        scale.notes.append(f"{is_code.sum():,} ratings of {codes} lie off the scale, and count as no rating.")
        ratings = ratings.mask(is_code)
    if tops.notna().any():
        return _on_commonest_scale(ratings, tops, scale, column), scale
    ratings = _on_first_scale(ratings, reviews, scale)
    _check_groups_share_scale(ratings, reviews, column)
    ratings = _without_few_above_five(ratings, scale, column)
    scale.top = _top(ratings)
    return ratings, scale


def _rating(cell: str) -> tuple[float, float] | None:
    """The rating, and the top of its scale if the cell says. Of two numbers, in any language, that is the larger."""
    text = re.sub("^½", "0½", cell.replace("\ufe0f", "")).casefold()
    if stars := re.fullmatch(r"([★⭐]+)(½?)☆*", text):
        return len(stars[1]) + 0.5 * len(stars[2]), np.nan
    if (word := re.sub("[ _]stars?$", "", text)) in NUMBER_WORDS:
        return NUMBER_WORDS.index(word) + 1, np.nan
    found = NUMBER.findall(re.sub(" ?½| 1/2(?!\\d)", ".5", text))
    numbers = sorted(float(number.replace(",", ".")) for number in found if len(number) < 10)
    if len(found) == len(numbers) == 1 and len(text) <= 60:
        return numbers[0], np.nan
    if len(numbers) == 2 and numbers[1] in (*range(2, 11), 20, 100) and not re.search(r"\d ?[-–] ?\d", text):
        return numbers[0], numbers[1]
    return None


def _top(ratings: pd.Series) -> float:
    highest = ratings.max()
    return next((top for top in SCALES if not highest > top), highest)


def _is_code(ratings: pd.Series, tops: pd.Series) -> pd.Series:
    """Surveys write 99, 9 or -1 for no answer: one or two values, far from all the others."""
    is_code = (ratings < 0) & (ratings.min() != -ratings.max()) & (ratings[ratings < 0].nunique() <= 3)
    if tops.nunique() == 1:
        return is_code | (ratings > tops.max())
    for top, gap, max_rate in ((100, 0, 0.25), (10, 10, 0.9), (5, 2, 0.25)):
        rest = ratings.mask(is_code).dropna()
        above = rest[rest > top]
        is_few = above.nunique() <= 3 and len(above) < max_rate * len(rest) and rest[rest <= top].nunique() >= 2
        # Those who rate out of 10 and never give 6 or 7 still give 10.
        if is_few and above.min() > top + gap and not (top == 5 and above.max() == 10):
            is_code |= ratings > top
    return is_code


def _on_commonest_scale(ratings: pd.Series, tops: pd.Series, scale: Scale, column: str) -> pd.Series:
    scale.top = tops.mode().min()
    if tops.nunique() > 1:
        named = " and ".join(f"{top:g}" for top in np.unique(tops.dropna()))
        if (is_bare := ratings.notna() & tops.isna()).any():
            raise InputError(
                f"Column {column!r}: ratings are out of {named}, and {ratings[is_bare].iloc[0]:g} names no scale; "
                "write each with its scale, as in 4/5"
            )
        scale.notes.append(f"Ratings are out of {named}; all are converted in proportion to {scale.top:g}.")
    return ratings * (scale.top / tops).fillna(1)


def _is_own_scale(part: pd.Series, rest: pd.Series) -> bool:
    """Whether `part` reaches the top of a smaller scale often and never passes it, which `rest` does."""
    if len(part) < MIN_RATINGS or rest.empty:
        return False
    top = _top(part)
    return bool((part == top).mean() >= 0.05 and (rest <= top).mean() ** len(part) < MAX_CHANCE)


def _on_first_scale(ratings: pd.Series, reviews: pd.DataFrame, scale: Scale) -> pd.Series:
    """A site may change its scale on some day. The smaller scale is kept."""
    if "date" not in reviews:
        return ratings
    dates, rated = reviews["date"], ratings.notna() & reviews["date"].notna()
    for top in SCALES:
        if not (above := dates[rated & (ratings > top)]).size:
            break
        for words, day, is_larger in (
            ("From", above.min(), dates >= above.min()),
            ("Until", above.max(), dates <= above.max()),
        ):
            part, rest = ratings[rated & ~is_larger], ratings[rated & is_larger]
            if len(rest) >= 10 and _top(part) == top and _is_own_scale(part, rest):
                scale.notes.append(
                    f"{words} {day.day} {day:%b %Y}, ratings are out of {_top(rest):g}; those {len(rest):,} are "
                    f"converted in proportion to {top}."
                )
                return ratings.mask(is_larger | (ratings > top), ratings * top / _top(rest))
    return ratings


def _check_groups_share_scale(ratings: pd.Series, reviews: pd.DataFrame, column: str) -> None:
    """Such a group may also just be bad, so its ratings are not converted."""
    if "group" not in reviews or _top(rated := ratings.dropna()) == SCALES[0]:
        return
    groups = reviews["group"][rated.index]
    highest = rated.groupby(groups, observed=True).transform("max")
    for top in SCALES[:-1]:
        part, rest = rated[highest <= top], rated[highest > top]
        # Where most of the other groups' ratings are that low too, it is not the groups that differ in scale.
        if (rest > top).mean() > 0.25 and _is_own_scale(part, rest):
            raise InputError(
                f"Column {column!r}: {groups[part.index].mode().iloc[0]!r} seems to be rated out of {_top(part):g}, "
                f"and {groups[rest.index].mode().iloc[0]!r} out of {_top(rest):g}; write each rating with its scale, "
                "as in 4/5, or report on one group with --where"
            )


def _without_few_above_five(ratings: pd.Series, scale: Scale, column: str) -> pd.Series:
    """On one scale of 10, the 4s and 5s do not outnumber the 6s and 7s ten times over."""
    is_above = ratings > 5
    middle = ratings.between(4, 5).sum()
    if not is_above.any() or middle < max(MIN_RATINGS, 10 * ratings.between(5, 7, "right").sum()) or ratings.max() <= 7:
        return ratings
    if is_above.sum() <= MAX_SET_ASIDE * ratings.notna().sum():
        scale.notes.append(f"{is_above.sum():,} ratings above 5 are on another scale, and count as no rating.")
        return ratings.mask(is_above)
    if ratings.between(5, 7, "right").any() and middle > is_above.sum():
        raise InputError(
            f"Column {column!r}: most ratings seem to be out of 5, and some out of {_top(ratings):g}; write each with "
            "its scale, as in 4/5, or add --date_column if the scale changed on some day"
        )
    return ratings
