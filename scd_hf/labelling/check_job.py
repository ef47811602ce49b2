"""Checking a report: a card is a sentence, with what the report counted in it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from scd_hf.errors import InputError
from scd_hf.labelling.choices import Choices
from scd_hf.labelling.job import CONTEXT_CHARACTERS, Card, Job, context, quoted
from scd_hf.labelling.report_tables import ReportTables
from scd_hf.labelling.shared_file import Answers, SharedFile
from scd_hf.problems.codebook import text_key
from scd_hf.records import STATEMENT_LABELS
from scd_hf.report.checks.answers import locate
from scd_hf.report.checks.corrections_file import (
    COLUMNS,
    CONFIRMED,
    LEVELS,
    LISTED,
    NEW,
    Row,
    corrections_text,
    read_corrections,
)
from scd_hf.report.checks.sample import MIN_SAMPLE
from scd_hf.report.checks.sampling import card_order
from scd_hf.report.statements import readable, without_markup
from scd_hf.text.contacts import mask_contacts

MAX_NAME_LENGTH = 200
# Of a long review, so much on each side of a sentence is read. Markup may take up much of it.
CONTEXT_TO_READ = 4 * CONTEXT_CHARACTERS
POINT_TYPES = {"start": int, "end": int, "label": str, "topic": str, "problem": str}

# What a card shows and an answer holds, with the keys of POINT_TYPES. A rejected point has no label.
CardPoint = dict[str, Any]


class CorrectionsFile(SharedFile):
    """An answer is a card's rows. `key_of` names the card of a row; a row of none is kept as it is."""

    def __init__(self, path: Path, key_of: Callable[[Row], str | None]) -> None:
        super().__init__(path)
        self._key_of = key_of
        self._columns: dict[str, None] = {}

    def _parse(self, content: bytes) -> Answers:
        answers: Answers = {}
        rows = read_corrections(self.path) if content.strip() else []
        self._columns = dict.fromkeys(name for row in rows for name in row) or self._columns
        for number, row in enumerate(rows):
            # Without the user's empty cells, an answer reads as it was given, and a new column is no change to it.
            row = {name: cell for name, cell in row.items() if cell or name in COLUMNS}
            answers.setdefault(self._key_of(row) or f"row {number}", []).append(row)
        return answers

    def _text(self, answers: Answers) -> str:
        return corrections_text((row for rows in answers.values() for row in rows), self._columns)


class CheckJob(Job):
    """A card's key names the input, the review and the sentence's start. Its answer is a list of points."""

    page = "checks.html"

    def __init__(self, report: ReportTables, labels: Path) -> None:
        self.report, sentences = report, report.sentences
        places = zip(sentences.review.tolist(), sentences.start.tolist(), strict=True)
        self._keys = [f"{report.input_id} {review} {start}" for review, start in places]
        self._sentence_of = {key: sentence for sentence, key in enumerate(self._keys)}
        super().__init__(CorrectionsFile(labels, self._key_of))
        self.labels.read()  # A faulty file is refused before the page opens.

        self._choices = Choices(report)
        self._points: dict[int, list[CardPoint]] = defaultdict(list)
        for point in report.points.to_dict("records"):
            self._points[point["sentence"]].append({name: point[name] for name in POINT_TYPES})
        self._order, chances = card_order(sentences.has_words, report.points, seed=int(report.input_id[1:], 16))
        self._chances = chances * len(report.texts) / report.reviews

    def status(self) -> dict[str, Any]:
        own = [rows for key, rows in self.labels.read().items() if key in self._sentence_of]
        return super().status() | {
            "random": sum(any(row["probability"] for row in rows) for rows in own),
            "min_sample": MIN_SAMPLE,
            "has_problems": self.report.asks_for_problems,
            "flag": f"--corrections {quoted(self.labels.path)}",
        }

    def card(self, key: str) -> Card:
        card = super().card(key)
        text = "".join(part["text"] for part in card["parts"])
        return card | {"choices": self._choices.for_sentence(text, self._rows())}

    def _queue(self, answers: Answers, taken: set[str]) -> Iterator[str]:
        return (key for sentence in self._order if (key := self._keys[sentence]) not in taken)

    def _can_show(self, key: str, answers: Answers) -> bool:
        return key in self._sentence_of

    def _new_card(self, key: str) -> Card:
        return self._card_with(key, self._points.get(self._sentence_of[key], []))

    def _answered_card(self, key: str, stored: list[Row]) -> Card:
        _, text, _, _ = self._place(key)
        points = [
            {"start": span[0], "end": span[1], **{name: row[name] for name in ("label", *LEVELS)}}
            for row in stored
            if (span := locate(row, text, self.report.input_id))
        ]
        return self._card_with(key, points)

    def _card_with(self, key: str, points: list[CardPoint]) -> Card:
        """The sentence is cut into `parts` at the edges of its points. Contacts are masked, as on the report's page."""
        _, text, start, end = self._place(key)
        inner = {min(max(point[edge], start), end) for point in points for edge in ("start", "end")}
        edges = [max(0, start - CONTEXT_TO_READ), *sorted({start, *inner, end}), end + CONTEXT_TO_READ]
        cuts = list(pairwise(edges))
        # A contact may cross a cut, so the pieces are masked together.
        pieces = [without_markup(text[first:stop]) for first, stop in cuts]
        masked = mask_contacts("".join(pieces))
        texts = [masked[first:stop] for first, stop in pairwise(np.cumsum([0, *map(len, pieces)]))]
        parts = [{"start": first, "end": stop, "text": text} for (first, stop), text in zip(cuts, texts, strict=True)]
        return context(texts[0], texts[-1]) | {"start": start, "end": end, "parts": parts[1:-1], "answer": points}

    def _to_store(self, key: str, answer: Any, known: list[Row] | None) -> list[Row]:
        review, text, start, end = self._place(key)
        if not isinstance(answer, list) or not all(_is_point(point, start, end, len(text)) for point in answer):
            raise InputError(
                f"The answer cannot be saved; keep a name under {MAX_NAME_LENGTH} characters, or reload the page"
            )
        chance = self._chances[self._sentence_of[key]]
        drawn = {"probability": f"{chance:.6g}" if chance else "", "input": self.report.input_id}
        rows: list[Row] = []
        for point in answer or [{"start": start, "end": end, "label": ""}]:
            place = {"review": str(review), "start": str(point["start"]), "end": str(point["end"])}
            # A sentence stays in the sample, or outside it, and keeps the user's own columns.
            earlier = _row_at(place, known) if known else drawn
            words = readable(text[point["start"] : point["end"]]) or "…"
            row = dict.fromkeys(COLUMNS, "") | earlier | place | {"text": words} | self._cells(key, point, earlier)
            if row not in rows:
                rows.append(row)
        # A rejected point needs no row where another has its text.
        counted = {text_key(row["text"]) for row in rows if row["label"]}
        return [row for row in rows if row["label"] or text_key(row["text"]) not in counted]

    def _cells(self, key: str, point: CardPoint, earlier: Row) -> Row:
        """The label and the names, whether each name is from the report's list, and whether the card showed it."""
        shown = self._points.get(self._sentence_of[key], [])
        is_confirmed = any(all(one[name] == point[name] for name in ("start", "end", "topic")) for one in shown)
        cells = {"label": point["label"], CONFIRMED: point["topic"] if point["label"] and is_confirmed else ""}
        if point["label"] and point["topic"] == earlier.get("topic"):
            cells[CONFIRMED] = earlier[CONFIRMED]
        for level in LEVELS:
            name = " ".join(point[level].split()) if point["label"] else ""
            listed = name if not name or self._choices.is_listed(level, name) else NEW
            is_unchanged = name and name == earlier.get(level)
            cells |= {level: name, LISTED[level]: earlier[LISTED[level]] if is_unchanged else listed}
        return cells

    def _rows(self) -> list[Row]:
        return [row for rows in self.labels.read().values() for row in rows]

    def _key_of(self, row: Row) -> str | None:
        review = int(row["review"] or 0)
        if row["input"] not in ("", self.report.input_id) or review not in self.report.texts:
            return None
        span = locate(row, self.report.texts[review], self.report.input_id)
        return self._keys[self.report.sentences.at(review, span[0])] if span else None

    def _place(self, key: str) -> tuple[int, str, int, int]:
        """The review's number and text, and the sentence's start and end."""
        review, start, end = self.report.sentences.place(self._sentence_of[key])
        return review, self.report.texts[review], start, end


def _row_at(place: Row, rows: list[Row]) -> Row:
    """The row with that review, start and end, or else the first."""
    return next((row for row in rows if all(row[name] == cell for name, cell in place.items())), rows[0])


def _is_point(point: Any, start: int, end: int, length: int) -> bool:
    if not isinstance(point, dict) or any(type(point.get(name)) is not kind for name, kind in POINT_TYPES.items()):
        return False
    is_in_review = 0 <= point["start"] < point["end"] <= length
    touches_sentence = point["start"] < end and start < point["end"]
    has_short_names = all(len(point[level]) < MAX_NAME_LENGTH for level in LEVELS)
    return is_in_review and touches_sentence and has_short_names and point["label"] in ("", *STATEMENT_LABELS)
