"""A method is a list of phases. Each trains one part of the model on some sets of sentences, with one loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scd_hf.modeling import Role
from scd_hf.training.losses import Loss
from scd_hf.training.sampler import SentenceSet


@dataclass(frozen=True)
class Phase:
    name: str
    sets: Sequence[SentenceSet]
    steps: int
    learning_rate: float
    loss: Loss = Loss()  # noqa: RUF009
    role: Role | None = "student"  # the tagger that learns; with None, the loss names what does
    stops_early: bool = False  # if the run has held-out source text to tell by
    keeps_threshold: bool = False  # Otherwise it is fitted to the target rate afterwards.


class EarlyStopping:
    """Asked after each step of a phase, it says whether a score on the source has stopped rising."""

    EVAL_STEPS = 100
    PATIENCE = 2
    MIN_DELTA = 0.005

    def __init__(self, score: Callable[[], float]) -> None:
        self.score, self.best, self.checks_without_gain = score, 0.0, 0

    def __call__(self, step: int) -> bool:
        if step % self.EVAL_STEPS:
            return False
        score = self.score()
        if score > self.best + self.MIN_DELTA:
            self.best, self.checks_without_gain = score, 0
        elif self.best:  # A new tagger finds nothing at all for a while.
            self.checks_without_gain += 1
        return self.checks_without_gain >= self.PATIENCE
