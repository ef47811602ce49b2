import json
import pickle
import shutil

import pytest
import torch

from scd_hf import InputError, TargetExtractor
from scd_hf.inference.backends import choice, onnx_files, onnx_graph
from scd_hf.inference.loading import load_checkpoint
from scd_hf.inference.windows import cut_windows, pad
from scd_hf.storage.fingerprints import fingerprint

SENTENCE = "I love the keyboard, but the trackpad is far too small."


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SCD_HF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(choice, "LEAST_WEIGHTS_FOR_ONNX", 1)
    return tmp_path / "cache" / "onnx"


@pytest.fixture
def folder(checkpoint, tmp_path):
    return shutil.copytree(checkpoint, tmp_path / "model")


def targets(extract):
    return [span["text"] for span in extract(["Fine.", SENTENCE])[1]]


def forbid_preparing(monkeypatch):
    monkeypatch.setattr(onnx_files, "_prepare", lambda *_: pytest.fail("the graph was prepared again"))


@pytest.mark.parametrize("backend", ["onnx", "bf16", "float32"])
def test_each_backend_finds_the_same_targets(checkpoint, backend):
    extract = TargetExtractor(checkpoint, backend=backend, device="cpu")
    assert extract.backend.name == backend
    assert targets(extract) == ["keyboard", "trackpad"]


def test_auto_is_the_default_except_for_format_1(checkpoint, monkeypatch):
    model = load_checkpoint(checkpoint)
    weights = fingerprint(model)
    model.config.format_version = 1
    assert TargetExtractor(model).backend.name == "float32"
    assert TargetExtractor(model, backend="auto").backend.name == "onnx"
    model.config.format_version = 2
    assert TargetExtractor(model).backend.name == "onnx"
    assert fingerprint(model) == weights
    for name, value in {"find_spec": lambda _: None, "LEAST_WEIGHTS_FOR_ONNX": 10**6}.items():
        with monkeypatch.context() as patch:
            patch.setattr(choice, name, value)
            assert TargetExtractor(model).backend.name == "float32"


def test_in_8_bits_a_sentence_does_not_depend_on_its_neighbours(checkpoint, restaurants):
    model = load_checkpoint(checkpoint)
    encoder, windows = onnx_files.load_onnx_encoder(model), cut_windows(model, [{"text": t} for t in restaurants])
    encoder = pickle.loads(pickle.dumps(encoder))  # as `datasets.map` sends it to its workers
    for window, together in zip(windows, encoder(**pad(windows, model)), strict=True):
        (alone,) = encoder(**pad([window], model))
        assert torch.allclose(alone, together[: len(alone)], atol=1e-5)


def test_a_cached_graph_serves_other_heads_and_is_remade_if_damaged(checkpoint, cache, monkeypatch):
    model = load_checkpoint(checkpoint)
    TargetExtractor(model, backend="onnx")
    (file,) = cache.iterdir()
    whole = file.read_bytes()
    weights = whole.index(model.encoder.transformer.embeddings.position_embeddings.weight.detach().numpy().tobytes())
    file.write_bytes(whole[:weights] + b"\x42" * 64 + whole[weights + 64 :])
    TargetExtractor(model, backend="onnx")
    assert file.read_bytes() == whole

    forbid_preparing(monkeypatch)
    model.student.classifier.reset_parameters()
    model.encoder.transformer.pooler.dense.reset_parameters()
    assert TargetExtractor(model, backend="onnx").backend.name == "onnx"


def test_an_unwritable_cache_costs_only_time(checkpoint, cache, caplog):
    cache.parent.touch()
    assert targets(TargetExtractor(checkpoint, backend="onnx")) == ["keyboard", "trackpad"]
    assert "SCD_HF_CACHE" in caplog.text


def test_an_encoder_that_suffers_in_8_bits_stays_in_float32(checkpoint, monkeypatch, caplog):
    monkeypatch.setattr(onnx_graph, "INPUT_RANGE", 1)
    monkeypatch.setitem(onnx_files.TOLERANCES, "int8_relative_error", 0.005)
    assert TargetExtractor(checkpoint, backend="auto").backend.name == "float32"
    assert "in int8" in caplog.text
    forbid_preparing(monkeypatch)
    with pytest.raises(InputError, match="--backend torch"):
        TargetExtractor(checkpoint, backend="onnx")


def test_an_exported_graph_serves_only_its_own_encoder(folder, cli, monkeypatch, caplog):
    assert json.loads(cli("export", "--model", folder)[1])["float32_max_error"] < 1e-3
    other = load_checkpoint(folder)
    other.encoder.transformer.embeddings.LayerNorm.bias.data += 0.1
    TargetExtractor(other, backend="onnx")
    assert "made for another model" in caplog.text
    forbid_preparing(monkeypatch)
    assert targets(TargetExtractor(folder, backend="onnx")) == ["keyboard", "trackpad"]


@pytest.mark.filterwarnings("ignore")
def test_a_graph_of_format_1_is_still_used(folder, monkeypatch):
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    model, path = load_checkpoint(folder), folder / "encoder-int8.onnx"
    inputs = pad(cut_windows(model, [{"text": "The soup was cold. Fine."}]), model)
    axes = {name: {0: "sentences", 1: "pieces"} for name in (*inputs, "features")}
    names = {"input_names": list(inputs), "output_names": ["features"], "dynamic_axes": axes}
    torch.onnx.export(model.encoder, tuple(inputs.values()), path, dynamo=False, opset_version=20, **names)
    quantize_dynamic(path, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
    graph = onnx.load(path)
    onnx.helper.set_model_props(graph, {"encoder": fingerprint(model.encoder)})
    onnx.save(graph, path)
    forbid_preparing(monkeypatch)
    assert targets(TargetExtractor(folder, backend="onnx")) == ["keyboard", "trackpad"]


@pytest.mark.parametrize(("device", "message"), [("gpu", "Unknown device 'gpu'"), ("cuda:99", "no device cuda:99")])
def test_a_missing_device_gets_one_line(device, message, cli, checkpoint, demo):
    code, _, errors = cli("predict", "--model", checkpoint, "--input", demo / "new_reviews.txt", "--device", device)
    assert code == 1 and message in errors and errors.count("\n") == 1
