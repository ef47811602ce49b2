"""Check polarity against the marks that reviewers of airport lounges gave to catering and staff themselves.

python -m scd_hf.benchmark.ratings --data_dir DIR [--model M]
"""

import argparse
import json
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", required=True, type=Path)
    parser.add_argument("--model", default="ready")
    options = parser.parse_args()
    reviews = read_records(public_file(options.data_dir, "exports/skytrax_lounge.csv"), text_column="content")
    mentions = rated_mentions(TargetExtractor(options.model), reviews)
    counts = {"{}, rated {}, found {}".format(*key): count for key, count in sorted(mentions.items())}
    print(json.dumps({"agreement": round(agreement(mentions), 4), "mentions": mentions.total(), **counts}, indent=1))


if __name__ == "__main__":
    main()
