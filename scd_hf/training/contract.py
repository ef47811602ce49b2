"""The arguments of a `Trainer` that cannot apply here: refused if they would shape the weights, and else warned of."""

import inspect
import logging
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, fields
from enum import Enum
from itertools import islice
from typing import Any

from transformers import DataCollatorForTokenClassification, PreTrainedTokenizerFast, Trainer, TrainingArguments
from transformers.trainer_pt_utils import AcceleratorConfig

from scd_hf.errors import InputError

logger = logging.getLogger(__name__)


def _reasons(names_by_reason: Mapping[str, str]) -> dict[str, str]:
    return {name: reason for reason, names in names_by_reason.items() for name in names.split()}


REFUSED = _reasons(
    {
        "no score picks the model": "load_best_model_at_end",
        "each phase draws full batches from its own sets": "train_sampling_strategy dataloader_drop_last",
        "the heads read cached features, not embeddings": "neftune_noise_alpha",
        "the taggers are too small to shard": "fsdp deepspeed parallelism_config",
        "each phase makes its own batches, loss and optimiser": "data_collator compute_loss_func optimizers",
        "the model is made from args, or passed as model": "model_init",
        "compute_metrics gets the decisions on words": "preprocess_logits_for_metrics",
    }
)
WITHOUT_EFFECT = _reasons(
    {
        "each phase draws its own batches from features in memory": """
            length_column_name remove_unused_columns label_names auto_find_batch_size
            dataloader_num_workers dataloader_persistent_workers dataloader_prefetch_factor
            dataloader_multiprocessing_context dataloader_in_order dataloader_pin_memory accelerator_config
            average_tokens_across_devices""",
        "evaluation scores spans, in float32 batches of similar length": """
            per_device_eval_batch_size prediction_loss_only eval_do_concat_batches eval_use_gather_object
            eval_accumulation_steps include_for_metrics batch_eval_metrics bf16_full_eval fp16_full_eval""",
        "a run resumes from its last finished phase": """
            save_only_model enable_jit_checkpoint ignore_data_skip restore_callback_states_from_checkpoint""",
        "only save_model() and push_to_hub() upload": "hub_strategy hub_always_push",
        "no score picks the model": "metric_for_best_model greater_is_better",
        "the model brings its own tokenizer": "processing_class",
        "this model does not offer it": """
            activation_checkpointing activation_checkpointing_kwargs gradient_checkpointing use_cache fsdp_config
            gradient_checkpointing_kwargs use_liger_kernel liger_kernel_config""",
        "only losses and scores are logged, and a loss that is not finite ends the run": """
            include_num_input_tokens_seen skip_memory_metrics logging_nan_inf_filter debug""",
    }
)

# `ScdTrainingArguments` has other defaults for these than `TrainingArguments`.
REPLACED_DEFAULTS = (
    *("learning_rate", "num_train_epochs", "per_device_train_batch_size"),
    *("lr_scheduler_type", "max_grad_norm", "save_strategy"),
)
_COMPARED_ROWS = 100


def refuse(names: Iterable[str]) -> None:
    for name in names:
        if name in REFUSED:
            raise InputError(f"{name} cannot be used: {REFUSED[name]}; drop it")


def given_arguments(args: TrainingArguments) -> dict[str, Any]:
    """Those of `TrainingArguments`' fields that differ from their defaults in the class of `args`."""
    standard = {entry.name for entry in fields(TrainingArguments) if entry.init}
    values = ((entry, getattr(args, entry.name)) for entry in fields(args) if entry.name in standard)
    return {entry.name: value for entry, value in values if not _is_default(entry, value)}


def check_trainer(args: TrainingArguments, keywords: Mapping[str, Any]) -> None:
    """`keywords` are those of `Trainer` itself."""
    if unknown := keywords.keys() - inspect.signature(Trainer).parameters.keys():
        raise TypeError(f"ScdTrainer got an unexpected keyword argument {min(unknown)!r}")
    given = [name for name, value in keywords.items() if value is not None and value != (None, None)]
    if type(keywords.get("data_collator")) is DataCollatorForTokenClassification:  # It only pads.
        given.remove("data_collator")
    refuse(given)
    for name in (*given, *given_arguments(args)):
        if name in WITHOUT_EFFECT:
            logger.warning("%s has no effect: %s", name, WITHOUT_EFFECT[name])


def check_input_ids(dataset: Any, tokenizer: PreTrainedTokenizerFast) -> None:
    """The model reads lower case, so the ids of its encoder's own tokenizer may be those of other tokens."""
    if "tokens" not in dataset.column_names:
        return
    rows = list(islice(dataset, _COMPARED_ROWS))
    differing = 0
    for row in rows:
        own_ids = tokenizer(row["tokens"], is_split_into_words=True)["input_ids"]
        given_ids = {int(index) for index in row["input_ids"]} - {tokenizer.pad_token_id}
        differing += not given_ids.issubset(own_ids)  # They may have been cut short.
    if differing > len(rows) / 2:
        raise InputError("input_ids are not those that the model learnt from; make them with model.tokenizer")


def warn_of_replaced_defaults(plain: TrainingArguments, own: TrainingArguments) -> None:
    """In plain arguments, a value that was chosen cannot be told from the same value as a default."""
    given = given_arguments(plain)
    replacements = {name: getattr(own, name) for name in REPLACED_DEFAULTS}
    replacements["num_train_epochs"] = "its own steps"
    if own.learns_from != "source":
        replacements["learning_rate"] = f"round_learning_rate={own.round_learning_rate}"
    if "max_steps" in given:
        del replacements["num_train_epochs"]
    replaced = [
        f"{name}={_shown(getattr(plain, name))} with {_shown(value)}"
        for name, value in replacements.items()
        if name not in given and value != getattr(plain, name)
    ]
    if replaced:
        logger.warning(
            "The preset replaced defaults of TrainingArguments: %s. To keep one, pass it to ScdTrainingArguments.",
            ", ".join(replaced),
        )


def _shown(value: Any) -> Any:
    return value.value if isinstance(value, Enum) else value


def _is_default(entry: Field[Any], value: Any) -> bool:
    """`TrainingArguments` fills some fields in by itself."""
    default = entry.default if entry.default_factory is MISSING else entry.default_factory()
    filled_in = {"accelerator_config": AcceleratorConfig(), "debug": [], "dataloader_pin_memory": False}
    is_off = default is None and entry.name in REFUSED | WITHOUT_EFFECT and not value
    return is_off or value in (default, filled_in.get(entry.name, default))
