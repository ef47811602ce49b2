"""If a library fails on a user's text, the error says which text it was."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from scd_hf.errors import InputError
from scd_hf.records import Record

QUOTED_CHARACTERS = 40


class UnreadableTextError(InputError):
    def __init__(self, text: str, cause: str, place: str = "A record") -> None:
        super().__init__(text, cause, place)
        self.text, self.cause, self.place = text, cause, place

    def __str__(self) -> str:
        beginning = self.text[:QUOTED_CHARACTERS]
        return f"{self.place}, which begins {beginning!r}, cannot be read ({self.cause}); change it or take it out"


@contextmanager
def blaming(text: str) -> Iterator[None]:
    """Whatever the block raises is the fault of `text`, unless it is the machine's."""
    try:
        yield
    except (InputError, OSError, MemoryError):
        raise
    except BaseException as error:
        # A panic in a library that is written in Rust is no `Exception`, and its class cannot be imported.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        first_line = str(error).partition("\n")[0]
        raise UnreadableTextError(text, f"{type(error).__name__}: {first_line}") from error


@contextmanager
def numbering(records: Sequence[Record], before: int = 0) -> Iterator[None]:
    """Add the record's number to the message. `before` records of the input precede these."""
    try:
        yield
    except UnreadableTextError as error:
        for number, record in enumerate(records, before + 1):
            if record["text"] == error.text:
                raise UnreadableTextError(error.text, error.cause, f"Record {number:,}") from error.__cause__
        raise
