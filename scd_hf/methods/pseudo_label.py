"""Plain self-training, the default: the rounds of SCD, but with one mean over the whole pool.

SCD with η = 1 is not this, since it still averages its two sets apart. The student starts as a copy of the teacher,
unless the preset or the user gives it `student_steps`: then this is the control for disagreement.
"""

from scd_hf.methods.adversarial import train_student
from scd_hf.methods.scd import train_rounds
from scd_hf.methods.source_only import train_teacher
from scd_hf.training.run import Run

NEEDS_SOURCE = False


def train(run: Run) -> None:
    train_teacher(run)
    train_student(run)
    train_rounds(run, lambda pool, disagreed, agreed, eta: [pool])
