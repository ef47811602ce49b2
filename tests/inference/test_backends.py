import json
import os
import pickle
import shutil

import pytest
import torch
from datasets.fingerprint import Hasher
from transformers import AutoTokenizer, ModernBertConfig, ModernBertModel, pipeline

from scd_hf import InputError, ScdForTokenClassification, TargetExtractor
from scd_hf.inference.backends import choice, devices, onnx_files, onnx_graph
from scd_hf.inference.backends.devices import in_float32_on
from scd_hf.inference.loading import load_checkpoint
from scd_hf.inference.windows import cut_windows, pad
from scd_hf.modeling.encoders import LastLayer
from scd_hf.storage.fingerprints import fingerprint

SENTENCE = "I love the keyboard, but the trackpad is far too small."


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SCD_HF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(choice, "MIN_WEIGHTS_FOR_ONNX", 1)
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


def test_auto_is_the_default_and_leaves_the_model_as_it_was(checkpoint, monkeypatch):
    model = load_checkpoint(checkpoint)
    weights = fingerprint(model)
    model.config.format_version = 1
    assert TargetExtractor(model).backend.name == "onnx"
    assert fingerprint(model) == weights
    for name, value in {"has_onnx": lambda: False, "MIN_WEIGHTS_FOR_ONNX": 10**6}.items():
        with monkeypatch.context() as patch:
            patch.setattr(choice, name, value)
            assert TargetExtractor(model).backend.name == "float32"


def test_onnx_gives_the_decisions_of_the_models_own_route(checkpoint, restaurants, monkeypatch):
    monkeypatch.setattr("scd_hf.inference.backends.onnx_backend.HEAD_BATCH_TOKENS", 100)
    model, records = load_checkpoint(checkpoint), [{"text": text} for text in (*restaurants, "the xqzv is bad " * 30)]
    backend = choice.open_backend(model, "onnx")
    with torch.no_grad():
        expected = backend.model.decide(backend.model.encode(**pad(cut_windows(model, records), model)))
    assert torch.allclose(backend.word_decisions(backend.cut_windows(records)), expected, atol=1e-3)


def test_onnx_runs_for_a_model_that_trained_in_mixed_precision(checkpoint, monkeypatch):
    model = load_checkpoint(checkpoint)
    model.forward = torch.autocast("cpu", torch.bfloat16)(model.forward)  # as Accelerate leaves it
    extract = TargetExtractor(model, backend="onnx")
    monkeypatch.setattr(model.encoder, "forward", lambda *_: pytest.fail("torch ran"))
    assert targets(extract) == ["keyboard", "trackpad"]


def test_a_model_on_another_device_is_copied_and_not_moved(checkpoint):
    model = load_checkpoint(checkpoint)
    assert in_float32_on(model, "cpu") is model
    assert in_float32_on(model, "meta").device.type == "meta" and model.device.type == "cpu"


@pytest.mark.parametrize("backend", ["onnx", "torch"])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_a_model_in_16_bits_tags_when_loaded_and_when_saved(dtype, backend, checkpoint, tmp_path):
    model = ScdForTokenClassification.from_pretrained(checkpoint, dtype=dtype)
    model.save_pretrained(tmp_path / "small")
    for given in (model, tmp_path / "small"):
        assert targets(TargetExtractor(given, backend=backend)) == ["keyboard", "trackpad"]
    assert model.dtype == dtype
    tag = pipeline("token-classification", model=model, tokenizer=model.tokenizer, aggregation_strategy="simple")
    assert [span["word"] for span in tag(SENTENCE)] == ["keyboard", "trackpad"]


def test_onnx_runtime_keeps_nothing_in_the_home_folder(python, tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    script = "import scd_hf, os; print(os.environ['ORT_DISABLE_TELEMETRY']); import onnxruntime"
    assert python("-c", script, env=environment | {"HOME": str(tmp_path)}) == "1\n"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("backend", ["torch", "onnx"])
def test_a_pickle_has_one_encoder_and_a_hash_that_follows_the_weights(backend, folder):
    extract = TargetExtractor(folder, backend=backend)
    name = Hasher.hash(extract)
    assert targets(extract) and Hasher.hash(extract) == Hasher.hash(TargetExtractor(folder, backend=backend)) == name
    table = extract.model.encoder.transformer.get_input_embeddings().weight.detach().numpy().tobytes()
    assert pickle.dumps(extract).count(table) == 1
    extract.model.student.classifier.bias.data += 1
    extract.model.save_pretrained(folder)
    assert Hasher.hash(TargetExtractor(folder, backend=backend)) != name


def test_pickles_tag_in_another_process_without_the_models_files(folder, python, tmp_path):
    extractors = [TargetExtractor(folder, backend=backend) for backend in ("torch", "onnx")]
    expected = [extract(f"[SEP] {SENTENCE}") for extract in extractors]
    (tmp_path / "pickled").write_bytes(pickle.dumps(extractors))
    shutil.rmtree(folder), shutil.rmtree(tmp_path / "cache")
    script = "import pickle, sys; print([one(sys.argv[2]) for one in pickle.load(open(sys.argv[1], 'rb'))])"
    assert python("-c", script, tmp_path / "pickled", f"[SEP] {SENTENCE}") == f"{expected}\n"


def test_in_8_bits_a_sentence_does_not_depend_on_its_neighbours(checkpoint, restaurants):
    model = load_checkpoint(checkpoint)
    encoder = choice.open_backend(model, "onnx").model.encoder
    windows = cut_windows(model, [{"text": text} for text in restaurants])
    for window, together in zip(windows, encoder(**pad(windows, model)), strict=True):
        (alone,) = encoder(**pad([window], model))
        assert torch.allclose(alone, together[: len(alone)], atol=1e-5)


def test_an_encoder_whose_attention_is_local_stays_so_on_a_long_sentence(tiny_encoder):
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    ids = {f"{name}_token_id": 0 for name in ("pad", "bos", "eos", "cls", "sep")}
    config = ModernBertConfig(
        vocab_size=len(tokenizer), max_position_embeddings=256, local_attention=80, **shape, **ids
    )
    torch.manual_seed(0)
    encoder = LastLayer(ModernBertModel(config)).eval()
    encoder.transformer.layers[1].attn.Wo.weight.data *= 1000
    input_ids = torch.tensor([[7] * 100 + [9] * 100])
    with torch.no_grad():
        expected = encoder(input_ids, torch.ones_like(input_ids))
    features = onnx_files.load_onnx_encoder(encoder, tokenizer).features(input_ids.numpy())
    assert abs(features - expected.numpy()).max() < 0.15


@pytest.mark.parametrize(
    ("library", "has_driver", "is_asked"),
    [
        ("", True, False),
        ("libtorch_cuda.so", False, False),
        ("libtorch_cuda.so", True, True),
        ("torch_hip", False, True),
    ],
)
def test_pytorch_is_asked_for_a_gpu_only_where_it_could_find_one(library, has_driver, is_asked, monkeypatch):
    monkeypatch.setattr(devices, "_torch_libraries", lambda: ["libtorch_cpu.so", library])
    monkeypatch.setattr(devices, "_has_cuda_driver", lambda: has_driver)
    monkeypatch.setattr(devices, "usable_device", lambda name: torch.device("cuda"))
    assert devices.device_name(None) == ("cuda" if is_asked else "cpu")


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
