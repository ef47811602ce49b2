"""More examples of who is speaking, made from the texts that were written to teach that.

A mixture sets the heading of one text before a sentence of another: "Verified buyer |" and "The lid leaks." Otherwise
the head could tell a site's badge by the one review that follows it, and not by its own words. The labels of
`voice_spans` are the `VOICES` of modeling/statement_head.py.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scd_hf.text.sentences import record_sentences

# By the heading's label. Badges, which are `OTHER`, are fewer than the headings of turns, and differ more.
MIXTURES_PER_HEADING = {"OTHER_TURN": 1, "CUSTOMER_TURN": 1, "OTHER": 4}
LONGEST_HEADING, LONGEST_SENTENCE = 60, 70  # in characters
SPAN_KEYS = ("statements", "signals", "non_answer_spans", "voice_spans")
# By the heading's label: who speaks after it.
NEXT_SPEAKER = {"OTHER_TURN": "someone else", "CUSTOMER_TURN": "customer", "OTHER": "customer"}

Records = Sequence[Mapping[str, Any]]


def mixtures(written: Records) -> list[dict[str, Any]]:
    """Each is one line: a heading, and a sentence of the same domain and language."""
    sentences = defaultdict(list)
    for record in written:
        for speaker, sentence in _sentences(record):
            sentences[record["domain"], record["language"], speaker].append(sentence)
    mixed = []
    for record in written:
        generator = random.Random(record["text"])  # So a mixture stays the same when another domain is held out.
        for heading in _headings(record):
            label = heading["voice_spans"][0]["label"]
            if candidates := sentences[record["domain"], record["language"], NEXT_SPEAKER[label]]:
                drawn = generator.choices(candidates, k=MIXTURES_PER_HEADING[label])
                mixed += [_joined(heading, sentence) for sentence in drawn]
    return mixed


def _headings(record: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Each span of another voice that opens a sentence and does not end it."""
    for start, end in record_sentences(record):  # type: ignore[arg-type]
        for span in record["voice_spans"]:
            opens_sentence = span["start"] <= start < span["end"]
            leaves_rest = span["end"] < end
            is_short = span["end"] - start < LONGEST_HEADING
            if opens_sentence and leaves_rest and is_short and span["label"] in NEXT_SPEAKER:
                yield _excerpt(record, start, span["end"])


def _sentences(record: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The short sentences that have one speaker, each with that speaker.

    A text with a form's question is skipped whole, since its answers mean little without it.
    """
    if any(span["label"] not in NEXT_SPEAKER for span in record["voice_spans"]):
        return
    for start, end in record_sentences(record):  # type: ignore[arg-type]
        sentence = _excerpt(record, start, end)
        voices = [(span["label"], span["end"] - span["start"]) for span in sentence["voice_spans"]]
        is_customers = not voices
        is_all_others = voices == [("OTHER", end - start)]
        if end - start <= LONGEST_SENTENCE and (is_customers or is_all_others):
            yield "customer" if is_customers else "someone else", sentence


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
