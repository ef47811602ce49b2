"""Which of the user's records a run learns from."""

import logging
import random
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

from scd_hf.corpora import as_records
from scd_hf.errors import InputError
from scd_hf.records import Record
from scd_hf.text.sentences import LETTER_OR_DIGIT, record_sentences

logger = logging.getLogger(__name__)

HELD_OUT_SPLITS = {"test", "validation", "dev", "eval"}

Rows = Iterable[Any]


class Place(NamedTuple):
    """Where a sentence stands."""

    review: str
    start: int
    end: int

    @property
    def sentence(self) -> str:
        return self.review[self.start : self.end]


def by_name(name: str, given: Rows | Mapping[str, Rows] | None) -> dict[str, Rows]:
    """Each dataset of a dict. A `DatasetDict` with the usual splits counts as its train split."""
    from datasets import DatasetDict, IterableDatasetDict

    if not (isinstance(given, Mapping) and given):
        return {name: () if given is None else given}
    if isinstance(given, DatasetDict | IterableDatasetDict):
        if "train" in given:
            if others := sorted(map(str, given.keys() - {"train"})):
                logger.warning("%s: using the train split of the DatasetDict, and not %s", name, ", ".join(others))
            return {name: given["train"]}
        if held_out := HELD_OUT_SPLITS & given.keys():
            raise InputError(
                f"{name}: is a DatasetDict with a {min(held_out)} split and no train split; pass one split"
            )
    return {inner: rows for key, value in given.items() for inner, rows in by_name(key, value).items()}


def labelled_records(name: str, rows: Iterable[Any]) -> list[Record]:
    records = list(as_records(rows))
    labelled = [record for record in records if "targets" in record]
    if not labelled:
        columns = ", ".join(key for record in records[:1] for key in record if key != "is_sentence") or "none"
        raise InputError(
            f"{name}: has no labelled record (its columns: {columns}); give a targets column, or text, span and label"
        )
    if len(labelled) < len(records):
        logger.warning("%s: left out %d records that have no `targets`", name, len(records) - len(labelled))
    return labelled


def source_sentences(name: str, rows: Iterable[Any], only_with_targets: bool) -> list[Record]:
    sentences = labelled_sentences(labelled_records(name, rows))
    with_targets = [sentence for sentence in sentences if sentence["targets"]]
    if not with_targets:
        raise InputError(f"{name}: has no target in any record, so there is nothing to learn; give a labelled source")
    logger.info("%s: %d sentences, %d with a target", name, len(sentences), len(with_targets))
    return with_targets if only_with_targets else sentences


def labelled_sentences(records: Iterable[Record]) -> list[Record]:
    """A record for each sentence. Two sentences stay together if a target runs across them."""
    sentences: list[Record] = []
    for record in records:
        spans: list[tuple[int, int]] = []
        for start, end in record_sentences(record):
            if spans and any(target["start"] < spans[-1][1] and start < target["end"] for target in record["targets"]):
                start = spans.pop()[0]
            spans.append((start, end))
        sentences += [_excerpt(record, start, end) for start, end in spans]
    return sentences


def _excerpt(record: Record, start: int, end: int) -> Record:
    """It has `implicit` if the record labels opinions. That includes those whose target is in another sentence."""
    text = record["text"][start:end]

    def moved(spans: Iterable[Any]) -> list[Any]:
        inside = [span for span in spans if span["start"] < end and start < span["end"]]
        edges = [{"start": max(span["start"] - start, 0), "end": min(span["end"], end) - start} for span in inside]
        return [span | new | {"text": text[new["start"] : new["end"]]} for span, new in zip(inside, edges, strict=True)]

    excerpt: Record = {"text": text, "targets": moved(record["targets"]), "is_sentence": True}
    if "implicit" in record or any("opinions" in target for target in record["targets"]):
        elsewhere = [target for target in record["targets"] if not moved([target])]
        orphans = [{"label": target["label"], **one} for target in elsewhere for one in target.get("opinions", ())]
        excerpt["implicit"] = moved([*record.get("implicit", ()), *orphans])
        for target in excerpt["targets"]:
            target["opinions"] = moved(target.get("opinions", ()))
    return excerpt


def pool_sentences(datasets: Mapping[str, Iterable[Any]], limit: int, seed: int) -> list[Record]:
    """Only their text is kept: labels end here."""
    return [{"text": place.sentence, "is_sentence": True} for place in sampled_places(datasets, limit, seed)]


def sampled_places(datasets: Mapping[str, Iterable[Any]], limit: int, seed: int) -> list[Place]:
    """A seeded sample of the sentences, read in one pass."""
    name, generator, total = ", ".join(datasets), random.Random(seed), 0
    sample: list[Place] = []
    for total, place in enumerate(_places(datasets.values()), 1):
        if len(sample) < limit:
            sample.append(place)
        elif (index := generator.randrange(total)) < limit:
            sample[index] = place
    if not sample:
        raise InputError(f"{name}: holds no words; give unlabelled text of the new domain")
    if total > limit:
        logger.info("%s: using a sample of %d of its %d sentences (seed %d)", name, limit, total, seed)
    return sample


def _places(datasets: Iterable[Iterable[Any]]) -> Iterator[Place]:
    for record in chain.from_iterable(map(as_records, datasets)):
        places = (Place(record["text"], start, end) for start, end in record_sentences(record))
        yield from (place for place in places if LETTER_OR_DIGIT.search(place.sentence))
