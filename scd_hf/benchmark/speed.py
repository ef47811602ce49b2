"""Speed, as ratios to a baseline of the same run, and memory.

python -m scd_hf.benchmark.speed --data_dir DIR [--parts training tagging memory]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import torch
from transformers import pipeline

from scd_hf.benchmark.execution import HAS_BF16
from scd_hf.benchmark.pairs import SPLIT_DOMAINS, Data, read_public
from scd_hf.benchmark.stock import EPOCHS, fine_tune_stock
from scd_hf.inference.backends import BACKENDS
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.inference.metrics import score_targets
from scd_hf.inference.windows import cut_windows
from scd_hf.training.presets import PRESETS

BASELINE = "FacebookAI/roberta-base"
BATCH_SIZES = (1, 2, 4, 8, 16, 32)
TRIAL_SENTENCES = 128
# The baseline's steps all cost about the same, so a part of them is timed and scaled up.
TIMED_EPOCHS = 0.5

Figures = Iterator[dict[str, Any]]


def training(data: Data, folder: Path) -> Figures:
    """Laptop to restaurant. Our time is the whole command's, and the baseline's only its loop's."""
    seconds = fine_tune_stock(BASELINE, data.sentences("L", "train"), seed=1, epochs=TIMED_EPOCHS)[2]
    baseline = seconds * EPOCHS / TIMED_EPOCHS
    yield {"what": "stock fine-tuning", "seconds": baseline}
    for cache in ("cold", "warm"):
        usage = _train_default(data, folder)
        yield {"what": f"default, {cache} cache", **usage, "ratio": usage["seconds"] / baseline}


def tagging(data: Data, folder: Path) -> Figures:
    """The restaurants' test sentences, with the models loaded. The baseline's untrained head costs the same."""
    if not (folder / "model").exists():
        _train_default(data, folder)
    _command(folder, "export", "--model", folder / "model")
    records = data.sentences("R", "test")
    texts, gold = [record["text"] for record in records], [record["targets"] for record in records]
    stock = pipeline("token-classification", model=BASELINE, aggregation_strategy="simple", device="cpu")
    stock(texts[:8])
    best = min(BATCH_SIZES, key=lambda size: _timed(partial(stock, texts[:TRIAL_SENTENCES], batch_size=size))[0])
    baseline = _timed(partial(stock, texts, batch_size=best))[0]
    yield {"what": f"stock pipeline, batches of {best}", "sentences_a_second": len(texts) / baseline}

    exact = None
    for backend in (name for name in BACKENDS if name != "bf16" or HAS_BF16):
        extractor = TargetExtractor(folder / "model", backend=backend, device="cpu")
        extractor(texts[:TRIAL_SENTENCES])
        seconds, tagged = _timed(partial(list, extractor.annotate(records)))
        found, types = [record["targets"] for record in tagged], extractor.model.config.span_types
        exact = exact or found
        figures = {"what": backend, "sentences_a_second": len(texts) / seconds, "ratio": baseline / seconds}
        figures |= {"f1": score_targets(found, gold, types)["f1"]}
        figures |= {"same_spans": score_targets(found, exact, types)["f1"]}
        if dtype := {"torch": torch.float32, "bf16": torch.bfloat16}.get(backend):
            peak = _matrix_rate(dtype)
            figures |= {"peak_gflops": peak / 1e9, "share_of_peak": _operations(extractor, records) / seconds / peak}
        yield figures


def memory(data: Data, folder: Path) -> Figures:
    """Yelp sentences. Training reads one layer of MiniLM; prediction reads word vectors."""
    texts = list(dict.fromkeys(record["text"] for record in read_public(data.folder, "unlabelled/yelp.txt")))

    def text_file(count: int) -> Path:
        with (folder / "text.txt").open("w", encoding="utf-8") as file:
            file.writelines(text + "\n" for text in islice(cycle(texts), count))
        return Path(file.name)

    train: list[Any] = ["train", "--source", data.folder / SPLIT_DOMAINS["L"][0], "--output_dir", folder / "small"]
    train += ["--overwrite_output_dir", "--max_pool_sentences", 60_000, "--rounds", 1]
    for count in (6_000, 60_000):
        encoder = ("--encoder", PRESETS["fast"]["encoder"], "--encoder_layers", 1)
        yield {"what": f"train, {count} sentences", **_command(folder, *train, *encoder, "--target", text_file(count))}
    _command(folder, *train, "--encoder", "word2vec", "--target", text_file(2_000))
    for count in (100_000, 1_000_000):
        usage = _command(folder, "predict", "--model", folder / "small", "--input", text_file(count))
        yield {"what": f"predict, {count} sentences", **usage}
    yield {"what": "--help", **_command(folder, "--help")}


def _train_default(data: Data, folder: Path) -> dict[str, float]:
    source, target = (data.folder / SPLIT_DOMAINS[name][0] for name in "LR")
    output = ("--output_dir", folder / "model", "--overwrite_output_dir")
    return _command(folder, "train", "--source", source, "--target", target, "--seed", 1, *output)


def _command(folder: Path, *arguments: object) -> dict[str, float]:
    """The wall time and peak memory of `scd-hf`. Linux counts the peak anew from `exec` only in /proc."""
    command = [sys.executable, "-m", "scd_hf.cli", *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    environment = os.environ | {"SCD_HF_CACHE": str(folder / "cache")}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = next((int(line.split()[1]) for line in lines if line.startswith("VmHWM")), peak)
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {"seconds": time.perf_counter() - start, "peak_mb": peak / 1024}


def _timed(function: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def _matrix_rate(dtype: torch.dtype, size: int = 2048) -> float:
    square = torch.randn(size, size, dtype=dtype)
    return 2 * size**3 / min(_timed(lambda: square @ square)[0] for _ in range(5))


def _operations(extractor: TargetExtractor, records: list[dict[str, Any]]) -> float:
    """Of the encoder's linear layers on the real pieces. Padding, attention and the tagger count as waste."""
    layers = extractor.model.encoder.named_modules()
    weights = sum(m.weight.numel() for name, m in layers if isinstance(m, torch.nn.Linear) and "pooler" not in name)
    return 2 * weights * sum(len(window.input_ids) for window in cut_windows(extractor.model, records))


def main() -> None:
    parts = {part.__name__: part for part in (training, tagging, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", required=True, type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.parts:
            for figures in parts[name](Data(options.data_dir, "full"), Path(folder)):
                rounded = {
                    key: round(value, 4) if isinstance(value, float) else value for key, value in figures.items()
                }
                print(json.dumps(rounded), flush=True)


if __name__ == "__main__":
    main()
