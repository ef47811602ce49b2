"""Rebuild the ready models from the public corpora, with the credits and the scores for their cards.

python -m scd_hf.benchmark.build_ready --data_dir data --output_dir runs/benchmark
"""

import argparse
import logging
import os
from pathlib import Path
from statistics import fmean

from scd_hf.benchmark.runs import Results
from scd_hf.benchmark.statements import sentence_scores
from scd_hf.benchmark.wild_studies import fold_tables
from scd_hf.benchmark.workers import Workers
from scd_hf.corpora.downloads import download
from scd_hf.inference import ready
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.inference.loading import load_checkpoint
from scd_hf.inference.metrics import score_records
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.ready.corpora import CORPORA, ROAST, TEST_SENTENCES, check_files, read
from scd_hf.ready.languages import FOREIGN_CORPORA, NATIVE, TRANSLATED
from scd_hf.ready.model_labelled import PUBLIC_DOMAINS
from scd_hf.ready.recipe import MULTILINGUAL, RECIPES, TAUGHT_BY, train_ready
from scd_hf.training.caches import Caches


def credits(name: str) -> dict[str, dict[str, str]]:
    files = [file for corpus in (*CORPORA, ROAST) for file in corpus.train] + [
        one[0] for one in PUBLIC_DOMAINS.values()
    ]
    files += [file for corpus in FOREIGN_CORPORA for _, file in corpus.files if name == MULTILINGUAL]
    entries = {folder: download.CORPORA[folder] for folder in (file.partition("/")[0] for file in files)}
    return {folder: {"credit": " ".join(entry.credit), "terms": entry.licence} for folder, entry in entries.items()}


def wild_scores(name: str, data_dir: Path, results: Results, workers: int) -> dict[str, float]:
    tables = fold_tables(name)
    with Workers(data_dir, results, workers) as processes:
        processes.complete(name, (run for table in tables for run in table.runs()))
    rows = {label: cells for table in tables for label, cells in table.values(results)["rows"].items()}
    return {f"unseen domains: {label}": fmean(cells["mean"]) for label, cells in rows.items()}


def language_scores(model: ScdForTokenClassification, data_dir: Path) -> dict[str, float]:
    """The model has learnt from these corpora's train files. The study `far` scores one that knows only English."""
    extractor, scores = TargetExtractor(model), dict[str, float]()
    for corpus in (*NATIVE, *TRANSLATED):
        gold = read(data_dir, corpus, "test", TEST_SENTENCES)
        found = list(extractor.annotate(gold))
        targets = score_records(found, gold, model.config.span_types)
        own = {"targets": targets["f1_spans"], "targets with polarity": targets["f1"]}
        if sentences := sentence_scores(found, gold):
            own["the sentence complains"] = sentences["complaint_f1"]
        scores |= {f"{corpus.name}: {name}": value for name, value in own.items()}
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", required=True, type=Path, help="as scd-hf download fills it")
    parser.add_argument("--output_dir", required=True, type=Path, help="for finished work, as of scd-hf benchmark")
    parser.add_argument("--models", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--workers", type=int, default=os.cpu_count() or 1)
    options = parser.parse_args()
    logging.getLogger("scd_hf").setLevel(logging.ERROR)
    check_files(data_dir := options.data_dir)
    for name in options.models:
        caches = Caches(options.output_dir / "phases")
        model = train_ready(
            name, data_dir, caches, teacher=load_checkpoint(TAUGHT_BY[name]) if name in TAUGHT_BY else None
        )
        if name == MULTILINGUAL:
            scores = language_scores(model, data_dir)
        else:
            scores = wild_scores(name, data_dir, Results(options.output_dir), options.workers)
        percent = {label: round(100 * value, 1) for label, value in scores.items()}
        card = {"preset": name, "corpora": credits(name), "scores": percent}
        model.config.provenance = (model.config.provenance or {}) | card
        ready.save_heads(model, ready.FOLDER / name)
        print(name, percent, flush=True)


if __name__ == "__main__":
    main()
