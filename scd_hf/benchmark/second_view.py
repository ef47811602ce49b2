"""A trial of disagreement word by word, with a second tagger that truly differs: it reads another encoder."""

from types import SimpleNamespace

import torch

from scd_hf.methods.source_only import train_teacher
from scd_hf.modeling.decision import target_log_odds
from scd_hf.trainer import ScdTrainer
from scd_hf.training.phases import Phase
from scd_hf.training.pseudo_labels import pseudo_labels, word_prior
from scd_hf.training.run import Run
from scd_hf.training.sampler import UNTAGGED

# The second tagger is the weaker, so it has less than half of the say.
SECOND_WEIGHT = 1 / 3


def train_with_second_view(trainer: ScdTrainer, second: Run, use: str) -> None:
    """The rounds of `pseudo-label`. They `abstain` on the words that the two dispute, or `weigh` both opinions."""

    def train(run: Run) -> None:
        train_teacher(run)
        run.copy("teacher", "student")
        for number in range(1, run.args.rounds + 1):
            pool = run.domains.pool_set(_undisputed(run, second) if use == "abstain" else _weighed(run, second))
            run.fit(Phase(f"round {number}", [pool], run.args.round_steps, run.args.round_learning_rate))
        run.average()

    trainer.method = SimpleNamespace(train=train)  # type: ignore[assignment]
    trainer.train()


def _undisputed(run: Run, second: Run) -> torch.Tensor:
    tags = run.pseudo_labels("student", run.args.abstain)
    return tags.masked_fill((tags > 0) != (second.pseudo_labels("teacher") > 0), UNTAGGED)


def _weighed(run: Run, second: Run) -> torch.Tensor:
    pool = run.domains.require_pool()
    logits, other = run.word_logits(pool, "student"), second.word_logits(second.domains.require_pool(), "teacher")
    prior = word_prior(logits, pool, run.args) + SECOND_WEIGHT * (target_log_odds(other) - target_log_odds(logits))
    share = float(run.model.teacher.decision.share)
    return pseudo_labels(logits, torch.from_numpy(pool.lengths), prior, share, run.args.abstain, pool.word_classes)
