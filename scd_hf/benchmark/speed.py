"""Speed, as ratios to a baseline of the same run, and memory.

python -m scd_hf.benchmark.speed --data_dir DIR [--parts PART...] [--checkout DIR]
"""

import argparse
import csv
import json
import os
import random
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

from transformers import pipeline

from scd_hf.benchmark.meters import command_usage, matrix_limit, python_usage, timed
from scd_hf.benchmark.pairs import Data
from scd_hf.benchmark.stock import EPOCHS, fine_tune_stock
from scd_hf.corpora.downloads.public_files import SPLIT_DOMAINS, public_file, read_public
from scd_hf.inference.backends.weights import linear_weights
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.inference.metrics import score_targets
from scd_hf.inference.windows import cut_windows
from scd_hf.training.feature_cache import HAS_BF16
from scd_hf.training.presets import PRESETS

BASELINE = "FacebookAI/roberta-base"
BATCH_SIZES = (2, 4, 8, 16, 32)
TRIAL_SENTENCES = 64
# The baseline's steps all cost about the same, so a part of them is timed and scaled up.
TIMED_EPOCHS = 0.5
# Its rate does not depend on the number of sentences, so it tags an even sample of this many.
BASELINE_SENTENCES = 300
APP_REVIEWS = "rated/google_play_apps.csv"
STARTS = 3
STOCK_SCRIPT = """import sys, transformers
transformers.logging.set_verbosity_error()
print(transformers.pipeline("token-classification", model=sys.argv[1])(open(sys.argv[2]).readlines()))"""

Results = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class Bench:
    data: Data
    folder: Path
    models: list[str]
    every: int
    checkout: Path | None
    review_counts: list[int]

    def command(self, *arguments: object) -> dict[str, float]:
        return command_usage(self.folder / "cache", *arguments)

    def train_file(self, domain: str) -> Path:
        return self.data.folder / SPLIT_DOMAINS[domain][0]

    def texts(self, name: str) -> list[str]:
        return [record["text"] for record in read_public(self.data.folder, f"unlabelled/{name}.txt")]

    def restaurant_sentences(self, *splits: str) -> list[str]:
        """Each once, since a repeated one would cost us nothing."""
        texts = (record["text"] for split in splits for record in self.data.sentences("R", split))
        return list({text.lower(): text for text in texts}.values())[:: self.every]

    def text_file(self, name: str, texts: Iterable[str]) -> Path:
        with (self.folder / f"{name}.txt").open("w", encoding="utf-8") as file:
            file.writelines(text + "\n" for text in texts)
        return Path(file.name)


def stock_rate(texts: list[str]) -> dict[str, Any]:
    """With the model loaded, at its best batch size. Its head is untrained."""
    stock = pipeline("token-classification", model=BASELINE, aggregation_strategy="simple", device="cpu")
    sample = texts[:: max(len(texts) // BASELINE_SENTENCES, 1)]
    stock(sample[:8])
    best = min(BATCH_SIZES, key=lambda size: timed(stock, sample[:TRIAL_SENTENCES], batch_size=size)[0])
    rate = len(sample) / timed(stock, sample, batch_size=best)[0]
    return {"what": f"stock pipeline, batches of {best}", "sentences": len(sample), "sentences_a_second": rate}


def tagging(bench: Bench) -> Results:
    """The whole `predict` command, from its start to its file, on the restaurants' sentences, after one other run."""
    texts = bench.restaurant_sentences("train", "test")
    yield (baseline := stock_rate(texts))
    sentences, few = bench.text_file("sentences", texts), bench.text_file("few", texts[:4])
    for model in bench.models:
        bench.command("predict", "--model", model, "--input", few)
        output = bench.folder / f"{Path(model).name}.jsonl"
        usage = bench.command("predict", "--model", model, "--input", sentences, "--output", output)
        rate = len(texts) / usage["seconds"]
        ratio = rate / baseline["sentences_a_second"]
        yield {"what": model, "sentences": len(texts), **usage, "sentences_a_second": rate, "ratio": ratio}


def backends(bench: Bench) -> Results:
    """The restaurants' test sentences, with the models loaded."""
    texts = bench.restaurant_sentences("test")
    yield (stock := stock_rate(texts))
    baseline = stock["sentences_a_second"]
    limit_of = cache(matrix_limit)
    for model in bench.models:
        exact = None
        for backend in ("float32", *["bf16"] * HAS_BF16, "onnx"):
            extract = TargetExtractor(model, backend=backend, device="cpu")
            extract(texts[:TRIAL_SENTENCES])
            seconds, found = timed(extract, texts)
            exact = exact or found
            labels = {target["label"] for targets in exact + found for target in targets}
            # Only the linear layers on real tokens count. Padding, attention, the heads and the text are overhead.
            tokens = sum(len(window.input_ids) for window in cut_windows(extract.model, [{"text": t} for t in texts]))
            operations = 2 * tokens * linear_weights(extract.model.encoder)
            yield {
                "what": f"{model}, {backend}",
                "sentences_a_second": len(texts) / seconds,
                "ratio": len(texts) / seconds / baseline,
                "f1_against_float32": score_targets(found, exact, labels)["f1"],
                "limit_gops": limit_of(backend) / 1e9,
                "fraction_of_limit": operations / seconds / limit_of(backend),
            }


def startup(bench: Bench) -> Results:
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


def page(bench: Bench) -> Results:
    """From an export of app reviews to the page, against the same command in another checkout.

    Each has run once before on other reviews, so its models are prepared, and none of these reviews is in its cache.
    """
    with public_file(bench.data.folder, APP_REVIEWS).open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    random.Random(0).shuffle(rows)
    if max(bench.review_counts) > len(rows) - TRIAL_SENTENCES:
        raise SystemExit(f"--reviews can be at most {len(rows) - TRIAL_SENTENCES}")

    def report(checkout: Path | None, cache: Path, reviews: list[list[str]]) -> dict[str, float]:
        with (export := bench.folder / "export.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *reviews])
        columns = ("--text_column", "review_text", "--rating_column", "rating")
        files = ("--input", export, "--output", bench.folder / f"{cache.name}.html")
        return command_usage(cache, "report", "--model", bench.models[0], *columns, *files, checkout=checkout)

    checkouts = {"other": bench.checkout, "this": None}
    for name, checkout in checkouts.items():
        report(checkout, bench.folder / name, rows[-TRIAL_SENTENCES:])
    for count in bench.review_counts:
        other, this = (
            report(checkout, shutil.copytree(bench.folder / name, bench.folder / f"{name}-{count}"), rows[:count])
            for name, checkout in checkouts.items()
        )
        yield {"what": "the other checkout", "reviews": count, **other}
        yield {"what": "this one", "reviews": count, **this, "ratio": this["seconds"] / other["seconds"]}


def adapting(bench: Bench) -> Results:
    """Without sources, against one `predict` of the same reviews. The back end is prepared, and no feature cached."""
    part = bench.texts("electronics")[:: bench.every]
    reviews, model = bench.text_file("reviews", part), ("--model", bench.models[0])
    bench.command("predict", *model, "--input", bench.text_file("few", part[:4]))
    baseline = bench.command("predict", *model, "--input", reviews)
    yield {"what": "predict", "reviews": len(part), **baseline}
    usage = bench.command("train", *model, "--target", reviews, "--output_dir", bench.folder / "without sources")
    yield {"what": "train", **usage, "ratio": usage["seconds"] / baseline["seconds"]}


def training(bench: Bench) -> Results:
    """Laptop to restaurant. Our time is the whole command's, and the baseline's only its loop's."""
    seconds = fine_tune_stock(BASELINE, bench.data.sentences("L", "train"), seed=1, epochs=TIMED_EPOCHS)[2]
    baseline = seconds * EPOCHS / TIMED_EPOCHS
    yield {"what": "stock fine-tuning", "seconds": baseline}
    train = ("train", "--source", bench.train_file("L"), "--target", bench.train_file("R"), "--seed", 1)
    for state in ("cold", "warm"):
        usage = bench.command(*train, "--preset", "benchmark", "--output_dir", bench.folder / state)
        yield {"what": f"benchmark, {state} cache", **usage, "ratio": usage["seconds"] / baseline}


def memory(bench: Bench) -> Results:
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
    parts = {part.__name__: part for part in (tagging, backends, startup, page, adapting, training, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data_dir", required=True, type=Path)
    add("--parts", nargs="+", choices=parts, help="[all; page only with --checkout]")
    add("--models", nargs="+", default=["ready", "ready-fast"], help="page and adapting take the first")
    add("--every", type=int, default=1, metavar="N", help="tagging, backends and adapting read every Nth text")
    add("--checkout", type=Path, metavar="DIR", help="another version's source, as the baseline of page")
    add("--reviews", type=int, nargs="+", default=[1000, 10_000], metavar="N", help="the sizes of page [1000 10000]")
    options = parser.parse_args()
    names = options.parts or [name for name in parts if name != "page" or options.checkout]
    if "page" in names and not (options.checkout and (options.checkout / "scd_hf").is_dir()):
        parser.error("page needs a --checkout that holds scd_hf")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SCD_HF_CACHE"] = os.path.join(folder, "cache")
        data = Data(options.data_dir.absolute(), "full")
        bench = Bench(data, Path(folder), options.models, options.every, options.checkout, options.reviews)
        for name in names:
            for result in parts[name](bench):
                rounded = {key: round(value, 4) if isinstance(value, float) else value for key, value in result.items()}
                print(json.dumps(rounded), flush=True)


if __name__ == "__main__":
    main()
