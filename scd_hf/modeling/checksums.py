"""A checksum in the header of a safetensors file. Without one, overwritten weights load as well as any others."""

import json
import shutil
import zlib
from pathlib import Path
from typing import Any, BinaryIO

_CHUNK = 2**20
_LONGEST_HEADER = 100_000_000  # as in the format's own reader


def add_checksum(path: Path) -> None:
    """The file is written anew, and so gets the usual mode: safetensors lets only its owner read it."""
    sealed = path.with_name(f".{path.name}.tmp")
    try:
        with path.open("rb") as old, sealed.open("wb") as new:
            header, start = _read_header(old), old.tell()
            header.setdefault("__metadata__", {})["crc32"] = _checksum(old)
            encoded = json.dumps(header).encode()
            encoded += b" " * (-len(encoded) % 8)
            new.write(len(encoded).to_bytes(8, "little") + encoded)
            old.seek(start)
            shutil.copyfileobj(old, new, _CHUNK)
        sealed.replace(path)
    finally:
        sealed.unlink(missing_ok=True)


def is_damaged(path: Path) -> bool:
    """A file without a checksum is taken on trust."""
    with path.open("rb") as file:
        try:
            expected = _read_header(file).get("__metadata__", {}).get("crc32")
        except (ValueError, AttributeError):
            return True
        return expected is not None and expected != _checksum(file)


def _read_header(file: BinaryIO) -> dict[str, Any]:
    return json.loads(file.read(min(int.from_bytes(file.read(8), "little"), _LONGEST_HEADER)))


def _checksum(file: BinaryIO) -> str:
    value = 0
    while chunk := file.read(_CHUNK):
        value = zlib.crc32(chunk, value)
    return f"{value:08x}"
