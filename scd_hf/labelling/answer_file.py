"""A file of records, one for each sentence, that several tabs and processes can change and a kill cannot damage."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from scd_hf.corpora import record_from_row
from scd_hf.errors import InputError
from scd_hf.storage.files import atomic_write, can_be_folder, is_stream

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1

# Records by their text, in the order of the file.
Answers = dict[str, Any]


class AnswerFile:
    def __init__(self, path: Path) -> None:
        if is_stream(path) or not can_be_folder(path.parent):
            raise InputError(f"{path}: cannot be written; give --labels a file in a writable folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self._lock = FileLock(path.resolve().with_name(f".{path.resolve().name}.lock"))

    def read(self) -> Answers:
        with self._lock:
            return self._read()

    @contextmanager
    def changing(self) -> Iterator[Answers]:
        """What is on disk now. Once the block has ended, its changes are on disk too."""
        with self._lock:
            answers = self._read()
            yield answers
            self._write(answers)

    def _write(self, answers: Answers) -> None:
        with atomic_write(self.path) as file:
            for record in answers.values():
                print(json.dumps({**record, "format_version": FORMAT_VERSION}), file=file)
            file.flush()
            os.fsync(file.fileno())

    def _read(self) -> Answers:
        lines = self.path.read_bytes().split(b"\n") if self.path.exists() else []
        answers: Answers = {}
        for number, line in enumerate(lines, 1):
            place = f"{self.path}, line {number}"
            try:
                row = json.loads(line) if line.strip() else None
            except ValueError:
                if number < len(lines) or not line.lstrip().startswith(b"{"):
                    raise InputError(f"{place}: is no JSON record; mend it, or give --labels a new file") from None
                self._set_aside(line, answers)
                break
            if row is not None:
                record = _checked(row, place)
                if answers.setdefault(record["text"], record) != record:
                    raise InputError(f"{place}: labels a sentence of an earlier line differently; keep one of the two")
        return answers

    def _set_aside(self, half_written: bytes, whole: Answers) -> None:
        aside = self.path.with_name(f"{self.path.name}.damaged")
        with aside.open("ab") as file:
            file.write(half_written + b"\n")
        self._write(whole)
        logger.warning("%s: its last line was cut short, and is now in %s", self.path, aside.name)


def _checked(row: Any, place: str) -> Any:
    if not isinstance(row, dict) or not isinstance(row.get("targets"), list):
        raise InputError(f"{place}: has no list of targets, so this is no file of labels; give --labels a new file")
    if row.pop("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"{place}: was written by a newer release; upgrade scd-hf")
    return record_from_row(row, place)
