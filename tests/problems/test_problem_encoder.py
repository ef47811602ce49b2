import shutil

import numpy as np
import pytest

from scd_hf.errors import InputError
from scd_hf.problems import SentenceEncoder, apply_codebook, choose_encoder, find_codebook, vector_cache
from scd_hf.problems import encoder as encoders
from scd_hf.problems.adapter import FOLDER, merge
from scd_hf.problems.spelling import spelling_vectors


@pytest.fixture
def counting(tmp_path, monkeypatch):
    """Makes an encoder with a cache, and lists the texts that any of them embeds."""
    monkeypatch.setenv("SCD_HF_CACHE", str(tmp_path))
    seen = []
    return lambda: SentenceEncoder(
        "a", lambda texts: seen.extend(texts) or spelling_vectors(texts), np.zeros(1), "k"
    ), seen


def test_a_text_is_embedded_once_and_a_damaged_cache_changes_nothing(counting, tmp_path):
    make, seen = counting
    others = [f"parcel {number} was lost" for number in range(500)]
    first = make()(["Cold soup", "cold  SOUP", "late", *others])
    assert np.array_equal(make()(["late", "new", "cold soup", *others])[[2, 2, 0]], first[:3])
    assert sorted(seen) == sorted(["cold soup", "late", "new", *others])
    for path in tmp_path.rglob("*.npz"):
        assert b"soup" not in path.read_bytes()
        path.write_bytes(path.read_bytes()[:-40])
    assert np.array_equal(make()(["cold soup", "late", *others]), first[1:])


def test_the_many_small_requests_of_a_report_leave_no_files(counting, tmp_path):
    encoder = counting[0]()
    encoder(f"parcel {number} was lost" for number in range(500))
    for topic in range(50):
        encoder(f"term {number} of topic {topic}" for number in range(20))
    assert len(list(tmp_path.rglob("*.npz"))) == 1


def test_memory_is_bounded(counting, monkeypatch):
    monkeypatch.setattr(vector_cache, "MAX_IN_MEMORY", 10)
    encoder = counting[0]()
    for start in range(0, 100, 5):
        texts = [f"word{number}" for number in range(start, start + 8)]
        assert np.allclose(encoder(texts), encoders.unit(spelling_vectors(texts)), atol=1e-3)
    assert len(encoder._cache._vectors) <= 18


def test_another_encoder_reads_the_end_of_a_long_statement(tiny_encoder, statements):
    encoder = choose_encoder(tiny_encoder)
    vectors = encoder(["the screen " * 80 + end * 30 for end in ("is great ", "is slow ")])
    assert vectors[0] @ vectors[1] < 0.999
    assert len(apply_codebook(find_codebook(statements, encoder), statements, encoder)) == len(statements)


def test_a_broken_encoder_is_refused_in_one_line(tiny_encoder, tmp_path):
    weights = shutil.copytree(tiny_encoder, tmp_path / "model") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:999])
    with pytest.raises(InputError, match=r"^.*model\.safetensors.*--topic_model none.*$"):
        choose_encoder(str(weights.parent))


def test_training_on_packed_rows_learns_what_the_merged_encoder_gives(tiny_encoder):
    import torch

    from scd_hf.benchmark.contrastive import LowRank, embed
    from scd_hf.modeling.encoders import load_pretrained

    (learning, tokenizer), (merged, _) = load_pretrained(tiny_encoder), load_pretrained(tiny_encoder)
    name, texts = "encoder.layer.1.output.dense", ["the screen is great", "slow", "the battery"]
    learning.set_submodule(name, layer := LowRank(learning.get_submodule(name), 2))
    torch.nn.init.normal_(layer.up)
    merge({f"{name}.{part}": getattr(layer, part).detach().numpy() for part in ("up", "down")}, merged)
    alone = torch.cat([merged(**tokenizer(text, return_tensors="pt")).last_hidden_state.mean(1) for text in texts])
    assert torch.allclose(embed(learning, tokenizer, texts), torch.nn.functional.normalize(alone), atol=1e-5)


def test_auto_goes_by_the_languages(monkeypatch):
    monkeypatch.setattr(encoders, "adapted_encoder", str)
    english = ["The parcel came two weeks late, and nobody told us why."] * 9
    assert choose_encoder("auto", english) == encoders.ENGLISH
    assert choose_encoder("auto", [*english, "Das Paket kam zu spät, und niemand hat uns gesagt, warum."]) == (
        encoders.MULTILINGUAL
    )


def test_the_adapters_are_small():
    sizes = [path.stat().st_size for path in FOLDER.glob("*.safetensors")]
    assert len(sizes) == 2 and sum(sizes) < 6e6
