"""Flags that several commands share."""

import argparse

from scd_hf.inference import AUTO, READY_MODELS
from scd_hf.inference.backends import BACKENDS

MODEL_HELP = f"{AUTO} (by the language), {', '.join(READY_MODELS)}, or a checkpoint's folder or Hub name"


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default=AUTO, metavar="M", help=f"{MODEL_HELP} [{AUTO}]")
    parser.add_argument("--backend", choices=BACKENDS, default="auto", help="[auto: the fastest here]")
    parser.add_argument("--device", help="such as cpu, cuda or cuda:1 [a GPU if there is one]")


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", metavar="FILE", help="by default, standard output")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
