"""Prepare an encoder's graph once, and keep it: in the cache under the encoder's fingerprint, or in a checkpoint."""

import logging
from operator import methodcaller
from pathlib import Path

import torch
import xxhash

from scd_hf.errors import InputError, require_extra
from scd_hf.inference.backends.onnx_encoder import OnnxEncoder
from scd_hf.inference.backends.weights import used_weights
from scd_hf.inference.windows import cut_windows, pad
from scd_hf.modeling.network import Network
from scd_hf.storage.cache import keep, mark_used
from scd_hf.storage.files import atomic_write, cache_root
from scd_hf.storage.fingerprints import fingerprint

logger = logging.getLogger(__name__)

ONNX_NAME = "encoder-int8.onnx"
# Format 1 has only the encoder's fingerprint in its metadata.
FORMAT_VERSION = 2
CACHED_GRAPHS = 8
# The graph is traced on one batch and checked on others, of other shapes.
TRACED_TEXTS = ["The soup was cold.", "Fine."]
CHECKED_TEXTS = [
    "The battery life is great, but the screen scratches far too easily and the charger broke within a week.",
    "Our waiter was friendly and the fresh pasta came quickly.",
    "Support never answered.",
]
# The greatest difference in a feature before rounding to 8 bits; after it, the typical one over the feature's spread.
TOLERANCES = {"float32_max_error": 1e-2, "int8_relative_error": 0.2}
CHECKSUM_DIGITS = 16


def load_onnx_encoder(model: Network) -> OnnxEncoder:
    key = _key(model)
    exported = Path(model.name_or_path) / ONNX_NAME
    if model.name_or_path and exported.exists():
        if encoder := _open(exported, model, key):
            return encoder
        logger.warning("%s: is damaged or was made for another model, so it is not used", exported)

    cached = cache_root() / "onnx" / f"{key}-{FORMAT_VERSION}.onnx"
    if encoder := _open(cached, model, key):
        mark_used(cached)
    else:
        logger.info("Preparing the encoder for ONNX Runtime; this is needed once")
        encoder = _prepare(model, key)
        keep(cached, methodcaller("write", encoder.graph), CACHED_GRAPHS)
    _check(encoder)
    return encoder


def export_onnx(model: Network) -> dict[str, float | str]:
    """Write the graph into the checkpoint's folder if it passes the check, and return the differences."""
    folder = Path(model.name_or_path)
    if model.config.encoder_config is None or not folder.is_dir():
        raise InputError(f"{folder}: only a local checkpoint with a transformer encoder can be exported")
    encoder = _prepare(model, _key(model))
    errors = _check(encoder)
    with atomic_write(folder / ONNX_NAME, "wb") as file:
        file.write(encoder.graph)
    return {"file": str(folder / ONNX_NAME), **errors}


def _key(model: Network) -> str:
    return fingerprint(used_weights(model.encoder), model.config.encoder_layers)


def _prepare(model: Network, key: str) -> OnnxEncoder:
    require_extra("onnx", "onnx")
    import onnx

    from scd_hf.inference.backends.onnx_graph import quantise, trace

    def inputs(texts: list[str]) -> dict[str, torch.Tensor]:
        return pad(cut_windows(model, [{"text": text} for text in texts]), model)

    def features(encoder: torch.nn.Module) -> torch.Tensor:
        checked = inputs(CHECKED_TEXTS)
        with torch.no_grad():
            return model.word_layout(**checked).pool(encoder.eval()(**checked))

    expected = features(model.encoder)
    try:
        graph = trace(model.encoder, **inputs(TRACED_TEXTS))
        float_error = (features(_stand_in(graph, model)) - expected).abs().max()
        graph = quantise(graph)
        int8_error = ((features(_stand_in(graph, model)) - expected) / expected.std(0)).square().mean().sqrt()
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
    return _stand_in(graph + _checksum(graph), model)


def _stand_in(graph: bytes, model: Network) -> OnnxEncoder:
    return OnnxEncoder(graph, model.encoder.transformer.get_input_embeddings(), model.config.feature_size)


def _check(encoder: OnnxEncoder) -> dict[str, float]:
    errors = {name: float(encoder.metadata[name]) for name in TOLERANCES}
    if not all(errors[name] <= tolerance for name, tolerance in TOLERANCES.items()):
        raise InputError(
            f"In ONNX Runtime, the encoder's features are off by {errors['float32_max_error']:.3g} in float32 and "
            f"{errors['int8_relative_error']:.0%} in int8; use --backend torch"
        )
    return errors


def _open(path: Path, model: Network, key: str) -> OnnxEncoder | None:
    """`None` unless the file is whole and was made from this encoder."""
    try:
        encoder = _stand_in(path.read_bytes(), model)
    except Exception:  # ONNX Runtime's errors share no base class.
        return None
    if encoder.metadata.keys() == {"encoder"}:
        return encoder if encoder.metadata["encoder"] == fingerprint(model.encoder) else None
    is_whole = encoder.graph.endswith(_checksum(memoryview(encoder.graph)[:-CHECKSUM_DIGITS]))
    fits = encoder.metadata.get("encoder") == key and encoder.metadata.get("format_version") == str(FORMAT_VERSION)
    return encoder if is_whole and fits else None


def _checksum(content: bytes | memoryview) -> bytes:
    return xxhash.xxh3_64_hexdigest(content).encode()
