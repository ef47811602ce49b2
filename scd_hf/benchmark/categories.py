"""A user's own list of categories, against those that people gave to sentences. No adapter learnt from these."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from scd_hf.benchmark.problem_data import statement_table, tagged, topic_codebook, topic_row
from scd_hf.benchmark.problems import markdown
from scd_hf.corpora.downloads.public_files import SPLIT_DOMAINS, read_public
from scd_hf.problems import OTHER, Category, Codebook, SentenceEncoder, apply_codebook, choose_encoder

MAX_SENTENCES = 600
MIN_OPINIONS_OF_ONE_ROW = 20
# Nobody speaks of these in any of the corpora.
ABSENT = (Category("Swimming pool"), Category("Insurance claims", "making a claim and being paid out"))

Opinions = set[tuple[int, str, str]]  # a sentence's number, a category and a polarity


class Corpus(NamedTuple):
    topics: str
    train: str
    test: str


CORPORA = {
    "ASQP restaurants": Corpus("restaurants", SPLIT_DOMAINS["EN"][0], "asqp_rest16/test.txt"),
    "the same, with attributes": Corpus("restaurants with attributes", SPLIT_DOMAINS["EN"][0], "asqp_rest16/test.txt"),
    "M-ABSA laptops": Corpus("laptops", "m_absa/laptop/en/train.txt", "m_absa/laptop/en/test.txt"),
    "M-ABSA lectures": Corpus("lectures", "m_absa/sight/en/train.txt", "m_absa/sight/en/test.txt"),
    "GERestaurant": Corpus("restaurants", "gerestaurant/train.txt", "gerestaurant/test.txt"),
    "SemEval 2016 restaurants, Spanish": Corpus("restaurants", *SPLIT_DOMAINS["ES"]),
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


def scores(records: list[Any], statements: pd.DataFrame, topics: str, encoder: SentenceEncoder) -> dict[str, float]:
    """The F1 of the whole list, the mean F1 of lists of one row, and the percent of sentences in an absent row."""
    gold, codebook = gold_opinions(records, topics), topic_codebook(topics)
    alone = []
    for category in codebook.categories:
        own = {opinion for opinion in gold if opinion[1] == category.name}
        if len(own) >= MIN_OPINIONS_OF_ONE_ROW:
            alone.append(f1(own, apply_codebook(Codebook((category,)), statements, encoder)))
    with_absent = apply_codebook(codebook.extended(ABSENT), statements, encoder)
    in_absent = max(with_absent["review"][with_absent["topic"] == row.name].nunique() for row in ABSENT)
    return {
        "F1": f1(gold, apply_codebook(codebook, statements, encoder)),
        "one row": float(np.mean(alone)),
        "in an absent row": 100 * in_absent / len(records),
    }


def read_sentences(data_dir: Path, file: str) -> list[Any]:
    records: list[Any] = [record for record in read_public(data_dir, file, polarity=True) if record.get("categories")]
    return [records[at] for at in np.sort(np.random.default_rng(0).permutation(len(records))[:MAX_SENTENCES])]


def study(data_dir: Path, output_dir: Path) -> str:
    """On the test files. Nothing in it is random."""
    rows = []
    for name, corpus in CORPORA.items():
        records = read_sentences(data_dir, corpus.test)
        texts = [record["text"] for record in records]
        statements, encoder = statement_table(tagged(texts, output_dir)), choose_encoder("auto", texts)
        rows.append({"corpus": name} | scores(records, statements, corpus.topics, encoder))
    return markdown(pd.DataFrame(rows))
