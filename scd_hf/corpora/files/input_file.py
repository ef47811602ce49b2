"""An input, which can be looked into and then read from its start even when it is a pipe."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePath
from typing import Any

import webencodings

from scd_hf.corpora.limits import MAX_RECORD_CHARACTERS, check_document_size, check_record_length
from scd_hf.corpora.rows.text_columns import TextColumns
from scd_hf.errors import InputError

HEAD_LINES = 200
HEAD_CHARACTERS = 2**20
BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "UTF-8", codecs.BOM_UTF16_LE: "UTF-16LE", codecs.BOM_UTF16_BE: "UTF-16BE"}
DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
UNDECODABLE_BYTE = re.compile("[\udc80-\udcff]")
# Without a byte-order mark it may decode without complaint, to a NUL beside each letter.
UTF_16 = re.compile("(?:\0[^\0]){3}")


class UndecodableError(InputError):
    def __init__(self, place: str, encoding: str) -> None:
        self.place, self.encoding = place, encoding
        if _codec(encoding) == "utf-8":
            fix = "name its encoding with --encoding (Excel on Windows often writes cp1252), or save it as UTF-8"
        else:
            fix = "give --encoding another name, or save the file as UTF-8"
        super().__init__(f"{place}: not {encoding} text; {fix}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.place, self.encoding)


def format_suffix(name: str) -> str:
    """`.csv`, for `a.CSV` and for `a.csv.gz`."""
    path = PurePath(name.lower())
    return PurePath(path.stem).suffix if path.suffix in DECOMPRESSORS else path.suffix


@dataclass
class InputFile:
    """What every reader takes: the input, its name for messages, and the user's options."""

    name: str
    path: Path | None  # None for standard input and for a member of an archive
    open_bytes: Callable[[], AbstractContextManager[Any]]
    columns: TextColumns
    polarity: bool
    encoding: str | None
    input_format: str | None
    is_sheet: bool
    _cleanup: ExitStack = field(default_factory=ExitStack, init=False)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Closes the file at the end, and gives a failure its name."""
        try:
            with self._cleanup:
                yield
        except RecursionError:
            raise InputError(f"{self.name}: values are nested too deeply; flatten them") from None
        except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
            raise InputError(f"{self.name}: cannot be unpacked ({error}); copy or pack it again") from None
        except OSError as error:
            raise InputError(f"{self.name}: cannot be read ({error.strerror or error}); check the path") from error

    @property
    def suffix(self) -> str:
        return format_suffix(self.name)

    @cached_property
    def binary(self) -> Any:
        stream = self._cleanup.enter_context(self.open_bytes())
        decompress = DECOMPRESSORS.get(PurePath(self.name).suffix.lower())
        return self._cleanup.enter_context(decompress(stream)) if decompress else stream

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
            check_document_size(self.path.stat().st_size, self.name)
        text = io.StringIO(newline="")
        for line in chain(self.head, self._unread_lines):
            text.write(line)
            check_document_size(text.tell(), self.name)
        return text.getvalue()

    @cached_property
    def _unread_lines(self) -> Iterator[str]:
        stream = self.binary if hasattr(self.binary, "peek") else io.BufferedReader(self.binary)
        marked = (name for mark, name in BYTE_ORDER_MARKS.items() if stream.peek(3).startswith(mark))
        number, name = 0, next(marked, self.encoding or "UTF-8")
        # Bad bytes are let through the decoder, which works in blocks, so that the message can name their line.
        text = io.TextIOWrapper(stream, _codec(name), errors="surrogateescape", newline="")
        if stream is not self.binary:
            self._cleanup.callback(stream.detach)
        self._cleanup.callback(text.detach)  # Standard input stays open.
        try:
            # A line past the limit comes in parts, so that an endless one cannot fill the memory.
            for number, line in enumerate(iter(lambda: text.readline(MAX_RECORD_CHARACTERS + 1), ""), 1):
                if (not line.isascii() and UNDECODABLE_BYTE.search(line)) or (number <= 2 and UTF_16.search(line)):
                    raise UndecodableError(self.place(number), name)
                yield line.removeprefix("\ufeff") or "\n"  # Files joined end to end each bring a byte-order mark.
        except UnicodeError:
            raise UndecodableError(self.place(number + 1), name) from None


def _codec(name: str) -> str:
    """Python's name for an encoding that is named as on the web or in Python."""
    codec = known.codec_info.name if (known := webencodings.lookup(name)) else name
    try:
        "a".encode(codec)  # Also fails for the codecs that are not for text, such as zlib.
    except (LookupError, ValueError):
        raise InputError(f"Unknown encoding {name!r}; give --encoding a name such as cp1252 or shift_jis") from None
    if re.fullmatch(r"cp125\d|cp874", codec):
        # Windows and browsers read any byte of these code pages, while Python refuses the few that have no letter.
        import ftfy.bad_codecs  # noqa: F401 (It registers the codec.)

        return f"sloppy-{codec}"
    return "gb18030" if codec == "gbk" else codec  # As in browsers. It adds the rarer characters.
