"""The second promise: what commit fca213b stored opens whole."""

from pathlib import Path

import pytest
from safetensors.torch import load_file
from transformers import pipeline

from scd_hf import ScdTrainer, ScdTrainingArguments, TargetExtractor, load_corpus


@pytest.mark.parametrize("name", ["plain", "polarity", "fine-tuned", "soft-prompt"])
def test_a_checkpoint_tags_as_it_did_and_gains_no_weight(name, format_1):
    texts, expected = format_1["texts"], format_1["targets"][name]
    assert expected[0]
    extractor = TargetExtractor(name)
    for record, targets in zip(extractor.annotate(texts), expected, strict=True):
        assert record.keys() == {"text", "targets"}
        assert record["targets"] == [pytest.approx(target, abs=2e-4) for target in targets]

    stored, loaded = load_file(f"{name}/model.safetensors"), extractor.model.state_dict()
    assert stored.keys() == loaded.keys() and all(stored[key].equal(loaded[key]) for key in stored)

    extractor.model.save_pretrained("saved-again")
    for folder in (name, "saved-again"):
        spans = pipeline("token-classification", model=folder, aggregation_strategy="simple")(texts[0])
        assert [(span["start"], span["end"], span["entity_group"]) for span in spans] == [
            (target["start"], target["end"], target["label"]) for target in expected[0]
        ]


def test_a_broken_run_goes_on_without_training_a_phase_again(format_1, caplog):
    caplog.set_level("INFO", "scd_hf")
    settings, history = format_1["broken_run"].values()
    trainer = ScdTrainer(
        args=ScdTrainingArguments(output_dir="broken-run", **settings),
        source_dataset=load_corpus("source.jsonl"),
        target_dataset=load_corpus("pool.txt"),
    )
    trainer.train(resume_from_checkpoint=True)
    assert caplog.text.count("found finished") == len(history) == 3
    for entry, then in zip(trainer.history, history, strict=True):
        assert {name: entry[name.replace("share", "rate")] for name in then} == pytest.approx(then)


@pytest.mark.parametrize(("preset", "reused"), [("default", 0), ("benchmark", 3)])
def test_a_broken_run_that_goes_on_in_another_folder_is_told_how(format_1, caplog, preset, reused):
    caplog.set_level("INFO", "scd_hf")
    args = ScdTrainingArguments(output_dir="elsewhere", preset=preset, **format_1["broken_run"]["settings"])
    trainer = ScdTrainer(args=args, source_dataset=load_corpus("source.jsonl"), target_dataset=load_corpus("pool.txt"))
    trainer.train("broken-run")
    assert caplog.text.count("found finished") == reused
    assert ("name it in the arguments" in caplog.text) == (not reused)


def test_benchmark_results_give_their_table_without_a_new_run(format_1, cli):
    table, runs = Path("results/results.md").read_text(), set(Path("results/runs").iterdir())
    # A result belongs to its settings, and that release's defaults now have this name.
    code, output, _ = cli(*format_1["benchmark_command"], "--preset", "benchmark")
    assert code == 0 and output.splitlines()[2:-1] == table.splitlines()[2:]
    assert set(Path("results/runs").iterdir()) == runs
