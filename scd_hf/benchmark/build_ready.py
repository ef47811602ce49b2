"""Rebuild the ready models from the public corpora, with the credits and the scores for their cards.

python -m scd_hf.benchmark.build_ready --data_dir data --output_dir runs/benchmark
"""

import argparse
import logging
import os
from pathlib import Path
from statistics import fmean

from scd_hf.benchmark.runs import Results
from scd_hf.benchmark.wild_studies import ready_tables
from scd_hf.benchmark.workers import Workers
from scd_hf.corpora.downloads import download
from scd_hf.corpora.downloads.public_files import SPLIT_DOMAINS, read_public
from scd_hf.inference import ready
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.inference.loading import load_checkpoint
from scd_hf.inference.metrics import score_records
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.ready.corpora import CORPORA, check_files
from scd_hf.ready.recipe import RECIPES, TAUGHT_BY, train_ready
from scd_hf.training.caches import Caches

# No text of these languages is trained on. The laptops are translated, and English ones are among the corpora.
OTHER_LANGUAGES = {
    "Spanish restaurants (SemEval 2016)": SPLIT_DOMAINS["ES"][1],
    **{
        f"{language} laptops (M-ABSA)": f"m_absa/laptop/{code}/test.txt"
        for language, code in (("German", "de"), ("French", "fr"), ("Japanese", "ja"), ("Chinese", "zh"))
    },
}


def credits() -> dict[str, dict[str, str]]:
    folders = dict.fromkeys(file.partition("/")[0] for corpus in CORPORA for file in corpus.train)
    entries = {name: download.CORPORA[name] for name in folders}
    return {name: {"credit": " ".join(entry.credit), "terms": entry.licence} for name, entry in entries.items()}


def wild_scores(name: str, data_dir: Path, results: Results, workers: int) -> dict[str, float]:
    tables = ready_tables(name)
    with Workers(data_dir, results, workers) as pool:
        pool.complete(name, (run for table in tables for run in table.runs()))
    rows = {label: cells for table in tables for label, cells in table.values(results)["rows"].items()}
    return {f"unseen domains: {label}": fmean(cells["mean"]) for label, cells in rows.items()}


def language_scores(model: ScdForTokenClassification, data_dir: Path) -> dict[str, float]:
    extractor, figures = TargetExtractor(model), dict[str, float]()
    for name, file in OTHER_LANGUAGES.items():
        gold = read_public(data_dir, file, polarity=True)
        scores = score_records(extractor.annotate(gold), gold, model.config.span_types)
        figures |= {f"{name}: targets": scores["f1_spans"], f"{name}: targets with polarity": scores["f1"]}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", required=True, type=Path, help="as scd-hf download fills it")
    parser.add_argument("--output_dir", required=True, type=Path, help="for finished work, as of scd-hf benchmark")
    parser.add_argument("--models", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--workers", type=int, default=os.cpu_count() or 1)
    options = parser.parse_args()
    logging.getLogger("scd_hf").setLevel(logging.ERROR)
    check_files(options.data_dir)
    for name in options.models:
        teacher = load_checkpoint(TAUGHT_BY[name]) if name in TAUGHT_BY else None
        model = train_ready(name, options.data_dir, CORPORA, Caches(options.output_dir / "phases"), teacher)
        if name == "ready-multilingual":
            scores = language_scores(model, options.data_dir)
        else:
            scores = wild_scores(name, options.data_dir, Results(options.output_dir), options.workers)
        percent = {label: round(100 * value, 1) for label, value in scores.items()}
        card = {"preset": name, "corpora": credits(), "scores": percent}
        model.config.provenance = (model.config.provenance or {}) | card
        ready.save_heads(model, ready.FOLDER / name)
        print(name, percent, flush=True)


if __name__ == "__main__":
    main()
