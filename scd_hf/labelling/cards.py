"""One sentence as the page shows it: in its review, word by word, with a model's targets."""

from typing import Any

import torch

from scd_hf.inference.backends.choice import open_backend
from scd_hf.inference.decoding import annotated
from scd_hf.inference.windows import cut_windows
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.records import Record
from scd_hf.training.selection import Place

CONTEXT_CHARACTERS = 500


def card(model: ScdForTokenClassification, place: Place) -> dict[str, Any]:
    """A word's `label` is the type that it would have as a target, and its `gap` the text since the word before."""
    text, config = place.sentence, model.config
    records: list[Record] = [{"text": text, "is_sentence": True}]
    windows = cut_windows(model, records)
    decisions = open_backend(model, "torch").word_decisions(windows) if windows else torch.zeros(0, config.num_labels)
    likeliest = (decisions[:, 1 : config.num_labels].argmax(1) + 1).split([len(one.words) for one in windows])
    words, done = [], 0
    for window, tags in zip(windows, likeliest, strict=True):
        for (start, end), tag in zip(window.words[window.owned].tolist(), tags[window.owned].tolist(), strict=True):
            shown = {"gap": text[done:start], "text": text[max(start, done) : end]}
            words.append({"start": start, "end": end, "label": config.id2label[tag][2:], **shown})
            done = end
    before, after = place.review[: place.start], text[done:] + place.review[place.end :]
    return {
        "text": text,
        "before": "…" * (len(before) > CONTEXT_CHARACTERS) + before[-CONTEXT_CHARACTERS:],
        "after": after[:CONTEXT_CHARACTERS] + "…" * (len(after) > CONTEXT_CHARACTERS),
        "words": words,
        "targets": bare(annotated(records, windows, decisions, config)[0]["targets"]),
    }


def bare(targets: list[Any]) -> list[dict[str, Any]]:
    """Only what the page shows. Nobody has checked the opinion words, so they must not become labels."""
    return [{key: target[key] for key in ("start", "end", "label")} for target in targets]
