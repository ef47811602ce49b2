"""Write files so that a partial output never looks whole."""

import errno
import glob
import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from scd_hf.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# File systems allow names of 255 bytes, and a temporary name adds to it.
MAX_NAME_BYTES = 200


class Replacement:
    """Changes to several files, which `replacing` makes all together or not at all, in the order given."""

    def __init__(self) -> None:
        self._moves: list[tuple[Path | None, Path]] = []
        self._temporaries: list[Path] = []

    @contextmanager
    def open(self, path: Path, mode: str = "w") -> Iterator[IO[Any]]:
        """A new file that will replace `path`, in mode "w" (UTF-8) or "wb". A symbolic link stays a link."""
        destination = Path(os.path.realpath(path))
        temporary = self._temporary_beside(destination)
        with naming_a_full_disk(path), _open(temporary, mode, shown_as=path) as file:
            self.move(temporary, destination)
            yield file

    def move(self, source: Path, destination: Path) -> None:
        if destination.exists():
            shutil.copymode(destination, source)  # A private file stays private.
        self._moves.append((source, destination))

    def remove(self, path: Path) -> None:
        self._moves.append((None, path))

    def _commit(self) -> None:
        renamed: list[tuple[Path, Path]] = []

        def rename(source: Path, destination: Path, shown_as: Path) -> None:
            with naming_a_locked_file(shown_as):
                os.replace(source, destination)
            renamed.append((source, destination))

        try:
            for number, (source, destination) in enumerate(self._moves, 1):
                # An old file waits under another name until nothing can fail any more.
                ends_the_commit = source is not None and number == len(self._moves)
                if os.path.lexists(destination) and not ends_the_commit:
                    rename(destination, self._temporary_beside(destination), shown_as=destination)
                if source is not None:
                    rename(source, destination, shown_as=destination)
        except BaseException:
            for source, destination in reversed(renamed):
                os.replace(destination, source)
            raise

    def _temporary_beside(self, path: Path) -> Path:
        self._temporaries.append(path.with_name(f"{_hidden_name(path)}.{secrets.token_hex(4)}.tmp"))
        return self._temporaries[-1]


@contextmanager
def replacing() -> Iterator[Replacement]:
    """Nothing changes unless the block ends without an exception."""
    replacement = Replacement()
    try:
        yield replacement
        replacement._commit()
    finally:
        for temporary in filter(os.path.lexists, replacement._temporaries):
            temporary.unlink()


@contextmanager
def atomic_write(path: str | os.PathLike[str], mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file, in mode "w" (UTF-8) or "wb", that replaces `path` only if the block ends without an exception."""
    path = Path(path)
    if is_stream(path):
        # Appending, because /dev/stdout may lead to a file that the shell opened with >>.
        with naming_a_full_disk(path), _open(path, mode.replace("w", "a"), shown_as=path) as file:
            yield file
    else:
        with replacing() as replacement, replacement.open(path, mode) as file:
            yield file


def leftovers(path: Path) -> list[Path]:
    """The hidden versions of `path` that a killed process has left, or that a running one is writing."""
    path = Path(os.path.realpath(path))
    return sorted(path.parent.glob(f"{glob.escape(_hidden_name(path))}.{'[0-9a-f]' * 8}.tmp"))


def remove_leftovers(path: Path) -> None:
    """Only for a file that has one writer at a time, which the cache's files do not."""
    for leftover in leftovers(path):
        leftover.unlink(missing_ok=True)


@contextmanager
def naming_a_locked_file(path: Path) -> Iterator[None]:
    """On Windows, a file that another program has open cannot be renamed or replaced."""
    try:
        yield
    except PermissionError as error:
        raise InputError(
            f"Cannot replace {path} ({error.strerror}). If it is open in a spreadsheet, close it."
        ) from error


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


def _hidden_name(path: Path) -> str:
    name = os.fsencode(path.name)
    return f".{path.name if len(name) <= MAX_NAME_BYTES else hashlib.sha256(name).hexdigest()}"


def _open(path: Path, mode: str, shown_as: Path) -> IO[Any]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open(mode) if "b" in mode else path.open(mode, encoding="utf-8", newline="")
    except OSError as error:
        raise InputError(f"Cannot write {shown_as}: {error.strerror}. Name a file in a writable folder.") from error
