"""Score the problems that are found against model-labelled ones, in domains that the encoder never saw.

python -m scd_hf.benchmark.problems --data_dir DIR [--output_dir DIR] [--domains lounges apps] [--encoders auto none]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from scd_hf.benchmark.problem_data import (
    DEVELOPMENT_DOMAINS,
    labelled_reviews,
    named_encoder,
    statement_table,
    tagged_table,
)
from scd_hf.problems import OTHER, SentenceEncoder, apply_codebook, find_codebook
from scd_hf.ready.model_labelled import FAMILIES_OF

LEADING = 20
DRAWS = 5
DRAWN_FRACTION = 0.9


def scores(gold: pd.DataFrame, placed: pd.DataFrame) -> dict[str, float]:
    """In percent of the labelled complaints that are no bare verdicts.

    One is *found* if a counted complaint overlaps it, and goes with the one that overlaps it most. It is *placed* if
    that is in one of the 20 problems with the most reviews, and the commonest label there is its own. *Precision* is
    the placed among all labelled complaints, verdicts too, that went to those problems.
    """
    gold, placed = gold[gold["label"] == "NEG"].reset_index(names="number"), placed[placed["label"] == "NEG"]
    leading = placed[~placed["problem"].isin(["", OTHER])].groupby("problem")["review"].nunique().nlargest(LEADING)
    pairs = gold.merge(placed[["review", "start", "end", "problem"]], on="review", suffixes=("", "_found"))
    pairs["overlap"] = np.minimum(pairs["end"], pairs["end_found"]) - np.maximum(pairs["start"], pairs["start_found"])
    pairs = pairs[pairs["overlap"] > 0].sort_values("overlap", kind="stable").drop_duplicates("number", keep="last")
    counted = pairs[pairs["problem"].isin(leading.index)]
    listed = counted[~counted["gold"].isin(["verdict", "other"])]
    right = listed.groupby(["problem", "gold"]).size().groupby("problem").max().sum()
    total = (gold["gold"] != "verdict").sum()
    return {
        "found": 100 * (pairs["gold"] != "verdict").sum() / total,
        "placed": 100 * right / total,
        "precision": 100 * right / max(1, len(counted)),
    }


def drawn_scores(gold: pd.DataFrame, statements: pd.DataFrame, encoder: SentenceEncoder) -> pd.DataFrame:
    """Nothing is random in finding, so the spread comes from leaving out some reviews."""
    rows = []
    for seed in range(DRAWS):
        reviews = gold["review"].drop_duplicates().sample(frac=DRAWN_FRACTION, random_state=seed)
        left_out = {*gold["review"]} - {*reviews}
        drawn = statements[~statements["review"].isin(left_out) & (statements["label"] == "NEG")]
        placed = apply_codebook(find_codebook(drawn, encoder), drawn, encoder)
        rows.append(scores(gold[~gold["review"].isin(left_out)], placed))
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", required=True, type=Path)
    parser.add_argument("--output_dir", type=Path, help="keeps the held-out taggers [none are scored]")
    parser.add_argument("--domains", nargs="+", default=DEVELOPMENT_DOMAINS)
    parser.add_argument("--encoders", nargs="+", default=["auto"], help="as --topic_model, or `pretrained`")
    options = parser.parse_args()
    encoders = {name: named_encoder(name, "en") for name in options.encoders}
    print("| domain | complaints | statements | encoder | found | placed | precision |\n" + "| --- " * 7 + "|")
    for domain in options.domains:
        reviews = [review for review in labelled_reviews(options.data_dir, domain) if "drawn" not in review]
        tables = {"labelled": (gold := statement_table(reviews))}
        if options.output_dir:
            tables["tagged"] = tagged_table(reviews, FAMILIES_OF[domain][0], "en", options.data_dir, options.output_dir)
        complaints = ((gold["label"] == "NEG") & (gold["gold"] != "verdict")).sum()
        for kind, statements in tables.items():
            for name, encoder in encoders.items():
                table = drawn_scores(gold, statements, encoder)
                cells = (f"{column.mean():.1f} ± {column.std():.1f} |" for _, column in table.items())
                print(f"| {domain} | {complaints} | {kind} | {name} |", *cells, flush=True)


if __name__ == "__main__":
    main()
