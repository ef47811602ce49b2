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


def pool_features(trainer):
    return trainer.domains.pool.word_features(np.arange(len(trainer.domains.pool)))


def test_a_sentence_is_encoded_once(encoded, new_trainer, restaurants):
    trainer = new_trainer()
    trainer.train()
    assert len(encoded) == len(trainer.domains.pool) + len(trainer.domains.sources[0].corpus)
    encoded.clear()
    new_trainer(target_dataset=[*restaurants, "One more."], seed=5)
    assert len(encoded) == 1


def test_other_layers_have_other_features(encoded, new_trainer):
    assert not torch.equal(pool_features(new_trainer(encoder_layers=[1])), pool_features(new_trainer()))


@pytest.mark.parametrize("suffix", ["features", "index"])
def test_a_half_written_entry_is_never_read(suffix, encoded, new_trainer, tmp_path):
    expected, count = pool_features(new_trainer()).clone(), len(encoded)
    for path in tmp_path.glob(f"*/*.{suffix}"):
        content = path.read_bytes()
        path.unlink()
        path.write_bytes(content[: len(content) // 128 * 64])
    assert torch.equal(pool_features(new_trainer()), expected)
    assert len(encoded) == 2 * count


def test_the_cache_keeps_to_its_size_and_the_run_goes_on(encoded, new_trainer, monkeypatch, tmp_path):
    monkeypatch.setenv("SCD_HF_CACHE_GB", "0")
    assert new_trainer().train().global_step > 0
    assert not list(tmp_path.glob("*/*"))
