"""Exact-match span precision, recall and F1, micro-averaged."""

import logging
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import datasets
import evaluate
from seqeval.metrics import classification_report

from scd_hf.records import Record

logger = logging.getLogger(__name__)

Targets = Sequence[Mapping[str, Any]]
Items = Mapping[Any, str]  # each with its type
UNTYPED = "ANY"


class Seqeval(evaluate.Metric):
    """The Hub's `seqeval` metric, as a local class so that scoring needs no network."""

    def _info(self) -> evaluate.MetricInfo:
        tags = datasets.Sequence(datasets.Value("string"))
        features = datasets.Features({"predictions": tags, "references": tags})
        return evaluate.MetricInfo(description="Span scores from seqeval.", citation="", features=features)

    def _compute(self, predictions: list[list[str]], references: list[list[str]]) -> dict[str, Any]:
        return classification_report(references, predictions, output_dict=True, zero_division=0)


def score_records(predicted: Iterable[Record], gold: Iterable[Record], model_types: Iterable[str]) -> dict[str, Any]:
    """`score_targets`, and where types count, the F1 of the spans alone and of (target, opinion, polarity)."""
    found = [record["targets"] for record in predicted]
    true = [record["targets"] for record in gold]
    model_types = set(model_types)
    scores = score_targets(found, true, model_types)
    if len(model_types) > 1 and not model_types.isdisjoint(_types(true)):
        scores["f1_spans"] = overlap(found, true)
        if _has_opinions(found) and _has_opinions(true):
            scores["f1_triplets"] = exact_match(_triplets(found), _triplets(true))["f1"]
    return scores


def score_targets(predicted: Iterable[Targets], gold: Iterable[Targets], model_types: Iterable[str]) -> dict[str, Any]:
    """A prediction is right if its first character, last character and type are."""
    found, true = list(predicted), list(gold)
    if len(found) != len(true):
        raise ValueError(f"{len(found)} predictions cannot be scored against {len(true)} labelled records")
    gold_types = _types(true)
    is_typed = not gold_types.isdisjoint(model_types)
    if gold_types and not is_typed:
        logger.warning("The model has none of the labels %s, so only the offsets are scored.", sorted(gold_types))
    return exact_match(_spans(found, is_typed), _spans(true, is_typed))


def overlap(first: Iterable[Targets], second: Iterable[Targets]) -> float:
    """The F1 between two taggings of the same records, whatever the types. Two empty ones agree."""
    sides = [_spans(side, is_typed=False) for side in (first, second)]
    return exact_match(*sides)["f1"] if any(sides) else 1.0


def exact_match(predicted: Items, gold: Items) -> dict[str, Any]:
    """Precision, recall and F1 of items, which are right if they have the gold type. Several types get an F1 each."""
    # Each item is one tag for seqeval. Tags by word would lose overlaps and spans that end inside a word.
    items = [*{**predicted, **gold}]
    guesses, truths = _as_tags(items, predicted), _as_tags(items, gold)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # Without any span, seqeval takes the mean of no types.
        report = Seqeval(keep_in_memory=True).compute(predictions=[guesses], references=[truths])
    overall = report["micro avg"]
    scores = {"precision": overall["precision"], "recall": overall["recall"], "f1": overall["f1-score"]}
    if len(types := set(gold.values())) > 1:
        scores |= {f"f1_{name}": report[name]["f1-score"] for name in sorted(types) if name in report}
    counts = {"gold": len(gold), "predicted": len(predicted)}
    return {name: round(float(value), 4) for name, value in scores.items()} | counts


def _as_tags(items: Sequence[Any], types: Items) -> list[str]:
    """The first "O" keeps the list from being empty."""
    return ["O", *(f"B-{types[item]}" if item in types else "O" for item in items)]


def _types(tagging: Iterable[Targets]) -> set[str]:
    return {target["label"] for targets in tagging for target in targets}


def _has_opinions(tagging: Iterable[Targets]) -> bool:
    return any("opinions" in target for targets in tagging for target in targets)


def _spans(tagging: Iterable[Targets], is_typed: bool) -> Items:
    return {
        (number, target["start"], target["end"]): target["label"] if is_typed else UNTYPED
        for number, targets in enumerate(tagging)
        for target in targets
    }


def _triplets(tagging: Iterable[Targets]) -> Items:
    triplets = {}
    for number, targets in enumerate(tagging):
        for target in targets:
            for opinion in target.get("opinions", ()):
                polarity = opinion.get("label", target["label"])
                triplets[number, target["start"], target["end"], opinion["start"], opinion["end"], polarity] = UNTYPED
    return triplets
