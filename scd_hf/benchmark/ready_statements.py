"""The study `ready-statements`: the ready models' statement heads, each on families of domains that it went without."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from scd_hf.benchmark.statements import is_wholly_right, labels_each_sentence, sentence_scores, span_scores, text_scores
from scd_hf.benchmark.wild import FOLDS
from scd_hf.corpora import read_records
from scd_hf.corpora.downloads.public_files import public_file
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.inference.loading import load_checkpoint
from scd_hf.inference.questions import with_questions_read
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.ready import model_labelled
from scd_hf.ready.corpora import MODEL_LABELLED_FAMILIES, TEST_SENTENCES, read, scored_in
from scd_hf.ready.harm import toy_reports
from scd_hf.ready.recipe import TAUGHT_BY, add_statement_head
from scd_hf.ready.statement_recipe import tagged_by
from scd_hf.records import SIGNAL_LABELS
from scd_hf.training.caches import Caches

MODELS = ("ready", "ready-fast")
PATIENTS_FILE, PATIENT_ANSWERS, TOY_REPORTS = "patients/v6framework_230831.csv", 1500, 200
# The patients' sentiment runs from 1 to 5. A 3 is mixed or neutral, and so says nothing of a complaint.
COMPLAINS = {"1": False, "2": False, "4": True, "5": True}
KINDS_OF_SIGNALS = ("harm", "harm_lookalike", "leaving", "escalating")

Tagger = Callable[[Sequence[Any]], list[Any]]
# By measure, the score in each family or corpus.
Scores = dict[str, dict[str, float]]


def ready_statements(data_dir: Path, output_dir: Path) -> str:
    caches = Caches(output_dir / "phases")
    return "\n\n".join(f"**`{name}`**\n\n{as_table(held_out_scores(name, data_dir, caches))}" for name in MODELS)


def held_out_scores(name: str, data_dir: Path, caches: Caches) -> Scores:
    scores: Scores = defaultdict(dict)
    for fold in FOLDS:
        model = without(name, fold, data_dir, caches)
        for measure, by_family in fold_scores(model, fold, data_dir, caches).items():
            scores[measure] |= by_family
    return scores


def without(name: str, fold: Collection[str], data_dir: Path, caches: Caches) -> ScdForTokenClassification:
    """The ready model with a statement head that never saw the fold. Its other heads did, and are not scored."""
    teacher = without(TAUGHT_BY[name], fold, data_dir, caches) if name in TAUGHT_BY else None
    model = load_checkpoint(name)
    add_statement_head(model, name, data_dir, caches, fold, teacher)
    return model


def fold_scores(model: ScdForTokenClassification, fold: Collection[str], data_dir: Path, caches: Caches) -> Scores:
    tag = partial(tagged_by, model, caches=caches)
    by_family = {family: _on_corpora(tag, family, data_dir) | _on_reviews(tag, family, data_dir) for family in fold}
    by_family[f"fold {FOLDS.index(tuple(fold)) + 1}"] = _on_written_texts(tag, fold)
    if "drugs" in fold:
        by_family["patients"] = on_patients(tag, TargetExtractor(model), data_dir)
    if "goods" in fold:
        by_family["toys"] = on_toy_reports(tag, data_dir)
    scores: Scores = defaultdict(dict)
    for family, measures in by_family.items():
        for measure, value in measures.items():
            scores[measure][family] = value
    return scores


def as_table(scores: Scores) -> str:
    rows = ["| | mean | in each |", "| --- | --: | --- |"]
    for measure, by_family in scores.items():
        each = ", ".join(f"{family} {100 * value:.1f}" for family, value in by_family.items())
        rows.append(f"| {measure} | {100 * fmean(by_family.values()):.1f} | {each} |")
    return "\n".join(rows)


def on_patients(tag: Tagger, extractor: TargetExtractor, data_dir: Path) -> dict[str, float]:
    """An answer complains if it holds a complaint. It is read alone, and as a column that its question names."""
    rows: list[Any] = list(read_records(public_file(data_dir, PATIENTS_FILE), text_column="FFT answer"))
    rows = [row for row in rows if row["Comment sentiment"] in COMPLAINS and row["text"].strip()]
    rows = random.Random(0).sample(rows, PATIENT_ANSWERS)
    alone: list[Any] = [{"text": row["text"]} for row in rows]
    asked: list[Any] = [
        {"text": row["text"], "sections": [{"start": 0, "end": len(row["text"]), "question": row["FFT question"]}]}
        for row in rows
    ]
    gold = [COMPLAINS[row["Comment sentiment"]] for row in rows]
    readings = {"alone": alone, "with its question": with_questions_read(asked, extractor.backend)}
    return {
        f"people: the answer complains, {name}": text_scores(tag(records), gold, "statements", "NEG")["f1"]
        for name, records in readings.items()
    }


def on_toy_reports(tag: Tagger, data_dir: Path) -> dict[str, float]:
    injuries = [report for _, report in sorted(toy_reports(data_dir).items(), reverse=True) if report["is_injured"]]
    found = tag(injuries[:TOY_REPORTS])
    return {"people: injuries found": text_scores(found, [True] * len(found), "signals", "HARM")["recall"]}


def _on_corpora(tag: Tagger, family: str, data_dir: Path) -> dict[str, float]:
    """The services' corpora do not say in which sentence an opinion stands."""
    corpora = [] if family == "services" else scored_in(family)
    labelled = [read(data_dir, corpus, "test", TEST_SENTENCES) for corpus in corpora]
    scores = [sentence_scores(tag(gold), gold) for gold in labelled if any(map(labels_each_sentence, gold))]
    return {
        f"people: the sentence {verb}": fmean(one[key] for one in scores)
        for verb, key in (("complains", "complaint_f1"), ("praises", "praise_f1"))
        if scores
    }


def _on_reviews(tag: Tagger, family: str, data_dir: Path) -> dict[str, float]:
    """On the model-labelled public reviews. Those that were drawn by keyword count only for the signals."""
    if family not in MODEL_LABELLED_FAMILIES:
        return {}
    labelled = [
        record
        for record in model_labelled.training_records(data_dir, (), is_english=True)
        if family in model_labelled.FAMILIES_OF.get(record["domain"], ()) and "rating" in record
    ]
    reviews = [record for record in labelled if "statements" in record]
    found = tag(reviews)
    found_at_random, at_random = ([one for one in side if "drawn" not in one] for side in (found, reviews))
    of_sentences = sentence_scores(found_at_random, at_random)
    passed_over = sum(len(span["text"]) for record in found for span in record.get("passed_over", ()))
    scores = {
        "reviews: the sentence complains": of_sentences["complaint_f1"],
        "reviews: the sentence praises": of_sentences["praise_f1"],
        "reviews: exact clauses": span_scores(found_at_random, at_random)["statements_f1"],
        "reviews: signals": span_scores(found, reviews)["signals_f1"],
        "reviews: text passed over": passed_over / sum(len(review["text"]) for review in reviews),
    }
    if family in ("goods", "drugs"):  # The others have next to no harm.
        scores |= _signal_scores("reviews", found, reviews, "HARM")
    if alone := [record for record in labelled if "polarities" in record]:
        scores["sentences read alone: it complains"] = sentence_scores(tag(alone), alone)["complaint_f1"]
    return scores


def _on_written_texts(tag: Tagger, fold: Collection[str]) -> dict[str, float]:
    taught = {record["text"] for record in model_labelled.written_records(fold, is_english=True)}
    texts = [record for record in model_labelled.written_records(is_english=True) if record["text"] not in taught]
    pairs_of_kind = defaultdict(list)
    for found, gold in zip(tag(texts), texts, strict=True):
        pairs_of_kind["signals" if gold["kind"] in KINDS_OF_SIGNALS else gold["kind"]].append((found, gold))
    found, gold = zip(*pairs_of_kind.pop("signals"), strict=True)
    scores = {
        name: value for label in SIGNAL_LABELS for name, value in _signal_scores("written", found, gold, label).items()
    }
    for kind, pairs in sorted(pairs_of_kind.items()):
        scores[f"written: wholly right, {kind}"] = fmean(is_wholly_right(*pair) for pair in pairs)
    return scores


def _signal_scores(
    source: str, found: Sequence[Any], gold: Sequence[Mapping[str, Any]], label: str
) -> dict[str, float]:
    """By the text, since the report lists whole reviews."""
    has_signal = [any(signal["label"] == label for signal in record["signals"]) for record in gold]
    scores = text_scores(found, has_signal, "signals", label)
    return {
        f"{source}: {label} found": scores["recall"],
        f"{source}: {label} alarms that are true": scores["precision"],
    }
