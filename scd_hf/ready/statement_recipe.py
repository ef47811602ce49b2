"""How a ready model's statement head is trained. It reads the other heads' features, and needs none of those."""

import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import set_seed

from scd_hf.modeling import ScdForTokenClassification
from scd_hf.modeling.statement_head import SENTENCE_LABELS, VOICES, StatementHead
from scd_hf.ready import model_labelled
from scd_hf.ready.corpora import CORPORA, ROAST, first_records, read, teaching
from scd_hf.ready.harm import harm_records
from scd_hf.ready.languages import FOREIGN_CORPORA, foreign_records
from scd_hf.ready.latin_hindi import short_verdicts
from scd_hf.ready.mixtures import MIXTURES_PER_HEADING, mixtures
from scd_hf.trainer import ScdTrainer
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.caches import Caches
from scd_hf.training.run import Run
from scd_hf.training.selection import WEIGHT_COLUMN
from scd_hf.training.statements import learn_statements

# The features are those that users tag with: in 8 bits, where ONNX Runtime is installed.
SETTINGS: dict[str, Any] = {"encoder_backend": "auto", "seed": 1, "weight_decay": 0.1}
STEPS, LEARNING_RATE = 4000, 3e-3
# Of each corpus that people labelled with polarities, and of ROAST, which teaches no other head.
CORPUS_SENTENCES, ROAST_SENTENCES = 700, 1500
# Of each of these files, a teacher tags so many sentences of reviews without labels.
TAUGHT_DOMAINS, TAUGHT_SENTENCES = ("books", "apps", "drugs", "pet_insurers", "lounges"), 2000
# How much more often these are drawn: signals are rare, and the encoders know next to no Hindi in Latin letters.
SIGNAL_WEIGHT, LATIN_HINDI_WEIGHT = 2.0, 3.0
# Added to the log-odds. Our own sentences are richer in escalation than any reviews, and harm is for recall.
SENTENCE_OFFSETS = {"LEAVING": 0.5, "ESCALATING": -2.0, "HARM": 0.0}
CUSTOMER_OFFSET = 0.5


def settings() -> tuple[Any, ...]:
    """What a stored head depends on, beside the data."""
    sizes = CORPUS_SENTENCES, ROAST_SENTENCES, TAUGHT_SENTENCES, MIXTURES_PER_HEADING
    weights = SIGNAL_WEIGHT, LATIN_HINDI_WEIGHT
    return SETTINGS, STEPS, LEARNING_RATE, sizes, weights, SENTENCE_OFFSETS, CUSTOMER_OFFSET


def labelled_records(data_dir: Path, held_out: Collection[str], is_english: bool) -> list[dict[str, Any]]:
    """All that the head learns from, but for the held-out families and languages."""
    written = model_labelled.written_records(held_out, is_english)
    corpora = [
        first_records(teaching(data_dir, corpus), CORPUS_SENTENCES)
        for corpus in CORPORA
        if set(corpus.families).isdisjoint(held_out)
    ]
    if set(ROAST.families).isdisjoint(held_out):
        roast = read(data_dir, ROAST, "train", ROAST_SENTENCES)
        corpora.append([{"text": record["text"], "polarities": record["polarities"]} for record in roast])
    if not is_english:
        corpora += [list(foreign_records(data_dir, corpus, held_out)) for corpus in FOREIGN_CORPORA]
    has_hindi = not is_english and {"hi", model_labelled.OWN}.isdisjoint(held_out)
    return [
        *model_labelled.training_records(data_dir, held_out, is_english),
        *written,
        *mixtures(written),
        *(short_verdicts() if has_hindi else ()),
        *harm_records(data_dir, held_out),
        *(dict(record) for records in corpora for record in records if "polarities" in record),
    ]


def taught_records(
    teacher: ScdForTokenClassification, data_dir: Path, held_out: Collection[str], caches: Caches
) -> list[dict[str, Any]]:
    """Further reviews, with the teacher's statements and signals as their labels."""
    reviews = [
        {"text": review["text"]}
        for domain in TAUGHT_DOMAINS
        if set(model_labelled.FAMILIES_OF[domain]).isdisjoint(held_out)
        for review in first_records(model_labelled.unlabelled_reviews(data_dir, domain), TAUGHT_SENTENCES)
    ]
    return [{key: one[key] for key in ("text", "statements", "signals")} for one in tagged_by(teacher, reviews, caches)]


def train_statement_head(model: ScdForTokenClassification, records: Sequence[Any], caches: Caches) -> None:
    """Give the model a new statement head, with voices, in place of any that it has."""
    set_seed(SETTINGS["seed"])
    model.config.voices = True
    head = model.heads["statements"] = StatementHead(model.config)
    records = [record | {WEIGHT_COLUMN: _weight(record)} for record in records]
    with _empty_run(model, caches) as run, run.loop.training(STEPS):
        learn_statements(run, caches.encode("statements", records, model, run.args), STEPS, LEARNING_RATE)
    with torch.no_grad():
        for label, offset in SENTENCE_OFFSETS.items():
            head.sentence_classifier[-1].bias[SENTENCE_LABELS.index(label)] += offset
        head.word_voices.bias[VOICES.index("CUSTOMER")] += CUSTOMER_OFFSET


def tagged_by(model: ScdForTokenClassification, records: Sequence[Any], caches: Caches) -> list[Any]:
    """As `TargetExtractor` tags them, but the features are kept for the next model on the same encoder."""
    with _empty_run(model, caches) as run:
        return run.annotate(caches.encode("reviews", records, model, run.args))


def _weight(record: Mapping[str, Any]) -> float:
    if record.get("language") == model_labelled.LATIN_HINDI:
        return LATIN_HINDI_WEIGHT
    return SIGNAL_WEIGHT if record.get("signals") else 1.0


@contextmanager
def _empty_run(model: ScdForTokenClassification, caches: Caches) -> Iterator[Run]:
    with tempfile.TemporaryDirectory() as folder:
        args = ScdTrainingArguments(output_dir=folder, disable_tqdm=True, method="source-only", **SETTINGS)
        yield ScdTrainer(model, args, caches=caches).run
