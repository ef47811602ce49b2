"""One sentence as the page shows it: in its review, word by word, with a model's targets."""

from typing import Any

import torch

from scd_hf.inference.backends.choice import open_backend
from scd_hf.inference.decoding import annotated
from scd_hf.inference.windows import cut_windows
from scd_hf.labelling.job import Card, context
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.records import Record
from scd_hf.report.statements import without_markup
from scd_hf.text.spans import whole_span
from scd_hf.training.selection import Place


def target_card(model: ScdForTokenClassification, place: Place) -> Card:
    """A word's `label` is the type that it would have as a target, and its `gap` the text since the word before."""
    text, config = place.sentence, model.config
    records: list[Record] = [{"text": text, "is_sentence": True}]
    windows = cut_windows(model, records)
    decisions = open_backend(model, "torch").word_decisions(windows) if windows else torch.zeros(0, config.num_labels)
    likeliest = (decisions[:, 1 : config.num_labels].argmax(1) + 1).split([len(one.words) for one in windows])
    words: list[dict[str, Any]] = []
    for window, tags in zip(windows, likeliest, strict=True):
        for span, tag in zip(window.words[window.owned].tolist(), tags[window.owned].tolist(), strict=True):
            start, end = whole_span(text, *span)
            if words and start < words[-1]["end"]:  # One emoji can be several words.
                words[-1]["end"] = max(end, words[-1]["end"])
            elif start < end:
                words.append({"start": start, "end": end, "label": config.id2label[tag][2:]})
    done = 0
    for word in words:
        word |= {
            "gap": without_markup(text[done : word["start"]]),
            "text": without_markup(text[word["start"] : word["end"]]),
        }
        done = word["end"]
    around = context(without_markup(place.review[: place.start]), without_markup(place.review[place.start + done :]))
    return around | {"words": words, "answer": bare(annotated(records, windows, decisions, config)[0]["targets"])}


def bare(targets: list[Any]) -> list[dict[str, Any]]:
    """Only what the page shows. Nobody has checked the opinion words, so they must not become labels."""
    return [{key: target[key] for key in ("start", "end", "label")} for target in targets]
