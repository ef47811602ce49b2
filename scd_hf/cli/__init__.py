"""The `scd-hf` command. It parses, calls and prints; each command imports what it needs only when it runs."""

import argparse
import gc
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from scd_hf.cli import benchmark, convert, download, evaluate, export, label, predict, report, suggest, train
from scd_hf.cli.inputs import reading_inputs
from scd_hf.cli.streams import STANDARD_OUTPUT, is_main_process
from scd_hf.errors import InputError
from scd_hf.storage.files import naming_a_full_disk

COMMANDS = (report, predict, train, label, suggest, evaluate, convert, download, export, benchmark)


def main(argv: Sequence[str] | None = None) -> int:
    # On a CPU, torch would keep a kernel for each of 1,024 batch shapes, so memory would climb with the input.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
    # After each product, NumPy's threads would spin for a while, on the cores that the encoder needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Importing PyTorch makes a million objects that stay. To search them often costs seconds.
    gc.set_threshold(100_000)
    try:
        _set_up_streams()  # First, since a Windows code page lacks letters of the help.
        options = _parser().parse_args(argv)
        with _unwinding_on_signals(), reading_inputs(sys.argv[1:] if argv is None else argv, options):
            options.run(options)
        with naming_a_full_disk(STANDARD_OUTPUT):
            sys.stdout.flush()
    except BrokenPipeError:
        _discard_output()
        return 0
    except InputError as error:
        return _fail(str(error))
    except OSError as error:
        if error.filename == STANDARD_OUTPUT:
            _discard_output()
        return _fail(f"{error.filename or 'A file'} could not be read or written: {error.strerror or error}")
    except KeyboardInterrupt as interrupt:
        _fail("interrupted")
        return 128 + (interrupt.args[0] if interrupt.args else signal.SIGINT)
    return 0


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """A `kill`, or a closed terminal, ends the command as Ctrl-C does: every `finally` runs, and tidies up."""

    def interrupt(number: int, _: object) -> NoReturn:
        raise KeyboardInterrupt(number)

    known = (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name))
    is_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [number for number in known if is_main_thread and signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _discard_output() -> None:
    """Or Python's last flush would fail again, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, as for any other bad input: the usage of `train` would bury it."""
        raise InputError(f"{message}; see {self.prog} --help")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="scd-hf", description="Find what reviewers praise and complain about, in any domain.")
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
