"""Which files we wrote and nobody has edited since, so that nothing is lost when they are replaced.

Such a file still has the checksum that it was written with. The cache keeps that by the file's path. A page also lists
its own and its tables' in its last line, so they are known in a copy of their folder, or once the cache is gone.
"""

import hashlib
import json
import os
import re
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path

from scd_hf.errors import InputError
from scd_hf.storage.files import atomic_write, cache_root
from scd_hf.storage.migrations import is_earlier_page

_LIST = "<!-- scd-hf checksums 1 {} -->\n"
_LIST_PATTERN = re.compile(rb"<!-- scd-hf checksums 1 (\{[^\n]*\}) -->\n")


def checksum(path: str | os.PathLike[str]) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remember(path: Path, written_checksum: str) -> None:
    with suppress(InputError, OSError), atomic_write(_note(path)) as file:
        file.write(written_checksum)


def remembered(path: Path) -> str | None:
    """The checksum of what we last wrote to `path`."""
    try:
        return _note(path).read_text(errors="replace")
    except OSError:
        return None


def is_unedited(path: Path, listed: Container[str] = ()) -> bool:
    """`listed` are the checksums that a page gives for this file."""
    current = checksum(path)
    return current in listed or current == remembered(path)


def with_checksums(page: str, of_tables: Mapping[str, str]) -> str:
    """The page with its list. Tables are listed by their kind, so the files may be renamed together."""
    checksums = {**of_tables, "page": hashlib.sha256(page.encode()).hexdigest()}
    return page + _LIST.format(json.dumps(checksums, sort_keys=True))


def listed_checksums(page: Path) -> dict[str, str]:
    """Empty if there is no such page, or it has no list."""
    return _split(page.read_bytes())[1] if page.is_file() else {}


def is_from_earlier_version(page: Path) -> bool:
    return page.is_file() and not listed_checksums(page) and is_earlier_page(page.read_bytes())


def check_page(page: Path) -> None:
    """Refuse to replace a page that someone else wrote, or that was edited."""
    if not page.is_file() or not page.stat().st_size or is_from_earlier_version(page):
        return
    content, checksums = _split(page.read_bytes())
    if hashlib.sha256(content).hexdigest() != checksums.get("page"):
        fault = "has been edited" if checksums else "is not a page that scd-hf wrote"
        raise InputError(f"{page}: {fault}, and would be replaced; move it away, or give the new page another name")


def _split(page: bytes) -> tuple[bytes, dict[str, str]]:
    """A page without its list, and the list."""
    if match := _LIST_PATTERN.search(page):
        with suppress(ValueError):
            return page[: match.start()] + page[match.end() :], json.loads(match[1])
    return page, {}


def _note(path: Path) -> Path:
    return cache_root() / "outputs" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
