"""What answers on a user's own categories gain on the other sentences, with people's labels as the answers."""

from pathlib import Path

import numpy as np
import pandas as pd

from scd_hf.benchmark.categories import CORPORA, f1, gold_opinions, read_sentences
from scd_hf.benchmark.problem_data import tagged, topic_codebook
from scd_hf.benchmark.problems import markdown
from scd_hf.benchmark.simulated_checking import ANSWER, Simulation
from scd_hf.problems import choose_encoder
from scd_hf.records import STATEMENT_LABELS

ANSWERS = (20, 100)
DRAWS = 5


def study(data_dir: Path, output_dir: Path) -> str:
    """The F1 of each sentence's categories and polarities, on the test files, and its gain in points."""
    rows = []
    for name, corpus in CORPORA.items():
        records = read_sentences(data_dir, corpus.test)
        texts, gold = [record["text"] for record in records], gold_opinions(records, corpus.topics)
        report = Simulation(tagged(texts, output_dir), choose_encoder("auto", texts), topic_codebook(corpus.topics))
        opinions = [opinion for opinion in sorted(gold) if opinion[2] in STATEMENT_LABELS]
        truth = pd.DataFrame(
            [(review, 0, len(texts[review - 1]), label, topic, "") for review, topic, label in opinions], columns=ANSWER
        )
        row = {"corpus": name, "F1": f"{f1(gold, report.counted):.1f}"}
        for answers in ANSWERS:
            gains = []
            for seed in range(DRAWS):
                asked = set(report.counted["review"].drop_duplicates().sample(answers, random_state=seed))
                # A corpus's sentence is a review here, and its answers stand at its start.
                placement, _ = report.correct(report.answer(truth, report.sentences.at(sorted(asked), 0)))
                corrected = placement.rows[placement.rows["label"].isin(STATEMENT_LABELS)]
                gains.append(f1(gold, corrected, asked) - f1(gold, report.counted, asked))
            row[f"{answers} answers"] = f"{np.mean(gains):+.1f} ± {np.std(gains, ddof=1):.1f}"
        rows.append(row)
    return markdown(pd.DataFrame(rows))
