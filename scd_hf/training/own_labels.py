"""A trained model learns from a few labelled sentences alone. The steps are few, so that it forgets little."""

import math

from scd_hf.training.phases import Phase
from scd_hf.training.run import Run
from scd_hf.training.sentiment import HeadLoss, polarity_set

# Times the square root of the number of sentences.
STEPS = 6
LEARNING_RATE = 2e-3
# A handful of labels can mislead, so they move the weights less. With this many, the rate is halved.
HALF_TRUSTED = 40
# Polarity carries over to a new domain far better than the choice of targets, so its head changes less.
POLARITY_PART = 1 / 3


def learn_own_labels(run: Run) -> None:
    """The opinion head stays as it is."""
    if (labelled := run.domains.own_labels) is None:
        return
    count = len(labelled.sentences)
    steps, rate = STEPS * math.sqrt(count), LEARNING_RATE * count / (count + HALF_TRUSTED)
    if run.model.config.polarity_head and len((polar := polarity_set(labelled)).sentences):
        gently = math.ceil(POLARITY_PART * steps), POLARITY_PART * rate
        run.fit(Phase("polarity", [polar], *gently, HeadLoss("polarity"), role=None))
    run.fit(Phase("labels", [labelled], math.ceil(steps), rate, role="teacher"))
