"""A column of ratings on one scale. Plain numbers are taken as they stand."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from scd_hf.corpora.ratings import parse_rating
from scd_hf.errors import InputError
from scd_hf.report.cells import check_readable, filled

USUAL_TOPS = (5, 10, 20, 100)
# Surveys write 99, 9 or -1 for no answer. Such codes are a few values, which lie apart from all the others.
MAX_CODES = 3
# Praise piles up at a rating if so many reviews have it, and so many times as many as have the ratings just above it.
MIN_PILE = 10
PILE_RATIO = 5
# A time is on a larger scale if this share of its ratings lies above the stated one.
MIN_SHARE_ABOVE = 0.2


@dataclass
class Scale:
    column: str
    top: float = 5
    is_stated: bool = False  # by the cells or by --rating_scale
    notes: list[str] = field(default_factory=list)  # what was converted or left out, for the page

    @property
    def unit(self) -> str:
        return "stars" if self.top == 5 else "points"


def read_ratings(
    cells: pd.Series, column: str, rating_scale: float | None = None, dates: pd.Series | None = None
) -> tuple[pd.Series, Scale]:
    """Read a column of ratings.

    Args:
        cells: The text of each review's cell.
        column: The column's name, for messages.
        rating_scale: The highest possible rating. By default the cells name it, or the highest of them shows it.
        dates: The reviews' dates, which show whether ratings above a stated scale belong to one time.

    Returns:
        The ratings, with NaN where there is none, and their scale.
    """
    if rating_scale is not None and not 0 < rating_scale < np.inf:
        raise InputError(f"--rating_scale {rating_scale:g}: give the highest possible rating, such as 5 or 10")
    ratings, tops = _parse_column(cells, column)
    top = rating_scale or _named_top(ratings, tops, column)
    scale = Scale(column, is_stated=top is not None)

    plain = ratings.where(tops.isna())
    below_codes = _top_below_codes(plain)
    is_off_scale = _is_negative_code(plain) | (plain > (top or below_codes))
    if rating_scale and 2 * is_off_scale.sum() > ratings.count():
        raise InputError(
            f"Column {column!r}: most ratings lie off a scale of {rating_scale:g}, and they reach {plain.max():g}; "
            "correct --rating_scale"
        )
    if is_off_scale.any():
        values = ", ".join(f"{value:g}" for value in np.unique(ratings[is_off_scale])[:5])
        scale.notes.append(f"{is_off_scale.sum():,} ratings of {values} lie off the scale, and count as no rating.")
        ratings = ratings.mask(is_off_scale)
    if top and dates is not None:
        is_in_doubt = _in_time_of_larger_scale(plain[plain <= below_codes], dates, top) & plain.between(0, top)
        if is_in_doubt.any():
            first, last = dates[is_in_doubt].min(), dates[is_in_doubt].max()
            scale.notes.append(
                f"From {first:%F} to {last:%F} they are common, so that time's other {is_in_doubt.sum():,} ratings are "
                "taken to be on a larger scale too, and count as no rating."
            )
            ratings = ratings.mask(is_in_doubt)

    scale.top = top or _usual_top(ratings.max())
    if (tops.dropna() != scale.top).any():
        scale.notes.append(f"Ratings are out of {_listed(tops)}; all are converted in proportion to {scale.top:g}.")
    return ratings * (scale.top / tops).fillna(1), scale


def check_one_scale(reviews: pd.DataFrame, scale: Scale, statements: pd.DataFrame) -> None:
    """Stop if some reviews are rated on a smaller scale than the rest.

    Low ratings are no evidence, since a group may just be bad. But its few happy customers do not all give 5 of 10.

    Args:
        reviews: The `rating` of each review and, where they were asked for, its `group` and `period`.
        scale: As `read_ratings` found it. One that is stated is not checked.
        statements: The `review` and `label` of each statement.
    """
    if scale.is_stated:
        return
    praising, complaining = (statements.loc[statements["label"] == label, "review"] for label in ("POS", "NEG"))
    happy = reviews[reviews.index.isin(praising) & ~reviews.index.isin(complaining)]
    for top in USUAL_TOPS:
        if top < scale.top and (pile := _find_pile(happy, top)):
            where, ratings = pile
            raise InputError(
                f"Column {scale.column!r}: ratings reach {reviews['rating'].max():g}, but {(ratings == top).sum()} "
                f"of {ratings.count()} reviews{where} that only praise are rated {top}, as if that were the best; "
                f"write each rating with its scale, as in 4/{top}, or give --rating_scale {scale.top:g} if all "
                f"are on that scale, or --rating_scale {top} to leave out the higher ones"
            )


def _find_pile(happy: pd.DataFrame, top: float) -> tuple[str, pd.Series] | None:
    """Where ratings pile up at `top`, and those ratings. No group or period is blamed for what holds without it."""
    for column in happy.columns.intersection(["group", "period"]):
        for name, ratings in happy.groupby(column, observed=True)["rating"]:
            if len(ratings) < MIN_PILE or not _piles_up_at(top, ratings):
                continue
            others = happy["rating"].drop(ratings.index)
            return ("", happy["rating"]) if _piles_up_at(top, others) else (f" in {name!r}", ratings)
    return ("", happy["rating"]) if _piles_up_at(top, happy["rating"]) else None


def _piles_up_at(top: float, ratings: pd.Series) -> bool:
    at_top = (ratings == top).sum()
    just_above = ratings.between(top, 1.4 * top, inclusive="right").sum()  # 6 and 7, above 5
    return bool(at_top >= max(MIN_PILE, PILE_RATIO * just_above, ratings.count() / 3))


def _parse_column(cells: pd.Series, column: str) -> tuple[pd.Series, pd.Series]:
    """Each cell's rating, and the top of its scale where the cell names it."""
    counts = filled(cells)
    if len(cells) and not counts:
        raise InputError(f"Column {column!r}: it holds no rating; name another column")
    parsed = {cell: rating for cell in counts if (rating := parse_rating(cell))}
    check_readable(counts, counts.keys() - parsed.keys(), column, "rating", "write the ratings as numbers")
    values = cells.map({cell: rating.value for cell, rating in parsed.items()})
    tops = cells.map({cell: rating.top for cell, rating in parsed.items()})
    return values.astype(float), tops.astype(float)


def _named_top(ratings: pd.Series, tops: pd.Series, column: str) -> float | None:
    """The scale that most cells name, if any does."""
    plain = ratings[tops.isna()].dropna()
    if tops.nunique() > 1 and len(plain):
        raise InputError(
            f"Column {column!r}: ratings are out of {_listed(tops)}, and {plain.iloc[0]:g} names no scale; "
            "write each with its scale, as in 4/5, or give that of the plain ones with --rating_scale"
        )
    return tops.mode().min() if tops.count() else None


def _in_time_of_larger_scale(ratings: pd.Series, dates: pd.Series, top: float) -> pd.Series:
    """A site may change its scale. Without its high ratings alone, that time would look like a bad one."""
    dates_above = dates[ratings.index[ratings > top]].dropna()
    is_in_time = dates.between(dates_above.min(), dates_above.max())
    rated_in_time = is_in_time[ratings.index].sum()
    is_common = len(dates_above) >= max(MIN_PILE, MIN_SHARE_ABOVE * rated_in_time)
    return is_in_time & (is_common and rated_in_time < len(ratings) / 2)


def _is_negative_code(ratings: pd.Series) -> pd.Series:
    runs_both_ways = ratings.min() == -ratings.max() or ratings[ratings < 0].nunique() > MAX_CODES
    return (ratings < 0) & (not runs_both_ways)


def _top_below_codes(ratings: pd.Series) -> float:
    """The top of the scale if all that lies above it are codes, and else infinity."""
    found = np.inf
    # On a scale of 10, nearly all may have the code 99. A lone 9 or 999 could also be a rating, so it has to be rare.
    for top, lowest_code, max_share in ((100, 101, 0.25), (10, 21, 0.9), (5, 8, 0.25)):
        rest = ratings[ratings <= found]
        above, below = rest[rest > top], rest[rest <= top]
        are_few = above.nunique() <= MAX_CODES and len(above) < max_share * len(rest) and below.nunique() > 1
        if are_few and above.min() >= lowest_code and above.max() not in USUAL_TOPS:
            found = top
    return found


def _usual_top(highest: float) -> float:
    if np.isnan(highest):
        return USUAL_TOPS[0]
    return next((top for top in USUAL_TOPS if highest <= top), highest)


def _listed(tops: pd.Series) -> str:
    return " and ".join(f"{top:g}" for top in np.unique(tops.dropna()))
