"""Plain self-training, the control for SCD: the same teacher, student and rounds, but one mean over the whole pool.

SCD with η = 1 is not this, since it still averages its two sets apart.
"""

from scd_hf.methods.adversarial import train_student
from scd_hf.methods.scd import train_rounds
from scd_hf.methods.source_only import train_teacher
from scd_hf.training.run import Run


def train(run: Run) -> None:
    train_teacher(run)
    train_student(run)
    train_rounds(run, lambda pool, disagreed, agreed, eta: [pool])
