"""Short verdicts in Hindi in Latin letters, put together from lists of words.

The multilingual encoder hardly knows these words, so the head must meet each of them beside many others.
"""

import json
import random
from typing import Any

from scd_hf.ready.model_labelled import FOLDER
from scd_hf.records import STATEMENT_LABELS

SENTENCES = 3000
# The shares that have an adjective in place of a whole predicate, and of such complaints that deny a good one.
WITH_ADJECTIVE, DENIED = 0.7, 0.35


def short_verdicts() -> list[dict[str, Any]]:
    words = json.loads((FOLDER / "latin_hindi.json").read_bytes())
    generator = random.Random(0)
    return [_verdict(words, generator) for _ in range(SENTENCES)]


def _verdict(words: dict[str, Any], generator: random.Random) -> dict[str, Any]:
    label = generator.choice(STATEMENT_LABELS)
    parts = [generator.choice(words["owners"]), generator.choice(words["subjects"])]
    if generator.random() > WITH_ADJECTIVE:
        parts.append(generator.choice(words["predicates"][label]))
    elif label == "NEG" and generator.random() < DENIED:
        parts += [generator.choice(words["adjectives"]["POS"]), generator.choice(words["denials"])]
    else:
        parts += [
            generator.choice(choices) for choices in (words["degrees"], words["adjectives"][label], words["verbs"])
        ]
    text = " ".join(filter(None, parts))
    statement = {"start": 0, "end": len(text), "text": text, "label": label}
    return {"text": text, "is_sentence": True, "statements": [statement], "signals": []}
