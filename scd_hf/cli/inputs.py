"""The flags of every command that reads files, and the records that they lead to."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from scd_hf.cli.streams import is_distributed
from scd_hf.corpora import INPUT_FORMATS, read_records
from scd_hf.corpora.files.folders import names_in_folder
from scd_hf.errors import InputError
from scd_hf.records import Record

Paths = str | Sequence[str]


def add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--input",
        required=True,
        nargs="+",
        action="extend",
        metavar="FILE",
        help="files or folders of texts in any known format; - is standard input",
    )
    add_input_options(parser)


def add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--text_column", help="a table's column of text, unless it is named text or is the only one")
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
    how = {"text_column": options.text_column, "encoding": options.encoding, "input_format": options.input_format}
    records = chain.from_iterable(read_records(path, polarity=polarity, **how) for path in paths)
    return chain([next(records)], records)


def input_files(paths: Paths) -> list[str]:
    """The paths, with all the files inside a folder in its place."""
    files: list[str] = []
    for path in _listed(paths):
        files += [os.path.join(path, name) for name in names_in_folder(Path(path))] if os.path.isdir(path) else [path]
    return files


def check_output(output: str | os.PathLike[str] | None, inputs: Paths) -> None:
    """Refuse to write over an input, or to where the next run would read the output as input."""
    if output in (None, "-"):
        return
    output = Path(str(output))
    for path in _listed(inputs):
        if os.path.isdir(path) and output.resolve().is_relative_to(Path(path).resolve()):
            raise InputError(f"{output}: is inside the input folder {path}; write to another folder")
        if _is_same_file(output, path):
            raise InputError(f"{output}: is also the input, which would be lost; write to another file")


def _is_same_file(output: Path, path: str) -> bool:
    try:
        return output.is_file() and os.path.samestat(
            output.stat(), os.stat(sys.stdin.fileno() if path == "-" else path)
        )
    except (OSError, ValueError):  # The input may not exist, and standard input may have no descriptor.
        return False


def _listed(paths: Paths) -> Sequence[str]:
    return [paths] if isinstance(paths, str) else paths
