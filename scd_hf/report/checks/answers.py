"""Where each answer stands in these reviews."""

import re
from collections import defaultdict
from typing import NamedTuple

import pandas as pd

from scd_hf.problems.codebook import text_key
from scd_hf.report.checks.corrections_file import COLUMNS, Row
from scd_hf.report.checks.sentences import Sentences
from scd_hf.report.reviews import Reviews
from scd_hf.report.statements import STATEMENT, Statements, readable

# A shorter text may stand in any review by chance.
MIN_DISTINCTIVE_LENGTH = 20


class Place(NamedTuple):
    review: int
    start: int
    end: int


NOWHERE = Place(-1, -1, -1)


def find_answers(rows: list[Row], reviews: Reviews, sentences: Sentences, statements: Statements) -> pd.DataFrame:
    """The file's columns, with a row for each place of each answer, in an order that is not the file's.

    An answer with a review's number holds in that review alone, and one without it wherever its text stands. `review`,
    `start`, `end` and `sentence` are numbers, and are -1 for an answer that is not here. `key` is the text's.
    """
    wanted = {int(row["review"]) for row in rows if row["review"]}
    texts = {review: text for review, text in reviews.texts() if review in wanted}
    found, lost = [], []
    for row in sorted(rows, key=lambda row: [row[name] for name in COLUMNS]):
        review = int(row["review"] or -1)
        if review in texts and (span := locate(row, texts[review], sentences.input_id)):
            text = readable(texts[review][slice(*span)])
            found.append(row | Place(review, *span)._asdict() | {"text": text})
        else:
            lost.append(row | {"text": readable(row["text"])})

    answered = {(row["review"], text_key(row["text"])) for row in found}
    places_of = _places_of_texts(lost, reviews, sentences, statements)
    for row in lost:
        key = text_key(row["text"])
        places = _renumbered(row, places_of[key]) if row["review"] else places_of[key]
        places = [place for place in places if (place.review, key) not in answered]
        for number, place in enumerate(places or [NOWHERE]):
            # A sentence that stands in several reviews was drawn only once.
            found.append(row | place._asdict() | {"probability": "" if number else row["probability"]})

    table = pd.DataFrame(found, columns=COLUMNS, dtype=object).astype(dict.fromkeys(Place._fields, int))
    table["key"] = table["text"].map(text_key)
    table["sentence"] = sentences.at(table["review"], table["start"])
    table.loc[table["review"] < 0, "sentence"] = -1
    # In an export that has grown, a sentence may have been asked again. Its new answers replace the old.
    asked_here = table["sentence"][(table["input"] == sentences.input_id) & (table["sentence"] >= 0)]
    is_replaced = ~table["input"].isin(["", sentences.input_id]) & table["sentence"].isin(asked_here)
    return table[~is_replaced].reset_index(drop=True)


def locate(row: Row, text: str, current_input: str) -> tuple[int, int] | None:
    """Where the row's text stands in its review. In our own rows the offsets win, as a spreadsheet may alter a text."""
    if row["start"] and row["end"]:
        start, end = int(row["start"]), int(row["end"])
        is_same = text_key(readable(text[start:end])) == text_key(readable(row["text"]))
        if start < end <= len(text) and (is_same or row["input"] == current_input):
            return start, end
    if row["start"] and len(row["text"]) < MIN_DISTINCTIVE_LENGTH:
        return None  # It is probably of another file's review with that number.
    return _search(row["text"], text)


def _search(words: str, text: str) -> tuple[int, int] | None:
    pattern = r"\s+".join(map(re.escape, words.split()))
    match = re.search(rf"(?<![a-z]){pattern}(?![a-z])", text, re.IGNORECASE)
    return match.span() if match else None


def _renumbered(row: Row, places: list[Place]) -> list[Place]:
    """In a later export, a review may have another number. Only a text that leaves no doubt follows it there."""
    own = [place for place in places if place.review == int(row["review"])]
    if own and not row["start"]:
        return own[:1]
    places = [place for place in places if row["start"] in ("", str(place.start))]
    return places if len(places) == 1 and len(row["text"]) >= MIN_DISTINCTIVE_LENGTH else []


def _places_of_texts(
    rows: list[Row], reviews: Reviews, sentences: Sentences, statements: Statements
) -> dict[str, list[Place]]:
    """By their keys: the statements and sentences that read as the rows do, or else the passages."""
    places: dict[str, list[Place]] = defaultdict(list)
    if not rows:
        return places
    keys = {text_key(row["text"]) for row in rows}
    spans = statements.spans[statements.spans["kind"] == STATEMENT]
    found_in_sentences = set()
    for review, start, end, text in spans[[*Place._fields, "text"]].itertuples(index=False):
        if (key := text_key(readable(text))) in keys:
            places[key].append(Place(review, start, end))
            found_in_sentences.add((key, int(sentences.at(review, start))))
    for key, same in zip(keys, sentences.reading(list(keys)), strict=True):
        places[key] += [Place(*sentences.place(one)) for one in same if (key, one) not in found_in_sentences]

    typed = {text_key(row["text"]): row["text"] for row in rows if not row["review"]}
    passages = {key: text for key, text in typed.items() if not places[key] and len(text) >= MIN_DISTINCTIVE_LENGTH}
    if passages:
        places.update(_places_of_passages(passages, reviews))
    return places


def _places_of_passages(passages: dict[str, str], reviews: Reviews) -> dict[str, list[Place]]:
    """To search is slow, so a review is searched only if it has the passage's longest word."""
    places: dict[str, list[Place]] = defaultdict(list)
    longest_words = {key: max(key.split(), key=len) for key in passages}
    for review, text in reviews.texts():
        folded = text_key(text)
        for key, word in longest_words.items():
            if word in folded and (span := _search(passages[key], text)):
                places[key].append(Place(review, *span))
    return places
