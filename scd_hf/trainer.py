"""From datasets to a checkpoint."""

import json
import logging
import os
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, cast

import torch
from safetensors import SafetensorError
from transformers import (
    EvalPrediction,
    PrinterCallback,
    ProgressCallback,
    Trainer,
    TrainerCallback,
    TrainerState,
    TrainingArguments,
)
from transformers.trainer_utils import PredictionOutput, TrainOutput

from scd_hf.corpora import as_records
from scd_hf.errors import InputError
from scd_hf.inference.loading import load_checkpoint
from scd_hf.methods import Method, Scd, load_method
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.modeling.hub import may_hold_users_words
from scd_hf.records import Record
from scd_hf.storage import run_folder
from scd_hf.text.spans import OUTSIDE
from scd_hf.training import assembly, contract
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.caches import Caches
from scd_hf.training.changes import describe_changes
from scd_hf.training.domains import Domains
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.loop import Diverged, Loop
from scd_hf.training.phase_store import PhaseStore
from scd_hf.training.pos_tags import load_pos_tagger
from scd_hf.training.run import Run
from scd_hf.training.second_view import with_rating_levels
from scd_hf.training.selection import (
    Rows,
    by_name,
    labelled_records,
    labelled_sentences,
    source_sentences,
    split_sources,
    unlabelled_sentences,
)
from scd_hf.training.sentiment import fit_heads
from scd_hf.training.settings import METHODS, NAMES
from scd_hf.training.statements import fit_statement_head

logger = logging.getLogger(__name__)

# These shape the model and its data, which exist before `train` is called.
FIXED_SETTINGS = """
    encoder encoder_layers encoder_backend polarity_head tidy_spans filter_source max_pool_sentences
""".split()  # noqa: SIM905


class ScdTrainer(Trainer):
    """Adapts a new model of labelled sources, or a trained one, to the unlabelled text of a target domain.

    It runs its own loop over the method's phases (training/loop.py), since each has its own data, loss and optimiser.
    A dataset is a `Dataset` or any iterable of records (see docs/data.md); unlabelled text may be plain strings.
    Of a `DatasetDict`, only the train split is learnt from.

    Args:
        model: A model, or a checkpoint's name. It keeps its own encoder, sizes and dropout. By default a ready model,
            or with sources a new one, as `args` describes it.
        source_dataset: One dataset, or a dict of them to keep several domains apart. Also called `train_dataset`.
        target_dataset: The target domain's text: one dataset, or a dict of them. Its labels are never read.
        eval_dataset: Labelled text of the target domain, scored after each phase. It never selects anything.
        target_labelled_dataset: A few labelled sentences of the target domain to learn from.
        source_dev_dataset: Held-out text of the first source. For early stopping of teacher and student.
        method: A `Method`, in place of the one that `args` names: by default SCD, or without a source self-training.
        compute_metrics: Gets logits as (sentences, words, tags), and tags padded with -100. Adds to the span scores.
        caches: To share encoders, encoded text and finished phases among several trainers.
    """

    model: ScdForTokenClassification
    args: ScdTrainingArguments

    def __init__(
        self,
        model: ScdForTokenClassification | str | os.PathLike[str] | None = None,
        args: TrainingArguments | None = None,
        *,
        source_dataset: Rows | Mapping[str, Rows] | None = None,
        target_dataset: Rows | Mapping[str, Rows] | None = None,
        eval_dataset: Rows | Mapping[str, Rows] | None = None,
        target_labelled_dataset: Rows | None = None,
        source_dev_dataset: Rows | None = None,
        train_dataset: Rows | Mapping[str, Rows] | None = None,
        method: Method | None = None,
        compute_metrics: Callable[[EvalPrediction], dict[str, float]] | None = None,
        callbacks: list[TrainerCallback] | None = None,
        caches: Caches | None = None,
        **standard: Any,
    ) -> None:
        if source_dataset is not None and train_dataset is not None:
            raise InputError("Pass the labelled text as source_dataset, or as train_dataset, which is the same")
        source_dataset = train_dataset if source_dataset is None else source_dataset
        has_source = source_dataset is not None
        has_only_labels = target_dataset is None and target_labelled_dataset is not None
        args = ScdTrainingArguments.of(
            args,
            learns_from="source" if has_source else "labels" if has_only_labels else "target",
            **({"method": method.name} if method and method.name in METHODS else {}),  # It has defaults of its own.
        )
        contract.check_trainer(args, standard)
        self._given_method, caches = method, caches or Caches()
        method = method or load_method(args.method, has_source)
        if has_source and args.teacher_weight:
            raise InputError("teacher_weight is for adapting without a source; drop one of the two")
        if args.rating_column and not method.reads_ratings:
            fix = "train on the source first, and then adapt that --model" if has_source else "drop --method"
            raise InputError(f"rating_column is for self-training, and {method.name} would not read it; {fix}")
        if source_dev_dataset is not None and not has_source:
            logger.warning("source_dev has no effect without a source")

        named, of_statements = split_sources(by_name("source", source_dataset) if has_source else {})
        sources = [source_sentences(name, rows, args.filter_source, args.polarity_head) for name, rows in named.items()]
        unlabelled = []
        if method.needs_target:
            if target_dataset is None:
                raise InputError("There is no text to adapt to; give a --target, or choose --method source-only")
            unlabelled = unlabelled_sentences(by_name("target", target_dataset), args.max_pool_sentences, args.seed)
            if args.rating_column:
                unlabelled = with_rating_levels(unlabelled, args.rating_column)
        given = {"labelled target": target_labelled_dataset, "source dev": source_dev_dataset}
        target_labelled, dev = ([] if rows is None else labelled_records(name, rows) for name, rows in given.items())
        held_out = None if eval_dataset is None else _eval_records(eval_dataset)
        if args.pos_size:
            load_pos_tagger()

        labelled = [record for source in sources for record in source]
        if not has_source:
            model = assembly.starting_model(model, args, [record["text"] for record in unlabelled or target_labelled])
        elif isinstance(model, str | os.PathLike):
            model = load_checkpoint(model)
        elif model is None:
            encoder = caches.encoder(args, [record["text"] for record in (*labelled, *unlabelled)])
            model = assembly.new_model(args, encoder, labelled, len(sources), bool(of_statements))
        assembly.check_fit(model, len(sources), {"source": labelled, "labelled target": target_labelled})
        if args.rating_column and not model.config.statement_head:
            raise InputError("rating_column teaches the statement head, and the model has none; adapt a ready --model")
        standard |= {"processing_class": model.tokenizer, "compute_metrics": compute_metrics, "callbacks": callbacks}
        super().__init__(model, args, eval_dataset=held_out, **standard)
        self.remove_callback(ProgressCallback)  # Both write to standard output, which is for results.
        self.remove_callback(PrinterCallback)
        self._came_trained, self._has_started = assembly.is_trained(model), False

        encode = partial(caches.encode, model=model, args=args)
        domains = Domains.of(
            [encode("source", records) for records in sources],
            encode("unlabelled text", unlabelled),
            encode("labelled sentences", labelled_sentences(target_labelled)),
            encode("statements", of_statements if model.config.statement_head else []),
            {OUTSIDE: 0} if model.config.polarity_head else model.config.label2id,
        )
        eval_text = encode("eval text", held_out if isinstance(held_out, list) else [])
        store = PhaseStore(caches.phases or Path(args.output_dir, run_folder.PROGRESS_FOLDER), caches.phases)
        self.run = Run(model, args, domains, eval_text, encode("source dev text", dev), Loop(self), store, caches)

    @property
    def method(self) -> Method:
        return self._given_method or load_method(self.args.method, bool(self.run.domains.sources))

    @property
    def history(self) -> list[dict[str, Any]]:
        """Each phase's metrics."""
        return self.run.history

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> TrainOutput:
        """Run all the method's phases. `resume_from_checkpoint` is `True`, or the `output_dir` of a broken run."""
        start, run = time.perf_counter(), self.run
        self.state = TrainerState(
            is_local_process_zero=self.is_local_process_zero(), is_world_process_zero=self.is_world_process_zero()
        )
        self._resume(resume_from_checkpoint)
        if run.domains.unlabelled and run.domains.labelled_sets() and (fault := run.why_unfit()):
            logger.warning("The text may be unfit to adapt to: %s", fault)
        self._train(self.method, self.method.train)
        if run.domains.unlabelled and not run.pseudo_labels(run.latest).any():
            logger.warning("The model finds no target in the text. Is it reviews, in a language of the encoder?")
        if self.args.world_size > 1 or logger.isEnabledFor(logging.INFO):  # Processes share the tagging, so all ask.
            for line in describe_changes(run):
                logger.info(line)
        metrics = {"train_runtime": time.perf_counter() - start, "train_loss": self.history[-1]["loss"]}
        return TrainOutput(self.state.global_step, metrics["train_loss"], metrics)

    def train_teacher(self) -> None:
        """Phase 1 of SCD: a tagger of the source."""
        self._train(self._scd, self._scd.train_teacher)

    def train_student(self) -> None:
        """Phase 2 of SCD: a second tagger, trained against the domain head."""
        self._train(self._scd, self._scd.train_student, after="teacher")

    def train_rounds(self) -> None:
        """Phase 3 of SCD: the student learns from its own tags, above all where the teacher disagrees."""
        self._train(self._scd, self._scd.train_rounds, after="student")

    @property
    def _scd(self) -> Scd:
        return cast(Scd, load_method("scd", bool(self.run.domains.sources)))

    def _resume(self, resume: str | bool | None) -> None:
        """The run goes on with the settings that it began with."""
        if not resume:
            return
        self.args.resume_from_checkpoint, settings = resume, self.args.resolved(resume)
        fixed = (*FIXED_SETTINGS, *assembly.NETWORK_SETTINGS)
        if other := [name for name in fixed if settings[name] != getattr(self.args, name)]:
            advice = "to reuse its phases, name it in the arguments' resume_from_checkpoint"
            logger.warning("%s: began with another %s; %s", resume, other[0], advice)
        else:
            self.args.fill_in(settings)

    def _train(self, method: Method, phases: Callable[[Run], None], after: str = "") -> None:
        """Claim `output_dir`, which counts as unfinished until the model is saved, and run the phases."""
        args, run, is_first = self.args, self.run, not self._has_started
        is_there = after in run.snapshots or (run.snapshots and run.latest == after)  # It may be a mere copy.
        if after and not (is_there or self._came_trained):
            raise InputError(f"The {after} is not trained yet; call train_{after}() first")
        if resume := args.resume_from_checkpoint:
            run.store.resumed_from = run_folder.resume_folder(args.output_dir if resume is True else resume)
        if is_first:
            run_folder.check_output_dir(args.output_dir, overwrite=args.overwrite_output_dir, resume=bool(resume))
        self.accelerator.wait_for_everyone()
        if args.should_save:
            if is_first and not resume:  # What it overwrites may be of another format.
                run_folder.drop_progress(Path(args.output_dir))
            run_folder.store_settings(run.store.folder, {name: getattr(args, name) for name in (*NAMES, "learns_from")})
        if is_first:
            self._has_started = True
            assembly.start_training(self.model, run.domains, args, method.name)
            if after:  # The given model's threshold or rate is that of another text.
                (run.fit_threshold if run.domains.sources else run.count_targets)("teacher")
        try:
            with run.loop.training(args.teacher_steps + args.student_steps + args.rounds * args.round_steps):
                if is_first and not after and run.domains.sources:
                    fit_heads(run)
                    fit_statement_head(run)
                phases(run)
        except Diverged:
            run_folder.store_settings(run.store.folder, {})  # To resume with them would only diverge again.
            raise

    def compute_loss(self, model: torch.nn.Module, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        """`Trainer.training_step` calls this. In a phase, `model` is that phase's `PhaseLoss`."""
        return model(**inputs) if self.run.loop.phase else super().compute_loss(model, inputs, *args, **kwargs)

    def evaluate(
        self, eval_dataset: Rows | Mapping[str, Rows] | None = None, metric_key_prefix: str = "eval", **kwargs: Any
    ) -> dict[str, Any]:
        """Span scores. Those of a dict of datasets carry each one's name."""
        held_out = self.eval_dataset if eval_dataset is None else _eval_records(eval_dataset)
        if held_out is None:
            raise InputError("There is nothing to evaluate on; pass eval_dataset")
        metrics: dict[str, Any] = {}
        for name, records in held_out.items() if isinstance(held_out, dict) else [("", held_out)]:
            metrics |= self._metrics(self._encode(records), f"{metric_key_prefix}_{name}".rstrip("_"))
        self.log(dict(metrics))
        self.run.loop.notify("evaluate", metrics=metrics)
        return metrics

    def predict(self, test_dataset: Rows, *, metric_key_prefix: str = "test", **kwargs: Any) -> PredictionOutput:
        """`predictions` holds each record's targets. If all are labelled, `label_ids` holds the true ones."""
        text = self._encode(list(as_records(test_dataset)))
        gold, metrics = None, {}
        if text.records and all("targets" in record for record in text.records):
            gold, metrics = [record["targets"] for record in text.records], self._metrics(text, metric_key_prefix)
        self.run.loop.notify("predict", metrics=metrics)
        return PredictionOutput(self.run.targets(text, self.run.latest), gold, metrics)

    def _encode(self, records: list[Record]) -> EncodedText:
        run = self.run
        return (
            run.eval_text
            if run.eval_text.records is records
            else run.caches.encode("text", records, self.model, self.args)
        )

    def _metrics(self, text: EncodedText, prefix: str) -> dict[str, Any]:
        metrics = self.run.score(text, self.run.latest)
        if self.compute_metrics and text:
            tags = text.gold_tag_ids(self.model.config.label2id)
            logits = self.run.decisions(text, self.run.latest)[:, : self.model.config.num_labels]
            metrics |= self.compute_metrics(EvalPrediction(text.padded(logits), text.padded(tags)))
        return {f"{prefix}_{name.removeprefix(f'{prefix}_')}": value for name, value in metrics.items()}

    def save_model(self, output_dir: str | None = None, **kwargs: Any) -> None:
        """Write the checkpoint, all at once, and drop the progress that it replaces."""
        folder, model = Path(output_dir or self.args.output_dir), self._trained_model()
        if self.args.should_save:
            with run_folder.publishing(folder) as scratch:
                try:
                    model.save_pretrained(scratch)
                except (SafetensorError, OSError) as error:  # On a full disk, neither names a file.
                    raise OSError(None, getattr(error, "strerror", None) or str(error), str(folder)) from error
                (scratch / "training_log.json").write_text(json.dumps(self.history, indent=1))
            run_folder.drop_progress(folder)
        if self.args.push_to_hub:
            self.push_to_hub()
        self.accelerator.wait_for_everyone()

    def push_to_hub(self, commit_message: str = "End of training", blocking: bool = True, **kwargs: Any) -> Any:
        """Upload the model alone. `output_dir` may hold pages that quote the user's text."""
        if may_hold_users_words(self.model):
            raise InputError("The model's vocabulary holds the words of your text, so it is not uploaded")
        args, model = self.args, self._trained_model()
        if not self.is_world_process_zero():
            return None
        self.run.loop.notify("push_begin")
        options = {"token": args.hub_token, "private": args.hub_private_repo, "revision": args.hub_revision} | kwargs
        name = args.hub_model_id or Path(args.output_dir).absolute().name
        return model.push_to_hub(name, commit_message=commit_message, blocking=blocking, **options)

    def _has_trained_tagger(self) -> bool:
        """The heads are trained first, and a callback may save in the middle of a phase."""
        return bool(self.run.snapshots or ((phase := self.run.loop.phase) and phase.role))

    def _trained_model(self) -> ScdForTokenClassification:
        if not (self._came_trained or self._has_trained_tagger()):
            raise InputError("The model is not trained yet, so its weights are random; call train() first")
        return self.run.latest_model()


def _eval_records(dataset: Rows | Mapping[str, Rows]) -> list[Record] | dict[str, list[Record]]:
    if isinstance(dataset, Mapping):
        return {name: labelled_records(name, rows) for name, rows in dataset.items()}
    return labelled_records("eval", dataset)
