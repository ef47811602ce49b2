"""Write files so that a partial output never looks whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from scd_hf.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def atomic_write(path: str | os.PathLike[str], mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file, in mode "w" (UTF-8) or "wb", that replaces `path` only if the block ends without an exception."""
    path = Path(path)
    if is_stream(path):
        # Appending, because /dev/stdout may lead to a file that the shell opened with >>.
        with naming_a_full_disk(path), _open(path, mode.replace("w", "a"), shown_as=path) as file:
            yield file
        return

    destination = Path(os.path.realpath(path))  # A symbolic link stays a link.
    temporary = destination.with_name(f".{destination.name[:40]}.{secrets.token_hex(4)}.tmp")
    try:
        with naming_a_full_disk(path), _open(temporary, mode, shown_as=path) as file:
            if destination.exists():
                shutil.copymode(destination, temporary)  # A private file stays private.
            yield file
        temporary.replace(destination)
    finally:
        if os.path.exists(temporary):
            temporary.unlink()


@contextmanager
def naming_a_full_disk(name: str | os.PathLike[str]) -> Iterator[None]:
    """Python names the file when opening fails, but not when writing does."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM and error.filename is None:
            error.filename = str(name)
        raise
    except Exception as error:  # Safetensors and Tokenizers give the number only in their message.
        for number in NO_ROOM:
            if f"(os error {number})" in str(error):
                raise OSError(number, os.strerror(number), str(name)) from error
        raise


def cache_root() -> Path:
    from huggingface_hub.constants import HF_HOME

    return Path(os.environ.get("SCD_HF_CACHE") or Path(HF_HOME) / "scd_hf")


def can_be_folder(path: Path) -> bool:
    """Whether `path` is a writable folder, or can be made one."""
    nearest = next(parent for parent in (path, *path.absolute().parents) if parent.exists())
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def is_stream(path: Path) -> bool:
    """Whether `path` exists but cannot be replaced by renaming, as with a pipe or /dev/stdout."""
    names_descriptor = str(path) in ("/dev/stdout", "/dev/stderr") or str(path.parent) == "/dev/fd"
    return names_descriptor or (os.path.exists(path) and not os.path.isfile(path))


def _open(path: Path, mode: str, shown_as: Path) -> IO[Any]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open(mode) if "b" in mode else path.open(mode, encoding="utf-8", newline="")
    except OSError as error:
        raise InputError(f"Cannot write {shown_as}: {error.strerror}. Name a file in a writable folder.") from error
