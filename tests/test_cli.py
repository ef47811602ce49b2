import json
import re

import pytest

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


def test_polarity_becomes_span_types(cli, train_flags, tmp_path):
    source = tmp_path / "source.txt"
    source.write_text("x####great=O screen=T-POS\nx####awful=O screen=T-NEG\n" * 5)
    flags = [str(source) if flag.endswith((".jsonl", ".txt")) else flag for flag in train_flags]
    assert cli(*flags, "--polarity", "--output_dir", tmp_path / "model")[0] == 0
    (scores,) = lines(cli("evaluate", "--model", tmp_path / "model", "--data", source)[1])
    assert (scores["f1_POS"], scores["f1_NEG"]) == (1, 1)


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
    "setting", ["--eta=much", "--eta=-1", "--rounds=-1", "--word_dropout=1", "--seed=-1", "--lr_scheduler_type=odd"]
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


def test_a_large_pool_is_sampled_by_the_seed_and_says_so(new_trainer, caplog):
    caplog.set_level("INFO", "scd_hf")
    pools = [new_trainer(max_pool_sentences=20, seed=seed).run.domains.pool.records for seed in (1, 1, 2)]
    assert len(pools[0]) == 20 and pools[0] == pools[1] != pools[2]
    assert "a sample of 20 of" in caplog.text


def test_the_research_settings_are_behind_help_all(cli, capsys):
    shown = {}
    for flag in ("--help", "--help-all"):
        with pytest.raises(SystemExit):
            cli("train", flag)
        shown[flag] = capsys.readouterr().out
    assert "--preset" in shown["--help"] and "--eta" not in shown["--help"] and "--eta" in shown["--help-all"]
