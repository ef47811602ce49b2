"""Which sentences a person should label first."""

import heapq
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from scd_hf.inference.extractor import TargetExtractor, Targets
from scd_hf.records import Record

logger = logging.getLogger(__name__)

Spans = set[tuple[str, int, str]]
# What a term is still worth after each chosen sentence that holds it.
REPEAT_WORTH = 0.3


def suggest(extractor: TargetExtractor, sentences: Sequence[Record], count: int) -> list[Record]:
    """The most useful first, each with the student's targets for a person to correct."""
    teacher = [record["targets"] for record in extractor.annotate(sentences, role="teacher")]
    records = list(extractor.annotate(sentences))
    student = [record["targets"] for record in records]
    disputed = sum(_spans(one) != _spans(other) for one, other in zip(teacher, student, strict=True))
    if disputed < min(count, len(records)):
        logger.warning(
            "Teacher and student differ on only %d sentences; the rest cover the commonest targets", disputed
        )
    return [records[index] for index in choose_sentences(teacher, student, count)]


def choose_sentences(teacher: Sequence[Targets], student: Sequence[Targets], count: int) -> list[int]:
    """Sentences that the two tag differently, so as to cover the most often disputed terms, and then the others.

    A label on a frequent term mends many mentions, and a second label on it mends few more. That keeps them varied.
    """
    disputed = [_spans(one) ^ _spans(other) for one, other in zip(teacher, student, strict=True)]
    agreed = [set() if spans else _spans(targets) for spans, targets in zip(disputed, student, strict=True)]
    first = (index for index in _by_worth(disputed) if disputed[index])
    then = (index for index in _by_worth(agreed) if not disputed[index])
    return list(islice(chain(first, then), count))


def label_studio_task(record: Record) -> dict[str, Any]:
    """For a project whose `<Labels name="label" toName="text">` sits on `<Text name="text" value="$text">`."""
    results = [
        {
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": span["start"], "end": span["end"], "text": span["text"], "labels": [span["label"]]},
        }
        for span in record["targets"]
    ]
    data = {name: value for name, value in record.items() if name != "targets"}
    return {"data": data, "predictions": [{"model_version": "scd-hf", "result": results}]}


def _by_worth(sentences: Sequence[Spans]) -> Iterator[int]:
    terms = [{text.lower() for text, *_ in spans} for spans in sentences]
    worth = {term: float(mentions) for term, mentions in Counter(term for held in terms for term in held).items()}

    def rank(index: int) -> tuple[float, int]:
        return -sum(worth[term] for term in sorted(terms[index])), index

    # Worth only falls, so a sentence whose rank is up to date at the top of the heap is the best.
    heap = sorted(map(rank, range(len(terms))))
    while heap:
        index = heap[0][1]
        if heap[0] != rank(index):
            heapq.heapreplace(heap, rank(index))
            continue
        heapq.heappop(heap)
        yield index
        for term in terms[index]:
            worth[term] *= REPEAT_WORTH


def _spans(targets: Iterable[dict[str, Any]]) -> Spans:
    return {(target["text"], target["start"], target["label"]) for target in targets}
