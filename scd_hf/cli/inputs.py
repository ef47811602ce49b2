"""The flags of every command that reads files, and the records that they lead to."""

import argparse
import os
import shlex
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from scd_hf.cli.streams import is_distributed
from scd_hf.corpora import INPUT_FORMATS, read_records
from scd_hf.corpora.files.folders import names_in_folder
from scd_hf.corpora.rows.columns import NoTextColumnError
from scd_hf.corpora.rows.likely_columns import likely_columns
from scd_hf.errors import InputError
from scd_hf.records import Record

Paths = str | Sequence[str]
COLUMN_OPTIONS = {
    "text_column": "a table's column of text, unless it is named text or is the only one",
    "complaint_column": "a column in which everything is a complaint, such as cons",
    "praise_column": "a column in which everything is praise, such as pros",
}


def add_input(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "--input",
        required=required,
        nargs="+",
        action="extend",
        metavar="FILE",
        help="files or folders of texts in any known format; - is standard input",
    )
    add_input_options(parser)


def add_input_options(parser: argparse.ArgumentParser) -> None:
    for name, meaning in COLUMN_OPTIONS.items():
        parser.add_argument(f"--{name}", action="append", metavar="COLUMN", help=f"{meaning}; may be repeated")
    parser.add_argument("--encoding", help="such as cp1252, for files without a byte-order mark [utf-8]")
    parser.add_argument(
        "--input_format",
        choices=INPUT_FORMATS,
        metavar="FORMAT",
        help="where suffix and content do not tell: %(choices)s",
    )


def open_records(paths: Paths, options: argparse.Namespace, polarity: bool = False) -> Iterator[Record]:
    """The records of each path in turn. Reads the first now, so that a bad file is refused before a model is loaded."""
    paths = _listed(paths)
    if "-" in paths and is_distributed():
        raise InputError("Several processes cannot share standard input; name a file")
    for path in paths:
        if path != "-" and not os.path.exists(path):
            raise InputError(f"{path}: cannot be read (No such file or directory); check the path")
    keep_private(paths)
    how = {name: getattr(options, name) for name in (*COLUMN_OPTIONS, "encoding", "input_format")}
    records = chain.from_iterable(read_records(path, polarity=polarity, **how) for path in paths)
    return chain([next(records)], records)


def keep_private(paths: Paths) -> None:
    """From here to the command's end, each new file is as private as these."""
    os.umask(_current_umask() | _withheld_permissions(paths))


@contextmanager
def reading_inputs(arguments: Sequence[str], options: argparse.Namespace) -> Iterator[None]:
    """Around a whole command: suggests the flags that it lacks, and puts back the umask that `open_records` sets."""
    umask = _current_umask()
    try:
        yield
    except NoTextColumnError as error:
        flags = _suggested_flags(error, options)
        if not flags:
            raise
        raise InputError(f"{error}, as in: {shlex.join(['scd-hf', *arguments, *flags])}") from None
    finally:
        os.umask(umask)


def _suggested_flags(error: NoTextColumnError, options: argparse.Namespace) -> list[str]:
    """Empty if the user has named a column already, or if no column looks like text."""
    likely = list(likely_columns(error.rows))
    if error.wanted or not any(name in COLUMN_OPTIONS for name, _ in likely):
        return []
    is_report = hasattr(options, "date_column")
    flags = []
    for name, column in likely:
        if name in COLUMN_OPTIONS or (is_report and getattr(options, name) is None):
            flags += [f"--{name}={column}"] if column.startswith("-") else [f"--{name}", column]
    return flags


def input_files(paths: Paths) -> list[str]:
    """The paths, with all the files inside a folder in its place."""
    files: list[str] = []
    for path in _listed(paths):
        files += [os.path.join(path, name) for name in names_in_folder(Path(path))] if os.path.isdir(path) else [path]
    return files


def check_output(output: str | os.PathLike[str] | None, inputs: Paths, fix: str = "write to another file") -> None:
    """Refuse to write over an input, or to where the next run would read the output as input.

    An output that exists keeps its permissions when it is replaced, so it is made as private as the inputs here.
    """
    if output in (None, "-"):
        return
    output = Path(str(output))
    for path in _listed(inputs):
        if os.path.isdir(path) and output.resolve().is_relative_to(Path(path).resolve()):
            raise InputError(f"{output}: is inside the input folder {path}; write to another folder")
        if _is_same_file(output, path):
            raise InputError(f"{output}: is also the input, which would be lost; {fix}")
    if output.is_file() and (withheld := _withheld_permissions(inputs)):
        with suppress(PermissionError):  # It is another user's.
            output.chmod(stat.S_IMODE(output.stat().st_mode) & ~withheld)


def _current_umask() -> int:
    """It can only be read by setting it."""
    umask = os.umask(0o077)
    os.umask(umask)
    return umask


def _withheld_permissions(paths: Paths) -> int:
    """All the permissions of the group, and of others, if there is an input that they may not read."""
    withheld = 0
    for path in {*_listed(paths), *input_files(paths)}:
        with suppress(OSError, ValueError):  # As in `_is_same_file`.
            mode = os.stat(sys.stdin.fileno() if path == "-" else path).st_mode
            if stat.S_ISREG(mode) or stat.S_ISDIR(mode):
                if not mode & stat.S_IRGRP:
                    withheld |= stat.S_IRWXG
                if not mode & stat.S_IROTH:
                    withheld |= stat.S_IRWXO
    return withheld


def _is_same_file(output: Path, path: str) -> bool:
    try:
        return output.is_file() and os.path.samestat(
            output.stat(), os.stat(sys.stdin.fileno() if path == "-" else path)
        )
    except (OSError, ValueError):  # The input may not exist, and standard input may have no descriptor.
        return False


def _listed(paths: Paths) -> Sequence[str]:
    return [paths] if isinstance(paths, str) else paths
