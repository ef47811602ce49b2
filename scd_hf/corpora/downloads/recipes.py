"""How a corpus's file is made from what was downloaded."""

import csv
import io
import json
import zipfile
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, zip_longest
from pathlib import PurePosixPath
from typing import Any

from scd_hf.corpora.files.archives import open_archive, read_member

UNLABELLED_BYTES = 3_000_000
AUTHOR_COLUMNS = ("link", "author", "author_country")


def members_of(content: bytes, name: str) -> dict[str, bytes]:
    with open_archive(io.BytesIO(content), name) as archive:
        return {path: read_member(archive, path, name) for path in archive.namelist() if not path.endswith("/")}


def _copy(name: str, origins: list[bytes]) -> bytes:
    return origins[0]


def _unzip(name: str, origins: list[bytes]) -> bytes:
    members = members_of(origins[0], f"the download that holds {name}")
    return next((data for path, data in members.items() if PurePosixPath(path).name == name), b"")


def _flatten(name: str, origins: list[bytes]) -> bytes:
    """One zip in place of a zip of zips, without the annotation program's guides and display sheets."""
    members: dict[str, bytes] = {}
    for path, data in members_of(origins[0], f"the download of {name}").items():
        if path.endswith(".zip"):
            inner = {PurePosixPath(path).parent / member: part for member, part in members_of(data, path).items()}
            members |= {str(member): part for member, part in inner.items() if "style" not in member.parts}
        elif PurePosixPath(path).name in ("ReadMe.txt", "Manual.doc"):
            members[path] = data
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in members.items():
            archive.writestr(path, data)
    return content.getvalue()


def _interleave(name: str, origins: list[bytes]) -> bytes:
    """Lines from the negative and the positive reviews in turn, up to a size."""
    lines = ([line + b"\n" for line in origin.split(b"\n") if line.strip()] for origin in origins)
    content = bytearray()
    for pair in map(b"".join, zip(*lines, strict=False)):
        if len(content) + len(pair) > UNLABELLED_BYTES:
            break
        content += pair
    return bytes(content)


def _anonymise(name: str, origins: list[bytes]) -> bytes:
    """A table without the columns that tell who wrote a review."""
    rows = list(csv.reader(io.StringIO(origins[0].decode(errors="replace"), newline="")))
    kept = [column not in AUTHOR_COLUMNS for column in next(iter(rows), [])]
    content = io.StringIO()
    csv.writer(content).writerows(compress(row, kept) for row in rows)
    return content.getvalue().encode()


def _join(
    name: str, origins: list[bytes], *, form: str, columns: list[str], groups: Sequence[str] = (), distinct: str = ""
) -> bytes:
    """One CSV file of some columns of several tables, which leaves out the ids and the reviewers' names.

    `groups` has the first column's value for each table. Of rows with the same `distinct` cell, only the first is
    kept, and not even that in a table whose group is empty.
    """
    content, seen = io.StringIO(), {None, ""}
    writer = csv.DictWriter(content, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for origin, group in zip_longest(origins, groups):
        for row in _table_rows(origin, form):
            is_repeat = bool(distinct) and row.get(distinct) in seen
            if group != "" and not is_repeat:
                cells = {key: int(cell) if isinstance(cell, float) else cell for key, cell in row.items()}  # Ratings.
                writer.writerow(cells | ({columns[0]: group} if group else {}))
            seen.add(row.get(distinct))
    return content.getvalue().encode()


def _table_rows(content: bytes, form: str) -> Iterator[dict[Any, Any]]:
    if form == "xlsx":
        import openpyxl

        header, *rows = openpyxl.load_workbook(io.BytesIO(content), read_only=True).worksheets[0].values
        return (dict(zip(header, row, strict=False)) for row in rows)
    if form == "jsonl":
        return map(json.loads, content.splitlines())
    return csv.DictReader(io.StringIO(content.decode(), newline=""), delimiter="\t" if form == "tsv" else ",")


RECIPES: dict[str, Callable[..., bytes]] = {
    "copy": _copy,
    "unzip": _unzip,
    "flatten": _flatten,
    "interleave": _interleave,
    "anonymise": _anonymise,
    "join": _join,
}
