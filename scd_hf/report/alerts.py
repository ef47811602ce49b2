"""The reviews that someone should read: those that speak of harm, and those that speak of escalating."""

from dataclasses import dataclass, field

import pandas as pd
from markupsafe import escape

from scd_hf.report.quotes import Quote, Quotes
from scd_hf.report.reviews import Reviews
from scd_hf.report.statements import readable

MAX_BYTES = 1_500_000
BYTES_OF_TAGS = 120


@dataclass
class Alert:
    review: int
    quotes: list[Quote]
    whole_text: str = ""  # if it says more than the quotes, and there is room


@dataclass
class AlertList:
    label: str
    reviews: int
    listed: list[Alert] = field(default_factory=list)


def alert_lists(signals: pd.DataFrame, reviews: Reviews, quotes: Quotes) -> tuple[list[AlertList], int]:
    """The lists that are not empty, newest first, and their bytes. Room goes to harm first, and to whole texts last."""
    lists, size = [], 0
    for label in ("HARM", "ESCALATING"):
        spans_of = signals[signals["label"] == label].groupby("review").groups
        table = reviews.table.loc[list(spans_of)]
        if "date" in table:
            table = table.sort_values("date", ascending=False, kind="stable")
        lists.append(AlertList(label, len(table)))
        for review in table.index:
            own = list({quote.sentence: quote for quote in map(quotes.__getitem__, spans_of[review])}.values())
            more = sum(_size(quote.sentence + quote.source) for quote in own)
            if size + more > MAX_BYTES:
                break
            size += more
            lists[-1].listed.append(Alert(review, own))

    for alert in (alert for one in lists for alert in one.listed):
        text = readable(reviews.text_of(alert.review))
        quoted = " ".join(quote.sentence for quote in alert.quotes)
        if len(text) > len(quoted) and size + _size(text) <= MAX_BYTES:
            size += _size(text)
            alert.whole_text = text
    return [one for one in lists if one.reviews], size


def _size(text: str) -> int:
    return len(escape(text).encode()) + BYTES_OF_TAGS
