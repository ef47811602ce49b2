"""What happens between the steps of a phase."""

from collections.abc import Callable
from typing import Any

from tqdm.auto import tqdm
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments


class PhaseProgress(TrainerCallback):
    """A named bar on standard error. Transformers' own writes its logs to standard output, which is for results."""

    def __init__(self, name: str, steps: int, show: bool) -> None:
        self.bar = tqdm(desc=name.capitalize(), total=steps, unit=" steps", disable=not show)

    def on_step_end(self, *args: Any, **kwargs: Any) -> None:
        self.bar.update()

    def on_train_end(self, *args: Any, **kwargs: Any) -> None:
        self.bar.close()


class StopWhenLevel(TrainerCallback):
    """Ends a phase once a score on the source has stopped rising."""

    CHECK_STEPS = 100
    PATIENCE = 2
    LEAST_GAIN = 0.005

    def __init__(self, score: Callable[[], float]) -> None:
        self.score, self.best, self.checks_without_gain = score, 0.0, 0

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if state.global_step % self.CHECK_STEPS:
            return
        score = self.score()
        if score > self.best + self.LEAST_GAIN:
            self.best, self.checks_without_gain = score, 0
        elif self.best:  # A new tagger finds nothing at all for a while.
            self.checks_without_gain += 1
        control.should_training_stop |= self.checks_without_gain >= self.PATIENCE
