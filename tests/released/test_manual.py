"""The first promise: programs that follow the manuals of commits 69f177c and ccddd26 keep working."""

import dataclasses
import json
import pickle
import re
from pathlib import Path

import pandas as pd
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
from scd_hf.methods import Scd
from scd_hf.problems import apply_codebook, choose_encoder, find_codebook, read_codebook

READING = "--text_column --complaint_column --praise_column --encoding --input_format"
TAGGING = f"--model --backend --device {READING}"
FLAGS = {
    "predict": f"--input --output {TAGGING}",
    "evaluate": f"--data {TAGGING}",
    "export": "--model --output_dir",
    "download": "--data_dir --corpora",
    "convert": f"--polarity {READING}",
    "suggest": f"--input --output --count --format {TAGGING}",
    "label": f"--input --report --labels --port {TAGGING}",
    "report": f"""--input --output --tagged --group_by --date_column --date_format --period --rating_column --topics
        --topic_model --drop_repeats --exported_on --where --since --until --compare --categories --corrections
        {TAGGING}""",
    "benchmark": "--data_dir --output_dir --studies --seeds --pairs --methods --protocol --split --workers --preset",
    "train": f"""--source --target --output_dir --model --seed --eval --polarity --target_labelled --diagnostics
        --source_dev --preset --method --encoder --resume_from_checkpoint --overwrite_output_dir --max_pool_sentences
        --rounds --min_change --eta --teacher_weight --fine_tune --no_threshold --no_warm_start --no_standardise
        --no_pool_mentions --usual_share --product_penalty --no_filter_source --lr_scheduler_type --adversary
        --word_dropout --prompts --pos_size --tagging_weight --syntax_weight --polarity_head --threshold
        --rating_column --no_polarity --device --rate_estimate --student_steps --teacher_steps {READING}""",
}
SHORT = {"teacher_steps": 3, "student_steps": 2, "rounds": 1, "round_steps": 2}
BY_TOPIC = "topic reviews POS NEU NEG"
CHANGES = "change period share share_otherwise p_corrected steady first_until gap_within_groups"
GROUPS = "group reviews reviews_in_group share low high share_elsewhere p_corrected stands_out"
PERIODS = "period reviews reviews_in_period share low high"
RATINGS = "rated_complaints rating_with rating_without stars_lost low high p_corrected stands_out"
COLUMNS_OF_TABLE = {
    "statements": "review start end text label topic problem score",
    "reviews": "review text shop report_group report_period report_rating LEAVING ESCALATING HARM",
    "problems": """problem topic label reviews share_of_reviews low high statements leaving_or_escalating
        share_leaving_or_escalating estimate estimate_low estimate_high""",
    "topics": f"{BY_TOPIC} share_of_reviews wordings new leaving_or_escalating estimate estimate_low estimate_high",
    "topic_groups": f"{BY_TOPIC} {GROUPS}",
    "periods": f"{BY_TOPIC} {PERIODS}",
    "changes": f"topic {CHANGES}",
    "ratings": f"topic {RATINGS}",
    "problem_groups": f"problem {GROUPS}",
    "problem_periods": f"problem {PERIODS}",
    "problem_changes": f"problem {CHANGES}",
    "problem_ratings": f"problem {RATINGS}",
    "comparison": """topic problem a reviews_a reviews_in_a share_a b reviews_b reviews_in_b share_b gap low high
        p_corrected verdict""",
    "targets": "rank target mentions reviews share_of_reviews positive negative forms topic new",
    "groups": "rank target group reviews reviews_in_group share_of_group POS NEU NEG topic",
    "checked": "level label name estimate estimate_low estimate_high best_rank worst_rank",
}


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


def test_the_reports_tables_keep_their_names_and_columns(format_3):
    report = build_report(
        load_corpus("lounges.jsonl"),
        group_by="shop",
        date_column="date",
        date_format="%Y-%m-%d",
        period="month",
        rating_column="stars",
        compare=["A", "B"],
        categories="report.categories.csv",
        corrections="checks.csv",
        topic_model="none",
    )
    report.save("page.html")
    for name, columns in COLUMNS_OF_TABLE.items():
        saved = pd.read_csv("page.csv" if name == "targets" else f"page.{name}.csv")
        assert set(columns.split()) <= set(report.tables[name]) & set(saved), name
    assert {"category", "topic", "label", "description", "examples"} <= set(pd.read_csv("page.categories.csv"))
    assert {"topic", "target"} <= set(pd.read_csv("page.grouping.csv"))


def test_a_report_on_some_rows_by_a_typed_list(format_3):
    Path("list.csv").write_text('category,description\nWifi,"the wifi kept dropping"\n')
    narrowed = {"where": {"shop": "A"}, "date_column": "date", "since": "2024-Q1", "until": "2024-06"}
    report = build_report(load_corpus("lounges.jsonl"), categories="list.csv", topic_model="none", **narrowed)
    assert len(report.tables["reviews"]) == 40
    assert report.tables["topics"].set_index("topic").loc["Wifi", "NEG"] == 10


def test_codebooks_from_python(format_3):
    texts = ["The parcel came late", "Delivery took three weeks", "The wifi kept dropping", "Awful"]
    statements = pd.DataFrame({"review": [1, 2, 3, 4], "text": texts, "label": "NEG"})
    encoder = choose_encoder("none", texts)
    assert {"topic", "problem"} <= set(apply_codebook(find_codebook(statements, encoder), statements, encoder))
    placed = apply_codebook(read_codebook("report.categories.csv"), statements, encoder)
    assert placed[["topic", "problem"]].iloc[2].tolist() == ["wifi", "The wifi kept dropping"]


def test_statements_from_python_with_a_pickled_extractor(format_3):
    extract = pickle.loads(pickle.dumps(TargetExtractor("statements")))
    (review,) = extract.annotate(["The soup is slow but the screen is great."])
    found = [(span["text"], span["label"]) for span in review["statements"]]
    assert found == [("The soup is slow", "NEG"), ("the screen is great", "POS")]


def test_a_method_of_ones_own(format_3):
    class Twice(Scd):
        name = "twice"

        def train(self, run):
            super().train(run)
            run.copy("student", "teacher")
            self.train_rounds(run)

    trainer = ScdTrainer(
        args=ScdTrainingArguments("run", encoder="encoder", **SHORT),
        source_dataset=load_corpus("rest.txt"),
        target_dataset=load_corpus("unlabelled.txt"),
        method=Twice(),
    )
    trainer.train()
    assert [phase["stage"] for phase in trainer.history].count("round 1") == 2
