"""The time and memory of whole commands, each beside a baseline of the same run. They need a quiet machine."""

import csv
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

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
# The folder, in the output's, that holds the source of the version to compare with.
OTHER_CHECKOUT = "checkout"


def study(data_dir: Path, output_dir: Path) -> str:
    """`predict` against the stock pipeline, and `report` on a thousand reviews against another version."""
    checkouts = _checkouts(output_dir)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tables = [_tagging_table(data_dir, folder), _page_table(data_dir, folder, checkouts, FEW_REVIEWS)]
    return "\n\n".join([hardware(), *tables])


def large_study(data_dir: Path, output_dir: Path) -> str:
    """`report` on ten thousand reviews against another version."""
    checkouts = _checkouts(output_dir)
    with tempfile.TemporaryDirectory() as name:
        return f"{hardware()}\n\n{_page_table(data_dir, Path(name), checkouts, MANY_REVIEWS)}"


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
    baseline = stock_rate(even_sample(texts, STOCK_SENTENCES))
    rows = [["stock pipeline", f"{baseline:.1f}", "1", ""]]
    few, sentences = _text_file(folder / "few.txt", texts[:4]), _text_file(folder / "sentences.txt", texts)
    for model in MODELS:
        predict = partial(command_usage, folder / "this version", "predict", "--model", model, "--input")
        predict(few)
        usage = predict(sentences, "--output", folder / f"{model}.jsonl")
        rate = len(texts) / usage["seconds"]
        rows.append([f"`{model}`", f"{rate:.0f}", f"{rate / baseline:.1f}", _memory(usage)])
    return figure_table([f"{len(texts):,} sentences", "sentences a second", "ratio", "peak memory"], rows)


def _page_table(data_dir: Path, folder: Path, checkouts: dict[str, Path], count: int) -> str:
    with public_file(data_dir, APP_REVIEWS).open(encoding="utf-8", newline="") as file:
        header, *reviews = csv.reader(file)
    random.Random(0).shuffle(reviews)
    few = _csv_file(folder / "few.csv", [header, *reviews[-WARM_UP_TEXTS:]])
    export = _csv_file(folder / "export.csv", [header, *reviews[:count]])
    flags = ("--model", "ready", "--text_column", "review_text", "--rating_column", "rating")

    usages = {}
    for name, checkout in checkouts.items():
        for reviews_file in (few, export):  # The second run is the one that counts.
            files = ("--input", reviews_file, "--output", folder / f"{name} {reviews_file.stem}.html")
            usages[name] = command_usage(folder / name, "report", *flags, *files, checkout=checkout)
    baseline = usages["the other version"]["seconds"]
    rows = [
        [
            name,
            f"{use['seconds']:.1f}",
            f"{use['seconds'] / baseline:.2f}",
            f"{use['processor_seconds']:.0f}",
            _memory(use),
        ]
        for name, use in usages.items()
    ]
    return figure_table([f"{count:,} reviews", "seconds", "ratio", "processor seconds", "peak memory"], rows)


def _checkouts(output_dir: Path) -> dict[str, Path]:
    other = output_dir / OTHER_CHECKOUT
    if not (other / "scd_hf").is_dir():
        raise InputError(f"{other}: must hold the version to compare with; run git worktree add {other} COMMIT")
    return {"the other version": other.resolve(), "this version": THIS_CHECKOUT}


def _memory(usage: Usage) -> str:
    return f"{usage['peak_mb']:,.0f} MB"


def _text_file(path: Path, texts: Sequence[str]) -> Path:
    path.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    return path


def _csv_file(path: Path, rows: Sequence[Sequence[str]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path
