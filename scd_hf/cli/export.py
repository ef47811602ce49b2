"""Write a checkpoint's encoder for ONNX Runtime in 8 bits, check its logits, and so enable --backend onnx."""

import argparse

from scd_hf.cli.streams import write_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="DIR", help="a checkpoint's folder, where the file goes")


def run(options: argparse.Namespace) -> None:
    from scd_hf.inference.loading import load_checkpoint
    from scd_hf.inference.onnx_backend import export_onnx

    write_json([export_onnx(load_checkpoint(options.model))])
