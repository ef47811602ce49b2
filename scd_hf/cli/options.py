"""Flags that several commands share."""

import argparse
from dataclasses import fields
from typing import Any

from scd_hf.inference.backends import BACKENDS
from scd_hf.training.presets import DEFAULTS
from scd_hf.training.settings import Settings


def add_text_column(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--text_column", help="a table's column of text, unless it is named text or is the only one")


def add_polarity(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--polarity", action="store_true", help="keep the public corpora's POS, NEG and NEU as types")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="DIR", help="a checkpoint's folder or Hub name")
    parser.add_argument("--backend", choices=BACKENDS, default="torch", help="onnx needs scd-hf export first")


def add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--input", required=True, metavar="FILE", help="texts in any known format; - is standard input")
    add_text_column(parser)


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", metavar="FILE", help="by default, standard output")


def add_settings(parser: argparse.ArgumentParser, without: tuple[str, ...] = ()) -> None:
    group = parser.add_argument_group(
        "settings", "Each overrides the preset. The default preset's value is in brackets."
    )
    for entry in fields(Settings):
        if entry.name in without:
            continue
        default = {**DEFAULTS, "preset": "default", "method": "scd"}.get(entry.name)
        flag, text = f"--{entry.name}", entry.metadata["help"] + ("" if default is None else f" [{default}]")
        if entry.type is bool:
            group.add_argument(flag, action="store_true", default=None, help=text)
            group.add_argument(
                f"--no_{entry.name}", dest=entry.name, action="store_false", default=None, help="the opposite"
            )
        elif entry.type == list[int]:
            group.add_argument(flag, type=int, nargs="+", metavar="N", help=text)
        elif entry.type in (int, float):
            group.add_argument(flag, type=entry.type, metavar="N", help=text)
        else:
            group.add_argument(flag, choices=entry.metadata.get("choices"), help=text)


def given_settings(options: argparse.Namespace) -> dict[str, Any]:
    values = {entry.name: getattr(options, entry.name, None) for entry in fields(Settings)}
    settings = {name: value for name, value in values.items() if value is not None}
    Settings(**settings).check()
    return settings


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
