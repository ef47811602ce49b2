"""The ways to run the encoder."""

BACKENDS = ("torch", "bf16", "onnx")
