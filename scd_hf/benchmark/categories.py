"""Score closed lists, before and after corrections, on corpora whose categories the encoder never saw.

python -m scd_hf.benchmark.categories --data_dir DIR --output_dir DIR [--split train] [--encoders auto none]
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from scd_hf.benchmark.problem_data import named_encoder, tagged_table, topic_codebook, topic_row
from scd_hf.corpora.downloads.public_files import SPLIT_DOMAINS, read_public
from scd_hf.problems import OTHER, Codebook, SentenceEncoder, apply_codebook
from scd_hf.records import STATEMENT_LABELS

ANSWERS = (10, 100)
DRAWS = 5
MAX_SENTENCES = 600

Opinions = set[tuple[int, str, str]]  # a sentence's number, a category and a polarity


class Corpus(NamedTuple):
    topics: str
    language: str
    train: str
    test: str
    family: str = "restaurants"


CORPORA = {
    "ASQP restaurants": Corpus("restaurants", "en", SPLIT_DOMAINS["EN"][0], "asqp_rest16/test.txt"),
    "the same, with attributes": Corpus(
        "restaurants with attributes", "en", SPLIT_DOMAINS["EN"][0], "asqp_rest16/test.txt"
    ),
    "M-ABSA laptops": Corpus("laptops", "en", "m_absa/laptop/en/train.txt", "m_absa/laptop/en/test.txt", "laptops"),
    "M-ABSA lectures": Corpus("lectures", "en", "m_absa/sight/en/train.txt", "m_absa/sight/en/test.txt", "services"),
    "GERestaurant": Corpus("restaurants", "de", "gerestaurant/train.txt", "gerestaurant/test.txt"),
    "SemEval 2016 restaurants, Spanish": Corpus("restaurants", "es", *SPLIT_DOMAINS["ES"]),
}


def gold_opinions(records: list[Any], topics: str) -> Opinions:
    """Neutral ones stay, though no statement can match them."""
    return {
        (number, topic_row(topics, one["category"]).partition(": ")[0] or OTHER, one["label"])
        for number, record in enumerate(records, 1)
        for one in record.get("categories", ())
    }


def f1(gold: Opinions, placed: pd.DataFrame, left_out: Any = ()) -> float:
    found = {*placed[["review", "topic", "label"]].itertuples(index=False, name=None)}
    gold, found = ({one for one in side if one[1] != OTHER and one[0] not in left_out} for side in (gold, found))
    return 200 * len(gold & found) / max(1, len(gold) + len(found))


def answers(records: list[Any], gold: Opinions, numbers: set[int]) -> pd.DataFrame:
    """The labels of whole sentences stand in for an analyst."""
    rows = []
    for number in sorted(numbers):
        own = sorted((topic, label) for at, topic, label in gold if at == number and label in STATEMENT_LABELS)
        rows += [(records[number - 1]["text"], *opinion, number) for opinion in own or [("", "")]]
    return pd.DataFrame(rows, columns=["text", "topic", "label", "review"])


def scores(records: list[Any], statements: pd.DataFrame, topics: str, encoder: SentenceEncoder) -> dict[str, str]:
    """A gain is scored only on the sentences that were not answered."""
    gold, codebook = gold_opinions(records, topics), topic_codebook(topics)
    statements = statements.assign(sentence=[records[number - 1]["text"] for number in statements["review"]])
    placed = apply_codebook(codebook, statements, encoder)
    alone = []
    for category in codebook.categories:
        if len(own := {one for one in gold if one[1] == category.name}) >= 20:
            alone.append(f1(own, apply_codebook(Codebook((category,)), statements, encoder)))
    row = {"F1": f"{f1(gold, placed):.1f}", "one row": f"{np.mean(alone):.1f}"}
    for count in ANSWERS:
        gains = []
        for seed in range(DRAWS):
            asked = {*statements["review"].drop_duplicates().sample(count, random_state=seed)}
            after = apply_codebook(codebook, statements, encoder, answers(records, gold, asked))
            gains.append(f1(gold, after, asked) - f1(gold, placed, asked))
        row[f"{count} answers"] = f"{np.mean(gains):+.1f} ± {np.std(gains, ddof=1):.1f}"
    return row


def read_sentences(data_dir: Path, file: str) -> list[Any]:
    records: list[Any] = [record for record in read_public(data_dir, file, polarity=True) if record.get("categories")]
    return [records[at] for at in np.sort(np.random.default_rng(0).permutation(len(records))[:MAX_SENTENCES])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", required=True, type=Path)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--output_dir", required=True, type=Path, help="keeps the held-out taggers")
    parser.add_argument("--encoders", nargs="+", default=["auto"], help="as --topic_model, or `pretrained`")
    options = parser.parse_args()
    print("| corpus | encoder | F1 | one row |", *(f"{count} answers |" for count in ANSWERS))
    print("| --- " * (4 + len(ANSWERS)) + "|")
    tagged: dict[str, pd.DataFrame] = {}
    for name, corpus in CORPORA.items():
        records = read_sentences(options.data_dir, file := getattr(corpus, options.split))
        if file not in tagged:
            tagged[file] = tagged_table(records, corpus.family, corpus.language, options.data_dir, options.output_dir)
        for encoder in options.encoders:
            row = scores(records, tagged[file], corpus.topics, named_encoder(encoder, corpus.language))
            print(f"| {name} | {encoder} |", *(f"{cell} |" for cell in row.values()), flush=True)


if __name__ == "__main__":
    main()
