"""The studies that rebuild the ready models from the public corpora, with the credits and scores for their cards.

They write into `ready_heads/` in the output folder. To ship those heads, copy them to `scd_hf/inference/ready_heads/`.
"""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

from scd_hf.benchmark.ready_statements import held_out_scores
from scd_hf.benchmark.statements import sentence_scores
from scd_hf.corpora.downloads import download
from scd_hf.inference import ready
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.inference.loading import load_checkpoint
from scd_hf.inference.metrics import score_records
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.ready.corpora import CORPORA, ROAST, TEST_SENTENCES, check_files, read
from scd_hf.ready.harm import CPSC_FILES, PSYTAR_FILE
from scd_hf.ready.languages import FOREIGN_CORPORA, NATIVE, TRANSLATED
from scd_hf.ready.model_labelled import PUBLIC_DOMAINS
from scd_hf.ready.recipe import MULTILINGUAL, RECIPES, TAUGHT_BY, add_statement_head, train_target_heads
from scd_hf.training.caches import Caches


def build_ready(data_dir: Path, output_dir: Path) -> str:
    """Train every head anew."""
    return _build(data_dir, output_dir, keeps_target_heads=False)


def build_statement_heads(data_dir: Path, output_dir: Path) -> str:
    """Train new statement heads beside the shipped models' other heads."""
    return _build(data_dir, output_dir, keeps_target_heads=True)


def _build(data_dir: Path, output_dir: Path, keeps_target_heads: bool) -> str:
    check_files(data_dir)
    caches, models = Caches(output_dir / "phases"), dict[str, ScdForTokenClassification]()
    rows = ["| model | measure | score |", "| --- | --- | --: |"]
    for name in RECIPES:
        teacher = models[TAUGHT_BY[name]] if name in TAUGHT_BY else None
        model = load_checkpoint(name) if keeps_target_heads else train_target_heads(name, data_dir, caches, (), teacher)
        add_statement_head(model, name, data_dir, caches, (), teacher)
        if name == MULTILINGUAL:
            scores = language_scores(model, data_dir)
        else:
            scores = card_scores(held_out_scores(name, data_dir, caches))
        save_with_card(model, name, scores, output_dir / "ready_heads")
        models[name] = model
        rows += [f"| `{name}` | {measure} | {100 * value:.1f} |" for measure, value in scores.items()]
    return "\n".join(rows)


def save_with_card(model: ScdForTokenClassification, name: str, scores: Mapping[str, float], folder: Path) -> None:
    percent = {measure: round(100 * value, 1) for measure, value in scores.items()}
    card = {"preset": name, "corpora": credits(name), "scores": percent}
    model.config.provenance = (model.config.provenance or {}) | card
    folder.mkdir(parents=True, exist_ok=True)
    ready.save_heads(model, folder / name)


def credits(name: str) -> dict[str, dict[str, str]]:
    files = [file for corpus in (*CORPORA, ROAST) for file in corpus.train]
    files += [*(file for file, *_ in PUBLIC_DOMAINS.values()), *CPSC_FILES, PSYTAR_FILE]
    if name == MULTILINGUAL:
        files += [file for corpus in FOREIGN_CORPORA for _, file in corpus.files]
    entries = {folder: download.CORPORA[folder] for folder in (file.partition("/")[0] for file in files)}
    return {folder: {"credit": " ".join(entry.credit), "terms": entry.licence} for folder, entry in entries.items()}


def card_scores(held_out: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """The means on public text. The texts that were written for the purpose are too like those that it learnt."""
    return {
        f"unseen domains, {measure}": fmean(by_family.values())
        for measure, by_family in held_out.items()
        if not measure.startswith("written")
    }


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
