import numpy as np
import pytest
import torch

from scd_hf.inference import embedder
from scd_hf.inference.embedder import TextEmbedder
from scd_hf.modeling.encoders import load_pretrained

TEXTS = ["The soup was cold.", "", "I love the keyboard, but the trackpad is far too small.", "The wine was good."]


@pytest.mark.parametrize("backend", ["onnx", "float32"])
def test_vectors_are_the_mean_of_the_last_layer(backend, tiny_encoder, monkeypatch):
    monkeypatch.setattr(embedder, "has_onnx", lambda: backend == "onnx")
    transformer, tokenizer = load_pretrained(tiny_encoder)
    encoder = TextEmbedder(lambda: (transformer, tokenizer))
    with torch.no_grad():
        means = [transformer(**tokenizer(text, return_tensors="pt")).last_hidden_state.mean(1) for text in TEXTS]
    expected = torch.nn.functional.normalize(torch.cat(means)).numpy()
    assert encoder.backend == backend and np.allclose(encoder(TEXTS), expected, atol=2e-3)
    assert encoder([]).shape == (0, expected.shape[1])
    first, second = encoder(["the soup " * 100 + ending * 20 for ending in ("cold ", "good ")])
    assert first @ second < 0.999


def test_with_a_key_a_later_run_loads_nothing(tiny_encoder, python):
    vector = TextEmbedder(lambda: load_pretrained(tiny_encoder), "tiny")(TEXTS)[2]
    script = f"""import sys
from scd_hf.inference.embedder import TextEmbedder
print(TextEmbedder(None, "tiny")({TEXTS[2:3]})[0].tolist())
assert not {{"torch", "transformers"}} & sys.modules.keys()"""
    assert python("-c", script) == f"{vector.tolist()}\n"
