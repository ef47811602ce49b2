"""How a corpus's file is made from what was downloaded."""

import csv
import io
import zipfile
from collections.abc import Callable
from itertools import compress
from pathlib import PurePosixPath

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


RECIPES: dict[str, Callable[[str, list[bytes]], bytes]] = {
    "copy": _copy,
    "unzip": _unzip,
    "flatten": _flatten,
    "interleave": _interleave,
    "anonymise": _anonymise,
}
