"""Toprak's Darmstadt service reviews in MMAX2 form, as a zip or a folder."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from scd_hf.corpora.files.archives import read_member
from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.limits import check_document_size, check_record_length
from scd_hf.corpora.public.notes import ReadingNotes
from scd_hf.corpora.public.safe_xml import parse_xml
from scd_hf.corpora.rows.marks import Mark, token_record
from scd_hf.errors import InputError
from scd_hf.records import Record

WORDS_FILE = re.compile(r"(?P<folder>(?:.*/)?)basedata/(?P<review>[^./][^/]*)_words\.xml")
BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")


def holds_mmax2(names: Iterable[str]) -> bool:
    return any(map(WORDS_FILE.fullmatch, names))


def read_mmax2_folder(file: InputFile, folder: Path, names: Iterable[str]) -> Iterator[Record]:
    return _read_reviews(file, names, lambda name: _read_file(folder / name))


def read_mmax2_archive(file: InputFile, archive: ZipFile) -> Iterator[Record]:
    return _read_reviews(file, archive.namelist(), lambda name: read_member(archive, name, file.name))


def _read_file(path: Path) -> bytes:
    check_document_size(path.stat().st_size, str(path))
    return path.read_bytes()


def _read_reviews(file: InputFile, names: Iterable[str], read: Callable[[str], bytes]) -> Iterator[Record]:
    names = set(names)

    def parse(name: str) -> Element:
        place = f"{file.name}, {name}"
        if name not in names:
            raise InputError(f"{place}: missing; every review needs its two files in markables/")
        try:
            document = read(name).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{place}: not UTF-8 text; save the file with the UTF-8 encoding") from None
        return parse_xml(BARE_AMPERSAND.sub("&amp;", document), place)  # The release has a few bare ones.

    reviews = [match for name in sorted(names) if (match := WORDS_FILE.fullmatch(name))]
    notes = ReadingNotes(file)
    for review in reviews:
        stem = f"{review['folder']}markables/{review['review']}"
        sentence_level = parse(f"{stem}_SentenceOpinionAnalysisResult_level.xml")
        opinion_level = parse(f"{stem}_OpinionExpression_level.xml")
        for record in _sentences(parse(review[0]), sentence_level, opinion_level, notes):
            check_record_length(len(record["text"]), f"{file.name}, {review[0]}")
            yield record
    notes.report()


def _sentences(
    word_level: Element, sentence_level: Element, opinion_level: Element, notes: ReadingNotes
) -> Iterator[Record]:
    words = {number: word.text or "" for word in word_level for number in _numbers(word.get("id", ""))}
    known = sorted(words)
    targets = list(_targets(opinion_level, known, notes))
    for numbers in sorted(_word_numbers(markable, known) for markable in sentence_level):
        if not numbers or words[numbers[0]].startswith("##"):
            notes.skipped["metadata" if numbers else "without words"] += 1
            continue
        positions = {number: position for position, number in enumerate(numbers)}
        inside = [target for target in targets if target[0] in positions and target[1] in positions]
        # Some words stand in two sentences. Their targets go to the first.
        targets = [target for target in targets if target not in inside]
        spans = [
            Mark(positions[first], positions[last] + 1, notes.label(polarities)) for first, last, polarities in inside
        ]
        notes.left_out["repeating a span"] += len(spans) - len({span[:2] for span in spans})
        yield token_record([words[number] for number in numbers], spans)
    notes.left_out["in no sentence"] += len(targets)


def _targets(level: Element, known: list[int], notes: ReadingNotes) -> Iterator[tuple[int, int, list[str]]]:
    """The first word, the last word and the polarities of each target."""
    polarities = defaultdict(list)
    for markable in level:
        for target_id in markable.get("opiniontarget", "").split(";"):
            polarities[target_id].append(markable.get("polarity", ""))
    for markable in level:
        kind = markable.get("annotation_type")
        if kind == "polar_target":
            notes.left_out["subjects of polar facts"] += 1
        elif kind == "target" and (numbers := _word_numbers(markable, known)):
            # A discontinuous target runs from its first word to its last.
            yield numbers[0], numbers[-1], polarities[markable.get("id", "")]
        elif kind == "target":
            notes.left_out["in no sentence"] += 1


def _word_numbers(markable: Element, known: list[int]) -> list[int]:
    """The words of a span such as `word_1..word_4,word_7`. Ranges may cover ids that do not exist."""
    ranges = [ends for part in markable.get("span", "").split(",") if (ends := _numbers(part))]
    slices = (known[bisect_left(known, ends[0]) : bisect_right(known, ends[-1])] for ends in ranges)
    return sorted(set(chain.from_iterable(slices)))


def _numbers(ids: str) -> list[int]:
    return [int(number) for number in re.findall(r"word_(\d{1,9})", ids)]
