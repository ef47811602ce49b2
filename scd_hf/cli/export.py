"""Put the encoder's graph for ONNX Runtime into a checkpoint, so that no machine has to prepare it."""

import argparse

from scd_hf.cli.streams import write_json
from scd_hf.errors import require_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="DIR", help="a checkpoint's folder, where the file goes")


def run(options: argparse.Namespace) -> None:
    require_extra("onnx", "onnx", "onnxruntime")
    from scd_hf.inference.backends.onnx_files import export_onnx
    from scd_hf.inference.loading import load_checkpoint

    write_json([export_onnx(load_checkpoint(options.model))])
