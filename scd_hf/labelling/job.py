"""One person's labelling: which sentence comes next, what was answered, and the work in the background."""

import logging
import threading
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from scd_hf.corpora import checked_targets
from scd_hf.errors import InputError
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.labelling.answer_file import AnswerFile, Answers
from scd_hf.labelling.cards import bare, card
from scd_hf.labelling.learner import Learner
from scd_hf.labelling.scores import compare
from scd_hf.labelling.suggest import Doubts, by_worth, doubts
from scd_hf.training.assembly import check_fit
from scd_hf.training.selection import Place

logger = logging.getLogger(__name__)

ANSWERS_A_LESSON = 10
# People let a doubtful mark stand. So one sentence in this many shows the starting model's marks, as a control.
CONTROL_EVERY = 4
# Sentences that are tagged at once: so few that neither the first card nor a lesson waits long for them.
CHUNK = 48


class ChangedElsewhere(Exception):
    """Another tab or process has answered this sentence. The argument is its targets."""


class Job:
    """Beside the labels, a second file keeps what the page showed: the skipped sentences, and both models' guesses."""

    def __init__(self, extractor: TargetExtractor, places: Sequence[Place], labels: Path) -> None:
        self.extractor, self.learner = (
            extractor,
            Learner(extractor.model, "auto" if extractor.backend.name == "onnx" else "torch"),
        )
        self.places = {place.sentence: place for place in places}
        self.labels, self.shown = AnswerFile(labels), AnswerFile(labels.with_name(f"{labels.name}.shown"))
        check_fit(extractor.model, 0, {str(labels): self.labels.read().values()})
        self.model_key = extractor.fingerprint()[:12]
        self.doubts: dict[str, Doubts] = {}
        self.guesses: dict[str, dict[str, Any]] = {}  # for each sentence that was handed out
        self.is_learning, self.fault = False, ""
        self._handing_out, self._has_work, self._is_over = threading.Lock(), threading.Event(), False
        self._rank_more()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def next_card(self) -> dict[str, Any] | None:
        """Each tab gets a sentence of its own. One that was handed out and never answered comes again at the end."""
        done = self.labels.read().keys() | {text for text, one in self.shown.read().items() if one.get("skipped")}
        with self._handing_out:
            ranked = dict(self.doubts)
            texts, taken = list(ranked), done | self.guesses.keys()
            order = by_worth(list(ranked.values()), {index for index, text in enumerate(texts) if text in taken})
            others = sorted(self.places.keys() - done, key=lambda text: (text in self.guesses, text))
            if (text := next(chain(map(texts.__getitem__, order), others), None)) is None:
                return None
            model, learnt = self.learner.current
            shown, guesses = card(model, self.places[text]), {}
            if learnt and text not in learnt:
                starting = card(self.learner.starting, self.places[text])
                is_control = len(self.guesses) % CONTROL_EVERY == 0
                guesses = {"model": self.model_key, "is_control": is_control}
                guesses |= {"targets": shown["targets"], "starting": starting["targets"]}
                shown = starting if is_control else shown
            self.guesses[text] = guesses
        return shown | {"stored": None}

    def earlier_card(self, text: str | None) -> dict[str, Any] | None:
        """The answer before this sentence's, or the last one."""
        answers = self.labels.read()
        texts = list(answers)
        if not (earlier := texts[: texts.index(text)] if text in answers else texts):
            return None
        text, targets = earlier[-1], bare(answers[earlier[-1]]["targets"])
        place = self.places.get(text) or Place(text, 0, len(text))
        return card(self.learner.current.model, place) | {"targets": targets, "stored": targets}

    def answer(self, text: str, targets: Any, stored: Any, is_skipped: bool = False) -> None:
        """Replace what the tab believes is `stored` for the sentence. With `None` for targets, it has no answer."""
        with self.labels.changing() as answers:
            if text not in self.places and text not in answers:
                raise InputError("That sentence is not in the input; reload the page")
            known = bare(answers[text]["targets"]) if text in answers else None
            targets = None if targets is None else self._checked(targets, text)
            if known not in (stored, targets and bare(targets)):
                raise ChangedElsewhere(known)
            if targets is None:
                answers.pop(text, None)
            elif bare(targets) != known:
                answers[text] = answers.get(text, {"text": text, "is_sentence": True}) | {"targets": targets}
        if known is None:
            with self.shown.changing() as shown:
                shown[text] = {"text": text, "targets": [], "skipped": is_skipped, **self.guesses.get(text, {})}
        self._has_work.set()

    def status(self) -> dict[str, Any]:
        answers, shown = self.labels.read(), self.shown.read()
        scored = [text for text in answers if shown.get(text, {}).get("model") == self.model_key]
        sides = ((answers, "targets"), (shown, "starting"), (shown, "targets"), (shown, "is_control"))
        return {
            "file": str(self.labels.path),
            "types": self.learner.starting.config.span_types,
            "answers": len(answers),
            "learnt": len(self.learner.current.answers),
            "is_learning": self.is_learning,
            "fault": self.fault,
            "scores": compare(*([records[text][key] for text in scored] for records, key in sides)),
        }

    def save(self) -> Path:
        """A checkpoint of all answers, in a new folder beside the labels."""
        if not (answers := self.labels.read()):
            raise InputError("There is nothing to save yet; answer some sentences first")
        names = (f"{self.labels.path.stem}-model{f'-{number}' * (number > 1)}" for number in count(1))
        folder = next(path for path in map(self.labels.path.with_name, names) if not path.exists())
        self.learner.learn(list(answers.values()), save_in=folder)
        return folder

    def close(self) -> None:
        """Python may crash if it ends while a thread is inside PyTorch."""
        self._is_over = True
        self._has_work.set()
        self._worker.join()

    def _checked(self, targets: Any, text: str) -> list[Any]:
        checked = checked_targets(targets, text, "The answer")
        check_fit(self.learner.starting, 0, {"The answer": [{"text": text, "targets": checked}]})
        return checked

    def _work(self) -> None:
        while not self._is_over:
            self._has_work.clear()
            try:
                is_busy, self.fault = self._learn_if_due(self.labels.read()) or self._rank_more(), ""
            except Exception as error:  # Whatever it is, the page must say so, and answers must go on.
                is_busy, self.fault = False, f"The model cannot learn now: {error}"
            self.is_learning = False
            if not is_busy and not self._is_over:
                self._has_work.wait()

    def _learn_if_due(self, answers: Answers) -> bool:
        learnt = self.learner.current.answers
        changes = sum(answers.get(text) != learnt.get(text) for text in answers.keys() | learnt.keys())
        if is_due := bool(answers) and changes >= ANSWERS_A_LESSON:
            self.is_learning = True
            self.learner.learn(list(answers.values()))
        return is_due

    def _rank_more(self) -> bool:
        chunk = list(self.places)[len(self.doubts) :][:CHUNK]
        self.doubts |= zip(chunk, doubts(self.extractor, chunk), strict=True)
        return bool(chunk)
