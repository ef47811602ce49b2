"""An encoder's files are whole and of the pinned commit, or it is refused."""

import shutil

import pytest
from huggingface_hub import constants

from scd_hf import InputError
from scd_hf.inference import READY_MODELS, ready
from scd_hf.inference.loading import explaining_load_errors
from scd_hf.modeling import downloads
from scd_hf.modeling.encoders import load_transformer

COMMIT = "a" * 40


def load(name):
    with explaining_load_errors(name):
        return load_transformer(str(name), None)


@pytest.fixture
def cached(tiny_encoder, tmp_path, monkeypatch):
    """The pinned commit of some/encoder in the Hugging Face cache, whose `main` has moved on."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setitem(downloads.PINNED_COMMITS, "some/encoder", COMMIT)
    repository = tmp_path / "models--some--encoder"
    (repository / "snapshots" / ("b" * 40)).mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("b" * 40)
    return shutil.copytree(tiny_encoder, repository / "snapshots" / COMMIT)


def test_every_ready_model_has_a_pinned_encoder():
    assert {ready.describe(ready.FOLDER / name)["encoder"] for name in READY_MODELS} <= downloads.PINNED_COMMITS.keys()


def test_the_pinned_commit_is_read_under_the_models_name(cached):
    assert load("some/encoder")[0].transformer.config.name_or_path == "some/encoder"


@pytest.mark.parametrize("file", ["tokenizer.json", "tokenizer_config.json", "model.safetensors"])
def test_a_broken_download_is_refused_offline(file, cached):
    (cached / file).unlink()
    with pytest.raises(InputError, match="not whole in the Hugging Face cache, and HF_HUB_OFFLINE is set"):
        load("some/encoder")


def test_a_folder_without_a_vocabulary_is_refused(cached):
    for file in ("tokenizer.json", "vocab.txt"):
        (cached / file).unlink(missing_ok=True)
    with pytest.raises(InputError, match="vocabulary"):
        load(cached)


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"])
def test_a_truncated_file_is_named(file, cached):
    content = (cached / file).read_bytes()
    (cached / file).write_bytes(content[: len(content) // 2])
    for name in ("some/encoder", cached):
        with pytest.raises(InputError, match=f"{file} is damaged"):
            load(name)
