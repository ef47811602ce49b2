"""A stream of records, a part at a time."""

from collections.abc import Iterable, Iterator

from scd_hf.records import Record

# Text read ahead: enough to sort into even batches, and all that is ever held in memory.
CHUNK_CHARACTERS = 200_000


def chunks_of(records: Iterable[Record]) -> Iterator[list[Record]]:
    chunk, size = [], 0
    for record in records:
        chunk.append(record)
        size += len(record["text"]) + 20  # Empty texts must fill a chunk too.
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
