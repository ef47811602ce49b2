"""An open input, which can be looked into and then read from its start even when it is a pipe."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TextIO

from scd_hf.corpora.limits import MAX_RECORD_CHARACTERS, check_document_size, check_record_length
from scd_hf.errors import InputError

HEAD_LINES = 200
HEAD_CHARACTERS = 2**20
UNDECODABLE_BYTE = re.compile("[\udc80-\udcff]")
# Without a byte-order mark it may decode without complaint, to a NUL beside each letter.
UTF_16 = re.compile("(?:\0[^\0]){3}")


@dataclass
class InputFile:
    """What every reader takes: the input, its name for messages, and the user's options."""

    path: Path | None
    name: str
    text_column: str | None
    polarity: bool
    cleanup: ExitStack

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower() if self.path else ""

    @cached_property
    def binary(self) -> BinaryIO:
        return self.cleanup.enter_context(self.path.open("rb")) if self.path else sys.stdin.buffer

    @cached_property
    def head(self) -> list[str]:
        """The first lines, with their line ends."""
        lines, filled, characters = [], 0, 0
        for line in self._unread_lines:
            lines.append(line)
            filled += not line.isspace()
            characters += len(line)
            if filled == HEAD_LINES or characters > HEAD_CHARACTERS:
                break
        return lines

    @cached_property
    def sample(self) -> list[str]:
        """The first lines that hold something, stripped: the evidence for telling the format."""
        return [line.strip() for line in self.head if not line.isspace()]

    def place(self, line_number: int) -> str:
        return f"{self.name}, line {line_number}"

    def lines(self) -> Iterator[tuple[int, str]]:
        """Every line with its number and its line end."""
        for number, line in enumerate(chain(self.head, self._unread_lines), 1):
            check_record_length(len(line), self.place(number))
            yield number, line

    def filled_lines(self) -> Iterator[tuple[str, str]]:
        """The place and content of every line that is not blank."""
        return ((self.place(number), line.rstrip("\r\n")) for number, line in self.lines() if not line.isspace())

    def document(self) -> str:
        """The whole text."""
        if self.path:
            check_document_size(os.path.getsize(self.path), self.name)
        text = io.StringIO(newline="")
        for line in chain(self.head, self._unread_lines):
            text.write(line)
            check_document_size(text.tell(), self.name)
        return text.getvalue()

    @cached_property
    def _unread_lines(self) -> Iterator[str]:
        # Bad bytes are let through the decoder, which works in blocks, so that the message can name their line.
        stream = io.TextIOWrapper(self.binary, encoding="utf-8-sig", errors="surrogateescape", newline="")
        self.cleanup.callback(lambda: stream.closed or stream.detach())  # Standard input is not ours to close.
        return self._checked_lines(stream)

    def _checked_lines(self, stream: TextIO) -> Iterator[str]:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_RECORD_CHARACTERS + 1), ""), 1):
            if (not line.isascii() and UNDECODABLE_BYTE.search(line)) or (number <= 2 and UTF_16.search(line)):
                raise InputError(f"{self.place(number)}: not UTF-8 text; save the file with the UTF-8 encoding")
            yield line


@contextmanager
def open_input_file(path: str | os.PathLike[str], text_column: str | None, polarity: bool) -> Iterator[InputFile]:
    file, name = (None, "standard input") if str(path) == "-" else (Path(path), str(path))
    try:
        with ExitStack() as cleanup:
            yield InputFile(file, name, text_column, polarity, cleanup)
    except RecursionError:
        raise InputError(f"{name}: values are nested too deeply; flatten them") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read ({error.strerror or error}); check the path") from error
