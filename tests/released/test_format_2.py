"""The second promise: what commit 69f177c stored opens whole."""

import csv
from contextlib import closing
from pathlib import Path

import pytest
from released_checks import assert_holds, assert_run_goes_on, read_lines
from safetensors.torch import load_file
from transformers import pipeline

from scd_hf import TargetExtractor, load_corpus
from scd_hf.labelling.candidates import candidates
from scd_hf.labelling.target_card import bare
from scd_hf.labelling.target_job import TargetJob
from scd_hf.storage.migrations import settings_of_run
from scd_hf.training.settings import resolve


@pytest.mark.parametrize("name", ["heads", "ready-style", "adapted"])
def test_a_checkpoint_tags_as_it_did_and_keeps_its_weights(name, format_2):
    texts, expected = format_2["texts"], format_2["records"][name]
    assert expected[0]["targets"][0]["opinions"] and expected[1]["implicit"]
    extractor = TargetExtractor(name)
    assert_holds(list(extractor.annotate(texts)), expected)

    extractor.model.save_pretrained("saved-again")
    stored, again = (load_file(f"{folder}/model.safetensors") for folder in (name, "saved-again"))
    assert sorted(float(one.sum()) for one in stored.values()) == sorted(float(one.sum()) for one in again.values())
    for folder in (name, "saved-again"):
        spans = pipeline("token-classification", model=folder, aggregation_strategy="simple")(texts[0])
        assert [(span["start"], span["end"], span["entity_group"]) for span in spans] == [
            (target["start"], target["end"], target["label"]) for target in expected[0]["targets"]
        ]


@pytest.mark.parametrize("folder", ["broken-default", "broken-eta", "broken-adapting"])
def test_a_broken_run_ends_with_the_method_that_it_began_with(folder, format_2, cli, caplog):
    assert_run_goes_on(folder, format_2["broken_runs"][folder], cli, caplog)


def test_benchmark_results_give_their_table_without_a_new_run(format_2, cli):
    table, runs = Path("results/results.md").read_text(), set(Path("results/runs").iterdir())
    as_scd_was = ["--no_filter_source", "--rate_estimate=count", "--adversary=selective"]
    as_scd_was += ["--usual_share=0", "--teacher_weight=0", "--no_filter_after_teacher", "--no_scale_by_sources"]
    code, output, _ = cli(*format_2["benchmark_command"], *as_scd_was)
    assert code == 0 and output.splitlines()[2:-1] == table.splitlines()[2:]
    assert set(Path("results/runs").iterdir()) == runs


@pytest.mark.parametrize("name", ["labels.jsonl", "labels.csv"])
def test_labels_are_read_and_learnt(name, format_2, cli):
    assert_holds(list(load_corpus(name)), format_2["labels"][name])
    assert cli("train", "--model", "heads", "--target_labelled", name, "--output_dir", "taught")[0] == 0
    assert TargetExtractor("taught")(format_2["texts"]) != TargetExtractor("heads")(format_2["texts"])


def test_labelling_goes_on_with_the_answers_and_the_skipped_sentence(format_2):
    places = candidates("", load_corpus("reviews.csv"))
    with closing(TargetJob(TargetExtractor("heads"), places, Path("labels.jsonl"))) as job:
        assert (job.status()["answers"], job.status()["skipped"]) == (6, 1)
        last = format_2["labels"]["labels.jsonl"][-1]
        assert job.earlier_card("")["answer"] == bare(last["targets"])


def test_a_tagged_file_is_reported_under_the_edited_topics(format_2, cli):
    flags = ("--tagged", "--input", "tagged.jsonl", "--topic_model", "none", "--topics", "topics.csv")
    assert cli("report", *flags, "--group_by", "shop", "--rating_column", "stars", "--output", "next.html")[0] == 0
    with open("next.topics.csv", encoding="utf-8-sig", newline="") as file:
        complaints = {row["topic"]: int(row["NEG"]) for row in csv.DictReader(file)}
    complaining = {
        record["text"]
        for record in read_lines("tagged.jsonl")
        for target in record["targets"]
        if target["text"] in ("screen", "keyboard") and target["label"] == "NEG"
    }
    assert complaints["hardware"] == len(complaining) > 50 and "screen" not in complaints


def test_a_report_replaces_its_own_earlier_files(format_2, cli):
    assert (
        cli("report", "--tagged", "--input", "tagged.jsonl", "--topic_model", "none", "--output", "report.html")[0] == 0
    )
    assert "battery life" in Path("report.html").read_text()


def test_a_stopped_predict_goes_on(format_2, cli, caplog):
    done = read_lines("long.jsonl.partial/records.jsonl")
    assert cli("predict", "--model", "heads", "--input", "long.txt", "--output", "long.jsonl")[0] == 0
    assert "afresh" not in caplog.text and 0 < len(done) < 200
    assert_holds(read_lines("long.jsonl"), done[:1] * 200)


def test_the_settings_of_a_stored_run_resolve_as_they_did(format_2):
    for case in format_2["settings"]:
        learns_from, then = "source" if case["has_source"] else "target", case["resolved"]
        then["rate_estimate"] = then.pop("share_from")
        assert then.pop("opinion_head")
        assert_holds(resolve(settings_of_run(2, case["given"], learns_from), learns_from), then)
