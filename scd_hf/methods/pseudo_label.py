"""Plain pseudo-labelling (Lee, 2013): the rounds of SCD, but with one mean over all the unlabelled text.

SCD with η = 1 is not this, since it still averages its two sets apart. The student starts as a copy of the teacher,
unless the preset or the user gives it `student_steps`: then this is the control for disagreement.
"""

import numpy as np

from scd_hf.methods.scd import Scd
from scd_hf.training.sampler import SentenceSet


class PseudoLabel(Scd):
    name = "pseudo-label"

    def loss_terms(self, pseudo_labelled: SentenceSet, disagree: np.ndarray, eta: float) -> list[SentenceSet]:
        return [pseudo_labelled]
