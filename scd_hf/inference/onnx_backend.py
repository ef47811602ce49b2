"""The encoder in ONNX Runtime with 8-bit weights. It is nearly all of the work; the tagger stays in PyTorch."""

import copy
import logging
import tempfile
import warnings
from pathlib import Path

import torch
from torch import nn

from scd_hf.errors import InputError, require_extra
from scd_hf.inference.windows import cut_windows, pad
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.storage.files import atomic_write
from scd_hf.storage.fingerprints import fingerprint

ONNX_NAME = "encoder-int8.onnx"
INPUTS = ["input_ids", "attention_mask"]
# The graph is traced on one batch and checked on another, of another shape.
TRACED_TEXTS = ["The soup was cold.", "Fine."]
CHECKED_TEXTS = [
    "The battery life is great, but the screen scratches far too easily and the charger broke within a week.",
    "Our waiter was friendly and the fresh pasta came quickly.",
    "Support never answered.",
]
# The greatest difference in a logit before rounding to 8 bits; after it, the mean difference over the logits' spread.
FLOAT_TOLERANCE = 1e-2
INT8_TOLERANCE = 0.15


class OnnxEncoder(nn.Module):
    def __init__(self, path: Path) -> None:
        super().__init__()
        require_extra("onnx", "onnxruntime")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.add_session_config_entry("session.force_spinning_stop", "1")  # PyTorch needs the cores next.
        try:
            self.session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise InputError(f"{path}: is missing or damaged; run scd-hf export --model {path.parent}") from error

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        inputs = dict(zip(INPUTS, (input_ids.numpy(), attention_mask.numpy()), strict=True))
        return torch.from_numpy(self.session.run(None, inputs)[0])


def with_onnx_encoder(model: ScdForTokenClassification) -> ScdForTokenClassification:
    path = Path(model.name_or_path) / ONNX_NAME
    encoder = OnnxEncoder(path)
    if encoder.session.get_modelmeta().custom_metadata_map.get("encoder") != fingerprint(model.encoder):
        raise InputError(f"{path}: was made from another model; run scd-hf export --model {path.parent} again")
    return _with_encoder(model, encoder)


def export_onnx(model: ScdForTokenClassification) -> dict[str, float | str]:
    """Write the file into the checkpoint's folder if its logits pass the check, and return the differences."""
    require_extra("onnx", "onnx", "onnxruntime")
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    folder = Path(model.name_or_path)
    if model.config.encoder_config is None or not folder.is_dir():
        raise InputError(f"{folder}: only a local checkpoint with a transformer encoder can be exported")
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        exact, rounded = Path(scratch, "float32.onnx"), Path(scratch, "int8.onnx")
        warnings.simplefilter("ignore")  # The tracer warns of what the check below tests.
        axes = {name: {0: "sentences", 1: "pieces"} for name in (*INPUTS, "features")}
        example = tuple(_inputs(model, TRACED_TEXTS).values())
        names = {"input_names": INPUTS, "output_names": ["features"], "dynamic_axes": axes}
        torch.onnx.export(model.encoder.eval(), example, exact, dynamo=False, opset_version=20, **names)
        logging.disable(logging.WARNING)
        try:
            quantize_dynamic(exact, rounded, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)

        expected = _logits(model)
        float_error = float((_logits(_with_encoder(model, OnnxEncoder(exact))) - expected).abs().max())
        int8_error = float(
            (_logits(_with_encoder(model, OnnxEncoder(rounded))) - expected).abs().mean() / expected.std()
        )
        if not (float_error <= FLOAT_TOLERANCE and int8_error <= INT8_TOLERANCE):
            raise InputError(
                f"{folder}: the exported logits are off by {float_error:.3g} in float32 and {int8_error:.0%} in int8, "
                "so no file was written; use the torch backend with this encoder"
            )
        graph = onnx.load(rounded)
    onnx.helper.set_model_props(graph, {"encoder": fingerprint(model.encoder)})
    with atomic_write(folder / ONNX_NAME, "wb") as file:
        file.write(graph.SerializeToString())
    return {"file": str(folder / ONNX_NAME), "float32_max_error": float_error, "int8_relative_error": int8_error}


def _with_encoder(model: ScdForTokenClassification, encoder: nn.Module) -> ScdForTokenClassification:
    return copy.deepcopy(model, {id(model.encoder): encoder, id(model.tokenizer): model.tokenizer})


def _inputs(model: ScdForTokenClassification, texts: list[str]) -> dict[str, torch.Tensor]:
    return pad(cut_windows(model, [{"text": text} for text in texts]), model)


def _logits(model: ScdForTokenClassification) -> torch.Tensor:
    with torch.no_grad():
        return model.eval()(**_inputs(model, CHECKED_TEXTS)).word_logits
