"""The columns that make a record's text, some of which hold only complaints or only praise."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import ftfy

from scd_hf.corpora.rows.columns import cell_text, find_column, name_words
from scd_hf.errors import InputError
from scd_hf.records import Section

Names = str | Sequence[str] | None

COMPLAINT_NAME = re.compile(
    r"\b(?:cons|contras?|n[eé]gati(?:ves?|fs?|vos?|v)|dislike[ds]?|like[d]? least|disadvantages|drawbacks|downsides"
    r"|nachteile|inconv[eé]nients|desventajas)\b"
)
PRAISE_NAME = re.compile(
    r"\b(?:pros|positi(?:ves?|fs?|vos?|v)|liked?(?= best| most| or| and| dislike)|a(?:d)?vantages|vorteile|ventajas)\b"
    r"|^(?:pro|liked|likes)\b"
)
# What a form or a reviewer puts in a box that does not apply. Elsewhere, the model decides what is a non-answer.
NON_ANSWER = re.compile(
    r"(?:no (?:negative|positive|con|pro|complaint|comment|downside)s?|no|n a|na|nil|none|nothing|nichts|rien|nada)"
    r"(?: really| at all| so far| yet| in particular| comes to mind| (?:that )?i can think of"
    r"| to (?:add|report|mention|dislike|complain about))*"
)
# A name of so many words may ask something even without a question mark: "Ideas for improvement".
QUESTION_WORDS = 3
GOOGLE_LABEL = "(Translated by Google)"


class TextColumns(NamedTuple):
    text: tuple[str, ...] = ()
    complaints: tuple[str, ...] = ()
    praise: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: Names, complaints: Names = None, praise: Names = None) -> "TextColumns":
        columns = cls(
            *((names,) if isinstance(names, str) else tuple(names or ()) for names in (text, complaints, praise))
        )
        for name in columns.complaints:
            if find_column(columns.praise, name):
                raise InputError(f"The column {name!r} is given for both complaints and praise; give it as one of them")
        return columns._replace(text=tuple(filter(None, columns.text)))

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.text, *self.complaints, *self.praise)

    @property
    def first(self) -> str | None:
        """The name by which a table's header is found."""
        return next(iter(self.names), None)


class Part(NamedTuple):
    """What one column adds to a record's text."""

    column: str
    text: str
    label: str | None

    @property
    def question(self) -> str | None:
        return None if self.label else question_of_column(self.column)


def text_parts(row: Mapping[str, Any], columns: TextColumns, place: str) -> list[Part]:
    labels = {name: label_of_column(name) for name in columns.text or ("text",)}
    labels |= dict.fromkeys(columns.complaints, "NEG") | dict.fromkeys(columns.praise, "POS")
    found = {key: label for name, label in labels.items() if (key := find_column(row, name))}
    parts = (
        Part(key, _translation(ftfy.fix_encoding(cell_text(row[key], key, place))), label)
        for key, label in found.items()
    )
    return [part._replace(text="") if part.label and _is_non_answer(part.text) else part for part in parts]


def sections_of(text: str, parts: Iterable[Part]) -> list[Section]:
    sections: list[Section] = []
    end = 0
    for part in parts:
        if (words := part.text.strip()) and (start := text.find(words, end)) >= 0:
            end = start + len(words)
            if part.label:
                sections.append({"start": start, "end": end, "label": part.label})
            elif part.question:
                sections.append({"start": start, "end": end, "question": part.question})
    return sections


@lru_cache(maxsize=256)
def label_of_column(name: str) -> str | None:
    """NEG for a name such as `cons` or `Negative_Review`, and POS for its opposite."""
    words = name_words(name)
    if len(words.split()) > 4 and "like" not in words:  # "How could we make your stay more positive?"
        return None
    complains, praises = (bool(pattern.search(words)) for pattern in (COMPLAINT_NAME, PRAISE_NAME))
    return None if complains == praises else "NEG" if complains else "POS"


@lru_cache(maxsize=256)
def question_of_column(name: str) -> str | None:
    """The name in words, if it may be a survey's question. The model tells what it asks for."""
    if any(mark in name for mark in "?？؟"):
        return " ".join(name.replace("_", " ").split())
    words = name_words(name)
    return words if len(words.split()) >= QUESTION_WORDS else None


def _is_non_answer(cell: str) -> bool:
    words = " ".join(re.sub(r"[-–—./!?,_*]", " ", cell.lower()).split())
    return not words or bool(NON_ANSWER.fullmatch(words))


def _translation(cell: str) -> str:
    """Google gives a foreign review twice, with the original before or after its translation."""
    _, is_translated, rest = cell.partition(GOOGLE_LABEL)
    return (rest.partition("(Original)")[0].strip() or cell) if is_translated else cell
