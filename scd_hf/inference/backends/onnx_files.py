"""Prepare an encoder's graph once, and keep it: in the cache under the encoder's fingerprint, or in a checkpoint."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
import xxhash
from torch import nn

from scd_hf.errors import InputError, require_extra
from scd_hf.inference.backends.devices import in_float32_on
from scd_hf.inference.backends.onnx_encoder import OnnxEncoder
from scd_hf.inference.backends.weights import used_weights
from scd_hf.inference.windows import pad_ids
from scd_hf.modeling.network import Network
from scd_hf.storage.files import atomic_write
from scd_hf.storage.fingerprints import fingerprint

logger = logging.getLogger(__name__)

ONNX_NAME = "encoder-int8.onnx"
# Format 1 has only the encoder's fingerprint in its metadata.
FORMAT_VERSION = 2
# The graph is traced on the longest input that it may get. On a shorter one, a model whose attention reaches only so
# far would leave out the mask that says so. It is checked on other shapes.
TRACED_TOKENS = 512
CHECKED_TEXTS = [
    "The battery life is great, but the screen scratches far too easily and the charger broke within a week.",
    "Our waiter was friendly and the fresh pasta came quickly.",
    "Support never answered.",
]
CHECKED_TOKENS = 32
# The greatest difference in a feature before rounding to 8 bits; after it, the typical one over the feature's spread.
TOLERANCES = {"float32_max_error": 1e-2, "int8_relative_error": 0.2}
CHECKSUM_DIGITS = 16


def load_onnx_encoder(encoder: nn.Module, tokenizer: Any, exported: Path | None = None) -> OnnxEncoder:
    """`encoder` has a `transformer` and the `layers` that it reads. A fitting `exported` graph saves preparing one."""
    encoder = in_float32_on(encoder, "cpu")
    if exported and exported.exists():
        if graph := _open_exported(exported, encoder):
            graph.save()
            return graph
        logger.warning("%s: is damaged or was made for another model, so it is not used", exported)
    key = _key(encoder)
    if not (graph := OnnxEncoder.load(f"{key}-{FORMAT_VERSION}")):
        logger.info("Preparing the encoder for ONNX Runtime; this is needed once")
        graph = _prepare(encoder, tokenizer, key)
        graph.save()
    _check(graph)
    return graph


def export_onnx(model: Network) -> dict[str, float | str]:
    """Write the graph into the checkpoint's folder if it passes the check, and return the differences."""
    folder = Path(model.name_or_path)
    if model.config.encoder_config is None or not folder.is_dir():
        raise InputError(f"{folder}: only a local checkpoint with a transformer encoder can be exported")
    graph = _prepare(model.encoder, model.tokenizer, _key(model.encoder))
    errors = _check(graph)
    with atomic_write(folder / ONNX_NAME, "wb") as file:
        file.write(graph.graph)
    return {"file": str(folder / ONNX_NAME), **errors}


def _key(encoder: nn.Module) -> str:
    return fingerprint(used_weights(encoder), encoder.layers)


@torch.no_grad()
def _prepare(encoder: nn.Module, tokenizer: Any, key: str) -> OnnxEncoder:
    require_extra("onnx", "onnx")
    import onnx

    from scd_hf.inference.backends.onnx_graph import quantise, trace

    embeddings = _embeddings(encoder)
    sentences = [np.array(ids[:CHECKED_TOKENS]) for ids in tokenizer(CHECKED_TEXTS, verbose=False)["input_ids"]]
    input_ids, mask = map(torch.from_numpy, pad_ids(sentences, tokenizer.pad_token_id or 0))
    expected = encoder.eval()(input_ids, mask.long())[mask]

    def difference(graph: bytes) -> torch.Tensor:
        features = OnnxEncoder(graph, embeddings, key).packed_features(sentences, expected.shape[1])
        return torch.from_numpy(features) - expected

    try:
        graph = trace(encoder, torch.from_numpy(np.resize(sentences[0], (2, _longest_input(encoder)))))
        float_error = difference(graph).abs().max()
        graph = quantise(graph)
        int8_error = (difference(graph) / expected.std(0)).square().mean().sqrt()
    except Exception as error:  # Neither the exporter's errors nor ONNX Runtime's share a base class.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"The encoder cannot run in ONNX Runtime ({reason}); use --backend torch") from error

    # Messages of Protocol Buffers merge when they are joined, so the file can end in the checksum of all before it.
    metadata = {"format_version": FORMAT_VERSION, "encoder": key}
    metadata |= {"float32_max_error": float(float_error), "int8_relative_error": float(int8_error)}
    ending = onnx.ModelProto()
    onnx.helper.set_model_props(ending, {name: str(value) for name, value in metadata.items()})
    ending.metadata_props.add(key="checksum", value="0" * CHECKSUM_DIGITS)
    graph += ending.SerializeToString()[:-CHECKSUM_DIGITS]
    return OnnxEncoder(graph + _checksum(graph), embeddings, f"{key}-{FORMAT_VERSION}")


def _longest_input(encoder: nn.Module) -> int:
    """RoBERTa and its kin spend two of their positions on padding."""
    positions = getattr(encoder.transformer.config, "max_position_embeddings", None)
    return min(TRACED_TOKENS, positions - 2) if positions else TRACED_TOKENS


@torch.no_grad()
def _embeddings(encoder: nn.Module) -> np.ndarray:
    """By a call, since some models scale their table."""
    table = encoder.transformer.get_input_embeddings()
    return table(torch.arange(len(table.weight))).numpy()


def _check(graph: OnnxEncoder) -> dict[str, float]:
    errors = {name: float(graph.metadata[name]) for name in TOLERANCES}
    if not all(errors[name] <= tolerance for name, tolerance in TOLERANCES.items()):
        raise InputError(
            f"In ONNX Runtime, the encoder's features are off by {errors['float32_max_error']:.3g} in float32 and "
            f"{errors['int8_relative_error']:.0%} in int8; use --backend torch"
        )
    return errors


def _open_exported(path: Path, encoder: nn.Module) -> OnnxEncoder | None:
    """`None` unless the file is whole and was made from this encoder."""
    try:
        content = path.read_bytes()
        graph = OnnxEncoder(content, _embeddings(encoder), f"{_key(encoder)}-{_checksum(content).decode()}")
    except Exception:  # ONNX Runtime's errors share no base class.
        return None
    if graph.metadata.keys() == {"encoder"}:  # Format 1.
        return graph if graph.metadata["encoder"] == fingerprint(encoder) else None
    is_whole = content.endswith(_checksum(memoryview(content)[:-CHECKSUM_DIGITS]))
    return graph if is_whole and graph.metadata.get("encoder") == _key(encoder) else None


def _checksum(content: bytes | memoryview) -> bytes:
    return xxhash.xxh3_64_hexdigest(content).encode()
