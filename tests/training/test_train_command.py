import json
import re
import runpy
import sys

import pytest

from scd_hf import InputError
from scd_hf.corpora import read_records
from scd_hf.training.label_sheets import finished

SENTENCE = "I love the keyboard, but the trackpad is far too small."


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def test_help_imports_no_heavy_library(python):
    script = """import sys, contextlib, scd_hf.cli
with contextlib.suppress(SystemExit): scd_hf.cli.main(["--help"])
print(sorted({"torch", "transformers", "datasets", "numpy"} & sys.modules.keys()))"""
    assert python("-c", script).endswith("[]\n")


def test_from_a_table_to_a_report_with_diagnostics(cli, train_flags, restaurants, demo, tmp_path):
    table, model, page = tmp_path / "reviews.csv", tmp_path / "model", tmp_path / "run.html"
    rows = (
        f'00{index},"{text.replace(" was ", " <b>was</b> ")}",{"AB"[index % 2]}'
        for index, text in enumerate(restaurants)
    )
    table.write_text("\n".join(["id,body,shop", *rows, "NA,,A"]))
    flags = [str(table) if flag.endswith("restaurants.txt") else flag for flag in train_flags]
    scored = ("--eval", demo / "laptops.jsonl", "--diagnostics", page)
    code, output, _ = cli(*flags, "--text_column", "body", "--output_dir", model, *scored)
    assert code == 0
    assert lines(output) == lines(cli("evaluate", "--model", model, "--data", demo / "laptops.jsonl")[1])
    assert lines(output)[0]["f1"] > 0.3
    html = page.read_text()
    assert html.count("data:image/png") == 2 and "&lt;b&gt;" in html and "<b>" not in html

    inputs = ("--model", model, "--input", table, "--text_column", "body")
    records = lines(cli("predict", *inputs)[1])
    assert [record["id"] for record in records] == [f"00{index}" for index in range(len(restaurants))] + ["NA"]
    assert records[-1] == {"text": "", "targets": [], "id": "NA", "shop": "A"}
    assert cli("report", *inputs, "--output", tmp_path / "page.html", "--group_by", "shop")[0] == 0
    assert (tmp_path / "page.groups.csv").read_text().count("\n") > 5


def test_a_sources_polarity_is_learnt_unless_it_is_declined(cli, train_flags, tmp_path):
    source = tmp_path / "source.txt"
    source.write_text("x####great=O screen=T-POS\nx####awful=O screen=T-NEG\n" * 5)
    flags = [str(source) if flag.endswith((".jsonl", ".txt")) else flag for flag in train_flags]
    assert cli(*flags, "--polarity_steps=40", "--output_dir", tmp_path / "model")[0] == 0
    (scores,) = lines(cli("evaluate", "--model", tmp_path / "model", "--data", source)[1])
    assert (scores["f1_POS"], scores["f1_NEG"]) == (1, 1)
    assert cli(*flags, "--no_polarity", "--teacher_steps=1", "--output_dir", tmp_path / "plain")[0] == 0
    assert "B-ASP" in (tmp_path / "plain" / "config.json").read_text()


def test_every_file_of_labels_counts(cli, checkpoint, tmp_path, monkeypatch):
    learnt, files = [], [tmp_path / "a.csv", tmp_path / "b.csv"]
    monkeypatch.setattr("scd_hf.methods.target_labels.learn_target_labels", learnt.append)
    for file, word in zip(files, ("soup", "screen"), strict=True):
        file.write_text(f"text,span\nThe {word} was great.,{word}\n")
    flags = ("--target_labelled", files[0], "--target_labelled", files[1], "--device", "cpu")
    assert cli("train", "--model", checkpoint, *flags, "--output_dir", tmp_path / "model")[0] == 0
    assert len(learnt[0].domains.target_labelled.sentences) == 2


@pytest.mark.parametrize(
    ("spans", "row"),
    [
        ([*"cabhgfedji", *[""] * 30], 12),
        ([*"cab", "", *"hgfedjilk" * 5, *[""] * 6], 51),
        ([*"abcdefghij", *[""] * 30], None),
        ([*"cab", "", "", ""] * 8, None),
    ],
)
def test_a_sheet_that_is_filled_in_only_at_the_top_is_refused(spans, row, tmp_path):
    sheet = tmp_path / "labels.csv"
    sheet.write_text("text,span\n" + "".join(f"Row {n} holds {span} .,{span}\n" for n, span in enumerate(spans, 2)))
    records = list(read_records(sheet))
    if row is None:
        assert finished(str(sheet), records) == records
    else:
        with pytest.raises(InputError, match=f"row {row}: .*Row {row} holds"):
            finished(str(sheet), records)


def test_convert_writes_records(cli, tmp_path):
    (tmp_path / "a.txt").write_text("fan[-1]##The fan hums.\n")
    (record,) = lines(cli("convert", tmp_path / "a.txt")[1])
    assert record["targets"] == [{"start": 4, "end": 7, "text": "fan", "label": "ASP"}]


@pytest.mark.parametrize(
    ("flag", "content", "message"),
    [
        ("--source", None, "bad.jsonl"),
        ("--source", "", "bad.jsonl"),
        ("--source", '{"text": "a"}\n{"text": ', "bad.jsonl.*line 2"),
        ("--source", '{"text": "ab", "targets": [{"start": 1, "end": 9}]}', "bad.jsonl.*line 1"),
        ("--source", '{"text": "ab", "targets": []}', "bad.jsonl.*no target"),
        ("--source", '{"text": "ab"}', "bad.jsonl.*no labelled"),
        ("--target", '{"text": " "}', "bad.jsonl.*no words"),
        ("--encoder", "not vectors", "bad.jsonl.*word vectors"),
        ("--encoder", None, "bad.jsonl.*cannot be loaded"),
    ],
)
def test_bad_input_gets_one_line_before_training(flag, content, message, cli, train_flags, tmp_path):
    if content is not None:
        (tmp_path / "bad.jsonl").write_text(content)
    flags = list(train_flags)
    flags[flags.index(flag) + 1] = tmp_path / "bad.jsonl"
    code, output, errors = cli(*flags, "--output_dir", tmp_path / "model")
    assert (code, output) == (1, "")
    assert re.fullmatch(f"scd-hf: error: .*{message}.*\n", errors)
    assert not list(tmp_path.glob("model/*"))


@pytest.mark.parametrize(
    "setting",
    [
        "--eta=much",
        "--eta=-1",
        "--rounds=-1",
        "--word_dropout=1",
        "--seed=-1",
        "--lr_scheduler_type=odd",
        "--device=cuda:99",
        "--teacher_weight=1",
    ],
)
def test_a_bad_setting_is_named(setting, cli, train_flags, tmp_path):
    code, _, errors = cli(*train_flags, setting, "--output_dir", tmp_path)
    assert code == 1 and setting[2 : setting.index("=")] in errors and errors.count("\n") == 1


def test_a_folder_with_content_is_overwritten_only_when_asked(cli, train_flags, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    code, _, errors = cli(*train_flags, "--output_dir", tmp_path)
    assert code == 1 and "--overwrite_output_dir" in errors
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
    assert cli(*train_flags, "--output_dir", tmp_path, "--overwrite_output_dir")[0] == 0
    assert (tmp_path / "notes.txt").read_text() == "mine" and (tmp_path / "config.json").exists()


def test_the_input_is_never_the_output(cli, checkpoint, tmp_path):
    file = tmp_path / "a.txt"
    file.write_text(SENTENCE)
    assert cli("predict", "--model", checkpoint, "--input", file, "--output", file)[0] == 1
    assert file.read_text() == SENTENCE


def test_a_large_text_is_sampled_by_the_seed_and_says_so(new_trainer, caplog):
    caplog.set_level("INFO", "scd_hf")
    samples = [new_trainer(max_pool_sentences=20, seed=seed).run.domains.unlabelled.records for seed in (1, 1, 2)]
    assert len(samples[0]) == 20 and samples[0] == samples[1] != samples[2]
    assert "a sample of 20 of" in caplog.text


def test_the_research_settings_are_behind_help_all(cli, capsys):
    shown = {}
    for flag in ("--help", "--help-all"):
        with pytest.raises(SystemExit):
            cli("train", flag)
        shown[flag] = capsys.readouterr().out
    assert "--preset" in shown["--help"] and "--eta" not in shown["--help"] and "--eta" in shown["--help-all"]


def test_the_example_runs_all_three_phases_by_default(demo, tiny_encoder, tmp_path, monkeypatch, capsys):
    files = ["--source_file", demo / "laptops.jsonl", "--target_file", demo / "restaurants.txt"]
    steps = ["--teacher_steps=40", "--round_steps=3", "--encoder", tiny_encoder, "--output_dir", tmp_path]
    monkeypatch.setattr(sys, "argv", ["example", *map(str, files + steps), "--sentence", SENTENCE])
    runpy.run_path(demo.parent / "run_cross_domain_ote.py", run_name="__main__")
    teacher, student, first_round, *_ = json.loads((tmp_path / "training_log.json").read_text())
    assert (teacher["stage"], student["stage"], student["steps"]) == ("teacher", "student", 60)
    assert first_round["disagreed"] > 0 and "'entity_group': 'ASP'" in capsys.readouterr().out
