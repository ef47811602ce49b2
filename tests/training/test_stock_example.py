"""The steps of Transformers' token-classification example (run_ner.py), with our model and trainer."""

import json

import pytest
from datasets import ClassLabel, Dataset, Features, List, Value
from huggingface_hub import ModelCard
from seqeval.metrics import f1_score
from transformers import (
    AutoConfig,
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    HfArgumentParser,
    TrainingArguments,
    pipeline,
)

from scd_hf import InputError, ScdForTokenClassification, ScdTrainer, ScdTrainingArguments

TAGS = ["O", "B-PART", "I-PART", "B-FOOD", "I-FOOD"]
THINGS = {"keyboard": [1], "battery life": [1, 2], "trackpad": [1], "soup": [3], "wine list": [3, 4]}


@pytest.fixture(scope="module")
def tokenizer(tiny_encoder):
    return AutoTokenizer.from_pretrained(tiny_encoder)


@pytest.fixture(scope="module")
def conll(tokenizer):
    """`tokens` and `ner_tags`, and beside them the ids and the labels that the example adds."""

    def tokenized(row):
        encoding = tokenizer(row["tokens"], is_split_into_words=True)
        words = encoding.word_ids()
        is_first = [word is not None and word != before for before, word in zip([None, *words], words, strict=False)]
        labels = [row["ner_tags"][word] if first else -100 for word, first in zip(words, is_first, strict=True)]
        return {**encoding, "labels": labels}

    rows = [
        {"tokens": ["The", *thing.split(), "is", verdict, "."], "ner_tags": [0, *tags, 0, 0, 0]}
        for thing, tags in THINGS.items()
        for verdict in ("great", "slow", "so-so", "bad")
    ]
    features = Features(tokens=List(Value("string")), ner_tags=List(ClassLabel(names=TAGS)))
    return Dataset.from_list(rows, features).map(tokenized)


def named(ids, labels):
    return [[TAGS[tag] for tag in row[own != -100]] for row, own in zip(ids, labels, strict=True)]


def compute_metrics(prediction):
    logits, labels = prediction
    return {"seqeval": f1_score(named(labels, labels), named(logits.argmax(2), labels))}


@pytest.mark.parametrize("kind", [TrainingArguments, ScdTrainingArguments])
def test_the_example_trains_evaluates_predicts_and_writes_its_card(kind, conll, tokenizer, tiny_encoder, tmp_path):
    flags = f"--output_dir {tmp_path} --do_train --do_eval --do_predict --num_train_epochs 40 --save_steps 100"
    flags += " --per_device_train_batch_size 10 --learning_rate 0.02 --report_to none --use_cpu --disable_tqdm true"
    (args,) = HfArgumentParser(kind).parse_args_into_dataclasses(flags.split())
    model = ScdForTokenClassification.from_encoder(
        tiny_encoder, id2label=dict(enumerate(TAGS)), feature_dropout=0.0, word_dropout=0.0
    )
    stock = {"processing_class": tokenizer, "data_collator": DataCollatorForTokenClassification(tokenizer)}
    datasets = {"train_dataset": conll, "eval_dataset": conll, "target_dataset": conll}
    trainer = ScdTrainer(model=model, args=args, compute_metrics=compute_metrics, **stock, **datasets)
    result = trainer.train(resume_from_checkpoint=None)
    trainer.save_model()
    trainer.log_metrics("train", result.metrics)
    trainer.save_metrics("train", result.metrics)
    trainer.save_state()
    assert 0 < json.loads((tmp_path / "trainer_state.json").read_text())["global_step"] <= 80
    assert trainer.evaluate()["eval_seqeval"] > 0.9

    logits, labels, metrics = trainer.predict(conll, metric_key_prefix="predict")
    assert [len(tags) for tags in named(logits.argmax(2), labels)] == [len(tokens) for tokens in conll["tokens"]]
    assert metrics["predict_seqeval"] > 0.9

    trainer.create_model_card(finetuned_from=tiny_encoder, tasks="token-classification", dataset_tags="conll2003")
    card = ModelCard.load(tmp_path / "README.md")
    assert (card.data.datasets, card.data.base_model) == (["conll2003"], None) and "`PART`, `FOOD`" in card.text
    (span,) = pipeline("token-classification", model=str(tmp_path), aggregation_strategy="simple")("The soup is bad.")
    assert (span["word"], span["entity_group"]) == ("soup", "FOOD")


def test_it_evaluates_a_checkpoint_without_training(checkpoint, laptops, trained, tmp_path):
    model = AutoModelForTokenClassification.from_pretrained(checkpoint)
    trainer = ScdTrainer(model, TrainingArguments(tmp_path, use_cpu=True), train_dataset=None, eval_dataset=laptops)
    assert trainer.evaluate() == trained.evaluate(laptops)
    with pytest.raises(InputError, match="no text to adapt to"):
        trainer.train()


def test_what_cannot_work_names_the_fix(conll, tiny_encoder, tmp_path):
    def trainer(model, **datasets):
        return ScdTrainer(model, ScdTrainingArguments(tmp_path), **{"train_dataset": conll} | datasets)

    with pytest.raises(ValueError, match="from_encoder"):
        ScdForTokenClassification.from_pretrained(tiny_encoder, config=AutoConfig.from_pretrained(tiny_encoder))
    with pytest.raises(InputError, match=r"is a BertForTokenClassification.*from_encoder"):
        trainer(AutoModelForTokenClassification.from_pretrained(tiny_encoder), target_dataset=conll)
    model = ScdForTokenClassification.from_encoder(tiny_encoder, id2label=dict(enumerate(TAGS)))
    with pytest.raises(InputError, match=r"target_dataset.*source-only"):
        trainer(model)
    with pytest.raises(InputError, match="tokens and ner_tags"):
        trainer(model, train_dataset=conll.rename_column("ner_tags", "tags"), target_dataset=conll)
    model.config.id2label = dict(enumerate(sorted(TAGS)))  # As the example does with tags that are strings.
    with pytest.raises(InputError, match="id2label must list O"):
        trainer(model, target_dataset=conll)
    with pytest.raises(ValueError, match="id2label must list O"):
        model(**model.tokenizer("soup", return_tensors="pt"))


def test_the_tags_of_a_new_model_cannot_be_set_anew(conll, tiny_encoder, tmp_path):
    model = ScdForTokenClassification.from_encoder(tiny_encoder)
    model.config.id2label = dict(enumerate(TAGS))
    with pytest.raises(InputError, match="made for 3 tags"):
        ScdTrainer(model, ScdTrainingArguments(tmp_path), train_dataset=conll, target_dataset=conll)


def test_the_ids_of_a_cased_tokenizer_are_refused(conll, tiny_encoder, tmp_path):
    model = ScdForTokenClassification.from_encoder(tiny_encoder, id2label=dict(enumerate(TAGS)))
    trainer = ScdTrainer(model, ScdTrainingArguments(tmp_path), train_dataset=conll, target_dataset=conll)

    def tokenized_by(tokenizer, **options):
        rows = conll.select_columns(["tokens"])
        return rows.map(lambda row: tokenizer(row["tokens"], is_split_into_words=True, **options))

    with pytest.raises(InputError, match=r"model\.tokenizer"):
        trainer.predict(tokenized_by(AutoTokenizer.from_pretrained(tiny_encoder, do_lower_case=False)))
    cut_or_padded = tokenized_by(model.tokenizer, truncation=True, padding="max_length", max_length=8)
    assert trainer.predict(cut_or_padded).predictions.shape == (len(conll), 8, len(TAGS))


def test_the_method_may_be_named_beside_plain_arguments(conll, tiny_encoder, tmp_path):
    model = ScdForTokenClassification.from_encoder(tiny_encoder, id2label=dict(enumerate(TAGS)))
    args = TrainingArguments(tmp_path, max_steps=2, use_cpu=True)
    with pytest.raises(InputError, match="source-only"):
        ScdTrainer(model, args, train_dataset=conll, method="source_only")
    trainer = ScdTrainer(model, args, train_dataset=conll, method="source-only")
    assert trainer.train().global_step == 2 and trainer.args.method == "source-only"


def test_a_phase_without_steps_does_not_give_the_loss(conll, tiny_encoder, tmp_path):
    model = ScdForTokenClassification.from_encoder(tiny_encoder, id2label=dict(enumerate(TAGS)))
    trainer = ScdTrainer(model, ScdTrainingArguments(tmp_path, max_steps=1), train_dataset=conll, target_dataset=conll)
    assert trainer.train().training_loss == trainer.history[0]["loss"] > 0
