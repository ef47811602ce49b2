"""The starting model, and the one that has learnt from the answers so far."""

import copy
import os
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock, Timeout

from scd_hf.errors import InputError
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

    def __init__(self, model: ScdForTokenClassification, encoder_backend: str, labels: Path) -> None:
        self.starting, self.encoder_backend, self._labels = model, encoder_backend, labels
        self.current = Learnt(model, {})  # It is replaced whole, so readers need no lock.
        self._caches: Caches | None = None
        self._is_closed, self._thread_lock = False, threading.Lock()
        # One folder that the processes take in turn, so whatever a kill leaves there is found again.
        self._folder = labels.with_name(f".{labels.name}.training")
        self._folder_lock = FileLock(f"{self._folder}.lock")
        with suppress(Timeout), self._folder_lock.acquire(blocking=False):
            shutil.rmtree(self._folder, ignore_errors=True)

    def learn(self, answers: Sequence[Record]) -> None:
        """Replace `current` by a model that has learnt from these answers."""
        with self._trained(answers):
            pass

    def save(self, answers: Sequence[Record]) -> Path:
        """Learn, and write a checkpoint beside the labels. The folder gets its name only once it is whole."""
        with self._trained(answers) as trainer:
            trainer.save_model(str(self._folder / "model"))
            return (self._folder / "model").rename(self._free_folder())

    def close(self) -> None:
        """Wait for a training or a save that has begun."""
        self._is_closed = True
        with self._thread_lock:
            pass

    def _free_folder(self) -> Path:
        name = f"{self._labels.stem}-model"
        folder, number = self._labels.with_name(name), 1
        while os.path.lexists(folder):
            number += 1
            folder = self._labels.with_name(f"{name}-{number}")
        return folder

    @contextmanager
    def _trained(self, answers: Sequence[Record]) -> Iterator["ScdTrainer"]:
        with self._thread_lock, self._folder_lock:
            if self._is_closed:
                raise InputError("scd-hf label is stopping; repeat the command")
            shutil.rmtree(self._folder, ignore_errors=True)
            try:
                trainer = self._trainer(answers, str(self._folder))
                trainer.train()
                self.current = Learnt(trainer.model, {answer["text"]: answer for answer in answers})
                yield trainer
            finally:
                shutil.rmtree(self._folder, ignore_errors=True)

    def _trainer(self, answers: Sequence[Record], folder: str) -> "ScdTrainer":
        """As `train --target_labelled` without `--target`. Importing `Trainer` takes seconds, so it waits until now."""
        from scd_hf.trainer import ScdTrainer
        from scd_hf.training.arguments import ScdTrainingArguments
        from scd_hf.training.caches import Caches

        self._caches = self._caches or Caches()
        shared: list[object] = [self.starting.tokenizer]
        if not self.starting.config.fine_tune:
            shared.append(self.starting.encoder)
        model = copy.deepcopy(self.starting, {id(part): part for part in shared})
        args = ScdTrainingArguments(
            output_dir=folder,
            disable_tqdm=True,
            encoder_backend=self.encoder_backend,
            use_device=str(model.device),
        )
        return ScdTrainer(model, args, target_labelled_dataset=answers, caches=self._caches)
