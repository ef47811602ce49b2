"""The ways to run a model, behind one argument. Only their names are here, so that `--help` imports no library."""

BACKENDS = ("auto", "torch", "float32", "bf16", "onnx")
