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
    found, true = ([record["targets"] for record in side] for side in (predicted, gold))
    scores = score_targets(found, true, model_types)
    if len(model_types := set(model_types)) > 1 and any(t["label"] in model_types for targets in true for t in targets):
        scores["f1_spans"] = round(overlap(found, true), 4)
        if all(any("opinions" in target for targets in side for target in targets) for side in (found, true)):
            scores["f1_triplets"] = round(_f1(_triplets(found), _triplets(true)), 4)
    return scores


def overlap(first: Iterable[Targets], second: Iterable[Targets]) -> float:
    """The F1 between two taggings of the same records, whatever the types."""
    sides = ({(n, t["start"], t["end"]) for n, targets in enumerate(side) for t in targets} for side in (first, second))
    return _f1(*sides)


def _triplets(tagging: Iterable[Targets]) -> set[Any]:
    return {
        (
            number,
            target["start"],
            target["end"],
            opinion["start"],
            opinion["end"],
            opinion.get("label", target["label"]),
        )
        for number, targets in enumerate(tagging)
        for target in targets
        for opinion in target.get("opinions", ())
    }


def _f1(first: set[Any], second: set[Any]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 1.0


def score_targets(predicted: Iterable[Targets], gold: Iterable[Targets], model_types: Iterable[str]) -> dict[str, Any]:
    """A prediction is right if its first character, last character and type are. Several types get an F1 each."""
    gold = list(gold)
    gold_types = {target["label"] for targets in gold for target in targets}
    is_typed = not gold_types.isdisjoint(model_types)
    if gold_types and not is_typed:
        logger.warning("The model has none of the labels %s, so only the offsets are scored.", sorted(gold_types))

    # Each distinct span is one item for seqeval. Tags by word would lose overlaps and spans that end inside a word.
    guesses, truths = ["O"], ["O"]
    for sides in zip(predicted, gold, strict=True):
        guess, truth = ({(t["start"], t["end"]): t["label"] if is_typed else "ANY" for t in side} for side in sides)
        for span in guess | truth:
            guesses.append(f"B-{guess[span]}" if span in guess else "O")
            truths.append(f"B-{truth[span]}" if span in truth else "O")

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # Without any span, seqeval takes the mean of no types.
        report = Seqeval(keep_in_memory=True).compute(predictions=[guesses], references=[truths])
    overall = report["micro avg"]
    scores = {"precision": overall["precision"], "recall": overall["recall"], "f1": overall["f1-score"]}
    if is_typed and len(gold_types) > 1:
        scores |= {f"f1_{name}": report[name]["f1-score"] for name in sorted(gold_types) if name in report}
    counts = {"gold": len(truths) - truths.count("O"), "predicted": len(guesses) - guesses.count("O")}
    return {name: round(float(value), 4) for name, value in scores.items()} | counts
