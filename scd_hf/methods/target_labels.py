"""A trained model learns from a few labelled sentences of the target domain, in so few steps that it forgets little."""

import math

from scd_hf.methods.base import Method
from scd_hf.training.phases import Phase
from scd_hf.training.run import Run
from scd_hf.training.sentiment import HeadLoss, polarity_set

# Times the square root of the number of sentences.
STEPS = 6
LEARNING_RATE = 2e-3
# A handful of labels can mislead, so they move the weights less. With this many, the rate is halved.
HALF_TRUSTED = 40
# Polarity carries over to a new domain far better than the choice of targets, so its head changes less.
POLARITY_SCALE = 1 / 3


class TargetLabels(Method):
    """`source-only` for a trained model: these labels are all that it learns from."""

    name = "source-only"
    needs_target = False

    def train(self, run: Run) -> None:
        adopt_teacher(run)
        learn_target_labels(run)
        run.copy("teacher", "student")


def adopt_teacher(run: Run) -> None:
    """The model that was given teaches as it is, with its own threshold."""
    run.copy("student", "teacher")
    run.count_targets("teacher")
    run.log("teacher", "teacher", steps=0, loss=0.0)


def learn_target_labels(run: Run) -> None:
    """The opinion head stays as it is."""
    if (labelled := run.domains.target_labelled) is None:
        return
    count = len(labelled.sentences)
    steps, rate = STEPS * math.sqrt(count), LEARNING_RATE * count / (count + HALF_TRUSTED)
    if run.model.config.polarity_head and len((polar := polarity_set(labelled)).sentences):
        gently = math.ceil(POLARITY_SCALE * steps), POLARITY_SCALE * rate
        run.fit(Phase("polarity", [polar], *gently, HeadLoss("polarity"), role=None))
    run.fit(Phase("labels", [labelled], math.ceil(steps), rate, role="teacher", keeps_threshold=True))
