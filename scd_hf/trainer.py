"""From datasets to a checkpoint."""

import json
import logging
import shutil
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo
from safetensors import SafetensorError
from transformers import TrainerCallback
from transformers.trainer_utils import PredictionOutput, TrainOutput

from scd_hf.corpora import as_records
from scd_hf.errors import InputError
from scd_hf.methods import adversarial, scd, source_only
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.records import Record
from scd_hf.storage.run_folder import (
    PROGRESS_FOLDER,
    check_output_dir,
    is_unfinished,
    open_progress,
    publishing,
    resume_folder,
)
from scd_hf.training import assembly
from scd_hf.training.adapter import Adapter
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.corpus import Corpus
from scd_hf.training.domains import Domains
from scd_hf.training.feature_cache import FeatureCache
from scd_hf.training.pivots import set_pivots
from scd_hf.training.pos_tags import load_pos_tagger
from scd_hf.training.selection import labelled_records, labelled_sentences, pool_sentences, source_sentences
from scd_hf.training.settings import TRAINED_VECTORS

logger = logging.getLogger(__name__)

Rows = Iterable[Any]


class ScdTrainer(Adapter):
    """Adapts a tagger from labelled sources to a target's unlabelled text.

    A dataset is a `Dataset` or any iterable of records (see docs/data.md); the target's may be plain strings.

    Args:
        model: By default a new one, as `args` describes it. A given one keeps its own encoder, sizes and dropout.
        source_dataset: One dataset, or a dict of them to keep several domains apart.
        target_dataset: One dataset, or a dict of them, which are pooled. Only the text is read.
        eval_dataset: Labelled target text, scored after each stage. It never selects anything.
        target_labelled_dataset: A few labelled target sentences to learn from.
        source_dev_dataset: Held-out text of the first source. Teacher and student stop when its score levels off.
    """

    def __init__(
        self,
        model: ScdForTokenClassification | None = None,
        args: ScdTrainingArguments | None = None,
        *,
        source_dataset: Rows | Mapping[str, Rows],
        target_dataset: Rows | Mapping[str, Rows] | None = None,
        eval_dataset: Rows | None = None,
        target_labelled_dataset: Rows | None = None,
        source_dev_dataset: Rows | None = None,
        callbacks: list[TrainerCallback] | None = None,
    ) -> None:
        self.args = args = args or ScdTrainingArguments()
        self.method = args.load_method()
        sources = [source_sentences(*named, args.filter_source) for named in _named("source", source_dataset).items()]
        pool = None
        if getattr(self.method, "READS_POOL", True):
            pool = pool_sentences(_named("target", target_dataset), args.max_pool_sentences, args.seed)
        given = {"eval": eval_dataset, "labelled target": target_labelled_dataset, "source dev": source_dev_dataset}
        held_out, own, dev = (None if rows is None else labelled_records(name, rows) for name, rows in given.items())
        if args.pos_size:
            load_pos_tagger()

        types = {target["label"] for source in sources for record in source for target in record["targets"]}
        if model is None:
            texts = [record["text"] for records in (*sources, pool or []) for record in records]
            model = assembly.new_model(args, self.load_encoder(texts), types, len(sources))
        assembly.check_fit(
            model, len(sources), {"source": [r for source in sources for r in source], "labelled target": own or []}
        )
        super().__init__(model, args, processing_class=model.tokenizer, callbacks=callbacks)
        self._came_trained = bool(model.config.provenance)
        model.config.provenance = {
            "method": args.method,
            "preset": args.preset,
            "encoder": getattr(model.config.encoder_config, "name_or_path", "word vectors"),
            "seed": args.seed,
        }

        self._cache = None if model.config.fine_tune else self.open_cache()
        self.domains = Domains.of(
            [self.encode("source", records) for records in sources],
            self.encode("target", pool) if pool else None,
            self.encode("labelled target", labelled_sentences(own)) if own else None,
            model.config.label2id,
        )
        self.eval_corpus = self.encode("eval text", held_out) if held_out else None
        self.source_dev = self.encode("source dev text", dev) if dev else None
        if args.standardise:
            self.domains.set_statistics(model)
        if model.config.prompts:
            set_pivots(model, self.domains.sources)

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> TrainOutput:
        """Run all the method's phases. `resume_from_checkpoint` is `True`, or the `output_dir` of a broken run."""
        self._begin(resume=resume_from_checkpoint)
        start = time.perf_counter()
        self.method.run(self)
        if self.domains.pool and not self.pool_tags("student").any():
            logger.warning("The model finds no target in the text. Is it reviews, in a language of the encoder?")
        self.state.log_history = list(self.history)
        steps, loss = sum(stage["steps"] for stage in self.history), self.history[-1]["loss"]
        return TrainOutput(steps, loss, {"train_runtime": time.perf_counter() - start, "train_loss": loss})

    def train_teacher(self) -> None:
        """Phase 1 of SCD: a tagger of the source."""
        self._begin()
        source_only.train_teacher(self)

    def train_student(self) -> None:
        """Phase 2 of SCD: a second tagger, trained against the domain head."""
        self._begin(after="teacher")
        adversarial.train_student(self)

    def train_rounds(self) -> None:
        """Phase 3 of SCD: the student learns from its own tags, above all where the teacher disagrees."""
        self._begin(after="student")
        scd.train_rounds(self)

    def _begin(self, after: str | None = None, resume: str | bool | None = None) -> None:
        """Claim `output_dir`, and mark it as unfinished until the model is saved."""
        args = self.args
        if after and after not in self.snapshots and not self._came_trained:
            raise InputError(f"The {after} is not trained yet; call train_{after}() first")
        if resume := resume or args.resume_from_checkpoint:
            self.store.resumed_from = resume_folder(args.output_dir if resume is True else resume)
        if not self.history:
            check_output_dir(args.output_dir, overwrite=args.overwrite_output_dir, resume=bool(resume))
        self.accelerator.wait_for_everyone()
        if args.should_save:
            open_progress(self.store.folder)

    def _latest_tagger(self) -> AbstractContextManager[None]:
        """Until a student is trained, the teacher stands in for it."""
        return self.at_stage("teacher") if list(self.snapshots) == ["teacher"] else nullcontext()

    def evaluate(
        self, eval_dataset: Rows | None = None, metric_key_prefix: str = "eval", **kwargs: Any
    ) -> dict[str, Any]:
        corpus = (
            self.eval_corpus
            if eval_dataset is None
            else self.encode("eval text", labelled_records("eval", eval_dataset))
        )
        if corpus is None:
            raise InputError("There is nothing to evaluate on; pass eval_dataset")
        with self._latest_tagger():
            return {f"{metric_key_prefix}_{name}": value for name, value in self.score(corpus).items()}

    def predict(self, test_dataset: Rows, **kwargs: Any) -> PredictionOutput:
        """`predictions` holds each record's targets."""
        with self._latest_tagger():
            return PredictionOutput(self.targets(self.encode("text", list(as_records(test_dataset)))), None, None)

    def save_model(self, output_dir: str | None = None, **kwargs: Any) -> None:
        """Write the checkpoint, all at once, and drop the progress that it replaces."""
        folder = Path(output_dir or self.args.output_dir)
        if self.args.should_save:
            with self._latest_tagger(), publishing(folder) as scratch:
                try:
                    self.model.save_pretrained(scratch)
                except SafetensorError as error:  # Its way to report a full disk.
                    raise OSError(None, str(error), str(folder)) from error
                (scratch / "training_log.json").write_text(json.dumps(self.history, indent=1))
            if is_unfinished(folder):
                shutil.rmtree(folder / PROGRESS_FOLDER)
        if self.args.push_to_hub:
            self.push_to_hub()
        self.accelerator.wait_for_everyone()

    def push_to_hub(self, commit_message: str = "End of training", **kwargs: Any) -> CommitInfo | None:
        """Upload the model alone. `output_dir` may hold pages that quote the user's text."""
        if not self.is_world_process_zero():
            return None
        args = self.args
        if args.encoder == TRAINED_VECTORS:
            raise InputError(
                "The model's vocabulary holds the words of your text, so it is not uploaded; "
                "if they may be shared, call model.push_to_hub"
            )
        options = {"token": args.hub_token, "private": args.hub_private_repo, "revision": args.hub_revision} | kwargs
        name = args.hub_model_id or Path(args.output_dir).absolute().name
        with self._latest_tagger():
            return self.model.push_to_hub(name, commit_message=commit_message, **options)

    # The benchmark overrides the next three, to share their results between runs.

    def load_encoder(self, texts: Sequence[str]) -> assembly.LoadedEncoder:
        return assembly.load_encoder(self.args, texts)

    def open_cache(self) -> FeatureCache:
        return FeatureCache(self.model, self.args.distributed_state, self.shows_progress)

    def encode(self, name: str, records: Sequence[Record]) -> Corpus:
        return Corpus(name, records, self.model, self._cache)


def _named(name: str, datasets: Rows | Mapping[str, Rows] | None) -> Mapping[str, Rows]:
    if isinstance(datasets, Mapping) and datasets:
        return datasets
    return {name: () if datasets is None else datasets}
