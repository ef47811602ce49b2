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

    def planned_steps(self, run: Run) -> int:
        """The most steps that `train` asks for. `max_steps` and `num_train_epochs` scale the phases by it."""
        return run.args.teacher_steps + run.args.student_steps + run.args.rounds * run.args.round_steps
