"""Whether labelling helps: each answer scores the guesses that were made before it was given."""

from collections.abc import Sequence
from typing import Any

import numpy as np

RESAMPLES = 1000
# With fewer answers, resampling understates the noise.
MIN_ANSWERS = 20


def compare(
    answers: Sequence[Any], starting: Sequence[Any], current: Sequence[Any], is_control: Sequence[bool]
) -> dict[str, Any]:
    """From three lists of targets for each sentence, two F1 in percent, and a 95% interval of their difference.

    The controls showed the starting model's marks. They weigh as much as all the others, so accepting favours neither.
    """
    sizes = np.bincount(np.array(is_control, dtype=int), minlength=2)
    if not sizes.all():
        return {"count": 0}
    # (models, sentences, 2): F1 is the sum of the first count over that of the second.
    counts = np.array([list(map(_counts, answers, guesses)) for guesses in (starting, current)])
    counts = counts / sizes[np.array(is_control, dtype=int), None]
    scores = {"count": len(answers), "starting": float(_f1(counts[0])), "current": float(_f1(counts[1]))}
    if len(answers) < MIN_ANSWERS:
        return scores
    draws = np.random.default_rng(0).integers(len(answers), size=(RESAMPLES, len(answers)))
    return scores | {"interval": np.percentile(_f1(counts[1][draws]) - _f1(counts[0][draws]), [2.5, 97.5]).tolist()}


def _counts(*sides: Any) -> tuple[int, int]:
    true, guessed = ({(target["start"], target["end"], target["label"]) for target in side} for side in sides)
    return 2 * len(true & guessed), len(true) + len(guessed)


def _f1(counts: np.ndarray) -> np.ndarray:
    shared, total = np.moveaxis(counts.sum(-2), -1, 0)
    return np.where(total > 0, 100 * shared / total.clip(min=1e-9), 100)
