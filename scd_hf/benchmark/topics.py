"""Score the topics of targets against the categories that people gave to the gold targets.

python -m scd_hf.benchmark.topics --data_dir DIR [--split train] [--distances 0.4 0.5]
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scd_hf.corpora.downloads.public_files import SPLIT_DOMAINS, read_public
from scd_hf.problems import SentenceEncoder, choose_encoder
from scd_hf.problems.encoder import ENGLISH, MULTILINGUAL
from scd_hf.report.statements import collect_statements
from scd_hf.report.targets.topics import find_topics

# Each domain's train file and test file. The translations have no train file.
DOMAINS: dict[str, dict[str, tuple[str | None, str]]] = {
    ENGLISH: {
        "SemEval 2016 restaurants": SPLIT_DOMAINS["EN"],
        **{
            f"MEMD {name}": (f"memd/{name}/Train.json", f"memd/{name}/Test.json")
            for name in ("Books", "Clothing", "Hotel")
        },
        **{
            f"M-ABSA {name}": (f"m_absa/{name}/en/train.txt", f"m_absa/{name}/en/test.txt")
            for name in ("laptop", "phone", "sight")
        },
    },
    MULTILINGUAL: {
        "SemEval 2016 restaurants, es": SPLIT_DOMAINS["ES"],
        **{f"M-ABSA laptop, {code}": (None, f"m_absa/laptop/{code}/test.txt") for code in ("de", "fr", "ja", "zh")},
    },
}


def b_cubed(found: Sequence[Any], gold: Sequence[Any]) -> tuple[float, float]:
    """F1 and precision in percent, over mentions (Bagga and Baldwin, 1998)."""
    shared = pd.crosstab(np.asarray(found), np.asarray(gold)).to_numpy()
    precision, recall = ((shared**2 / shared.sum(axis, keepdims=True)).sum() / len(gold) for axis in (1, 0))
    return 200 * precision * recall / (precision + recall), 100 * precision


def scores(records: list[Any], encoder: SentenceEncoder, distances: Sequence[float]) -> Iterator[float]:
    """F1 and precision of the spellings, then of the topics at each distance. The gold is a target's first entity."""
    records = [record | {"targets": [one for one in record["targets"] if one.get("categories")]} for record in records]
    gold = [target["categories"][0].split("#")[0] for record in records for target in record["targets"]]
    # As neutral mentions, the targets keep their order.
    neutral: list[Any] = [
        {"text": record["text"], "targets": [one | {"label": "NEU"} for one in record["targets"]]} for record in records
    ]
    targets = collect_statements(neutral, range(len(records))).targets
    yield from b_cubed(find_topics(targets, choose_encoder("none"), {})[0]["term"], gold)
    for encoder.max_distance in distances:
        yield from b_cubed(find_topics(targets, encoder, {})[0]["topic"], gold)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", required=True, type=Path)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--distances", nargs="+", type=float, help="cosine distances to try [each model's own]")
    options = parser.parse_args()
    for model, domains in DOMAINS.items():
        encoder = choose_encoder(model)
        distances = options.distances or [encoder.max_distance]
        files = {name: file for name, pair in domains.items() if (file := pair[options.split == "test"])}
        rows = {
            name: list(scores(read_public(options.data_dir, file, True), encoder, distances))
            for name, file in files.items()
        }
        rows["mean"] = list(np.mean(list(rows.values()), axis=0))
        print(f"\n{model}: F1 / precision\n\n| | spellings |", *(f"topics at {distance} |" for distance in distances))
        print("| --- " * (2 + len(distances)) + "|")
        for name, row in rows.items():
            print(f"| {name} |", *(f"{f1:.1f} / {precision:.1f} |" for f1, precision in np.reshape(row, (-1, 2))))


if __name__ == "__main__":
    main()
