"""The one representation, from reader to report: a text and character spans in it.

They are plain dicts, so they go to JSON and to `datasets` as they are. Keys not named here pass through.
"""

from collections.abc import Iterable
from typing import NotRequired, TypedDict

DEFAULT_LABEL = "ASP"
POLARITIES = ("NEG", "NEU", "POS")
STATEMENT_LABELS = ("NEG", "POS")
SIGNAL_LABELS = ("LEAVING", "ESCALATING", "HARM")
# Someone else's words; a form's question; what the writer struck out or did not tick.
PASSED_OVER_LABELS = ("OTHER", "QUESTION", "UNSAID")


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


class Statement(Span):
    """A clause that complains or praises, whether or not it names a target. Statements do not overlap."""

    label: str  # one of STATEMENT_LABELS
    score: NotRequired[float]


class Signal(Span):
    """A sentence that speaks of leaving, escalating or harm."""

    label: str  # one of SIGNAL_LABELS
    score: NotRequired[float]


class PassedOver(Span):
    """Text that the customer did not say, such as a reply or a footer. No statement, target or signal lies in it."""

    label: str  # one of PASSED_OVER_LABELS


class Section(TypedDict):
    """The part of the text that came from a column of complaints (NEG) or of praise (POS).

    A column whose name is a `question` has no `label` until a model has read that question.
    """

    start: int
    end: int
    label: NotRequired[str]
    question: NotRequired[str]


class Category(TypedDict):
    """A corpus's category that the text judges somewhere, with the polarity."""

    category: str
    label: str


class Record(TypedDict):
    """A missing key means that nobody has looked, and an empty list that there is nothing."""

    text: str
    targets: NotRequired[list[Target]]
    implicit: NotRequired[list[Opinion]]  # opinions whose target is not named
    statements: NotRequired[list[Statement]]
    signals: NotRequired[list[Signal]]
    passed_over: NotRequired[list[PassedOver]]
    sections: NotRequired[list[Section]]
    polarities: NotRequired[list[str]]  # labels without offsets: those of all the statements in the text
    categories: NotRequired[list[Category]]
    language: NotRequired[str]  # an ISO 639 code
    is_sentence: NotRequired[bool]


def has_polarity(span_types: Iterable[str]) -> bool:
    return set(span_types) <= set(POLARITIES)
