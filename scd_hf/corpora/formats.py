"""Which reader a file needs."""

import os
from collections.abc import Callable, Iterator

from ..errors import InputError
from .json_records import looks_like_json, read_json
from .plain_text import read_plain_text
from .records import Record
from .source import Source, open_source
from .word_tag import looks_like_word_tag, read_word_tag

Reader = Callable[[Source], Iterator[Record]]


def read_records(
    path: str | os.PathLike[str], *, text_column: str | None = None, polarity: bool = False
) -> Iterator[Record]:
    with open_source(path, text_column, polarity) as source:
        if not source.sample:
            raise InputError(f"{source.name}: holds no records; give a file with at least one text")
        if source.suffix in (".json", ".jsonl") or looks_like_json(source):
            yield from read_json(source)
        else:
            yield from (read_word_tag if looks_like_word_tag(source) else read_plain_text)(source)
