"""Which files of a folder or zip are input."""

import logging
from collections.abc import Container, Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from scd_hf.corpora.files.input_file import format_suffix

logger = logging.getLogger(__name__)

LEFT_BY_SYSTEMS = (".", "~$", "__MACOSX", "_SUCCESS", "_temporary", "_started_", "_committed_")
NOTES_FOR_PEOPLE = {"readme", "license", "licence", "credits"}


def names_in_folder(folder: Path) -> list[str]:
    """All files at any depth, relative to the folder."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def partition_columns(name: str) -> dict[str, str | None]:
    """Spark keeps a column by which it partitions Parquet files only in their paths: `shop=Elm/part-0.parquet`."""
    folders = PurePosixPath(name).parent.parts if format_suffix(name) == ".parquet" else ()
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    return {column: None if value == "__HIVE_DEFAULT_PARTITION__" else value for column, value in pairs}


def input_names(container: str, names: Iterable[str], suffixes: Container[str] | None) -> list[str]:
    """Those with one of the suffixes, if any are given. A warning names the rest, except what systems leave behind."""
    chosen: list[str] = []
    others: list[str] = []
    for name in sorted(names):
        path = PurePosixPath(name)
        if name.endswith("/") or any(part.startswith(LEFT_BY_SYSTEMS) for part in path.parts):
            continue
        is_input = path.stem.lower() not in NOTES_FOR_PEOPLE and (suffixes is None or format_suffix(name) in suffixes)
        (chosen if is_input else others).append(name)
    if others:
        logger.warning(
            "%s: passing over %s%s; name such a file itself to have it read",
            container,
            ", ".join(map(repr, others[:5])),
            f" and {len(others) - 5} more" if others[5:] else "",
        )
    return chosen
