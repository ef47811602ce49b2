"""The time and memory of whole commands, each beside a baseline of the same run. They need a quiet machine."""

import csv
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from transformers import pipeline

from scd_hf.benchmark.meters import THIS_CHECKOUT, Usage, command_usage, figure_table, hardware, timed
from scd_hf.benchmark.pairs import Data
from scd_hf.corpora.downloads.public_files import public_file
from scd_hf.errors import InputError

MODELS = ("ready", "ready-fast")
STOCK_MODEL = "FacebookAI/roberta-base"
STOCK_BATCH_SIZES = (2, 4, 8, 16, 32)
TRIAL_SENTENCES = 32
# The stock pipeline's rate does not depend on the number of sentences, so it tags an even sample of this many.
STOCK_SENTENCES = 300
APP_REVIEWS = "rated/google_play_apps.csv"
# A first run on so many other texts prepares the models.
WARM_UP_TEXTS = 64
FEW_REVIEWS, MANY_REVIEWS = 1_000, 10_000
# A shared machine's speed drifts by a tenth within minutes, so the commands take turns so many times.
ROUNDS = 3
# The folder, in the output's, that holds the source of the version to compare with.
OTHER_CHECKOUT = "checkout"


def study(data_dir: Path, output_dir: Path) -> str:
    """`predict` against the stock pipeline, and `report` on a thousand reviews against another version."""
    checkouts = _checkouts(output_dir)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tables = [_tagging_table(data_dir, folder), _page_table(data_dir, folder, checkouts, FEW_REVIEWS, ROUNDS)]
    return "\n\n".join([hardware(), *tables])


def large_study(data_dir: Path, output_dir: Path) -> str:
    """`report` on ten thousand reviews against another version."""
    checkouts = _checkouts(output_dir)
    with tempfile.TemporaryDirectory() as name:
        return f"{hardware()}\n\n{_page_table(data_dir, Path(name), checkouts, MANY_REVIEWS, rounds=1)}"


def restaurant_sentences(data_dir: Path) -> list[str]:
    """Each once, since a repeated one would cost us nothing."""
    data = Data(data_dir, "full")
    texts = [record["text"] for split in ("train", "test") for record in data.sentences("R", split)]
    return list({text.lower(): text for text in texts}.values())


def even_sample(texts: list[str], count: int) -> list[str]:
    return texts[:: max(len(texts) // count, 1)][:count]


def stock_rate(texts: list[str], clock: Callable[[], float] = time.perf_counter) -> float:
    """Sentences a second, with the model loaded, at its best batch size. Its head is untrained."""
    stock = pipeline("token-classification", model=STOCK_MODEL, aggregation_strategy="simple", device="cpu")
    trial = even_sample(texts, TRIAL_SENTENCES)
    stock(trial[:4])
    best = min(STOCK_BATCH_SIZES, key=lambda size: timed(partial(stock, trial, batch_size=size), clock))
    return len(texts) / timed(partial(stock, texts, batch_size=best), clock)


def _tagging_table(data_dir: Path, folder: Path) -> str:
    texts = restaurant_sentences(data_dir)
    few, sentences = _text_file(folder / "few.txt", texts[:4]), _text_file(folder / "sentences.txt", texts)
    predict = partial(command_usage, folder / "this version", "predict", "--model")
    for model in MODELS:
        predict(model, "--input", few)

    baselines, usages = [], defaultdict(list)
    for number in range(ROUNDS):
        baselines.append(stock_rate(even_sample(texts, STOCK_SENTENCES)))
        for model in MODELS:
            usages[model].append(predict(model, "--input", sentences, "--output", folder / f"{model} {number}.jsonl"))
    rows = [["stock pipeline", f"{median(baselines):.1f}", "1", ""]]
    for model, runs in usages.items():
        rates = [len(texts) / run["seconds"] for run in runs]
        rows.append([f"`{model}`", f"{median(rates):.0f}", _ratio(rates, baselines, digits=1), _memory(runs)])
    return figure_table([f"{len(texts):,} sentences", "sentences a second", "ratio", "peak memory"], rows)


def _page_table(data_dir: Path, folder: Path, checkouts: dict[str, Path], count: int, rounds: int) -> str:
    with public_file(data_dir, APP_REVIEWS).open(encoding="utf-8", newline="") as file:
        header, *reviews = csv.reader(file)
    random.Random(0).shuffle(reviews)
    flags = ("--model", "ready", "--text_column", "review_text", "--rating_column", "rating")

    def report(name: str, stem: str, rows: list[list[str]]) -> Usage:
        files = ("--input", _csv_file(folder / f"{stem}.csv", [header, *rows]))
        page = ("--output", folder / f"{name} {stem}.html")
        return command_usage(folder / name, "report", *flags, *files, *page, checkout=checkouts[name])

    for name in checkouts:
        report(name, "few", reviews[-WARM_UP_TEXTS:])
    usages = defaultdict(list)
    for first in range(0, rounds * count, count):  # Other reviews each time, since their vectors are cached.
        for name in checkouts:
            usages[name].append(report(name, f"from {first}", reviews[first : first + count]))

    baselines = [run["seconds"] for run in usages["the other version"]]
    table = []
    for name, runs in usages.items():
        seconds, processor_seconds = [run["seconds"] for run in runs], [run["processor_seconds"] for run in runs]
        ratio = _ratio(seconds, baselines, digits=2)
        table.append([name, f"{median(seconds):.1f}", ratio, f"{median(processor_seconds):.0f}", _memory(runs)])
    return figure_table([f"{count:,} reviews", "seconds", "ratio", "processor seconds", "peak memory"], table)


def _ratio(values: Sequence[float], baselines: Sequence[float], digits: int) -> str:
    """The median over the rounds, and the range if they differ."""
    ratios = [value / baseline for value, baseline in zip(values, baselines, strict=True)]
    spread = f" ({min(ratios):.{digits}f}–{max(ratios):.{digits}f})" if len(set(ratios)) > 1 else ""
    return f"{median(ratios):.{digits}f}{spread}"


def _checkouts(output_dir: Path) -> dict[str, Path]:
    other = output_dir / OTHER_CHECKOUT
    if not (other / "scd_hf").is_dir():
        raise InputError(f"{other}: must hold the version to compare with; run git worktree add {other} COMMIT")
    return {"the other version": other.resolve(), "this version": THIS_CHECKOUT}


def _memory(runs: Sequence[Usage]) -> str:
    return f"{max(run['peak_mb'] for run in runs):,.0f} MB"


def _text_file(path: Path, texts: Sequence[str]) -> Path:
    path.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    return path


def _csv_file(path: Path, rows: Sequence[Sequence[str]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path
