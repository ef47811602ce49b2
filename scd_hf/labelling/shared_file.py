"""A file of answers that several tabs and processes can change, and that a kill cannot damage."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from scd_hf.errors import InputError
from scd_hf.storage.files import atomic_write, can_be_folder, is_stream, remove_leftovers

# By their card's key, in the order of the file. An answer is replaced, and never changed in place.
Answers = dict[str, Any]


class SharedFile(ABC):
    def __init__(self, path: Path) -> None:
        if is_stream(path) or not can_be_folder(path.parent):
            raise InputError(f"{path}: cannot be written; give --labels a file in a writable folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, real = path, path.resolve()
        self._lock = FileLock(real.with_name(f".{real.name}.lock"))
        self._parsed: tuple[bytes | None, Answers] = (None, {})
        with self._lock:
            remove_leftovers(real)

    def read(self) -> Answers:
        with self._lock:
            content = self.path.read_bytes() if self.path.exists() else b""
            if content != self._parsed[0]:
                self._parsed = (content, self._parse(content))
            return dict(self._parsed[1])

    @contextmanager
    def changing(self) -> Iterator[Answers]:
        """What is on disk now. Once the block has ended, its changes are on disk too."""
        with self._lock:
            answers = self.read()
            yield answers
            if answers != self._parsed[1]:
                self._write(answers)

    def _write(self, answers: Answers) -> None:
        with atomic_write(self.path) as file:
            file.write(self._text(answers))
            file.flush()
            os.fsync(file.fileno())

    @abstractmethod
    def _parse(self, content: bytes) -> Answers: ...

    @abstractmethod
    def _text(self, answers: Answers) -> str: ...
