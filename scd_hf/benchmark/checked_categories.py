"""What answers on a user's own categories gain on the other sentences, with people's labels as the answers."""

import logging
from pathlib import Path

import pandas as pd

from scd_hf.benchmark.categories import CORPORA, Opinions, f1, gold_opinions, read_sentences
from scd_hf.benchmark.problem_data import tagged, topic_codebook
from scd_hf.benchmark.problems import markdown
from scd_hf.benchmark.simulated_checking import ANSWER, Simulation
from scd_hf.problems import choose_encoder
from scd_hf.records import STATEMENT_LABELS

ANSWERS = (20, 100)
DRAWS = 5


def study(data_dir: Path, output_dir: Path) -> str:
    """The F1 of each sentence's categories and polarities, on the test files, and its gain in points."""
    logging.getLogger("scd_hf.report.checks").setLevel(logging.ERROR)  # Each draw would report itself.
    rows, means = [], []
    for name, corpus in CORPORA.items():
        records = read_sentences(data_dir, corpus.test)
        texts, gold = [record["text"] for record in records], gold_opinions(records, corpus.topics)
        report = Simulation(tagged(texts, output_dir), choose_encoder("auto", texts), topic_codebook(corpus.topics))
        gains = pd.DataFrame(
            {f"{answers} answers": [_gain(report, gold, answers, seed) for seed in range(DRAWS)] for answers in ANSWERS}
        )
        row = {"corpus": name, "F1": f"{f1(gold, report.counted):.1f}"}
        row |= {column: f"{own.mean():+.1f} ± {own.std():.1f}" for column, own in gains.items()}
        rows.append(row | {"worst draw": f"{gains.min(axis=None):+.1f}"})
        means.append(gains.mean())
    mean = {column: f"{gain:+.1f}" for column, gain in pd.DataFrame(means).mean().items()}
    return markdown(pd.DataFrame([*rows, {"corpus": "mean"} | mean]).fillna(""))


def _gain(report: Simulation, gold: Opinions, answers: int, seed: int) -> float:
    """On the sentences without an answer. A corpus's sentence is a review here, and its answers span all of it."""
    asked = set(report.counted["review"].drop_duplicates().sample(answers, random_state=seed))
    opinions = [
        (review, 0, len(report.texts[review]), label, topic, "")
        for review, topic, label in sorted(gold)
        if review in asked and label in STATEMENT_LABELS
    ]
    rows = report.answer(pd.DataFrame(opinions, columns=ANSWER), report.sentences.at(sorted(asked), 0))
    placement, _ = report.correct(rows)
    corrected = placement.rows[placement.rows["label"].isin(STATEMENT_LABELS)]
    return f1(gold, corrected, asked) - f1(gold, report.counted, asked)
