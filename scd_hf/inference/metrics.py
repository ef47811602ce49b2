"""Exact-match span precision, recall and F1, micro-averaged."""

import logging
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import datasets
import evaluate
from seqeval.metrics import classification_report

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
