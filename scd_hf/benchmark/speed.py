"""Speed, as ratios to a baseline of the same run, and memory.

python -m scd_hf.benchmark.speed --data_dir DIR [--parts tagging startup job adapting training memory]
"""

import argparse
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

from transformers import pipeline

from scd_hf.benchmark.execution import HAS_BF16
from scd_hf.benchmark.meters import command_usage, matrix_limit, python_usage, timed
from scd_hf.benchmark.pairs import Data
from scd_hf.benchmark.stock import EPOCHS, fine_tune_stock
from scd_hf.corpora.downloads.public_files import SPLIT_DOMAINS, read_public
from scd_hf.inference.backends.weights import linear_weights
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.inference.metrics import score_targets
from scd_hf.inference.windows import cut_windows
from scd_hf.training.presets import PRESETS

BASELINE = "FacebookAI/roberta-base"
BATCH_SIZES = (2, 4, 8, 16, 32)
TRIAL_SENTENCES = 64
# The baseline's steps all cost about the same, so a part of them is timed and scaled up.
TIMED_EPOCHS = 0.5
# Its rate does not depend on the number of sentences, so it tags every third.
BASELINE_STRIDE = 3
STARTS = 3
STOCK_SCRIPT = """import sys, transformers
transformers.logging.set_verbosity_error()
print(transformers.pipeline("token-classification", model=sys.argv[1])(open(sys.argv[2]).readlines()))"""

Figures = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class Bench:
    data: Data
    folder: Path
    models: list[str]
    every: int

    def command(self, *arguments: object) -> dict[str, float]:
        return command_usage(self.folder / "cache", *arguments)

    def train_file(self, domain: str) -> Path:
        return self.data.folder / SPLIT_DOMAINS[domain][0]

    def texts(self, name: str) -> list[str]:
        return [record["text"] for record in read_public(self.data.folder, f"unlabelled/{name}.txt")]

    def text_file(self, name: str, texts: Iterable[str]) -> Path:
        with (self.folder / f"{name}.txt").open("w", encoding="utf-8") as file:
            file.writelines(text + "\n" for text in texts)
        return Path(file.name)


def tagging(bench: Bench) -> Figures:
    """The restaurants' test sentences, each once, with the models loaded. The baseline's head is untrained."""
    texts = list({record["text"].lower(): record["text"] for record in bench.data.sentences("R", "test")}.values())
    texts = texts[:: bench.every]
    stock = pipeline("token-classification", model=BASELINE, aggregation_strategy="simple", device="cpu")
    stock(texts[:8])
    best = min(BATCH_SIZES, key=lambda size: timed(stock, texts[:TRIAL_SENTENCES], batch_size=size)[0])
    baseline = len(texts[::BASELINE_STRIDE]) / timed(stock, texts[::BASELINE_STRIDE], batch_size=best)[0]
    yield {"what": f"stock pipeline, batches of {best}", "sentences": len(texts), "sentences_a_second": baseline}

    limit_of = cache(matrix_limit)
    for model in bench.models:
        exact = None
        for backend in ("float32", *["bf16"] * HAS_BF16, "onnx"):
            extract = TargetExtractor(model, backend=backend, device="cpu")
            extract(texts[:TRIAL_SENTENCES])
            seconds, found = timed(extract, texts)
            exact = exact or found
            labels = {target["label"] for targets in exact + found for target in targets}
            # Only the linear layers on real pieces count. Padding, attention, the heads and the text are overhead.
            pieces = sum(len(window.input_ids) for window in cut_windows(extract.model, [{"text": t} for t in texts]))
            operations = 2 * pieces * linear_weights(extract.model.encoder)
            yield {
                "what": f"{model}, {backend}",
                "sentences_a_second": len(texts) / seconds,
                "ratio": len(texts) / seconds / baseline,
                "f1_against_float32": score_targets(found, exact, labels)["f1"],
                "limit_gops": limit_of(backend) / 1e9,
                "share_of_limit": operations / seconds / limit_of(backend),
            }


def startup(bench: Bench) -> Figures:
    """The whole command on four lines: its first use, which prepares the back end, and the median of later ones."""
    lines, folder = bench.text_file("four", bench.texts("yelp")[:4]), bench.folder / "startup"
    baseline = median(python_usage(folder, "-c", STOCK_SCRIPT, BASELINE, lines)["seconds"] for _ in range(STARTS))
    yield {"what": "a script with the stock pipeline", "seconds": baseline}
    for model in bench.models:
        first, *later = (
            command_usage(folder, "predict", "--model", model, "--input", lines) for _ in range(STARTS + 1)
        )
        yield {"what": f"{model}, first use", **first}
        usage = {name: median(one[name] for one in later) for name in first}
        yield {"what": model, **usage, "ratio": usage["seconds"] / baseline}


def job(bench: Bench) -> Figures:
    """From the electronics reviews to a report: the first release's recipe, and today's command. Both start cold.

    For a part of the reviews, the whole file's time is estimated, too: what `report` takes beyond its time on a few
    reviews is scaled up. The recipe's training is not, which favours it.
    """
    whole = bench.texts("electronics")
    part = whole[:: bench.every]
    reviews, few = bench.text_file("reviews", part), bench.text_file("few", part[:4])
    adapted, page = bench.folder / "adapted", bench.folder / "report.html"
    train = ("train", "--preset", "benchmark", "--source", *map(bench.train_file, "RLDS"), "--target", reviews)
    training = command_usage(bench.folder / "recipe", *train, "--seed", 1, "--output_dir", adapted)
    yield {"what": "the recipe's training", "reviews": len(part), **training}

    def report(cache: str, *flags: object) -> dict[str, float]:
        def usage(texts: Path) -> dict[str, float]:
            return command_usage(
                bench.folder / f"{cache}-{texts.stem}", "report", *flags, "--input", texts, "--output", page
            )

        measured = usage(reviews)
        fixed = usage(few)["seconds"] if len(part) < len(whole) else 0
        scale = sum(map(len, whole)) / sum(map(len, part))
        return measured | {"whole_file_seconds": fixed + (measured["seconds"] - fixed) * scale}

    recipe = report("recipe", "--model", adapted, "--backend", "float32")
    yield {"what": "the recipe's report", **recipe}
    today = report("today", "--model", bench.models[0])
    ratios = {
        name.replace("seconds", "ratio"): today[name] / (training["seconds"] + recipe[name])
        for name in ("seconds", "whole_file_seconds")
    }
    yield {"what": f"report --model {bench.models[0]}", **today, **ratios}


def adapting(bench: Bench) -> Figures:
    """Without sources, against one `predict` of the same reviews. The back end is prepared, and no feature cached."""
    part = bench.texts("electronics")[:: bench.every]
    reviews, model = bench.text_file("reviews", part), ("--model", bench.models[0])
    bench.command("predict", *model, "--input", bench.text_file("few", part[:4]))
    baseline = bench.command("predict", *model, "--input", reviews)
    yield {"what": "predict", "reviews": len(part), **baseline}
    usage = bench.command("train", *model, "--target", reviews, "--output_dir", bench.folder / "without sources")
    yield {"what": "train", **usage, "ratio": usage["seconds"] / baseline["seconds"]}


def training(bench: Bench) -> Figures:
    """Laptop to restaurant. Our time is the whole command's, and the baseline's only its loop's."""
    seconds = fine_tune_stock(BASELINE, bench.data.sentences("L", "train"), seed=1, epochs=TIMED_EPOCHS)[2]
    baseline = seconds * EPOCHS / TIMED_EPOCHS
    yield {"what": "stock fine-tuning", "seconds": baseline}
    train = ("train", "--source", bench.train_file("L"), "--target", bench.train_file("R"), "--seed", 1)
    for state in ("cold", "warm"):
        usage = bench.command(*train, "--preset", "benchmark", "--output_dir", bench.folder / state)
        yield {"what": f"benchmark, {state} cache", **usage, "ratio": usage["seconds"] / baseline}


def memory(bench: Bench) -> Figures:
    """Yelp sentences. Training reads one layer of MiniLM; prediction reads word vectors."""
    texts = list(dict.fromkeys(bench.texts("yelp")))

    def text_file(count: int) -> Path:
        return bench.text_file("yelp", islice(cycle(texts), count))

    train: list[Any] = ["train", "--source", bench.train_file("L"), "--output_dir", bench.folder / "small"]
    train += ["--overwrite_output_dir", "--max_pool_sentences", 60_000, "--rounds", 1]
    for count in (6_000, 60_000):
        encoder = ("--encoder", PRESETS["fast"]["encoder"], "--encoder_layers", 1)
        yield {"what": f"train, {count} sentences", **bench.command(*train, *encoder, "--target", text_file(count))}
    bench.command(*train, "--encoder", "word2vec", "--target", text_file(2_000))
    for count in (100_000, 1_000_000):
        usage = bench.command("predict", "--model", bench.folder / "small", "--input", text_file(count))
        yield {"what": f"predict, {count} sentences", **usage}
    yield {"what": "--help", **bench.command("--help")}


def main() -> None:
    parts = {part.__name__: part for part in (tagging, startup, job, adapting, training, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", required=True, type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--models", nargs="+", default=["ready", "ready-fast"], help="the job takes the first")
    parser.add_argument(
        "--every", type=int, default=1, metavar="N", help="tagging, job and adapting read every Nth text"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SCD_HF_CACHE"] = os.path.join(folder, "cache")
        bench = Bench(Data(options.data_dir, "full"), Path(folder), options.models, options.every)
        for name in options.parts:
            for figures in parts[name](bench):
                rounded = {
                    key: round(value, 4) if isinstance(value, float) else value for key, value in figures.items()
                }
                print(json.dumps(rounded), flush=True)


if __name__ == "__main__":
    main()
