"""What only a reader can measure: whether the statements under a name say what it says, and whether the name is good.

A large language model answered both questions, without knowing which method made a name. `judgements.json` holds its
answers under a hash of what it read, so it has no corpus text.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from scd_hf.storage.files import atomic_write
from scd_hf.storage.fingerprints import fingerprint

STORED = Path(__file__).with_name("judgements.json")
STATEMENTS_PER_NAME = 6
QUESTIONS = {
    "topic": "The name lists words for one subject. Is this complaint about that subject?",
    "problem": "Does this complaint say what the name says, in these or other words?",
    "good": "Could this name go on a slide of problems to fix as it stands: clear, specific, and plainly a complaint?",
}


class Judge:
    """It answers from what is stored, and notes what it cannot answer."""

    def __init__(self) -> None:
        self._answers: dict[str, bool] = json.loads(STORED.read_bytes())
        self._open: dict[str, dict[str, str]] = {}

    def scores(self, complaints: pd.DataFrame, level: str, names: list[str]) -> dict[str, float]:
        """*Fit* in percent, and how many of ten problems' names are *good*. Each is NaN while an answer is missing."""
        fits = [
            self._answer(level, name, text)
            for name in names
            for text in sorted(complaints["text"][complaints[level] == name], key=fingerprint)[:STATEMENTS_PER_NAME]
        ]
        if level == "topic":
            return {"fit": 100 * float(np.mean(fits))}
        return {"fit": 100 * float(np.mean(fits)), "good": sum(self._answer("good", name, "") for name in names)}

    def write_open_questions(self, path: Path) -> None:
        """Add the answers to `judgements.json` under the same keys, as true or false."""
        with atomic_write(path) as file:
            json.dump(self._open, file, ensure_ascii=False, indent=1)

    def _answer(self, question: str, name: str, statement: str) -> float:
        key = fingerprint(QUESTIONS[question], name, statement)[:12]
        if key not in self._answers:
            self._open[key] = {"question": QUESTIONS[question], "name": name, "statement": statement}
        return float(self._answers.get(key, np.nan))
