"""From datasets to a checkpoint."""

import json
import logging
import os
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any, Unpack, cast

import torch
from huggingface_hub import CommitInfo
from safetensors import SafetensorError
from transformers import (
    DataCollatorForTokenClassification,
    EvalPrediction,
    PrinterCallback,
    ProgressCallback,
    Trainer,
    TrainerCallback,
    TrainerState,
    TrainingArguments,
)
from transformers.trainer import TRAINER_STATE_NAME
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR, PredictionOutput, TrainOutput, rotate_checkpoints

from scd_hf.corpora import as_records
from scd_hf.errors import InputError
from scd_hf.methods import Method, Scd, check_method, load_method
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.modeling.hub import may_hold_users_words
from scd_hf.modeling.model_card import CARD_NAME, CardDetails, checked_details, model_card
from scd_hf.records import Record
from scd_hf.storage import run_folder
from scd_hf.training import assembly, contract
from scd_hf.training.arguments import ScdTrainingArguments
from scd_hf.training.caches import Caches
from scd_hf.training.changes import describe_changes
from scd_hf.training.data import Datasets, TrainingData, eval_records
from scd_hf.training.encoded_text import EncodedText
from scd_hf.training.length import Length
from scd_hf.training.loop import Diverged, Loop
from scd_hf.training.phase_store import PhaseStore
from scd_hf.training.run import Run
from scd_hf.training.selection import Rows
from scd_hf.training.sentiment import fit_heads, head_steps
from scd_hf.training.settings import METHODS, NAMES, resumed_progress
from scd_hf.training.statements import fit_statement_head

logger = logging.getLogger(__name__)

# These shape the model and its data, which exist before `train` is called.
FIXED_SETTINGS = (
    *("encoder", "encoder_layers", "encoder_backend", "polarity_head", "tidy_spans"),
    *("filter_source", "max_pool_sentences", *assembly.NETWORK_SETTINGS),
)
NO_TARGET = (
    "There is no text to adapt to; give a --target (target_dataset in Python), "
    "or learn from labels alone with --method source-only (method in ScdTrainingArguments)"
)


class ScdTrainer(Trainer):
    """Adapts a new model of labelled sources, or a trained one, to the unlabelled text of a target domain.

    It runs its own loop over the method's phases (training/loop.py), since each has its own data, loss and optimiser.
    A dataset is a `Dataset` or any iterable of records (see docs/data.md); unlabelled text may be plain strings.
    Of a `DatasetDict`, only the train split is learnt from.

    Args:
        model: A model, or a checkpoint's name. It keeps its own encoder, sizes and dropout. By default a ready model,
            or with sources a new one, as `args` describes it.
        args: `ScdTrainingArguments`, or plain ones, whose defaults the preset replaces. The trainer keeps a copy.
        source_dataset: Labelled text: one dataset, or a dict of them to keep several domains apart.
        target_dataset: The target domain's text: one dataset, or a dict of them. Its labels are never read.
        eval_dataset: Labelled text of the target domain, scored after each phase. It never selects anything.
        target_labelled_dataset: A few labelled sentences of the target domain to learn from.
        source_dev_dataset: Held-out text of the first source. For early stopping of teacher and student.
        train_dataset: Another name for `source_dataset`.
        method: A `Method` or its name, in place of that of `args`: by default SCD, or without a source self-training.
        compute_metrics: Gets logits as (sentences, words, tags), and tags padded with -100. Adds to the span scores.
        callbacks: As for `Trainer`. To them, each phase is an epoch.
        caches: To share encoders, encoded text and finished phases among several trainers.
        **standard: The other keywords of `Trainer`. training/contract.py lists those that cannot apply.

    Raises:
        InputError: A dataset, the model or an argument does not fit the method.
        TypeError: A keyword is neither ours nor one of `Trainer`.
    """

    model: ScdForTokenClassification
    args: ScdTrainingArguments

    def __init__(
        self,
        model: ScdForTokenClassification | str | os.PathLike[str] | None = None,
        args: TrainingArguments | None = None,
        *,
        source_dataset: Datasets | None = None,
        target_dataset: Datasets | None = None,
        eval_dataset: Datasets | None = None,
        target_labelled_dataset: Rows | None = None,
        source_dev_dataset: Rows | None = None,
        train_dataset: Datasets | None = None,
        method: Method | str | None = None,
        compute_metrics: Callable[[EvalPrediction], dict[str, float]] | None = None,
        callbacks: list[TrainerCallback] | None = None,
        caches: Caches | None = None,
        **standard: Any,
    ) -> None:
        if source_dataset is not None and train_dataset is not None:
            raise InputError("Pass the labelled text as source_dataset, or as train_dataset, which is the same")
        source_dataset = train_dataset if source_dataset is None else source_dataset
        args = _own_arguments(args, method, source_dataset, target_dataset, target_labelled_dataset)
        contract.check_trainer(args, standard)
        self._given_method, caches = None if isinstance(method, str) else method, caches or Caches()
        method = self._given_method or load_method(args.method, has_source=source_dataset is not None)
        check_method(method, args, has_source_dev=source_dev_dataset is not None)
        if not method.needs_target:
            target_dataset = None
        elif target_dataset is None and (model is None or source_dataset is not None):
            raise InputError(NO_TARGET)  # A trained model alone can still be evaluated.

        data = TrainingData.read(args, source_dataset, target_dataset, target_labelled_dataset, source_dev_dataset)
        held_out = None if eval_dataset is None else eval_records(eval_dataset)
        model = assembly.model_for(model, args, data, partial(caches.encoder, args))
        standard["processing_class"] = model.tokenizer
        standard["data_collator"] = standard.get("data_collator") or DataCollatorForTokenClassification(model.tokenizer)
        super().__init__(
            model, args, eval_dataset=held_out, compute_metrics=compute_metrics, callbacks=callbacks, **standard
        )
        self.remove_callback(ProgressCallback)  # Both write to standard output, which is for results.
        self.remove_callback(PrinterCallback)
        self._came_trained, self._has_started = assembly.is_trained(model), False
        self._card_details: CardDetails = {}
        self.run = self._new_run(data, caches)

    def _new_run(self, data: TrainingData, caches: Caches) -> Run:
        encode = partial(caches.encode, model=self.model, args=self.args)
        return Run(
            self.model,
            self.args,
            data.domains(encode, self.model.config),
            eval_text=encode("eval text", self.eval_dataset if isinstance(self.eval_dataset, list) else []),
            source_dev=encode("source dev text", data.source_dev),
            loop=Loop(self),
            store=PhaseStore(caches.phases or Path(self.args.output_dir, run_folder.PROGRESS_FOLDER), caches.phases),
            caches=caches,
        )

    @property
    def method(self) -> Method:
        """The method that `train` runs."""
        return self._given_method or load_method(self.args.method, bool(self.run.domains.sources))

    @property
    def history(self) -> list[dict[str, Any]]:
        """Each finished phase's metrics, with its name under `stage`."""
        return self.run.history

    def train(
        self,
        resume_from_checkpoint: str | bool | None = None,
        trial: Any = None,
        ignore_keys_for_eval: list[str] | None = None,
    ) -> TrainOutput:
        """Run all the method's phases.

        Args:
            resume_from_checkpoint: `True`, or the `output_dir` of a broken run, or a `checkpoint-N` folder in it.
                The run's finished phases are not trained again.
            trial: Must be `None`: there is no `hyperparameter_search`.
            ignore_keys_for_eval: Without effect, since only spans are scored.

        Returns:
            The steps taken, the mean loss of the last phase that took any, and `train_runtime` in seconds.

        Raises:
            InputError: `output_dir` is not empty, there is no text to adapt to, or the loss diverged.
        """
        if trial is not None:
            raise InputError("trial cannot be used: make a trainer for each trial's arguments")
        start, run = time.perf_counter(), self.run
        self.state = TrainerState(
            is_local_process_zero=self.is_local_process_zero(), is_world_process_zero=self.is_world_process_zero()
        )
        if resume_from_checkpoint:
            self._take_settings_of(resume_from_checkpoint)
        if run.domains.unlabelled and run.domains.labelled_sets() and (fault := run.why_unfit()):
            logger.warning("The text may be unfit to adapt to: %s", fault)
        self._train(self.method, self.method.train)
        if run.domains.unlabelled and not run.pseudo_labels(run.latest).any():
            logger.warning("The model finds no target in the text. Is it reviews, in a language of the encoder?")
        if self.args.world_size > 1 or logger.isEnabledFor(logging.INFO):  # Processes share the tagging, so all ask.
            for line in describe_changes(run):
                logger.info(line)
        losses = [phase["loss"] for phase in self.history if phase["steps"]] or [0.0]
        metrics = {"train_runtime": time.perf_counter() - start, "train_loss": losses[-1]}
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

    def _take_settings_of(self, broken_run: str | bool) -> None:
        """A run goes on with the settings that it began with."""
        self.args.resume_from_checkpoint = broken_run
        settings = self.args.resolved(broken_run)
        if others := [name for name in FIXED_SETTINGS if settings[name] != getattr(self.args, name)]:
            advice = "to reuse its phases, name it in the arguments' resume_from_checkpoint"
            logger.warning("%s: began with another %s; %s", broken_run, others[0], advice)
        else:
            self.args.fill_in(settings)

    def _train(self, method: Method, phases: Callable[[Run], None], after: str = "") -> None:
        """Run `phases`, which are the whole method or a part of it. `after` names the tagger that they build on."""
        run, is_first = self.run, not self._has_started
        if method.needs_target and not run.domains.unlabelled and not run.domains.labelled_sets():
            raise InputError(NO_TARGET)
        if after and not (self._came_trained or run.has_trained(after)):
            raise InputError(f"The {after} is not trained yet; call train_{after}() first")
        self._claim_output_dir()
        if is_first:
            self._has_started = True
            assembly.start_training(self.model, run.domains, self.args, method.name)
            if after:  # The given model's threshold or rate is that of another text.
                (run.fit_threshold if run.domains.sources else run.count_targets)("teacher")
        trains_heads = is_first and not after and bool(run.domains.sources)
        if is_first or not after:
            planned_steps = method.planned_steps(run) + (head_steps(run) if trains_heads else 0)
            run.length = Length.of(planned_steps, self.args, run.domains)
        try:
            with run.loop.training(run.length.total_steps):
                if trains_heads:
                    fit_heads(run)
                    fit_statement_head(run)
                phases(run)
        except Diverged:
            run_folder.store_settings(run.store.folder, {})  # To resume with them would only diverge again.
            raise

    def _claim_output_dir(self) -> None:
        """Store the settings there. The folder counts as unfinished until the model is saved."""
        args, store, is_first = self.args, self.run.store, not self._has_started
        if resume := args.resume_from_checkpoint:
            store.resumed_from = resumed_progress(args.output_dir if resume is True else resume)
            if is_first and isinstance(resume, str) and run_folder.progress_format(store.resumed_from) is None:
                logger.warning("%s: holds no unfinished run, so training starts from the beginning", resume)
        if is_first:
            run_folder.check_output_dir(args.output_dir, overwrite=args.overwrite_output_dir, resume=bool(resume))
        self.accelerator.wait_for_everyone()
        if args.should_save:
            if is_first and not resume:  # What it overwrites may be of another format.
                run_folder.drop_progress(Path(args.output_dir))
            run_folder.store_settings(store.folder, {name: getattr(args, name) for name in (*NAMES, "learns_from")})

    def compute_loss(self, model: torch.nn.Module, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        """`Trainer.training_step` calls this. In a phase, `model` is that phase's `PhaseLoss`."""
        return model(**inputs) if self.run.loop.phase else super().compute_loss(model, inputs, *args, **kwargs)

    def evaluate(
        self,
        eval_dataset: Datasets | None = None,
        ignore_keys: list[str] | None = None,
        metric_key_prefix: str = "eval",
    ) -> dict[str, Any]:
        """Score the spans that the model finds in labelled text.

        Args:
            eval_dataset: One dataset or a dict of them; by default the trainer's own.
            ignore_keys: Without effect, since only spans are scored.
            metric_key_prefix: Starts each metric's name. With a dict, the dataset's name follows it.

        Returns:
            Precision, recall and F1, the counts of spans, and whatever `compute_metrics` adds.

        Raises:
            InputError: There is no dataset, or it has no labels.
        """
        held_out = self.eval_dataset if eval_dataset is None else eval_records(eval_dataset)
        if held_out is None:
            raise InputError("There is nothing to evaluate on; pass eval_dataset")
        metrics: dict[str, Any] = {}
        if isinstance(held_out, dict):
            for name, records in held_out.items():
                metrics |= self._metrics(self._encode(records), f"{metric_key_prefix}_{name}")
        else:
            metrics = self._metrics(self._encode(held_out), metric_key_prefix)
        self.log(dict(metrics))
        self.run.loop.notify("evaluate", metrics=metrics)
        return metrics

    def predict(
        self, test_dataset: Rows, ignore_keys: list[str] | None = None, metric_key_prefix: str = "test"
    ) -> PredictionOutput:
        """Find the targets of each record.

        Args:
            test_dataset: Records or strings. A `Dataset` with `input_ids` goes to `Trainer.predict` as it is.
            ignore_keys: For that case, as in `Trainer`.
            metric_key_prefix: Starts each metric's name.

        Returns:
            `predictions` holds each record's targets. If all are labelled, `label_ids` holds the true ones, and
            `metrics` the scores. For a `Dataset` with `input_ids`, they are the logits and labels of its tokens.

        Raises:
            InputError: A row is not a record, or the `input_ids` are those of another tokenizer than the model's.
        """
        if "input_ids" in (getattr(test_dataset, "column_names", None) or ()):
            contract.check_input_ids(test_dataset, self.model.tokenizer)
            return super().predict(test_dataset, ignore_keys, metric_key_prefix)
        text = self._encode(list(as_records(test_dataset)))
        gold, metrics = None, {}
        if text.records and all("targets" in record for record in text.records):
            gold, metrics = [record["targets"] for record in text.records], self._metrics(text, metric_key_prefix)
        self.run.loop.notify("predict", metrics=metrics)
        return PredictionOutput(self.run.targets(text, self.run.latest), gold, metrics)

    def _encode(self, records: list[Record]) -> EncodedText:
        if records is self.run.eval_text.records:
            return self.run.eval_text
        return self.run.caches.encode("text", records, self.model, self.args)

    def _metrics(self, text: EncodedText, prefix: str) -> dict[str, Any]:
        metrics = self.run.score(text, self.run.latest)
        if self.compute_metrics and text:
            tags = text.gold_tag_ids(self.model.config.label2id)
            logits = self.run.decisions(text, self.run.latest)[:, : self.model.config.num_labels]
            metrics |= self.compute_metrics(EvalPrediction(text.padded(logits), text.padded(tags)))
        return {f"{prefix}_{name.removeprefix(f'{prefix}_')}": value for name, value in metrics.items()}

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Write the checkpoint all at once, and drop the progress that it replaces. With `push_to_hub`, upload it.

        Args:
            output_dir: By default that of the arguments.

        Raises:
            InputError: The model is not trained.
            OSError: The disk is full.
        """
        folder, model = Path(output_dir or self.args.output_dir), self._trained_model()
        if self.args.should_save:
            with run_folder.publishing(folder) as scratch:
                try:
                    model.save_pretrained(scratch)
                except (SafetensorError, OSError) as error:  # On a full disk, neither names a file.
                    raise OSError(None, getattr(error, "strerror", None) or str(error), str(folder)) from error
                model_card(model.config, self._card_details).save(scratch / CARD_NAME)
                (scratch / "training_log.json").write_text(json.dumps(self.history, indent=1))
            run_folder.drop_progress(folder)
        if self.args.push_to_hub and not _internal_call:
            self.push_to_hub()
        self.accelerator.wait_for_everyone()

    def save_checkpoint(self) -> bool:
        """Write `checkpoint-N`, for `save_strategy` or a callback. False while only the other heads have learnt."""
        if not self._is_trained():
            return False
        folder = Path(self.args.output_dir, f"{PREFIX_CHECKPOINT_DIR}-{self.state.global_step}")
        self.save_model(str(folder), _internal_call=True)
        if self.args.should_save:
            self.state.save_to_json(str(folder / TRAINER_STATE_NAME))
            rotate_checkpoints(self.args.output_dir, self.args.save_total_limit, use_mtime=True)
        return True

    def create_model_card(self, **details: Unpack[CardDetails]) -> None:
        """Write the model's card into `output_dir`. Later saves and uploads keep the details.

        Args:
            **details: Those of `Trainer.create_model_card`, such as `language`, `license` and `dataset_tags`.

        Raises:
            TypeError: A detail has another name.
        """
        self._card_details |= checked_details(details)
        if self.is_world_process_zero():
            model_card(self.model.config, self._card_details).save(Path(self.args.output_dir, CARD_NAME))

    def push_to_hub(
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        **options: Any,
    ) -> CommitInfo | Future[CommitInfo] | None:
        """Upload weights, tokenizer, code and card, and nothing else: `output_dir` may hold pages that quote the text.

        Args:
            commit_message, blocking, token, revision, private: As for `Trainer.push_to_hub`.
            **options: The details that `create_model_card` takes, and the other options of the model's `push_to_hub`.

        Returns:
            The commit, or without `blocking` its `Future`. `None` on all but the main process.

        Raises:
            InputError: The model is not trained, or its vocabulary was made from the user's text.
            TypeError: An option has another name.
        """
        if may_hold_users_words(self.model):
            raise InputError("The model's vocabulary holds the words of your text, so it is not uploaded")
        args, model = self.args, self._trained_model()
        if not self.is_world_process_zero():
            return None
        self.run.loop.notify("push_begin")
        return model.push_to_hub(
            args.hub_model_id or Path(args.output_dir).absolute().name,
            commit_message=commit_message,
            blocking=blocking,
            token=token or args.hub_token,
            revision=revision or args.hub_revision,
            private=args.hub_private_repo if private is None else private,
            **{**self._card_details, **options},
        )

    def _is_trained(self) -> bool:
        """The other heads are trained before the taggers, and a callback may save in the middle of a phase."""
        phase = self.run.loop.phase
        return bool(self._came_trained or self.run.snapshots or (phase and phase.role))

    def _trained_model(self) -> ScdForTokenClassification:
        if not self._is_trained():
            raise InputError("The model is not trained yet, so its weights are random; call train() first")
        return self.run.latest_model()


def _own_arguments(
    args: TrainingArguments | None,
    method: Method | str | None,
    source: Datasets | None,
    target: Datasets | None,
    target_labelled: Rows | None,
) -> ScdTrainingArguments:
    """A copy, with the defaults that suit the method and the kind of data."""
    if source is not None:
        changes = {"learns_from": "source"}
    else:
        changes = {"learns_from": "labels" if target is None and target_labelled is not None else "target"}
    if isinstance(method, str):
        changes["method"] = method
    elif method and method.name in METHODS:
        changes["method"] = method.name
    own = ScdTrainingArguments.of(args, **changes)
    if args is not None and not isinstance(args, ScdTrainingArguments):
        contract.warn_of_replaced_defaults(args, own)
    return own
