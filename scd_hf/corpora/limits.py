"""Sizes past which input is refused, so that a wrong or hostile file cannot fill the memory."""

from scd_hf.errors import InputError

MAX_RECORD_CHARACTERS = 2_000_000
# For the formats that are parsed in one piece: XML and JSON arrays.
MAX_DOCUMENT_BYTES = 256 * 2**20
# Records are held back until one has the text column, so a wrong name must not hold the whole file.
MAX_RECORDS_BEFORE_TEXT = 50_000
MAX_UNPACKED_BYTES = 512 * 2**20
MAX_ARCHIVE_MEMBERS = 100_000
# Reviews pack about 5 to 1. A large file that packs this well is one endless, repeating record.
MAX_PACKING_RATIO = 500


def check_record_length(characters: int, place: str) -> None:
    if characters > MAX_RECORD_CHARACTERS:
        raise InputError(
            f"{place}: a record is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters; split it into several"
        )


def check_document_size(size: int, name: str) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{name}: larger than the limit of {MAX_DOCUMENT_BYTES // 2**20} MiB for XML and JSON documents; "
            "split it, or save it as JSON Lines"
        )
