"""The settings of a run, as flags."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import Field, fields
from typing import Any

from scd_hf.training.presets import DEFAULTS
from scd_hf.training.settings import Settings

EVERYDAY = ("preset", "method", "encoder")


def add_settings(
    parser: argparse.ArgumentParser, without: Sequence[str] = (), research: Sequence[argparse.Action] = ()
) -> None:
    """Only `--help-all` shows the research settings, and the command's own `research` flags."""
    group = parser.add_argument_group("settings", "Each overrides the preset. The default's value is in brackets.")
    actions = [action for entry in fields(Settings) if entry.name not in without for action in _add_flags(group, entry)]
    hidden = [(action, action.help) for action in (*research, *actions) if action.dest not in EVERYDAY]
    for action, _ in hidden:
        action.help = argparse.SUPPRESS

    class HelpAll(argparse.Action):
        def __call__(self, *arguments: Any, **options: Any) -> None:
            for action, text in hidden:
                action.help = text
            parser.print_help()
            parser.exit()

    group.add_argument("--help-all", action=HelpAll, nargs=0, help="show the research settings too")


def _add_flags(group: Any, entry: Field[Any]) -> Iterator[argparse.Action]:
    default = {**DEFAULTS, "preset": "default"}.get(entry.name)
    flag, text = f"--{entry.name}", entry.metadata["help"] + ("" if default is None else f" [{default}]")
    if entry.type is bool:
        yield group.add_argument(flag, action="store_true", default=None, help=text)
        yield group.add_argument(
            f"--no_{entry.name}", dest=entry.name, action="store_false", default=None, help="the opposite"
        )
    elif entry.type == list[int]:
        yield group.add_argument(flag, type=int, nargs="+", metavar="N", help=text)
    elif entry.type in (int, float):
        yield group.add_argument(flag, type=entry.type, metavar="N", help=text)
    else:
        yield group.add_argument(flag, choices=entry.metadata.get("choices"), help=text)


def given_settings(options: argparse.Namespace) -> dict[str, Any]:
    values = {entry.name: getattr(options, entry.name, None) for entry in fields(Settings)}
    settings = {name: value for name, value in values.items() if value is not None}
    Settings(**settings).check()
    return settings
