"""The one representation, from reader to report: a text and character spans in it.

They are plain dicts, so they go to JSON and to `datasets` as they are. Keys not named here pass through.
"""

from collections.abc import Iterable
from typing import NotRequired, TypedDict

DEFAULT_LABEL = "ASP"
POLARITIES = ("NEG", "NEU", "POS")


class Span(TypedDict):
    """`start` and `end` count characters of the record's text as it came in, end exclusive."""

    start: int
    end: int
    text: str


class Opinion(Span):
    """Words that judge: "too dim". In `implicit`, and in a corpus, each has a polarity of its own."""

    label: NotRequired[str]
    score: NotRequired[float]


class Target(Span):
    """What is judged: "screen". Its `label` is a polarity, or any other type of span."""

    label: str
    score: NotRequired[float]
    opinions: NotRequired[list[Opinion]]
    categories: NotRequired[list[str]]  # as a corpus names them: "FOOD#QUALITY"


class Record(TypedDict):
    """A missing key means that nobody has looked, and an empty list that there is nothing."""

    text: str
    targets: NotRequired[list[Target]]
    implicit: NotRequired[list[Opinion]]  # opinions whose target is not named
    is_sentence: NotRequired[bool]


def has_polarity(span_types: Iterable[str]) -> bool:
    return set(span_types) <= set(POLARITIES)
