"""The starting model, and the one that has learnt from the answers so far."""

import copy
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scd_hf.modeling import ScdForTokenClassification
from scd_hf.records import Record

if TYPE_CHECKING:
    from scd_hf.trainer import ScdTrainer
    from scd_hf.training.caches import Caches


class Learnt(NamedTuple):
    model: ScdForTokenClassification
    answers: dict[str, Record]  # by their text


class Learner:
    """Each time it starts anew from the starting model, so an answer that was taken back leaves no trace."""

    def __init__(self, model: ScdForTokenClassification, encoder_backend: str) -> None:
        self.starting, self.encoder_backend = model, encoder_backend
        self.current = Learnt(model, {})  # It is replaced whole, so readers need no lock.
        self._lock = threading.Lock()
        self._caches: Caches | None = None

    def learn(self, answers: Sequence[Record], save_in: Path | None = None) -> None:
        with self._lock, tempfile.TemporaryDirectory() as folder:
            trainer = self._trainer(answers, folder)
            trainer.train()
            self.current = Learnt(trainer.model, {answer["text"]: answer for answer in answers})
            if save_in:
                trainer.save_model(str(save_in))

    def _trainer(self, answers: Sequence[Record], folder: str) -> "ScdTrainer":
        """As `train --target_labelled` without `--target`. Importing `Trainer` takes seconds, so it waits until now."""
        from scd_hf.trainer import ScdTrainer
        from scd_hf.training.arguments import ScdTrainingArguments
        from scd_hf.training.caches import Caches

        self._caches = self._caches or Caches()
        shared = (self.starting.tokenizer, *[self.starting.encoder] * (not self.starting.config.fine_tune))
        model = copy.deepcopy(self.starting, {id(part): part for part in shared})
        args = ScdTrainingArguments(
            output_dir=folder,
            disable_tqdm=True,
            encoder_backend=self.encoder_backend,
            use_cpu=model.device.type == "cpu",
        )
        return ScdTrainer(model, args, target_labelled_dataset=answers, caches=self._caches)
