"""More examples of voices: the headings and badges of some written texts, set before the sentences of others.

Otherwise the head could tell a badge by the one review that follows it, and not by its own words.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scd_hf.text.sentences import record_sentences

# For each heading. Badges are fewer than the headings of turns, and differ more.
MIXTURES = {"OTHER_TURN": 1, "CUSTOMER_TURN": 1, "OTHER": 4}
LONGEST_HEADING, LONGEST_SENTENCE = 60, 70  # in characters
SPAN_KEYS = ("statements", "signals", "non_answer_spans", "voice_spans")
# A heading after which someone else speaks goes before someone else's sentence, and the others before a customer's.
NEXT_VOICE = {"OTHER_TURN": "OTHER", "CUSTOMER_TURN": "CUSTOMER", "OTHER": "CUSTOMER"}

Records = Sequence[Mapping[str, Any]]


def mixtures(written: Records) -> list[dict[str, Any]]:
    """Each is one line: a heading, and a sentence of the same domain and language."""
    sentences = defaultdict(list)
    for record in written:
        for voice, sentence in _sentences(record):
            sentences[record["domain"], record["language"], voice].append(sentence)
    mixed = []
    for record in written:
        generator = random.Random(record["text"])  # So a mixture stays the same when another domain is held out.
        for heading in _headings(record):
            label = heading["voice_spans"][0]["label"]
            if candidates := sentences[record["domain"], record["language"], NEXT_VOICE[label]]:
                mixed += [_joined(heading, one) for one in generator.choices(candidates, k=MIXTURES[label])]
    return mixed


def _headings(record: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Each span of another voice that opens a sentence and does not end it."""
    for start, end in record_sentences(record):  # type: ignore[arg-type]
        for span in record["voice_spans"]:
            is_heading = span["start"] <= start < span["end"] < min(end, start + LONGEST_HEADING)
            if is_heading and span["label"] in NEXT_VOICE:
                yield _excerpt(record, start, span["end"])


def _sentences(record: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The short sentences that have one voice, each with that voice. An answer needs its question, so none is taken."""
    if any(span["label"] not in NEXT_VOICE for span in record["voice_spans"]):
        return
    for start, end in record_sentences(record):  # type: ignore[arg-type]
        sentence = _excerpt(record, start, end)
        voices = [(span["label"], span["end"] - span["start"]) for span in sentence["voice_spans"]]
        if end - start <= LONGEST_SENTENCE and voices in ([], [("OTHER", end - start)]):
            yield "OTHER" if voices else "CUSTOMER", sentence


def _excerpt(record: Mapping[str, Any], start: int, end: int) -> dict[str, Any]:
    spans = {
        key: [
            {"start": max(span["start"], start) - start, "end": min(span["end"], end) - start, "label": span["label"]}
            for span in record[key]
            if span["start"] < end and start < span["end"]
        ]
        for key in SPAN_KEYS
    }
    return {"text": record["text"][start:end], **spans}


def _joined(heading: Mapping[str, Any], sentence: Mapping[str, Any]) -> dict[str, Any]:
    shift = len(heading["text"]) + 1
    spans = {
        key: heading[key] + [one | {"start": one["start"] + shift, "end": one["end"] + shift} for one in sentence[key]]
        for key in SPAN_KEYS
    }
    return {"text": f"{heading['text']} {sentence['text']}", "is_sentence": True, **spans}
