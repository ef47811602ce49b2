"""Which files of a folder or zip are input."""

import logging
from collections.abc import Container, Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from scd_hf.corpora.files.input_file import format_suffix
from scd_hf.errors import InputError

logger = logging.getLogger(__name__)

LEFT_BY_SYSTEMS = (".", "~$", "__MACOSX", "_SUCCESS", "_temporary", "_started_", "_committed_")
NOTES_FOR_PEOPLE = {"readme", "license", "licence", "credits"}
# Every version of the report writes these two, among others, beside its page.
REPORT_TABLES = (".topics.csv", ".grouping.csv")


def names_in_folder(folder: Path) -> list[str]:
    """All files at any depth, relative to the folder."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def partition_columns(name: str) -> dict[str, str | None]:
    """Spark keeps a column by which it partitions Parquet files only in their paths: `shop=Elm/part-0.parquet`."""
    folders = PurePosixPath(name).parent.parts if format_suffix(name) == ".parquet" else ()
    columns: dict[str, str | None] = {}
    for folder in folders:
        if "=" in folder:
            column, value = map(unquote, folder.split("=", 1))
            columns[column] = None if value == "__HIVE_DEFAULT_PARTITION__" else value
    return columns


def input_names(container: str, names: Iterable[str], suffixes: Container[str] | None) -> list[str]:
    """Choose the files to read, and warn of the others. What systems leave behind is skipped without a warning.

    `container` is the name of the folder or zip, for messages. `suffixes` is None if the user has named the format,
    and then a file may have any suffix.
    """
    chosen: list[str] = []
    others: list[str] = []
    for name in sorted(names):
        path = PurePosixPath(name)
        if name.endswith("/") or any(part.startswith(LEFT_BY_SYSTEMS) for part in path.parts):
            continue
        is_input = path.stem.lower() not in NOTES_FOR_PEOPLE and (suffixes is None or format_suffix(name) in suffixes)
        (chosen if is_input else others).append(name)
    _refuse_a_report(container, chosen)
    if suffixes is not None:
        _refuse_notes_beside_tables(container, chosen)
    if others:
        logger.warning(
            "%s: passing over %s%s; name such a file itself to have it read",
            container,
            ", ".join(map(repr, others[:5])),
            f" and {len(others) - 5} more" if others[5:] else "",
        )
    return chosen


def _refuse_a_report(container: str, names: list[str]) -> None:
    stems_by_table = [{name.removesuffix(end) for name in names if name.endswith(end)} for end in REPORT_TABLES]
    if stems := set.intersection(*stems_by_table):
        raise InputError(
            f"{container}: holds the tables of a report ({min(stems)}.*.csv), which are no reviews; "
            "move the report to another folder, or name the files of reviews themselves"
        )


def _refuse_notes_beside_tables(container: str, names: list[str]) -> None:
    """Refuse a .txt file among files of other formats. If it held notes, they would be read as reviews unnoticed."""
    texts = [name for name in names if format_suffix(name) == ".txt"]
    others = [name for name in names if format_suffix(name) != ".txt"]
    if texts and others:
        raise InputError(
            f"{container}: holds {texts[0]!r} beside files such as {others[0]!r}, and it may be notes or reviews; "
            "move it away, or name each file of reviews itself"
        )
