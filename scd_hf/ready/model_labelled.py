"""The model-labelled statements, problems and signals, as records. docs/model-labelled.md has their convention."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from scd_hf.corpora import read_records
from scd_hf.corpora.downloads.public_files import public_file
from scd_hf.errors import InputError
from scd_hf.records import SIGNAL_LABELS

FOLDER = Path(__file__).with_name("labels")
_AMAZON = ("automotive", "beauty", "books", "clothing", "digital_music", "electronics", "patio_lawn_garden")
# Each public domain's file, and the columns whose cells were labelled.
PUBLIC_DOMAINS = {
    **dict.fromkeys(_AMAZON, ("rated/amazon.csv", "reviewText")),
    "apps": ("rated/google_play_apps.csv", "review_text"),
    "drugs": ("rated/druglib.csv", "benefitsReview", "sideEffectsReview", "commentsReview"),
    "marketplace_id": ("rated/prdect_id.csv", "Customer Review"),
    "pet_insurers": ("service_exports/trustpilot_pet_insurance.csv", "text"),
    "insurers_fr": ("service_exports/avis_assurance_fr.csv", "avis"),
    "lounges": ("exports/skytrax_lounge.csv", "content"),
    "speakers": ("exports/amazon_alexa.tsv", "verified_reviews"),
}
RATING_COLUMNS = ("overall", "rating", "Customer Rating", "note", "overall_rating")


def public_reviews(data_dir: Path, domain: str) -> list[dict[str, Any]]:
    """Whole reviews, with their `rating`. Those that were `drawn` by keyword, for the rare signals, say so."""
    reviews = _reviews_by_hash(data_dir, *PUBLIC_DOMAINS[domain])
    rows = _rows(domain)
    if missing := sum(row["sha256"] not in reviews for row in rows):
        file = data_dir / PUBLIC_DOMAINS[domain][0]
        raise InputError(f"{file}: lacks {missing} of the labelled reviews; run scd-hf download --data_dir {data_dir}")
    return [_record(reviews[row.pop("sha256")] | row | {"domain": domain}) for row in rows]


def own_sentences() -> list[dict[str, Any]]:
    """Each has a `domain`: one of those in `problem_lists`, or `hard`, `signals` or `languages`."""
    return [_record(row | {"is_sentence": True}) for row in _rows("own")]


def problem_lists() -> dict[str, list[dict[str, str]]]:
    """Each domain's closed list. A statement's `problem` is on it, or is `verdict` or `other`."""
    return json.loads((FOLDER / "problems.json").read_bytes())


def _rows(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_bytes().splitlines()]


def _record(row: dict[str, Any]) -> dict[str, Any]:
    def spans(key: str) -> list[dict[str, Any]]:
        fields = (dict(zip(("start", "end", "label", "problem"), values, strict=False)) for values in row.get(key, ()))
        return [span | {"text": row["text"][span["start"] : span["end"]]} for span in fields]

    return row | {
        "statements": spans("statements"),
        "headings": spans("headings"),
        "signals": [span for span in spans("signals") if span["label"] in SIGNAL_LABELS],
        "non_answers": [span for span in spans("signals") if span["label"] not in SIGNAL_LABELS],
    }


@cache
def _reviews_by_hash(data_dir: Path, file: str, *columns: str) -> dict[str, dict[str, Any]]:
    reviews = {}
    for column in columns:
        row: Any
        for row in read_records(public_file(data_dir, file), text_column=column):
            rating = next(row[name] for name in RATING_COLUMNS if name in row)
            reviews[hashlib.sha256(row["text"].encode()).hexdigest()[:16]] = {"text": row["text"], "rating": rating}
    return reviews
