"""From a back end's name to a model that is ready to run."""

import logging
from typing import TYPE_CHECKING

from scd_hf.errors import InputError, require_extra
from scd_hf.inference.backends import BACKENDS, has_onnx
from scd_hf.inference.backends.base import Backend

if TYPE_CHECKING:
    from scd_hf.modeling.network import Network

logger = logging.getLogger(__name__)

# Below this many weights in its linear layers, an encoder is not what takes the time.
MIN_WEIGHTS_FOR_ONNX = 1_000_000


def check_backend(name: str) -> None:
    if name not in BACKENDS:
        raise InputError(f"Unknown backend {name!r}; choose from {', '.join(BACKENDS)}")
    if name == "onnx":
        require_extra("onnx", "onnxruntime")


def open_backend(model: "Network", name: str) -> Backend:
    from scd_hf.inference.backends.torch_backend import TorchBackend
    from scd_hf.inference.backends.weights import linear_weights

    check_backend(name)
    if name == "onnx":
        return _onnx(model)
    may_be_onnx = name == "auto" and has_onnx() and model.device.type == "cpu"
    if may_be_onnx and linear_weights(model.encoder) >= MIN_WEIGHTS_FOR_ONNX:
        try:
            return _onnx(model)
        except InputError as error:
            logger.warning("Tagging in float32 instead. %s", error)
    return TorchBackend(model, name)


def _onnx(model: "Network") -> Backend:
    from scd_hf.inference.backends.onnx_backend import OnnxBackend

    if model.config.encoder_config is None:
        raise InputError("This model reads word vectors, which need no ONNX Runtime; leave out --backend onnx")
    return OnnxBackend.of(model)
