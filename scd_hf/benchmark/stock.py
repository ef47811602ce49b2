"""What a user would do without this package: fine-tune an encoder on the source with Transformers' own classes."""

import tempfile
from collections.abc import Sequence
from typing import Any

import torch
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    PreTrainedModel,
    PreTrainedTokenizerBase,
    PrinterCallback,
    Trainer,
    TrainingArguments,
    pipeline,
    set_seed,
)

from scd_hf.inference.metrics import score_targets
from scd_hf.records import Record
from scd_hf.text.spans import spans_to_tags, tag_names

EPOCHS = 3
BATCH_SIZE = 16
LEARNING_RATE = 5e-5


def fine_tune_stock(
    encoder: str, records: Sequence[Record], seed: int, epochs: float = EPOCHS, bf16: bool = False, **config: Any
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase, float]:
    """The model, its tokenizer and the seconds of training. Batches of similar length save it most of its padding."""
    set_seed(seed)
    tags = tag_names(target["label"] for record in records for target in record["targets"])
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    model = AutoModelForTokenClassification.from_pretrained(encoder, id2label=dict(enumerate(tags)), **config)

    def example(record: Record) -> dict[str, list[int]]:
        tokens = tokenizer(record["text"], truncation=True, return_offsets_mapping=True)
        offsets = tokens["offset_mapping"][1:-1]
        labels = [tags.index(tag) for tag in spans_to_tags(offsets, record["targets"])]
        return {"input_ids": tokens["input_ids"], "labels": [-100, *labels, -100]}

    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(
            model,
            TrainingArguments(
                folder,
                num_train_epochs=epochs,
                per_device_train_batch_size=BATCH_SIZE,
                learning_rate=LEARNING_RATE,
                train_sampling_strategy="group_by_length",
                save_strategy="no",
                disable_tqdm=True,
                dataloader_pin_memory=False,
                seed=seed,
                bf16=bf16,
                use_cpu=not torch.accelerator.is_available(),
            ),
            data_collator=DataCollatorForTokenClassification(tokenizer),
            train_dataset=[example(record) for record in records],
        )
        trainer.remove_callback(PrinterCallback)
        seconds = trainer.train().metrics["train_runtime"]
    return model.eval(), tokenizer, seconds


def score_stock(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, records: Sequence[Record]
) -> dict[str, Any]:
    tag = pipeline("token-classification", model=model, tokenizer=tokenizer, aggregation_strategy="first")
    records = sorted(records, key=lambda record: len(record["text"]))
    found = tag([record["text"] for record in records], batch_size=32)
    predicted = ([span | {"label": span["entity_group"]} for span in spans] for spans in found)
    types = {name[2:] for name in model.config.id2label.values()}
    return score_targets(predicted, (record["targets"] for record in records), types)
