"""Which sentences a person should label first."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from scd_hf.corpora import Record
from scd_hf.inference.extractor import TargetExtractor, Targets

# What a term is still worth after each chosen sentence that holds it.
REPEAT_WORTH = 0.3


def suggest(extractor: TargetExtractor, sentences: Sequence[Record], count: int) -> list[Record]:
    """The most useful first, each with the student's targets for a person to correct."""
    teacher = [record["targets"] for record in extractor.annotate(sentences, role="teacher")]
    records = list(extractor.annotate(sentences))
    return [records[index] for index in choose_sentences(teacher, [record["targets"] for record in records], count)]


def choose_sentences(teacher: Sequence[Targets], student: Sequence[Targets], count: int) -> list[int]:
    """Sentences that the two tag differently, and then others, so as to cover the most often disputed terms.

    A label on a frequent term mends many mentions, and a second label on it mends few more. That keeps them varied.
    """
    disputed = (_spans(one) ^ _spans(other) for one, other in zip(teacher, student, strict=True))
    return list(islice(_by_worth([{text.lower() for text, *_ in spans} for spans in disputed]), count))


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


def _by_worth(terms: Sequence[set[str]]) -> Iterator[int]:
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


def _spans(targets: Iterable[dict[str, Any]]) -> set[tuple[str, int, str]]:
    return {(target["text"], target["start"], target["label"]) for target in targets}
