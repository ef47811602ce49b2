"""Which sentences a person should label first: those with frequent words that the model is unsure of."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

import torch

from scd_hf.inference.extractor import TargetExtractor
from scd_hf.inference.windows import Window
from scd_hf.records import Record

# For each uncertain word of a sentence, the probability that the decision on it is wrong.
Uncertainty = dict[str, float]
MIN_UNCERTAINTY = 0.05
# A word's weight is multiplied by this for each chosen sentence that holds it.
REPEAT_DISCOUNT = 0.5


def suggest(extractor: TargetExtractor, sentences: Sequence[str], count: int) -> list[Record]:
    """The most useful first, each with the model's targets for a person to correct."""
    chosen = islice(most_informative(uncertainties(extractor, sentences)), count)
    tagged = extractor.annotate({"text": sentences[index], "is_sentence": True} for index in chosen)
    # Nobody is asked to check more than the targets, so the rest must not come back as labels.
    for record in (records := list(tagged)):
        for key in ("implicit", "statements", "signals", "passed_over"):
            record.pop(key, None)  # type: ignore[misc]
        for target in record["targets"]:
            target.pop("opinions", None)
    return records


def uncertainties(extractor: TargetExtractor, sentences: Sequence[str]) -> list[Uncertainty]:
    backend = extractor.backend
    records: list[Record] = [{"text": sentence, "is_sentence": True} for sentence in sentences]
    if not (windows := backend.cut_windows(records)):
        return [{} for _ in records]
    return word_uncertainties(records, windows, backend.word_decisions(windows)[:, : backend.config.num_labels])


def word_uncertainties(
    records: Sequence[Record], windows: Sequence[Window], tag_logits: torch.Tensor
) -> list[Uncertainty]:
    margins = tag_logits[:, 1:].amax(1) - tag_logits[:, 0]
    words = ((window.record, *span) for window in windows for span in window.words.tolist())
    found: list[Uncertainty] = [{} for _ in records]
    for (record, start, end), uncertainty in zip(words, (-margins.abs()).sigmoid().tolist(), strict=True):
        if uncertainty > MIN_UNCERTAINTY:
            word = records[record]["text"][start:end].lower()
            found[record][word] = max(uncertainty, found[record].get(word, 0))
    return found


def most_informative(sentences: Sequence[Uncertainty], done: Collection[int] = ()) -> Iterator[int]:
    """A label on a frequent word corrects many mentions, and a second label on it few more. That keeps them varied."""
    totals: defaultdict[str, float] = defaultdict(float)
    for sentence in sentences:
        for word, uncertainty in sentence.items():
            totals[word] += uncertainty
    weights = {word: math.sqrt(total) for word, total in totals.items()}

    def take(index: int) -> int:
        for word in sentences[index]:
            weights[word] *= REPEAT_DISCOUNT
        return index

    def rank(index: int) -> tuple[float, int]:
        return -sum(weights[word] * uncertainty for word, uncertainty in sentences[index].items()), index

    for index in done:
        take(index)
    # Weights only fall, so a sentence whose rank is up to date at the top of the heap is the best.
    heap = sorted(rank(index) for index in range(len(sentences)) if index not in done)
    while heap:
        if heap[0] == (now := rank(heap[0][1])):
            yield take(heapq.heappop(heap)[1])
        else:
            heapq.heapreplace(heap, now)
