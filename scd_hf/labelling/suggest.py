"""Which sentences a person should label first: those whose words the model doubts most often."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

import torch

from scd_hf.inference.extractor import TargetExtractor
from scd_hf.inference.windows import Window, cut_windows
from scd_hf.records import Record

# For each doubtful word of a sentence, the probability that the decision on it is wrong.
Doubts = dict[str, float]
LEAST_DOUBT = 0.05
# What a word is still worth after each chosen sentence that holds it.
REPEAT_WORTH = 0.5


def suggest(extractor: TargetExtractor, sentences: Sequence[str], count: int) -> list[Record]:
    """The most useful first, each with the model's targets for a person to correct."""
    chosen = islice(by_worth(doubts(extractor, sentences)), count)
    tagged = extractor.annotate({"text": sentences[index], "is_sentence": True} for index in chosen)
    # Nobody is asked to check the opinion words, so they must not come back as labels.
    for record in (records := list(tagged)):
        record.pop("implicit", None)
        for target in record["targets"]:
            target.pop("opinions", None)
    return records


def doubts(extractor: TargetExtractor, sentences: Sequence[str]) -> list[Doubts]:
    model = extractor.backend.model
    records: list[Record] = [{"text": sentence, "is_sentence": True} for sentence in sentences]
    if not (windows := cut_windows(model, records)):
        return [{} for _ in records]
    return word_doubts(records, windows, extractor.backend.word_decisions(windows)[:, : model.config.num_labels])


def word_doubts(records: Sequence[Record], windows: Sequence[Window], tag_logits: torch.Tensor) -> list[Doubts]:
    margins = tag_logits[:, 1:].amax(1) - tag_logits[:, 0]
    words = ((window.record, *span) for window in windows for span in window.words.tolist())
    found: list[Doubts] = [{} for _ in records]
    for (record, start, end), doubt in zip(words, (-margins.abs()).sigmoid().tolist(), strict=True):
        if doubt > LEAST_DOUBT:
            word = records[record]["text"][start:end].lower()
            found[record][word] = max(doubt, found[record].get(word, 0))
    return found


def by_worth(sentences: Sequence[Doubts], done: Collection[int] = ()) -> Iterator[int]:
    """A label on a frequent word mends many mentions, and a second label on it few more. That keeps them varied."""
    totals: defaultdict[str, float] = defaultdict(float)
    for sentence in sentences:
        for word, doubt in sentence.items():
            totals[word] += doubt
    worth = {word: math.sqrt(total) for word, total in totals.items()}

    def take(index: int) -> int:
        for word in sentences[index]:
            worth[word] *= REPEAT_WORTH
        return index

    def rank(index: int) -> tuple[float, int]:
        return -sum(worth[word] * doubt for word, doubt in sentences[index].items()), index

    for index in done:
        take(index)
    # Worth only falls, so a sentence whose rank is up to date at the top of the heap is the best.
    heap = sorted(rank(index) for index in range(len(sentences)) if index not in done)
    while heap:
        if heap[0] == (now := rank(heap[0][1])):
            yield take(heapq.heappop(heap)[1])
        else:
            heapq.heapreplace(heap, now)
