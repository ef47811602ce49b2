"""The ways to run a model, behind one argument. This file imports no library, so that `--help` is instant."""

from importlib.util import find_spec

BACKENDS = ("auto", "torch", "float32", "bf16", "onnx")


def has_onnx() -> bool:
    return all(map(find_spec, ("onnx", "onnxruntime")))
