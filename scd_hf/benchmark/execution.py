"""One run, from the data to its metrics."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from scd_hf.benchmark.pairs import Data, parse_pair
from scd_hf.benchmark.runs import WILD_PROTOCOLS, RunSpec
from scd_hf.benchmark.stock import fine_tune_stock, score_stock
from scd_hf.benchmark.wild import execute_wild
from scd_hf.corpora.downloads.public_files import SPLIT_DOMAINS, read_public
from scd_hf.diagnostics.measures import phase_mmd, source_f1
from scd_hf.storage.files import atomic_write
from scd_hf.trainer import ScdTrainer
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.caches import Caches
from scd_hf.training.feature_cache import HAS_BF16
from scd_hf.training.settings import TRAINED_VECTORS
from scd_hf.training.word_vectors import train_vectors

# The paper's vectors were trained on Yelp and Amazon electronics reviews. The train files add their domains' words.
VECTOR_TEXT = ("unlabelled/yelp.txt", "unlabelled/electronics.txt", *(SPLIT_DOMAINS[name][0] for name in "RLDS"))
# As many as `default` and `fast` read.
STOCK_LAYERS = 6


def execute(run: RunSpec, data_dir: Path, folder: Path) -> dict[str, float]:
    """The final scores and training seconds, and each phase's metrics under names such as `teacher.eval_f1`."""
    if run.protocol in WILD_PROTOCOLS:
        return execute_wild(run, data_dir, folder, shared_caches(folder))
    data = Data(data_dir, run.protocol, run.system.polarity)
    if run.system.stock:
        return _execute_stock(run, data, folder)
    trainer = train(run, data, folder)
    done, last = trainer.run, list(trainer.run.snapshots)[-1]
    scored = done.caches.encode("scored text", data.scored(run.pair, run.split), done.model, done.args)
    metrics = done.score(scored)
    phases = [name for name in ("teacher", "student") if name in done.snapshots]
    for name in phases:
        metrics[f"{name}.eval_f1"] = done.after(name).score(scored)["f1"]
    metrics["seconds"] = sum(cost["seconds"] for cost in done.costs)
    for phase in done.history:
        metrics |= {f"{phase['stage']}.{key}": value for key, value in phase.items() if key != "stage"}
    metrics["final.target_rate"] = metrics.get(f"{last}.target_rate", 0.0)
    if run.system.literal:
        for row, stage in (*zip(phases, phases, strict=True), ("final", last)):
            metrics |= {f"{row}.mmd": phase_mmd(done, stage), f"{row}.source_f1": source_f1(done, stage)}
    return metrics


def train(run: RunSpec, data: Data, folder: Path) -> ScdTrainer:
    system, (sources, target) = run.system, parse_pair(run.pair)
    args = _arguments(run, folder)
    if args.encoder == TRAINED_VECTORS:
        args.encoder = str(_shared_vectors(data.folder, folder))
    trainer = ScdTrainer(
        caches=shared_caches(folder),
        args=args,
        source_dataset={name: data.sentences(name, "train") for name in sources},
        target_dataset=[{"text": record["text"], "is_sentence": True} for record in data.sentences(target, "train")],
        eval_dataset=data.scored(run.pair, run.split) if system.literal else None,  # MMD is measured on it.
        source_dev_dataset=data.sentences(sources[0], "test") if system.literal else None,
    )
    trainer.train()
    return trainer


@cache
def shared_caches(folder: Path) -> Caches:
    """A process computes nothing twice, and finds the phases that other processes have finished."""
    return Caches(folder / "phases", texts=60, logits=200)


def _arguments(run: RunSpec, folder: Path) -> ScdTrainingArguments:
    # No model is saved, so the output folder stays empty. The literal runs are long, and bfloat16 saves a third.
    settings = {"bf16": run.system.literal and HAS_BF16, **run.system.settings}
    return ScdTrainingArguments(output_dir=str(folder / "empty"), seed=run.seed, disable_tqdm=True, **settings)


def _execute_stock(run: RunSpec, data: Data, folder: Path) -> dict[str, float]:
    sources, encoder = tuple(parse_pair(run.pair)[0]), _arguments(run, folder).encoder
    model, tokenizer, seconds = _stock_model(sources, data, encoder, run.seed)
    return score_stock(model, tokenizer, data.scored(run.pair, run.split)) | {"seconds": seconds}


@lru_cache(maxsize=1)
def _stock_model(sources: tuple[str, ...], data: Data, encoder: str, seed: int) -> tuple[Any, Any, float]:
    records = [record for name in sources for record in data.sentences(name, "train")]
    return fine_tune_stock(encoder, records, seed, bf16=HAS_BF16, num_hidden_layers=STOCK_LAYERS)


@cache
def _shared_vectors(data_dir: Path, folder: Path) -> Path:
    path = folder / "word2vec.bin"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            texts = [record["text"] for name in VECTOR_TEXT for record in read_public(data_dir, name)]
            with atomic_write(path, "wb") as file:
                train_vectors(texts, seed=0).save_word2vec_format(file.name, binary=True)
    return path
