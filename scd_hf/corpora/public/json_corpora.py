"""The public corpora that come as JSON: MEMD's quadruples, OpeNER's opinions and TSA-MD's targets."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.public.annotations import Annotation, Range, annotated_record, range_of_words, word_ranges
from scd_hf.corpora.public.notes import ReadingNotes
from scd_hf.corpora.rows.checked_spans import checked_targets, whole_number
from scd_hf.corpora.rows.records import record_from_row
from scd_hf.errors import InputError
from scd_hf.records import Record

# Turns an item of a corpus into an ordinary row.
Converter = Callable[[dict[str, Any], str, ReadingNotes], dict[str, Any]]


def corpus_converter(items: Iterable[Any]) -> Converter | None:
    for item in items:
        if _lists(item, "quadruples", "aspect") and "raw_words" in item:
            return _memd_row
        if _lists(item, "opinions", "Polar_expression") or (_has(item, "sent_id") and item.get("opinions") == []):
            return _opener_row
        if _lists(item, "targets", "location") and not _lists(item, "targets", "start"):
            return _tsa_row
    return None


def read_json_corpus(file: InputFile, items: Iterable[tuple[str, Any]], convert: Converter) -> Iterator[Record]:
    notes = ReadingNotes(file)
    for place, item in items:
        try:
            row = convert(item, place, notes)
        except InputError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"{place}: lacks the form of this corpus's other records ({error!r:.60}); correct it"
            ) from None
        yield record_from_row(row, place)
    notes.report()


def _has(item: Any, key: str) -> bool:
    return isinstance(item, dict) and key in item


def _lists(item: Any, name: str, key: str) -> bool:
    """Whether `item[name]` is a list of objects with this key."""
    return _has(item, name) and isinstance(item[name], list) and any(_has(entry, key) for entry in item[name])


def _memd_row(item: dict[str, Any], place: str, notes: ReadingNotes) -> dict[str, Any]:
    words = word_ranges(item["raw_words"])

    def characters(span: dict[str, int]) -> Range | None:
        first, stop = (whole_number(span[key], f"a span's {key!r}", place) for key in ("from", "to"))
        return range_of_words(words, first, stop, place)

    annotations = (
        Annotation(characters(entry["aspect"]), entry["sentiment"], characters(entry["opinion"]), entry.get("category"))
        for entry in item["quadruples"]
    )
    return {**annotated_record(item["raw_words"], annotations, notes, has_opinions=True, has_implicit=True)}


def _opener_row(item: dict[str, Any], place: str, notes: ReadingNotes) -> dict[str, Any]:
    def characters(span: list[list[str]]) -> Range | None:
        """A discontinuous span runs from its first character to its last."""
        given = (
            dict(zip(("start", "end", "text"), (*offsets.split(":"), quoted), strict=True))
            for quoted, offsets in zip(*span, strict=True)
        )
        parts = checked_targets(list(given), item["text"], place)
        return (parts[0]["start"], max(part["end"] for part in parts)) if parts else None

    annotations = (
        Annotation(characters(entry["Target"]), entry["Polarity"] or "", characters(entry["Polar_expression"]))
        for entry in item["opinions"]
    )
    record = annotated_record(item["text"], annotations, notes, has_opinions=True, has_implicit=True)
    return {**record, **{key: value for key, value in item.items() if key not in (*record, "opinions")}}


def _tsa_row(item: dict[str, Any], place: str, notes: ReadingNotes) -> dict[str, Any]:
    targets = []
    for target in map(dict, item["targets"]):
        location, label = target.pop("location"), notes.label([target.pop("sentiment", "")])
        targets.append({"start": location["begin"], "end": location["end"], "label": label, **target})
    return {**item, "targets": targets, "is_sentence": True}
