"""How the ready models are trained: one source of many corpora, and no pool."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scd_hf.modeling import ScdForTokenClassification
from scd_hf.ready.conventions import Conventions
from scd_hf.ready.corpora import CORPORA, WildCorpus, teaching, unlabelled
from scd_hf.records import Record
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.trainer import ScdTrainer
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.caches import Caches
from scd_hf.training.presets import PRESETS
from scd_hf.training.selection import labelled_sentences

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
_SMALL_ENCODER = _SETTINGS | {"feature_dropout": 0.2}
RECIPES: dict[str, dict[str, Any]] = {
    "ready": _SETTINGS | {"encoder": "sentence-transformers/all-mpnet-base-v2", "encoder_layers": [4, 6]},
    # Over so small an encoder, larger heads would take much of the time.
    "ready-fast": _SMALL_ENCODER | PRESETS["fast"] | {"lstm_size": 64},
    "ready-multilingual": _SMALL_ENCODER
    | {"encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "encoder_layers": [6, 9]},
}
# The small model also learns from the large one's tags on unlabelled reviews.
TAUGHT_BY = {"ready-fast": "ready"}
# In a domain that it has never seen, a tagger is too doubtful: F1 peaks where a target has a probability near 0.4.
THRESHOLD = -0.5
# It doubts the lesser words of a long target or opinion most.
SPAN_REACH = 0.5


def recipe_key(name: str) -> str:
    """Stored benchmark results and held-out models hold only while this stays the same."""
    teacher = recipe_key(TAUGHT_BY[name]) if name in TAUGHT_BY else None
    return fingerprint(RECIPES[name], THRESHOLD, SPAN_REACH, CORPORA, teacher)


def train_ready(
    name: str,
    data_dir: Path,
    corpora: Sequence[WildCorpus],
    caches: Caches,
    teacher: ScdForTokenClassification | None = None,
) -> ScdForTokenClassification:
    parts = [labelled_sentences(teaching(data_dir, corpus)) for corpus in corpora]
    is_usual = [not corpus.has_other_convention for corpus in corpora]
    if teacher:
        parts.append(labelled_sentences(_tagged(unlabelled(data_dir, corpora), teacher, caches)))
        is_usual.append(True)
    source = [record | {"corpus": number} for number, part in enumerate(parts) for record in part]
    with tempfile.TemporaryDirectory() as folder:
        args = ScdTrainingArguments(output_dir=folder, disable_tqdm=True, **RECIPES[name])
        trainer = ScdTrainer(args=args, source_dataset=source, method=Conventions(tuple(is_usual)), caches=caches)
        trainer.train()
    trainer.model.student.decision.threshold.fill_(THRESHOLD)
    trainer.model.config.span_reach = SPAN_REACH
    return trainer.model


def _tagged(sentences: Sequence[Record], model: ScdForTokenClassification, caches: Caches) -> list[Record]:
    """Through a trainer, which keeps the features for the next model."""
    with tempfile.TemporaryDirectory() as folder:
        args = ScdTrainingArguments(output_dir=folder, disable_tqdm=True, method="source-only", encoder_backend="torch")
        run = ScdTrainer(model, args, caches=caches).run
    return run.annotate(caches.encode("unlabelled reviews", sentences, run.model, run.args))
