"""Checking a report: a card is a sentence, with what the report counted in it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from scd_hf.errors import InputError
from scd_hf.labelling.job import CONTEXT_CHARACTERS, Card, Job, context, quoted
from scd_hf.labelling.report_tables import ReportTables
from scd_hf.labelling.shared_file import Answers, SharedFile
from scd_hf.problems import OTHER, PRODUCT, choose_encoder
from scd_hf.problems.codebook import text_key
from scd_hf.problems.encoder import unit
from scd_hf.records import STATEMENT_LABELS
from scd_hf.report.checks.answers import locate
from scd_hf.report.checks.checked_counts import MIN_SAMPLE
from scd_hf.report.checks.corrections_file import COLUMNS, Row, corrections_text, read_corrections
from scd_hf.report.checks.sampling import card_order
from scd_hf.report.statements import readable, without_markup
from scd_hf.text.contacts import mask_contacts

EXAMPLES = 20
MAX_NAME = 200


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
    """An answer is a list of points: `start`, `end`, `label` (empty for a rejected one), `topic` and `problem`."""

    page = "checks.html"

    def __init__(self, report: ReportTables, labels: Path) -> None:
        self.report, sentences = report, report.sentences
        self._keys = [
            f"{report.input_id} {review} {start}" for review, start in np.c_[sentences.review, sentences.start]
        ]
        self._sentence_of = {key: sentence for sentence, key in enumerate(self._keys)}
        super().__init__(CorrectionsFile(labels, self._key_of))
        self.labels.read()
        # Under a user's own categories, those are what the page ranks, and all that a card asks about.
        self.has_problems = not report.codebook.is_closed
        points = [
            (sentence, one.label, *self._names(one)) for sentence, own in report.statements.items() for one in own
        ]
        self._order, chances = card_order(len(sentences), points, int(report.input_id[1:], 16))
        self._chances = chances * len(report.texts) / report.reviews
        self._choices, self._vectors = self._find_choices()

    def status(self) -> dict[str, Any]:
        own = [rows for key, rows in self.labels.read().items() if key in self._sentence_of]
        return super().status() | {
            "random": sum(any(row["probability"] for row in rows) for rows in own),
            "min_sample": MIN_SAMPLE,
            "has_problems": self.has_problems,
            "flag": f"--corrections {quoted(self.labels.path)}",
        }

    def card(self, key: str) -> Card:
        """With the `choices`, the most alike in spelling first, and then those that the person has named."""
        card = super().card(key)
        text = "".join(part["text"] for part in card["parts"])
        order = np.argsort(-self._vectors @ choose_encoder("none")([text])[0], kind="stable")
        named = [row for rows in self.labels.read().values() for row in rows if row["label"] and row["topic"]]
        choices = [self._choices[at] for at in order]
        choices += [(row["label"], row["topic"], row["problem"] * self.has_problems) for row in named]
        names = ("label", "topic", "problem")
        return card | {"choices": [dict(zip(names, one, strict=True)) for one in dict.fromkeys(choices)]}

    def _queue(self, answers: Answers, taken: set[str]) -> Iterator[str]:
        return (key for sentence in self._order if (key := self._keys[sentence]) not in taken)

    def _can_show(self, key: str, answers: Answers) -> bool:
        return key in self._sentence_of

    def _new_card(self, key: str) -> Card:
        points = [
            {"start": one.start, "end": one.end, "label": one.label}
            | dict(zip(("topic", "problem"), self._names(one), strict=True))
            for one in self.report.statements.get(self._sentence_of[key], ())
        ]
        return self._drawn(key, [one for at, one in enumerate(points) if one not in points[:at]])

    def _answered_card(self, key: str, stored: list[Row]) -> Card:
        text = self._place(key)[1]
        points = [
            {"start": span[0], "end": span[1], **{name: row[name] for name in ("label", "topic", "problem")}}
            for row in stored
            if (span := locate(row, text, self.report.input_id))
        ]
        return self._drawn(key, points)

    def _drawn(self, key: str, points: list[dict[str, Any]]) -> Card:
        """The sentence is cut into `parts` at the edges of its statements. Contacts are masked, as on the page."""
        _, text, start, end = self._place(key)
        edges = sorted({start, end, *(min(max(one[edge], start), end) for one in points for edge in ("start", "end"))})
        near = 4 * CONTEXT_CHARACTERS
        edges = [max(0, start - near), *edges, end + near]
        cuts = list(pairwise(edges))
        plain = [without_markup(text[first:stop]) for first, stop in cuts]
        masked, ends = mask_contacts("".join(plain)), np.cumsum([0, *map(len, plain)])
        texts = [masked[first:stop] for first, stop in pairwise(ends)]
        parts = [{"start": first, "end": stop, "text": text} for (first, stop), text in zip(cuts, texts, strict=True)]
        return context(texts[0], texts[-1]) | {"start": start, "end": end, "parts": parts[1:-1], "answer": points}

    def _to_store(self, key: str, answer: Any, known: list[Row] | None) -> list[Row]:
        review, text, start, end = self._place(key)
        if not isinstance(answer, list) or not all(_is_point(one, start, end, len(text)) for one in answer):
            raise InputError(f"The answer cannot be saved; keep a name under {MAX_NAME} characters, or reload the page")
        chance = self._chances[self._sentence_of[key]]
        # A sentence stays in the sample, or outside it, and keeps the user's own columns.
        shared = (
            known[0] if known else {"probability": f"{chance:.6g}" if chance else "", "input": self.report.input_id}
        )
        rows = []
        for one in answer or [{"start": start, "end": end, "label": ""}]:
            names = {name: " ".join(one[name].split()) if one["label"] else "" for name in ("topic", "problem")}
            place = {"review": str(review), "start": str(one["start"]), "end": str(one["end"])}
            same = (row for row in known or () if row.items() >= place.items())
            row = dict.fromkeys(COLUMNS, "") | next(same, shared) | place | names | {"label": one["label"]}
            rows.append(row | {"text": readable(text[one["start"] : one["end"]]) or "…"})
        counted = {text_key(row["text"]) for row in rows if row["label"]}
        rows = [row for row in rows if row["label"] or text_key(row["text"]) not in counted]
        return [row for at, row in enumerate(rows) if row not in rows[:at]]

    def _key_of(self, row: Row) -> str | None:
        review = int(row["review"] or 0)
        if row["input"] not in ("", self.report.input_id) or review not in self.report.texts:
            return None
        span = locate(row, self.report.texts[review], self.report.input_id)
        return self._keys[self.report.sentences.at(review, span[0])] if span else None

    def _place(self, key: str) -> tuple[int, str, int, int]:
        sentences, at = self.report.sentences, self._sentence_of[key]
        review = int(sentences.review[at])
        return review, self.report.texts[review], int(sentences.start[at]), int(sentences.end[at])

    def _names(self, statement: Any) -> tuple[str, str]:
        return statement.topic, statement.problem * self.has_problems

    def _find_choices(self) -> tuple[list[tuple[str, str, str]], np.ndarray]:
        """Each (label, topic, problem), and a vector of how its statements are spelt."""
        examples: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        for sentence, statements in self.report.statements.items():
            text = self.report.texts[self.report.sentences.review[sentence]]
            for one in statements:
                if len(own := examples[one.label, *self._names(one)]) < EXAMPLES:
                    own.append(text[one.start : one.end])
        topics = dict.fromkeys([*(topic for _, topic, _ in examples), *self.report.codebook.topics])
        for label in STATEMENT_LABELS:
            for topic in [*topics, PRODUCT] if self.has_problems else topics:
                examples.setdefault((label, topic, OTHER if self.has_problems and topic != PRODUCT else ""), [])
        encoder = choose_encoder("none")
        vectors = [encoder([" ".join(choice[1:]), *texts]).sum(0) for choice, texts in examples.items()]
        return list(examples), unit(np.array(vectors))


def _is_point(one: Any, start: int, end: int, length: int) -> bool:
    kinds = {"start": int, "end": int, "label": str, "topic": str, "problem": str}
    if not isinstance(one, dict) or any(type(one.get(name)) is not kind for name, kind in kinds.items()):
        return False
    is_inside = 0 <= one["start"] < one["end"] <= length and one["start"] < end and start < one["end"]
    return (
        is_inside
        and one["label"] in ("", *STATEMENT_LABELS)
        and max(map(len, (one["topic"], one["problem"]))) < MAX_NAME
    )
