"""Write a model as an ordinary checkpoint, or put its encoder's graph for ONNX Runtime into its own folder."""

import argparse
from pathlib import Path

from scd_hf.cli.options import MODEL_HELP
from scd_hf.cli.streams import write_json
from scd_hf.errors import InputError, require_extra
from scd_hf.inference import AUTO, is_ready_model
from scd_hf.storage.run_folder import check_output_dir, drop_progress, publishing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default=AUTO, metavar="M", help=f"{MODEL_HELP} [{AUTO}: ready]")
    parser.add_argument("--output_dir", metavar="DIR", help="becomes a checkpoint for the stock pipeline and the Hub")
    parser.add_argument("--overwrite_output_dir", action="store_true", help="write even if it is not empty")


def run(options: argparse.Namespace) -> None:
    if options.output_dir:
        _write_checkpoint(options)
    elif is_ready_model(options.model):
        raise InputError(f"{options.model}: has no folder of its own; name one with --output_dir")
    else:
        _write_graph(options)


def _write_checkpoint(options: argparse.Namespace) -> None:
    check_output_dir(options.output_dir, overwrite=options.overwrite_output_dir, resume=False)
    from scd_hf.inference.loading import load_checkpoint

    model = load_checkpoint(options.model)
    with publishing(Path(options.output_dir)) as scratch:
        model.save_pretrained(scratch)
    drop_progress(Path(options.output_dir))
    write_json([{"folder": options.output_dir}])


def _write_graph(options: argparse.Namespace) -> None:
    require_extra("onnx", "onnx", "onnxruntime")
    from scd_hf.inference.backends.onnx_files import export_onnx
    from scd_hf.inference.loading import load_checkpoint

    write_json([export_onnx(load_checkpoint(options.model))])
