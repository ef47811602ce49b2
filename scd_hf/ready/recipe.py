"""How the ready models are trained: on many labelled corpora at once, and on no text of the user's domain."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from transformers import set_seed

from scd_hf.modeling import ScdForTokenClassification
from scd_hf.modeling.statement_head import SENTENCE_LABELS
from scd_hf.ready import model_labelled
from scd_hf.ready.conventions import Conventions
from scd_hf.ready.corpora import CORPORA, ROAST, first_records, read, teaching, tidied, unlabelled
from scd_hf.ready.languages import FOREIGN_CORPORA, foreign_records
from scd_hf.records import POLARITIES, Record
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.text.spans import tag_names
from scd_hf.trainer import ScdTrainer
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.assembly import NETWORK_SETTINGS
from scd_hf.training.caches import Caches
from scd_hf.training.presets import PRESETS

_SETTINGS = {
    "method": "source-only",
    "seed": 1,
    "filter_source": False,
    "projection_size": 128,
    "lstm_size": 96,
    "feature_dropout": 0.35,
    "word_dropout": 0.0,
    "state_dropout": 0.2,
    "learning_rate": 3e-3,
    "weight_decay": 0.1,
    "teacher_steps": 3000,
    "polarity_steps": 1000,
    "opinion_steps": 1200,
    "statement_steps": 2000,
}
_SMALL_ENCODER = _SETTINGS | {"feature_dropout": 0.2}
MULTILINGUAL = "ready-multilingual"
RECIPES: dict[str, dict[str, Any]] = {
    "ready": _SETTINGS | {"encoder": "sentence-transformers/all-mpnet-base-v2", "encoder_layers": [4, 6]},
    # Over so small an encoder, larger heads would take much of the time.
    "ready-fast": _SMALL_ENCODER | PRESETS["fast"] | {"lstm_size": 64},
    MULTILINGUAL: _SMALL_ENCODER
    | {"encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "encoder_layers": [6, 9]},
}
# The small model also learns from the large one's tags on reviews that have no labelled targets.
TAUGHT_BY = {"ready-fast": "ready"}
# Of each English corpus, so that the other languages are half of what the multilingual model learns from.
ENGLISH_SENTENCES = 700
ROAST_SENTENCES = 1500
# In a domain that it has never seen, a tagger is too doubtful: F1 peaks where a target has a probability near 0.4.
THRESHOLD = -0.5
# It doubts the lesser words of a long target or opinion most.
SPAN_REACH = 0.5
# Added to a sentence's log-odds, since our own sentences are richer in these signals than any file of reviews.
SENTENCE_OFFSETS = {"ESCALATING": -1.0, "HARM": -1.0}


def recipe_key(name: str) -> str:
    """Stored benchmark results and held-out models hold only while this stays the same."""
    teacher = recipe_key(TAUGHT_BY[name]) if name in TAUGHT_BY else None
    foreign = (FOREIGN_CORPORA, ENGLISH_SENTENCES) if name == MULTILINGUAL else None
    corpora = (CORPORA, ROAST, ROAST_SENTENCES, foreign, model_labelled.checksum())
    return fingerprint(RECIPES[name], THRESHOLD, SPAN_REACH, SENTENCE_OFFSETS, corpora, teacher)


def train_ready(
    name: str,
    data_dir: Path,
    caches: Caches,
    held_out: Collection[str] = (),
    teacher: ScdForTokenClassification | None = None,
) -> ScdForTokenClassification:
    """`held_out` names families of domains, and languages by their codes."""
    corpora = _corpora_of_targets(name, data_dir, held_out)
    reviews = model_labelled.training_records(data_dir, held_out, is_english=name != MULTILINGUAL)
    if teacher:
        texts = [{key: one[key] for key in ("text", "is_sentence") if key in one} for one in reviews]
        corpora.append((_targets_by(teacher, [*unlabelled(data_dir, held_out), *texts], caches), True))
    if not set(ROAST.families) & set(held_out):  # Its targets are of another kind than those of any other corpus.
        roast = read(data_dir, ROAST, "train", ROAST_SENTENCES)
        reviews += [{"text": one["text"], "polarities": one["polarities"]} for one in roast]
    targets = [record | {"corpus": number} for number, (records, _) in enumerate(corpora) for record in records]
    with tempfile.TemporaryDirectory() as folder:
        args = ScdTrainingArguments(output_dir=folder, disable_tqdm=True, **RECIPES[name])
        trainer = ScdTrainer(
            _new_model(name, args, caches),
            args,
            source_dataset={"targets": targets, "statements": reviews},
            method=Conventions(tuple(is_usual for _, is_usual in corpora)),
            caches=caches,
        )
        trainer.train()
    trainer.model.student.decision.threshold.fill_(THRESHOLD)
    trainer.model.config.span_reach = SPAN_REACH
    bias = trainer.model.heads["statements"].sentence_classifier[-1].bias.data
    bias += bias.new_tensor([SENTENCE_OFFSETS.get(label, 0.0) for label in SENTENCE_LABELS])
    return trainer.model


def _corpora_of_targets(name: str, data_dir: Path, held_out: Collection[str]) -> list[tuple[Sequence[Record], bool]]:
    """The records of each, and whether it marks targets as most corpora do."""
    english = [corpus for corpus in CORPORA if not set(corpus.families) & set(held_out)]
    corpora = [(teaching(data_dir, corpus), not corpus.has_other_convention) for corpus in english]
    if name != MULTILINGUAL:
        return list(corpora)
    return [(first_records(records, ENGLISH_SENTENCES), is_usual) for records, is_usual in corpora] + [
        (list(map(tidied, foreign_records(data_dir, corpus, held_out))), not corpus.has_other_convention)
        for corpus in FOREIGN_CORPORA
    ]


def _new_model(name: str, args: ScdTrainingArguments, caches: Caches) -> ScdForTokenClassification:
    encoder = caches.encoder(args, [])
    set_seed(args.seed)
    return ScdForTokenClassification.from_encoder(
        encoder,
        id2label=dict(enumerate(tag_names(POLARITIES))),
        polarity_head=True,
        opinion_head=True,
        statement_head=True,
        tidy_spans=True,
        tokens_as_words=name == MULTILINGUAL,
        **{setting: getattr(args, setting) for setting in NETWORK_SETTINGS},
    )


def _targets_by(model: ScdForTokenClassification, records: Sequence[Any], caches: Caches) -> list[Record]:
    """Through a trainer, which keeps the features for the next model."""
    with tempfile.TemporaryDirectory() as folder:
        args = ScdTrainingArguments(output_dir=folder, disable_tqdm=True, method="source-only", encoder_backend="torch")
        run = ScdTrainer(model, args, caches=caches).run
    tagged: list[Any] = run.annotate(caches.encode("unlabelled reviews", records, run.model, run.args))
    return [{key: value for key, value in one.items() if key not in ("statements", "signals")} for one in tagged]  # type: ignore[misc]
