"""The first promise: programs that follow the manual of commit 69f177c keep working."""

import dataclasses
import json
import re
from pathlib import Path

import pytest
from transformers import TrainingArguments, pipeline

from scd_hf import (
    ScdForTokenClassification,
    ScdTrainer,
    ScdTrainingArguments,
    TargetExtractor,
    build_report,
    load_corpus,
)

READING = "--text_column --encoding --input_format"
TAGGING = f"--model --backend --device {READING}"
FLAGS = {
    "predict": f"--input --output {TAGGING}",
    "evaluate": f"--data {TAGGING}",
    "export": "--model --output_dir",
    "download": "--data_dir",
    "convert": f"--polarity {READING}",
    "suggest": f"--input --output --count --format {TAGGING}",
    "label": f"--input --labels --port {TAGGING}",
    "report": f"""--input --output --tagged --group_by --date_column --date_format --period --rating_column --topics
        --topic_model --drop_repeats {TAGGING}""",
    "benchmark": "--data_dir --output_dir --studies --seeds --pairs --methods --protocol --split --workers --preset",
    "train": f"""--source --target --output_dir --model --seed --eval --polarity --target_labelled --diagnostics
        --source_dev --preset --method --encoder --resume_from_checkpoint --overwrite_output_dir --max_pool_sentences
        --rounds --min_change --eta --teacher_weight --fine_tune --no_threshold --no_warm_start --no_standardise
        --no_pool_mentions --usual_share --product_penalty --no_filter_source --lr_scheduler_type --adversary
        --word_dropout --prompts --pos_size --tagging_weight --syntax_weight --polarity_head --threshold {READING}""",
}
SHORT = {"teacher_steps": 3, "student_steps": 2, "rounds": 1, "round_steps": 2}


@pytest.mark.parametrize("command", FLAGS)
def test_every_flag_of_the_manual_is_still_offered(command, cli, capsys):
    with pytest.raises(SystemExit):
        cli(command, "--help-all" if command in ("train", "benchmark") else "--help")
    assert set(FLAGS[command].split()) <= set(re.findall(r"--\w+", capsys.readouterr().out))


def test_tagging_from_python(format_2):
    extract, text = TargetExtractor("heads", backend="torch", device="cpu"), format_2["texts"][0]
    found = [(target["text"], target["label"], [one["text"] for one in target["opinions"]]) for target in extract(text)]
    assert found == [("soup", "NEG", ["slow"]), ("screen", "POS", ["great"])]
    assert extract([text, ""]) == [extract(text), []]
    (record,) = extract.annotate([{"text": text, "id": 7}])
    assert (record["id"], record["targets"]) == (7, extract(text))


def test_an_export_serves_the_pipeline_with_a_stride(format_2, cli):
    assert cli("export", "--model", "heads", "--output_dir", "my-model")[0] == 0
    tag = pipeline("token-classification", model="my-model", aggregation_strategy="simple", stride=8)
    assert [span["word"] for span in tag(format_2["texts"][0])] == ["soup", "screen"]


def test_evaluate_prints_the_scores(format_2, cli):
    scores = json.loads(cli("evaluate", "--model", "heads", "--data", "source.jsonl")[1])
    assert min(scores[name] for name in ("precision", "recall", "f1")) > 0.9


def test_a_report_from_python(format_2):
    tagged = TargetExtractor("heads").annotate(load_corpus("reviews.csv"))
    report = build_report(tagged, group_by="shop", rating_column="stars", topic_model="none")
    assert "soup" in set(report.tables["topics"]["topic"])
    assert {"targets", "groups", "topic_groups", "ratings"} <= report.tables.keys()
    report.save("page.html", title="What our guests say")
    assert "What our guests say" in Path("page.html").read_text()


def test_the_trainers_calls(format_2):
    source, text = load_corpus("rest.txt"), load_corpus("unlabelled.txt")
    args = dataclasses.replace(ScdTrainingArguments(output_dir="run", encoder="encoder", **SHORT), preset="benchmark")
    trainer = ScdTrainer(args=args, train_dataset={"restaurants": source}, target_dataset=text, eval_dataset=source)
    for phase in (trainer.train_teacher, trainer.train_student, trainer.train_rounds):
        phase()
    assert [phase["stage"] for phase in trainer.history] == ["teacher", "student", "round 1"]
    output = trainer.predict(source)
    assert output.metrics["test_f1"] == trainer.evaluate(source)["eval_f1"]
    assert len(output.predictions) == len(output.label_ids) == len(source)
    trainer.save_model()
    assert json.loads(Path("run/training_log.json").read_text()) == trainer.history
    assert ScdForTokenClassification.from_pretrained("run").config.id2label[1] == "B-ASP"


@pytest.mark.parametrize("method", [None, "scd", "pseudo-label"])
def test_adapting_without_a_source(method, format_2):
    args = (
        ScdTrainingArguments("run", method=method, round_steps=1) if method else TrainingArguments("run", use_cpu=True)
    )
    trainer = ScdTrainer("heads", args, target_dataset=load_corpus("unlabelled.txt"))
    trainer.train()
    assert {"teacher", "round 1", "average"} <= {phase["stage"] for phase in trainer.history}
    assert trainer.evaluate(load_corpus("source.jsonl"))["eval_f1"] > 0.9
