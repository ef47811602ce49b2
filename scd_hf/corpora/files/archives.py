"""Zip archives, checked before anything is unpacked."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PureWindowsPath
from typing import BinaryIO

from scd_hf.corpora.limits import (
    MAX_ARCHIVE_MEMBERS,
    MAX_PACKING_RATIO,
    MAX_RECORD_CHARACTERS,
    MAX_UNPACKED_BYTES,
    check_document_size,
)
from scd_hf.errors import InputError


@contextmanager
def open_archive(file: BinaryIO, name: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            _check_members(archive.infolist(), name)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise InputError(
            f"{name}: damaged, or not the zip or xlsx file that it is named as ({error}); save it again"
        ) from None


def read_member(archive: zipfile.ZipFile, path: str, name: str) -> bytes:
    size = archive.getinfo(path).file_size
    check_document_size(size, f"{name}, {path}")
    with archive.open(path) as member:
        return member.read(size)  # Without a size, zipfile would inflate the whole stream before cutting it.


def _check_members(members: list[zipfile.ZipInfo], name: str) -> None:
    # The declared sizes can be trusted: zipfile hands out no more than a member declares.
    if len(members) > MAX_ARCHIVE_MEMBERS or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name}: unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MiB or "
            f"{MAX_ARCHIVE_MEMBERS:,} files; split it, or save a sheet as CSV"
        )
    for member in members:
        path = PureWindowsPath(member.filename)  # Knows both kinds of slash, and drives.
        if path.anchor or ".." in path.parts:
            raise InputError(f"{name}: the path {member.filename!r} leaves the archive's folder; pack it without that")
        if member.file_size > max(MAX_PACKING_RATIO * member.compress_size, 16 * MAX_RECORD_CHARACTERS):
            raise InputError(
                f"{name}: {member.filename!r} is packed past the limit of {MAX_PACKING_RATIO} to 1, like a zip bomb; "
                "unpack it, or save the sheet as CSV"
            )
        is_encrypted = member.flag_bits & 1
        if is_encrypted or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(
                f"{name}: {member.filename!r} is encrypted or unusually compressed; pack it as a plain zip"
            )
