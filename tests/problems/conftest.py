import re
import zlib

import numpy as np
import pandas as pd
import pytest

from scd_hf.problems import SentenceEncoder

SYNONYMS = {"chairs": "seats", "internet": "wifi", "awful": "terrible", "superb": "terrible", "money": "refund"}
IDLE = {"the", "was", "were", "is", "my", "no", "and"}
POINTS = {
    ("NEG", "seats"): ["the seats were narrow", "narrow chairs", "seats narrow"],
    ("NEG", "wifi"): ["the wifi was slow", "slow internet"],
    ("NEG", "refund"): ["my refund is late", "late money"],
    ("POS", "staff"): ["the staff were kind", "kind staff"],
}


def word_vector(word):
    return np.random.default_rng(zlib.crc32(SYNONYMS.get(word, word).encode())).normal(size=512)


@pytest.fixture
def encoder():
    """Words are alike only if they are synonyms, a number tells texts apart a little, and "terrible" is a verdict."""

    def embed(texts):
        words = [[word for word in re.findall(r"\w+", text) if word not in IDLE] or ["nothing"] for text in texts]
        return np.array([sum(word_vector(word) * (0.3 if word.isdigit() else 1) for word in own) for own in words])

    verdict = word_vector("terrible")
    return SentenceEncoder("toy", embed, np.r_[10 * verdict / np.linalg.norm(verdict), -8.5], scale=1)


@pytest.fixture
def table_of():
    def make(*rows):
        """Each row is a text, or a text with its label and its targets."""
        rows = [(row, "NEG", []) if isinstance(row, str) else row for row in rows]
        table = pd.DataFrame(rows, columns=["text", "label", "targets"])
        return table.assign(review=range(1, len(rows) + 1)).set_axis(range(100, 100 + len(rows)))

    return make


@pytest.fixture
def statements(table_of):
    """30 of each point, and 20 bare verdicts."""
    points = [
        (f"{texts[number % len(texts)]} {number}", label, [subject])
        for (label, subject), texts in POINTS.items()
        for number in range(30)
    ]
    return table_of(*points, *((f"awful {number}", "NEG", []) for number in range(20)))
