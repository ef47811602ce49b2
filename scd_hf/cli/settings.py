"""The settings of a run, as flags."""

import argparse
from dataclasses import fields
from typing import Any

from scd_hf.training.presets import DEFAULTS
from scd_hf.training.settings import Settings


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
