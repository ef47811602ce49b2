"""Where each answer stands in these reviews, and which statements it is about."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.problems.codebook import text_key
from scd_hf.report.checks.corrections_file import COLUMNS, Row
from scd_hf.report.checks.sentences import Sentences, input_id
from scd_hf.report.reviews import Reviews
from scd_hf.report.statements import STATEMENT, Statements, readable, with_statements

# A shorter text may stand inside any sentence by chance.
MIN_CHARACTERS_TO_SEARCH = 20

Place = tuple[int, int, int]  # review, start, end


class Answers:
    """`table` has the file's columns, and `sentence`: the one that the answer was given on, or -1 if it is not here.

    `statements` include those that the model missed. `about` has, for each span that an answer holds for though their
    texts differ, the answer's text.
    """

    def __init__(self, rows: list[Row], reviews: Reviews, sentences: Sentences, statements: Statements) -> None:
        self.sentences = sentences
        self.input_id = input_id(reviews.texts())
        rows = [dict(row) for row in rows]
        same = sentences.reading([readable(row["text"]) for row in rows])
        places = self._own_places(rows, same, reviews)
        for row, place in zip(rows, places, strict=True):
            row["text"], row["review"] = readable(row["text"]), str(place[0]) if place else ""
        table = pd.DataFrame(rows, columns=COLUMNS, dtype=object)
        table["sentence"] = np.array([sentences.at(*place[:2]) if place else -1 for place in places], int)
        # In a file that grew, a sentence may have been asked again. Its new answers replace the old.
        is_current = table["input"] == self.input_id
        self.table = table[is_current | (table["input"] == "") | ~table["sentence"].isin(table["sentence"][is_current])]
        everywhere = [
            (rows[at], place)
            for at in self.table.index
            for place in dict.fromkeys([places[at], *map(self._place_of, same[at])])
            if place
        ]
        self.about: dict[int, str] = {}
        self.statements = self._attach(everywhere, reviews, statements)

    def _own_places(self, rows: list[Row], same: list[list[int]], reviews: Reviews) -> list[Place | None]:
        places: list[Place | None] = [None] * len(rows)
        numbered, searched = defaultdict(list), {}
        for at, row in enumerate(rows):
            if row["review"]:
                numbered[int(row["review"])].append(at)
            elif same[at]:
                places[at] = self._place_of(same[at][0])
            elif len(row["text"]) >= MIN_CHARACTERS_TO_SEARCH:
                searched[at] = max(text_key(row["text"]).split(), key=len)
        for review, text in reviews.texts():
            folded = text_key(text) if searched else ""
            for at in [*numbered.get(review, ()), *(at for at, word in searched.items() if word in folded)]:
                if span := locate(rows[at], text, self.input_id):
                    places[at], rows[at]["text"] = (review, *span), text[span[0] : span[1]]
                    searched.pop(at, None)
                else:
                    own = (one for one in same[at] if self.sentences.review[one] == review)
                    places[at] = next(map(self._place_of, own), None)
        return places

    def _place_of(self, sentence: int) -> Place:
        sentences = self.sentences
        return int(sentences.review[sentence]), int(sentences.start[sentence]), int(sentences.end[sentence])

    def _attach(self, answers: list[tuple[Row, Place]], reviews: Reviews, statements: Statements) -> Statements:
        """An answer is about the statement with its text, or those in its place that have no answer, or a new one."""
        spans = statements.spans
        spans = spans[(spans["kind"] == STATEMENT) & spans["review"].isin({place[0] for _, place in answers})]
        of_review: dict[int, list[tuple[int, int, int, str]]] = defaultdict(list)
        columns = (spans[name].tolist() for name in ("review", "start", "end", "text"))
        for span, review, start, end, text in zip(spans.index, *columns, strict=True):
            of_review[review].append((span, start, end, text_key(readable(text))))
        keys, missed = {text_key(row["text"]) for row, _ in answers}, dict[Place, Row]()
        for row, place in answers:
            review, start, end = place
            there = {span: key for span, first, stop, key in of_review[review] if first < end and start < stop}
            if text_key(row["text"]) in there.values():
                continue
            free = [span for span, key in there.items() if key not in keys]
            free = [span for span in free if self.about.get(span, row["text"]) == row["text"]]
            self.about |= dict.fromkeys(free, row["text"])
            if not free and row["label"]:
                missed.setdefault(place, row)
        self.about |= {len(statements.spans) + at: row["text"] for at, row in enumerate(missed.values())}
        wanted = {review for review, _, _ in missed}
        texts = {review: text for review, text in reviews.texts() if review in wanted}
        added: list[Any] = [
            (review, {"start": start, "end": end, "label": row["label"]}, texts[review])
            for (review, start, end), row in missed.items()
        ]
        return with_statements(statements, added)


def locate(row: Row, text: str, current_input: str) -> tuple[int, int] | None:
    """Where the row's text stands in its review. In our own rows the offsets win, as a spreadsheet may alter a text."""
    if row["start"] and row["end"] and (start := int(row["start"])) < (end := int(row["end"])) <= len(text):
        is_same = text_key(readable(text[start:end])) == text_key(readable(row["text"]))
        if is_same or row["input"] == current_input:
            return start, end
    if row["start"] and len(row["text"]) < MIN_CHARACTERS_TO_SEARCH:
        return None  # It is probably of another file's review with that number.
    words = r"\s+".join(map(re.escape, row["text"].split()))
    match = re.search(rf"(?<![a-z]){words}(?![a-z])", text, re.IGNORECASE)
    return match.span() if match else None
