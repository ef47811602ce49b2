"""What `ScdTrainer` asks of a method."""

from abc import ABC, abstractmethod

from scd_hf.training.run import Run


class Method(ABC):
    """Subclass it, and pass an instance as the trainer's `method`."""

    name: str  # for the model card
    needs_target = True  # Otherwise the target domain's unlabelled text is never read.
    reads_ratings = False

    @abstractmethod
    def train(self, run: Run) -> None:
        """Fit the method's phases with `run.fit`, and leave the result in the student."""
