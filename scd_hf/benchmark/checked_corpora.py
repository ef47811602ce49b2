"""Whole reviews whose every opinion has a category, so that their labels can stand in for an analyst."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from scd_hf.corpora.downloads.public_files import SPLIT_DOMAINS, public_file, read_public
from scd_hf.corpora.public.safe_xml import parse_xml
from scd_hf.corpora.rows.labels import polarity_label
from scd_hf.problems import Category, Codebook
from scd_hf.records import STATEMENT_LABELS

# For each of a corpus's names, ours and a description.
RESTAURANTS = {
    "RESTAURANT": ("Overall", "the restaurant as a whole, general satisfaction and recommendation"),
    "FOOD": ("Food", "the dishes, their taste and portions, and the menu"),
    "DRINKS": ("Drinks", "wine, cocktails, coffee and other drinks"),
    "SERVICE": ("Service", "the waiters and other staff, and waiting times"),
    "AMBIENCE": ("Ambience", "the atmosphere, decor, music and seating"),
    "LOCATION": ("Location", "where it is, the view and the parking"),
    "PRICES": ("Prices", "what it costs, and value for money"),
}
PHONES = {
    "phone": ("Overall", "the phone as a whole, its price, speed and looks"),
    "camera": ("Camera", "photos, videos and selfies"),
    "battery": ("Battery", "battery life, draining and charging"),
    "display": ("Display", "the screen, its brightness and its touch"),
    "software": ("Software", "apps, updates, bugs and adverts"),
    "os": ("System", "Android and the user interface"),
    "hardware": ("Hardware", "speakers, sensors, buttons and the charger"),
    "cpu": ("Processor", "the chip and its performance"),
    "memory": ("Memory", "RAM and storage"),
    "company": ("Maker", "the brand and its customer service"),
    "platform": ("Seller", "Amazon, delivery and returns"),
}
PHONES |= {"storage": PHONES["memory"], "shipping": PHONES["platform"]}


class Opinion(NamedTuple):
    offset: int  # of a character in the sentence that holds it
    label: str
    topic: str


class Corpus(NamedTuple):
    texts: list[str]
    opinions: list[list[Opinion]]
    categories: Codebook


def corpora(data_dir: Path) -> dict[str, Corpus]:
    return {
        "SemEval 2016 restaurants": restaurants(data_dir, *SPLIT_DOMAINS["EN"]),
        "ROAST phones": phones(data_dir, "roast/en/dev.txt", "roast/en/test.txt"),
    }


def restaurants(data_dir: Path, *files: str) -> Corpus:
    corpus = Corpus([], [], _codebook(RESTAURANTS))
    for file in files:
        sentences: Iterator[Any] = iter(read_public(data_dir, file, polarity=True))
        for review in parse_xml(public_file(data_dir, file).read_text("utf-8"), file).iter("Review"):
            text, opinions = "", []
            for sentence in (next(sentences) for _ in review.iter("sentence")):
                for one in sentence.get("categories", ()):
                    entity, _, attribute = one["category"].partition("#")
                    topic = RESTAURANTS[attribute if attribute == "PRICES" else entity][0]
                    opinions.append(Opinion(len(text) + len(sentence["text"]) // 2, one["label"], topic))
                text += sentence["text"] + "\n"
            _add(corpus, text, opinions)
    return corpus


def phones(data_dir: Path, *files: str) -> Corpus:
    """The corpus has no offsets, so an opinion stands where its words first do."""
    corpus = Corpus([], [], _codebook(PHONES))
    for line in (line for file in files for line in public_file(data_dir, file).read_text("utf-8").splitlines()):
        text, _, quadruples = line.rpartition("####")
        opinions = [
            Opinion(max(text.find(words if words in text else target), 0), polarity_label(polarity), PHONES[entity][0])
            for target, category, polarity, words in ast.literal_eval(quadruples)
            for entity in category.split()[:1]
        ]
        _add(corpus, text, opinions)
    return corpus


def _add(corpus: Corpus, text: str, opinions: list[Opinion]) -> None:
    if any(map(str.isalnum, text)):
        corpus.texts.append(text)
        corpus.opinions.append([one for one in opinions if one.label in STATEMENT_LABELS])


def _codebook(names: dict[str, tuple[str, str]]) -> Codebook:
    return Codebook(tuple(Category(*row) for row in dict.fromkeys(names.values())))
