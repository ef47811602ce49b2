"""Whether labelling helps: each answer scores the guesses that were made before it was given."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import t as students_t

# With fewer answers, too few are controls to tell the noise.
MIN_ANSWERS = 20

Targets = Sequence[Any]


def compare(
    answers: Sequence[Targets], starting: Sequence[Targets], current: Sequence[Targets], is_control: Sequence[bool]
) -> dict[str, Any]:
    """From three lists of targets for each sentence, two F1 in percent, and a 95% interval of their difference.

    The controls showed the starting model's marks. They weigh as much as all the others, so accepting favours neither.
    """
    arms = np.array(is_control, dtype=int)
    arm_sizes = np.bincount(arms, minlength=2)
    if not arm_sizes.all():
        return {"count": 0}
    weights = 1 / arm_sizes[arms]
    starting_f1, starting_influence = _weighted_f1(answers, starting, weights)
    current_f1, current_influence = _weighted_f1(answers, current, weights)
    scores = {"count": len(answers), "starting": starting_f1, "current": current_f1}
    if len(answers) < MIN_ANSWERS:
        return scores
    gain, margin = current_f1 - starting_f1, _margin(current_influence - starting_influence, arms)
    return scores | {"interval": [max(gain - margin, -100), min(gain + margin, 100)]}


def _weighted_f1(
    answers: Sequence[Targets], guesses: Sequence[Targets], weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The F1, and how fast it grows with each sentence's weight."""
    true, guessed = ([_as_set(targets) for targets in side] for side in (answers, guesses))
    shared = np.array([2 * len(one & other) for one, other in zip(true, guessed, strict=True)])
    total = np.array([len(one) + len(other) for one, other in zip(true, guessed, strict=True)])
    if not total.any():
        return 100.0, np.zeros(len(weights))
    f1 = float(100 * (weights @ shared) / (weights @ total))
    return f1, (100 * shared - f1 * total) / (weights @ total)


def _as_set(targets: Targets) -> set[tuple[int, int, str]]:
    return {(target["start"], target["end"], target["label"]) for target in targets}


def _margin(influence: np.ndarray, arms: np.ndarray) -> float:
    """Half the width of Student's interval.

    The variance is pooled over both arms: the few controls alone often show none, and then noise passes for a gain.
    The degrees of freedom are still the smaller arm's, which decides the noise.
    """
    sizes = np.bincount(arms)
    residuals = influence - (np.bincount(arms, influence) / sizes)[arms]
    variance = residuals @ residuals / (len(arms) - 2)
    degrees_of_freedom = max(sizes.min() - 1, 1)
    return float(students_t.ppf(0.975, degrees_of_freedom) * np.sqrt(variance * (1 / sizes).sum()))
