"""The study `ready-ratings`: polarity against the marks that reviewers of lounges gave to catering and staff."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from scd_hf.corpora import read_records
from scd_hf.corpora.downloads.public_files import public_file
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.text.sentences import record_sentences

WORD_OF_COLUMN = {"catering_rating": "food", "staff_service_rating": "staff"}
# Of five. The marks between say too little.
POLARITY_OF_MARK = {1: "NEG", 2: "NEG", 5: "POS"}


def rated_mentions(extractor: TargetExtractor, reviews: Iterable[Any]) -> Counter[tuple[str, str, str]]:
    """How often each word is a target, by the polarity of the reviewer's mark and that of the model."""
    sentences = [
        {"text": text, "is_sentence": True, "word": word, "rated": rated}
        for review in reviews
        for column, word in WORD_OF_COLUMN.items()
        if (rated := POLARITY_OF_MARK.get(int(float(review[column] or 0))))
        for start, end in record_sentences(review)
        if word in (text := review["text"][start:end]).lower()
    ]
    tagged: Iterable[Any] = extractor.annotate(sentences)
    return Counter(
        (sentence["word"], sentence["rated"], target["label"])
        for sentence in tagged
        for target in sentence["targets"]
        if sentence["word"] in target["text"].lower().split()
    )


def agreement(mentions: Counter[tuple[str, str, str]]) -> float:
    return sum(count for (_, rated, found), count in mentions.items() if rated == found) / mentions.total()


def study(data_dir: Path, output_dir: Path) -> str:
    reviews = read_records(public_file(data_dir, "exports/skytrax_lounge.csv"), text_column="content")
    mentions = rated_mentions(TargetExtractor("ready"), reviews)
    rows = ["| word | rated | found | mentions |", "| --- | --- | --- | --: |"]
    rows += [f"| {word} | {rated} | {found} | {count} |" for (word, rated, found), count in sorted(mentions.items())]
    return "\n".join([f"`ready` agrees in {agreement(mentions):.0%} of {mentions.total():,} mentions.\n", *rows])
