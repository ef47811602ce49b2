"""A file of records, in the format that its suffix names, which never replaces a person's labels."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from scd_hf.cli.streams import is_main_process, quiet_readers, write_json
from scd_hf.corpora import read_records
from scd_hf.corpora.writers import TABLE_WRITERS, json_line
from scd_hf.errors import InputError
from scd_hf.records import Record
from scd_hf.storage.files import atomic_write, can_be_folder, is_stream, naming_a_full_disk, remove_leftovers
from scd_hf.storage.own_files import checksum, is_unedited, remember, remembered

JSON_LINES_SUFFIXES = ("", ".jsonl", ".ndjson")


def check_suffix(output: str | None) -> None:
    if output and (suffix := Path(output).suffix.lower()) not in (*JSON_LINES_SUFFIXES, *TABLE_WRITERS):
        raise InputError(f"{output}: {suffix} files are not written; end the name in .jsonl, .csv or .parquet")


def write_records(records: Iterable[Record], output: str | None) -> None:
    write_table = TABLE_WRITERS.get(Path(output or "").suffix.lower())
    if not (output and write_table and is_main_process()):
        write_json(records, output)
        return
    folder = Path(output).absolute().parent  # The system's temporary folder may be small.
    with (
        atomic_write(output, "wb") as file,
        tempfile.TemporaryFile(dir=folder if can_be_folder(folder) else None) as lines,
    ):
        with naming_a_full_disk(output):
            lines.writelines(json_line(record).encode() for record in records)
        write_table(lines, file)


@contextmanager
def guarded_output(output: str | None) -> Iterator[None]:
    """Refuse to replace labels that a person made or edited, and remember what the block writes."""
    if output in (None, "-") or is_stream(path := Path(str(output))) or not is_main_process():
        yield
        return
    if path.exists() and not is_unedited(path) and _holds_labels(path, was_edited=remembered(path) is not None):
        raise InputError(
            f"{output}: holds labels that were made or edited by hand, which would be lost; "
            "write to another file, or delete this one"
        )
    yield
    remember(path, checksum(path))
    remove_leftovers(path)


def _holds_labels(path: Path, was_edited: bool) -> bool:
    try:
        with quiet_readers():
            labelled = (record for record in read_records(path) if "targets" in record or "statements" in record)
            return any(was_edited or _seems_hand_made(record) for record in labelled)
    except InputError:  # An edit may have broken it.
        with path.open("rb") as file:
            start = file.read(2**16).replace(b"\0", b"")
        return any(word in start for word in (b"targets", b"span", b"annotations"))


def _seems_hand_made(record: Record) -> bool:
    """A model scores its spans, and single sentences are what `suggest` and `label` hand to a person."""
    spans = [*record.get("targets", []), *record.get("statements", [])]
    return record.get("is_sentence", False) or any("score" not in span for span in spans)
