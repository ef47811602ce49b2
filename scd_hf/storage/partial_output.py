"""An output that is written chunk by chunk into `NAME.partial/`, so that a job that was stopped can go on.

The folder holds the lines so far, the pages of the job's memo, and `state.json`, which is written last and says how
much of the others counts. The lines take the output's place when they are whole, and the folder goes.
"""

import json
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO
from zipfile import BadZipFile

import numpy as np
import xxhash
from filelock import FileLock, Timeout

from scd_hf.errors import InputError
from scd_hf.storage.files import atomic_write, can_be_folder, naming_a_full_disk, replacing

logger = logging.getLogger(__name__)

FORMAT_VERSION = 3
_OUR_FILES = re.compile(r"lock|records\.jsonl|state\.json|memo-\d+\.npz|\.state\.json\.\w+\.tmp")

Page = dict[bytes, np.ndarray]


class PartialOutput:
    def __init__(self, folder: Path) -> None:
        self.folder, self.lines_path, self.state_path = folder, folder / "records.jsonl", folder / "state.json"
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.records = self._chunks = self._bytes = 0
        self._digest = xxhash.xxh3_128()

    def resume(self, job: dict[str, str], first_lines: Callable[[], Sequence[str]]) -> list[Page]:
        """Go on with what an equal `job` has left, and return the pages of its memo.

        Another release fingerprints models in another way. Its job goes on if it began with today's `first_lines`.
        """
        self._job, pages = job, []
        if self.state_path.exists():
            try:
                pages = self._restore(first_lines)
                logger.info(f"{self.folder}: going on after its {self.records:,} records")
            except _Unusable as reason:
                logger.warning(f"{self.folder}: {reason}, so the tagging starts afresh")
                self.state_path.unlink()
                self._start_afresh()
        with self.lines_path.open("ab") as file:
            file.truncate(self._bytes)
        return pages

    def append(self, lines: Sequence[str], pages: Sequence[Page]) -> None:
        """Add one chunk's lines. The last of the `pages` is the new one."""
        content = "".join(lines).encode()
        with _durable(self.lines_path, "ab") as file:
            file.write(content)
        with _durable(self._page_path(self._chunks), "wb") as file:
            _write_page(file, pages[-1])
        self._digest.update(content)
        self.records += len(lines)
        self._chunks += 1
        self._bytes += len(content)
        state = {"format_version": FORMAT_VERSION, "job": self._job, "chunks": self._chunks}
        with atomic_write(self.state_path) as file:
            json.dump(state | {"pages": len(pages), "bytes": self._bytes, "digest": self._digest.hexdigest()}, file)
        self._page_path(self._chunks - len(pages) - 1).unlink(missing_ok=True)

    def _restore(self, first_lines: Callable[[], Sequence[str]]) -> list[Page]:
        try:
            state = json.loads(self.state_path.read_bytes())
            if state["format_version"] != FORMAT_VERSION:
                if state["format_version"] > FORMAT_VERSION or not self._begins_with(first_lines()):
                    raise _Unusable("was left by another release, with other results")
                state |= {"pages": 0, "job": state["job"] | {"model": self._job["model"]}}
            if changed := [name for name, value in self._job.items() if state["job"][name] != value]:
                raise _Unusable(f"was left for another {' and '.join(changed)}")
            self._chunks, self._bytes = state["chunks"], state["bytes"]
            with self.lines_path.open("rb") as file:
                while block := file.read(max(min(self._bytes - file.tell(), 2**20), 0)):
                    self._digest.update(block)
                    self.records += block.count(b"\n")
            if self._digest.hexdigest() != state["digest"]:
                raise _Unusable("is damaged")
            return [_read_page(self._page_path(chunk)) for chunk in range(self._chunks - state["pages"], self._chunks)]
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError, EOFError, BadZipFile):
            raise _Unusable("is damaged") from None

    def _begins_with(self, lines: Sequence[str]) -> bool:
        """Scores may differ in their last digit."""
        parse = partial(json.loads, parse_float=lambda _: None)
        with self.lines_path.open("rb") as file:
            return list(map(parse, islice(file, len(lines)))) == list(map(parse, lines))

    def _page_path(self, chunk: int) -> Path:
        return self.folder / f"memo-{chunk}.npz"


class _Unusable(Exception):
    pass


@contextmanager
def partial_output(
    path: Path, convert: Callable[[IO[bytes], IO[bytes]], None] | None = None
) -> Iterator[PartialOutput]:
    """If the block fails, what it finished is kept. If it finished nothing, nothing is left.

    `convert` writes the finished lines in another format.
    """
    destination = Path(os.path.realpath(path))  # A symbolic link stays a link.
    folder = destination.with_name(f"{destination.name}.partial")
    if not can_be_folder(destination.parent):
        raise InputError(f"Cannot write {path}. Name a file in a writable folder.")
    if folder.exists() and not (folder.is_dir() and all(map(_OUR_FILES.fullmatch, os.listdir(folder)))):
        raise InputError(f"{folder}: is in the way of this job's progress; move it, or choose another --output")
    folder.mkdir(mode=0o700 if destination.exists() else 0o777, parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"{path}: another command is writing it; wait for that, or choose another --output") from None
    output = PartialOutput(folder)
    try:
        with lock, naming_a_full_disk(path):
            yield output
            if convert:
                with output.lines_path.open("rb") as lines, atomic_write(destination, "wb") as file:
                    convert(lines, file)
            else:
                with replacing() as replacement:
                    replacement.move(output.lines_path, destination)
            output.state_path.unlink(missing_ok=True)
    finally:
        if output.state_path.exists():
            logger.warning(f"{folder}: keeps what is done; the same command goes on from there")
        else:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _durable(path: Path, mode: str) -> Iterator[IO[bytes]]:
    """The state must not reach the disk before what it counts."""
    with path.open(mode) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _write_page(file: IO[bytes], page: Page) -> None:
    sizes = np.array([(len(key), *rows.shape) for key, rows in page.items()], dtype=np.int64).reshape(-1, 3)
    values = np.concatenate([rows.ravel() for rows in page.values()]) if page else np.zeros(0)
    np.savez(file, sizes=sizes, keys=np.frombuffer(b"".join(page), dtype=np.uint8), values=values)


def _read_page(path: Path) -> Page:
    with np.load(path) as stored:
        key_sizes, heights, widths = stored["sizes"].T
        keys = np.split(stored["keys"], key_sizes.cumsum())[:-1]
        values = np.split(stored["values"], (heights * widths).cumsum())[:-1]
    return {key.tobytes(): rows.reshape(-1, width) for key, rows, width in zip(keys, values, widths, strict=True)}
