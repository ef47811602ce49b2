"""Which of the user's records a run learns from."""

import logging
import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, cast

from scd_hf.corpora import as_records
from scd_hf.errors import InputError
from scd_hf.records import Record
from scd_hf.text.sentences import LETTER_OR_DIGIT, record_sentences
from scd_hf.text.suitability import why_unsuited

logger = logging.getLogger(__name__)

HELD_OUT_SPLITS = {"test", "validation", "dev", "eval"}
# `Record` describes these columns. `passed_over` and `sections` are not labels, so unlabelled text keeps them.
SPAN_COLUMNS = ("targets", "implicit", "statements", "signals", "passed_over", "sections")
LABEL_COLUMNS = {*SPAN_COLUMNS, "polarities", "categories"} - {"passed_over", "sections"}
STATEMENT_COLUMNS = {"statements", "polarities", "signals"}
WEIGHT_COLUMN = "sample_weight"
# The same number for all sentences of one record, to which columns such as `polarities` or a rating apply as a whole.
RECORD_COLUMN = "record_number"
# Adapting needs this many different sentences. On fewer, the student only learns the teacher's tags by heart.
MIN_SENTENCES = 200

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
    """Turn one dataset, or a dict of them, into a flat dict from names to datasets.

    A single dataset is called `name`. A `DatasetDict` with a train split counts as that split alone.
    """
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
            f"{name}: has no labelled record (its columns: {columns}); "
            "give a targets column, or text, span and label, or tokens and ner_tags"
        )
    if len(labelled) < len(records):
        logger.warning("%s: left out %d records that have no `targets`", name, len(records) - len(labelled))
    return labelled


def split_sources(datasets: Mapping[str, Rows]) -> tuple[dict[str, list[Record]], list[Record]]:
    """Return the datasets that teach targets, by name, and one list of all the records that teach statements.

    A record that labels both is in both. A dataset that labels only statements is left out of the first.
    """
    sources: dict[str, list[Record]] = {}
    statement_records: list[Record] = []
    for name, rows in datasets.items():
        records = list(as_records(rows))
        statement_records += _weighted(record for record in records if _labels_statements(record))
        # Records without any labels and empty datasets are kept, so that `labelled_records` reports them.
        target_records = [record for record in records if "targets" in record or not _labels_statements(record)]
        if target_records or not records:
            sources[name] = target_records
    if statement_records and not any("statements" in one or "polarities" in one for one in statement_records):
        raise InputError(f"{', '.join(datasets)}: labels signals but no statements; add `statements` or `polarities`")
    if datasets and not sources:
        raise InputError(f"{', '.join(datasets)}: labels statements but no targets; add a source that labels targets")
    return sources, statement_records


def source_sentences(name: str, rows: Iterable[Any], only_with_targets: bool, learns_opinions: bool) -> list[Record]:
    """Split a labelled source into sentences. `only_with_targets` drops those that have no target.

    With `learns_opinions`, a sentence with an `implicit` opinion is kept even so, because the model learns from it
    to find opinions that name no target.
    """
    sentences = labelled_sentences(labelled_records(name, rows))
    with_targets = [sentence for sentence in sentences if sentence["targets"]]
    if not with_targets:
        raise InputError(f"{name}: has no target in any record, so there is nothing to learn; give a labelled source")
    logger.info("%s: %d sentences, %d with a target", name, len(sentences), len(with_targets))
    return [
        one for one in sentences if one["targets"] or not only_with_targets or (learns_opinions and one.get("implicit"))
    ]


def labelled_sentences(records: Iterable[Record]) -> list[Record]:
    """A record for each sentence. Two sentences stay together if a target runs across them."""
    sentences: list[Record] = []
    for number, record in enumerate(_weighted(records)):
        spans: list[tuple[int, int]] = []
        for start, end in record_sentences(record):
            if spans and any(target["start"] < spans[-1][1] and start < target["end"] for target in record["targets"]):
                start = spans.pop()[0]
            spans.append((start, end))
        sentences += [_excerpt(number, record, start, end) for start, end in spans]
    return sentences


def unlabelled_sentences(datasets: Mapping[str, Rows], limit: int, seed: int) -> list[Record]:
    """Sample up to `limit` sentences. Their labels are removed, so training cannot see them. Other columns stay."""
    return [
        _excerpt(number, {name: value for name, value in record.items() if name not in LABEL_COLUMNS}, start, end)
        for number, record, start, end in _sample(datasets, limit, seed)
    ]


def sampled_places(datasets: Mapping[str, Rows], limit: int, seed: int) -> list[Place]:
    return [Place(record["text"], start, end) for _, record, start, end in _sample(datasets, limit, seed)]


def why_unfit(sentences: Sequence[str], encoder: str) -> str | None:
    """What speaks against adapting to this text."""
    different = len({text.lower() for text in sentences})
    if reason := why_unsuited(sentences, encoder):
        return reason
    if different >= MIN_SENTENCES:
        return None
    if len(sentences) >= MIN_SENTENCES:
        return f"it is mostly repeats, with only {different} different sentences of {len(sentences)}; give more reviews"
    return f"it has only {different} different sentences; adapting works best with a thousand or more"


def _labels_statements(record: Record) -> bool:
    return any(column in record for column in STATEMENT_COLUMNS)


def _excerpt(number: int, record: Mapping[str, Any], start: int, end: int) -> Record:
    """Make a record of the text from `start` to `end`, with its spans clipped to it and counted from its start.

    If the record labels opinions, the excerpt gets an `implicit` column. An opinion whose target lies outside the
    excerpt goes there too, since it names no target within it.
    """
    text, targets = record["text"][start:end], record.get("targets", ())

    def moved(spans: Iterable[Any]) -> list[Any]:
        inside = [span for span in spans if span["start"] < end and start < span["end"]]
        edges = [{"start": max(span["start"] - start, 0), "end": min(span["end"], end) - start} for span in inside]
        return [span | new | {"text": text[new["start"] : new["end"]]} for span, new in zip(inside, edges, strict=True)]

    excerpt = {**record, "text": text, "is_sentence": True, RECORD_COLUMN: number}
    excerpt |= {name: moved(record[name]) for name in SPAN_COLUMNS if name in record}
    if "implicit" in record or any("opinions" in target for target in targets):
        elsewhere = [target for target in targets if not moved([target])]
        orphans = [{"label": target["label"], **one} for target in elsewhere for one in target.get("opinions", ())]
        excerpt["implicit"] = moved([*record.get("implicit", ()), *orphans])
        for target in excerpt["targets"]:
            target["opinions"] = moved(target.get("opinions", ()))
    return cast(Record, excerpt)


def _weighted(records: Iterable[Any]) -> Iterator[Record]:
    """With their weight as a number, and without those that weigh nothing."""
    for record in records:
        if WEIGHT_COLUMN in record:
            try:
                weight = 1.0 if record[WEIGHT_COLUMN] in (None, "") else float(record[WEIGHT_COLUMN])
            except (TypeError, ValueError):
                weight = math.nan
            if not 0 <= weight < math.inf:
                fault = f"has the {WEIGHT_COLUMN} {record[WEIGHT_COLUMN]!r}; give a number of 0 or more"
                raise InputError(f"The record {record['text'][:40]!r} {fault}")
            record = record | {WEIGHT_COLUMN: weight}
        if record.get(WEIGHT_COLUMN, 1):
            yield record


def _sample(datasets: Mapping[str, Rows], limit: int, seed: int) -> list[tuple[int, Record, int, int]]:
    """Draw up to `limit` sentences in one pass, by reservoir sampling. Each is (record number, record, start, end)."""
    sentences = (
        (number, record, start, end)
        for number, record in enumerate(_weighted(chain.from_iterable(map(as_records, datasets.values()))))
        for start, end in record_sentences(record)
        if LETTER_OR_DIGIT.search(record["text"], start, end)
    )
    name, generator, total = ", ".join(datasets), random.Random(seed), 0
    sample: list[tuple[int, Record, int, int]] = []
    for total, sentence in enumerate(sentences, 1):
        if len(sample) < limit:
            sample.append(sentence)
        elif (index := generator.randrange(total)) < limit:
            sample[index] = sentence
    if not sample:
        raise InputError(f"{name}: holds no words; give unlabelled text of the new domain")
    if total > limit:
        logger.info("%s: using a sample of %d of its %d sentences (seed %d)", name, limit, total, seed)
    return sample
