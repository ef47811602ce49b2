"""How the ready models are trained: on many labelled corpora at once, and on no text of the user's domain."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from transformers import set_seed

from scd_hf.modeling import ScdForTokenClassification
from scd_hf.ready import model_labelled, statement_recipe
from scd_hf.ready.conventions import Conventions
from scd_hf.ready.corpora import CORPORA, first_records, teaching, tidied, unlabelled
from scd_hf.ready.languages import FOREIGN_CORPORA, teaching_targets
from scd_hf.ready.statement_recipe import tagged_by
from scd_hf.records import POLARITIES, Record
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.text.spans import tag_names
from scd_hf.trainer import ScdTrainer
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.assembly import NETWORK_SETTINGS
from scd_hf.training.caches import Caches
from scd_hf.training.presets import PRESETS
from scd_hf.training.selection import STATEMENT_COLUMNS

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
}
MULTILINGUAL = "ready-multilingual"
RECIPES: dict[str, dict[str, Any]] = {
    "ready": {**_SETTINGS, "encoder": "sentence-transformers/all-mpnet-base-v2", "encoder_layers": [4, 6]},
    # Over so small an encoder, larger heads would take much of the time.
    "ready-fast": {**_SETTINGS, **PRESETS["fast"], "feature_dropout": 0.2, "lstm_size": 64},
    MULTILINGUAL: {
        **_SETTINGS,
        "encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "encoder_layers": [6, 9],
        "encoder_backend": "auto",
        "feature_dropout": 0.2,
    },
}
# The small model also learns from the large one's tags on reviews that have no labels.
TAUGHT_BY = {"ready-fast": "ready"}
# Of each English corpus, so that the other languages are half of what the multilingual model learns from.
ENGLISH_SENTENCES = 700
# In a domain that it has never seen, a tagger is too doubtful: F1 peaks where a target has a probability near 0.4.
# The multilingual one learns from few sentences without a target, and is bold enough as it is.
THRESHOLDS = {"ready": -0.5, "ready-fast": -0.5, MULTILINGUAL: 0.0}
# A tagger doubts the lesser words of a long target or opinion most.
SPAN_REACH = 0.5


def recipe_key(name: str) -> str:
    """Stored benchmark results and held-out models hold only while this stays the same."""
    teacher = recipe_key(TAUGHT_BY[name]) if name in TAUGHT_BY else None
    foreign = (FOREIGN_CORPORA, ENGLISH_SENTENCES) if name == MULTILINGUAL else None
    corpora = (CORPORA, foreign, model_labelled.checksum())
    return fingerprint(RECIPES[name], THRESHOLDS[name], SPAN_REACH, statement_recipe.settings(), corpora, teacher)


def train_ready(
    name: str,
    data_dir: Path,
    caches: Caches,
    held_out: Collection[str] = (),
    teacher: ScdForTokenClassification | None = None,
) -> ScdForTokenClassification:
    """All the heads of a ready model. `held_out` names families of domains, and languages by their codes."""
    model = train_target_heads(name, data_dir, caches, held_out, teacher)
    add_statement_head(model, name, data_dir, caches, held_out, teacher)
    return model


def train_target_heads(
    name: str, data_dir: Path, caches: Caches, held_out: Collection[str], teacher: ScdForTokenClassification | None
) -> ScdForTokenClassification:
    """The tagger, and the heads of polarity and opinions. The statement head stays untrained."""
    corpora = _corpora_of_targets(name, data_dir, held_out)
    if teacher:
        reviews = model_labelled.training_records(data_dir, held_out, is_english=True)
        texts = [{key: one[key] for key in ("text", "is_sentence") if key in one} for one in reviews]
        corpora.append((tagged_by(teacher, [*unlabelled(data_dir, held_out), *texts], caches), True))
    targets = [
        {key: value for key, value in record.items() if key not in STATEMENT_COLUMNS} | {"corpus": number}
        for number, (records, _) in enumerate(corpora)
        for record in records
    ]
    with tempfile.TemporaryDirectory() as folder:
        args = ScdTrainingArguments(output_dir=folder, disable_tqdm=True, **RECIPES[name])
        method = Conventions(tuple(is_usual for _, is_usual in corpora))
        trainer = ScdTrainer(_new_model(name, args, caches), args, source_dataset=targets, method=method, caches=caches)
        trainer.train()
    trainer.model.student.decision.threshold.fill_(THRESHOLDS[name])
    trainer.model.config.span_reach = SPAN_REACH
    return trainer.model


def add_statement_head(
    model: ScdForTokenClassification,
    name: str,
    data_dir: Path,
    caches: Caches,
    held_out: Collection[str],
    teacher: ScdForTokenClassification | None,
) -> None:
    """Train a new one, in place of the model's own."""
    records = statement_recipe.labelled_records(data_dir, held_out, is_english=name != MULTILINGUAL)
    if teacher:
        records += statement_recipe.taught_records(teacher, data_dir, held_out, caches)
    statement_recipe.train_statement_head(model, records, caches)


def _corpora_of_targets(name: str, data_dir: Path, held_out: Collection[str]) -> list[tuple[Sequence[Record], bool]]:
    """The records of each, and whether it marks targets as most corpora do."""
    english = [corpus for corpus in CORPORA if not set(corpus.families) & set(held_out)]
    corpora = [(teaching(data_dir, corpus), not corpus.has_other_convention) for corpus in english]
    if name != MULTILINGUAL:
        return list(corpora)
    return [(first_records(records, ENGLISH_SENTENCES), is_usual) for records, is_usual in corpora] + [
        (list(map(tidied, teaching_targets(data_dir, corpus, held_out))), not corpus.has_other_convention)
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
