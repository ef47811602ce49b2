"""From a model's second run on, it starts from a snapshot."""

import json
import shutil

import pytest

from scd_hf import TargetExtractor
from scd_hf.inference.loading import load_checkpoint

TEXTS = ["I love the keyboard [SEP] but the trackpad is far too small.", "", "the screen is bad and " * 40]
SCRIPT = """import sys, scd_hf.cli
from scd_hf.inference.backends import onnx_encoder as encoder
run, had_torch = encoder.equal_length_runs, []
encoder.equal_length_runs = lambda *given, **named: had_torch.append("torch" in sys.modules) or run(*given, **named)
assert scd_hf.cli.main([*sys.argv[1:], "--device", "cpu"]) == 0 and not had_torch[0]
assert not {"transformers", "accelerate", "datasets", "onnx"} & sys.modules.keys()"""


@pytest.fixture(scope="module")
def exported(checkpoint, tmp_path_factory):
    from scd_hf.cli import main

    folder = shutil.copytree(checkpoint, tmp_path_factory.mktemp("exported") / "model")
    assert main(["export", "--model", str(folder)]) == 0
    return folder


@pytest.fixture
def command(exported, tmp_path, monkeypatch):
    monkeypatch.setenv("SCD_HF_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(exported, "model")
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    return ["predict", "--model", "model", "--input", "in.jsonl", "--backend", "onnx"]


def test_a_later_run_encodes_before_any_large_import_and_tags_as_the_model_does(command, cli, python):
    first = cli(*command)[1]
    assert python("-c", SCRIPT, *command) == first
    expected = TargetExtractor(load_checkpoint("model"), backend="onnx")(TEXTS)
    assert expected[0] and expected[2]
    assert [json.loads(line)["targets"] for line in first.splitlines()] == expected


def test_the_quick_exit_of_a_later_run_loses_no_output(command, cli, python, tmp_path):
    first = cli(*command)[1]
    assert python("-m", "scd_hf.cli", *command) == first
    python("-m", "scd_hf.cli", *command, "--output", "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == first and not (tmp_path / "out.jsonl.partial").exists()


@pytest.mark.parametrize("kind", ["snapshots", "onnx"])
def test_a_damaged_snapshot_is_made_again(kind, command, cli, tmp_path):
    first = cli(*command)[1]
    (file,) = (tmp_path / "cache" / kind).iterdir()
    whole = file.read_bytes()
    middle = len(whole) // 2
    file.write_bytes(whole[:middle] + b"\x7f" * 4000 + whole[middle + 4000 :])
    assert cli(*command)[1] == first and b"\x7f" * 4000 not in file.read_bytes()


def test_a_changed_or_damaged_checkpoint_is_not_served_from_its_snapshot(command, cli, tmp_path):
    assert "keyboard" in json.loads(cli(*command)[1].splitlines()[0])["targets"][0]["text"]
    model = TargetExtractor("model", backend="torch").model
    model.student.classifier.bias.data[0] += 1000
    model.save_pretrained("model")
    assert [json.loads(line)["targets"] for line in cli(*command)[1].splitlines()] == [[], [], []]
    weights = tmp_path / "model" / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-8] + b"\x7f" * 8)
    assert "model.safetensors is damaged" in cli(*command)[2]
