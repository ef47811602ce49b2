"""The `scd-hf` command. It parses, calls and prints; each command imports what it needs only when it runs."""

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from scd_hf.cli import benchmark, convert, download, evaluate, export, predict, report, suggest, train
from scd_hf.cli.streams import is_main_process
from scd_hf.errors import InputError

COMMANDS = (train, predict, evaluate, report, suggest, convert, download, export, benchmark)


def main(argv: Sequence[str] | None = None) -> int:
    # On a CPU, torch would keep a kernel for each of 1,024 batch shapes, so memory would climb with the input.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
    try:
        options = _parser().parse_args(argv)
        _set_up_streams()
        options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python's last flush would complain.
        return 0
    except InputError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename or 'A file'} could not be read or written: {error.strerror or error}")
    except KeyboardInterrupt:
        _fail("interrupted")
        return 128 + signal.SIGINT
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, as for any other bad input: the usage of `train` would bury it."""
        raise InputError(f"{message}; see {self.prog} --help")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="scd-hf", description="Find what reviews talk about, in a domain without labels.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        summary = command.__doc__
        subparser = commands.add_parser(
            command.__name__.rpartition(".")[2], help=summary, description=summary, allow_abbrev=False
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def _set_up_streams() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "0" if sys.stderr.isatty() else "1")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("scd_hf").setLevel(logging.INFO if is_main_process() else logging.ERROR)


def _fail(message: str) -> int:
    print("scd-hf: error:", " ".join(message.splitlines()), file=sys.stderr)
    return 1
