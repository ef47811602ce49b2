from types import SimpleNamespace

import numpy as np
import pytest
import torch

from scd_hf.training.feature_cache import FeatureCache


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    """The sentences that reach the encoder, with a cache that starts empty in `tmp_path`."""
    monkeypatch.setenv("SCD_HF_CACHE", str(tmp_path))
    seen, encode = [], FeatureCache._encode
    monkeypatch.setattr(FeatureCache, "_encode", lambda self, windows: seen.extend(windows) or encode(self, windows))
    return seen


def unlabelled_features(trainer):
    return trainer.run.domains.unlabelled.word_features(np.arange(len(trainer.run.domains.unlabelled)))


def test_a_sentence_is_encoded_once(encoded, new_trainer, restaurants):
    trainer = new_trainer()
    trainer.train()
    assert len(encoded) == len(trainer.run.domains.unlabelled) + len(trainer.run.domains.sources[0].text)
    encoded.clear()
    new_trainer(target_dataset=[*restaurants, "One more."], seed=5)
    assert len(encoded) == 1


def test_other_layers_have_other_features(encoded, new_trainer):
    assert not torch.equal(unlabelled_features(new_trainer(encoder_layers=[1])), unlabelled_features(new_trainer()))


@pytest.mark.parametrize("suffix", ["features", "index"])
def test_a_half_written_entry_is_never_read(suffix, encoded, new_trainer, tmp_path):
    expected, count = unlabelled_features(new_trainer()).clone(), len(encoded)
    for path in tmp_path.glob(f"*/*.{suffix}"):
        content = path.read_bytes()
        path.unlink()
        path.write_bytes(content[: len(content) // 128 * 64])
    assert torch.equal(unlabelled_features(new_trainer()), expected)
    assert len(encoded) == 2 * count


@pytest.mark.parametrize("suffix", ["features", "index"])
def test_an_entry_overwritten_in_part_is_computed_again(suffix, encoded, new_trainer, tmp_path):
    expected = unlabelled_features(new_trainer()).clone()
    for path in tmp_path.glob(f"*/*.{suffix}"):
        content = path.read_bytes()
        path.write_bytes(content[8:16] + content[:8] + content[16:])
    assert torch.equal(unlabelled_features(new_trainer()), expected)


def test_an_entry_without_a_checksum_still_serves(encoded, new_trainer, tmp_path):
    new_trainer(), encoded.clear()
    for path in tmp_path.glob("*/*.checksum"):
        path.unlink()
    new_trainer()
    assert not encoded


def test_features_made_in_float16_have_another_key(trained):
    cpu, gpu = (FeatureCache(trained.model, SimpleNamespace(device=torch.device(d)), False) for d in ("cpu", "cuda"))
    assert cpu.key != gpu.key


def test_features_made_in_bfloat16_are_not_read_as_float32(encoded, new_trainer, monkeypatch):
    monkeypatch.setattr("scd_hf.training.feature_cache.MIN_WEIGHTS_FOR_BF16", 0)
    counts = []
    for has_bf16 in (True, False):
        monkeypatch.setattr("scd_hf.training.feature_cache.HAS_BF16", has_bf16)
        new_trainer()
        counts.append(len(encoded))
    assert counts[1] == 2 * counts[0] > 0


def test_the_cache_keeps_to_its_size_and_the_run_goes_on(encoded, new_trainer, monkeypatch, tmp_path):
    monkeypatch.setenv("SCD_HF_CACHE_GB", "0")
    assert new_trainer().train().global_step > 0
    assert not list(tmp_path.glob("*/*"))
