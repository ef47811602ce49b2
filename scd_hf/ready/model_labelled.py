"""The model-labelled statements, problems and signals, as records.

docs/research/model-labelled.md has their convention.
"""

import hashlib
import json
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from scd_hf.corpora import read_records
from scd_hf.corpora.downloads.public_files import public_file
from scd_hf.errors import InputError
from scd_hf.records import SIGNAL_LABELS
from scd_hf.storage.fingerprints import fingerprint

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
# The families of domain that each belongs to. To hold out any of them is to hold out the domain.
FAMILIES_OF = {
    **dict.fromkeys(("automotive", "electronics", "speakers"), ("goods", "electronics")),
    **dict.fromkeys(("beauty", "patio_lawn_garden"), ("goods", "household")),
    **dict.fromkeys(("books", "digital_music"), ("goods", "books")),
    "clothing": ("goods", "clothes"),
    **dict.fromkeys(("goods", "marketplace_id"), ("goods", "electronics", "household", "books", "clothes")),
    **dict.fromkeys(("apps", "business_software"), ("apps",)),
    **dict.fromkeys(("pet_insurers", "insurers_fr"), ("insurers",)),
    **dict.fromkeys(("lounges", "airlines"), ("lounges",)),
    "drugs": ("drugs",),
    "food_delivery": ("restaurants",),
    **dict.fromkeys(("universities", "banks"), ("services",)),
    # The groups of trades in the written texts.
    "health": ("drugs",),
    "food": ("restaurants",),
    "lodging": ("lodging",),
    "transport": ("lounges",),
    "finance": ("insurers",),
    "software": ("apps",),
    "services": ("services",),
}
WRITTEN_FILES = ("written_voices", "written_signals")
# Hindi in Latin letters is so mixed with English that either model may be given it.
LATIN_HINDI = "hi-Latn"
LANGUAGE_OF = {"insurers_fr": "fr", "marketplace_id": "id", "languages": "several"}
OWN = "own"  # As a held-out family: all the sentences that were written for the purpose.
RATING_COLUMNS = ("overall", "rating", "Customer Rating", "note", "overall_rating")


def training_records(data_dir: Path, held_out: Collection[str], is_english: bool) -> list[dict[str, Any]]:
    """All that is not of the held-out families and languages."""

    def is_kept(domain: str) -> bool:
        language = LANGUAGE_OF.get(domain)
        return not (is_english and language) and {*FAMILIES_OF.get(domain, ()), language}.isdisjoint(held_out)

    reviews = [review for domain in PUBLIC_DOMAINS if is_kept(domain) for review in public_reviews(data_dir, domain)]
    own = [] if OWN in held_out else own_sentences()
    return [one for one in (*reviews, *public_sentences(data_dir), *own) if is_kept(one["domain"])]


def written_records(held_out: Collection[str] = (), is_english: bool = False) -> list[dict[str, Any]]:
    """The tickets, chats, surveys, posts and dangers that were written for the purpose, with their `voice_spans`."""

    def is_kept(row: dict[str, Any]) -> bool:
        language = row["language"]
        groups = {OWN, *FAMILIES_OF.get(row["domain"], ()), *([] if language == "en" else [language, "several"])}
        return groups.isdisjoint(held_out) and (language in ("en", LATIN_HINDI) or not is_english)

    return [with_spans(row) for name in WRITTEN_FILES for row in stored_labels(name) if is_kept(row)]


def public_reviews(data_dir: Path, domain: str) -> list[dict[str, Any]]:
    """Whole reviews, with their `rating`. Those that were `drawn` by keyword, for the rare signals, say so."""
    return [
        with_spans(_review(data_dir, domain, row.pop("sha256")) | row | {"domain": domain})
        for row in stored_labels(domain)
    ]


def public_sentences(data_dir: Path) -> list[dict[str, Any]]:
    """1,000 sentences each of `pet_insurers`, `apps` and `goods`, which were read alone and have only `polarities`."""
    sentences = []
    for row in stored_labels("sentences"):
        review = _review(data_dir, _AMAZON[0] if row["domain"] == "goods" else row["domain"], row.pop("sha256"))
        sentences.append(review | {"text": review["text"][slice(*row.pop("sentence"))], "is_sentence": True} | row)
    return sentences


def unlabelled_reviews(data_dir: Path, domain: str) -> list[Any]:
    """The other reviews of the domain's file, with their `rating`, in the order of their hashes, which is random."""
    labelled = {row["sha256"] for name in (*PUBLIC_DOMAINS, "sentences") for row in stored_labels(name)}
    reviews = _reviews_by_hash(data_dir, *PUBLIC_DOMAINS[domain])
    return [reviews[key] for key in sorted(reviews.keys() - labelled)]


def own_sentences() -> list[dict[str, Any]]:
    """Each has a `domain`: one of those in `problem_lists`, or `hard`, `signals` or `languages`."""
    return [with_spans(row | {"is_sentence": True}) for row in stored_labels("own")]


def problem_lists() -> dict[str, list[dict[str, str]]]:
    """Each domain's closed list. A statement's `problem` is on it, or is `verdict` or `other`."""
    return json.loads((FOLDER / "problems.json").read_bytes())


def checksum() -> str:
    return fingerprint([file.read_bytes() for file in sorted(FOLDER.glob("*.json*"))], FAMILIES_OF)


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _review(data_dir: Path, domain: str, key: str) -> dict[str, Any]:
    if review := _reviews_by_hash(data_dir, *PUBLIC_DOMAINS[domain]).get(key):
        return review
    file = data_dir / PUBLIC_DOMAINS[domain][0]
    raise InputError(f"{file}: lacks a review that was labelled; run scd-hf download --data_dir {data_dir}")


def stored_labels(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_bytes().splitlines()]


def with_spans(row: dict[str, Any]) -> dict[str, Any]:
    """A stored row, whose spans are lists, as a record."""

    def spans(key: str) -> list[dict[str, Any]]:
        fields = (dict(zip(("start", "end", "label", "problem"), values, strict=False)) for values in row.get(key, ()))
        return [span | {"text": row["text"][span["start"] : span["end"]]} for span in fields]

    return {key: value for key, value in row.items() if key not in ("headings", "voices")} | {
        "statements": spans("statements"),
        "heading_spans": spans("headings"),
        "voice_spans": spans("voices"),
        "signals": [span for span in spans("signals") if span["label"] in SIGNAL_LABELS],
        "non_answer_spans": [span for span in spans("signals") if span["label"] not in SIGNAL_LABELS],
    }


@cache
def _reviews_by_hash(data_dir: Path, file: str, *columns: str) -> dict[str, dict[str, Any]]:
    reviews = {}
    for column in columns:
        row: Any
        for row in read_records(public_file(data_dir, file), text_column=column):
            rating = next(row[name] for name in RATING_COLUMNS if name in row)
            reviews[text_hash(row["text"])] = {"text": row["text"], "rating": rating}
    return reviews
