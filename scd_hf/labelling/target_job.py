"""Correcting targets: the most useful sentence comes next, and the model learns in the background."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from scd_hf.corpora import checked_targets
from scd_hf.errors import InputError
from scd_hf.inference.extractor import TargetExtractor
from scd_hf.labelling.job import Card, Job, quoted
from scd_hf.labelling.label_file import LabelFile
from scd_hf.labelling.learner import Learner
from scd_hf.labelling.scores import compare
from scd_hf.labelling.shared_file import Answers
from scd_hf.labelling.suggest import Uncertainty, most_informative, uncertainties
from scd_hf.labelling.target_card import bare, target_card
from scd_hf.text.sentences import split_sentences
from scd_hf.training.assembly import check_fit
from scd_hf.training.selection import Place

RETRAIN_EVERY = 10  # answers
# People let a doubtful mark stand. So one sentence in this many shows the starting model's marks, as a control.
CONTROL_EVERY = 4
# Sentences that are tagged at once: so few that neither the first card nor the retraining waits long for them.
CHUNK = 48


class _Labelled(NamedTuple):
    """The texts of the file of labels, and the sentences in them, in lower case."""

    texts: set[str]
    sentences: set[str]


class TargetJob(Job):
    """A card's key is its sentence, and its answer a list of targets."""

    page = "targets.html"

    def __init__(self, extractor: TargetExtractor, places: Sequence[Place], labels: Path) -> None:
        super().__init__(LabelFile(labels))
        check_fit(extractor.model, 0, {str(labels): self.labels.read().values()})
        self.extractor, self.model_key = extractor, extractor.fingerprint()[:12]
        self.learner = Learner(extractor.model, "auto" if extractor.backend.name == "onnx" else "torch", labels)
        self.places = {place.sentence: place for place in places}
        self.uncertainties: dict[str, Uncertainty] = {}
        self.is_learning, self.fault = False, ""
        self._guesses: dict[str, dict[str, Any]] = {}
        self._labelled = _Labelled(set(), set())
        self._has_work, self._is_over = threading.Event(), False
        self._rank_more()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def status(self) -> dict[str, Any]:
        answers, shown = self.labels.read(), self.shown.read()
        scored = [text for text in answers if shown.get(text, {}).get("model") == self.model_key]
        scores = compare(
            answers=[answers[text]["targets"] for text in scored],
            starting=[shown[text]["starting"] for text in scored],
            current=[shown[text]["targets"] for text in scored],
            is_control=[shown[text]["is_control"] for text in scored],
        )
        return super().status() | {
            "types": self.learner.starting.config.span_types,
            "learnt": len(self.learner.current.answers),
            "is_learning": self.is_learning,
            "fault": self.fault,
            "scores": scores,
        }

    def save(self) -> dict[str, Any]:
        """A checkpoint of all answers, in a new folder beside the labels."""
        if not (answers := self.labels.read()):
            raise InputError("There is nothing to save yet; answer some sentences first")
        return {"folder": quoted(self.learner.save(list(answers.values()))), "answers": len(answers)}

    def close(self) -> None:
        """Python may crash if it ends while a thread is inside PyTorch."""
        self._is_over = True
        self._has_work.set()
        self.learner.close()
        self._worker.join()

    def _change(self, key: str, version: str, change: Callable[[Any], Any]) -> str:
        version = super()._change(key, version, change)
        self._has_work.set()
        return version

    def _queue(self, answers: Answers, taken: set[str]) -> Iterator[str]:
        ranked = dict(self.uncertainties)
        texts = list(ranked)
        done = {index for index, text in enumerate(texts) if text in taken or self._is_answered(text, answers)}
        yield from (texts[index] for index in most_informative(list(ranked.values()), done))
        yield from (text for text in self.places if text not in taken)

    def _is_answered(self, key: str, answers: Answers) -> bool:
        """A sentence also counts as answered if a labelled review holds it."""
        labelled = self._labelled  # Another thread may replace it.
        if labelled.texts != answers.keys():
            sentences = {sentence for text in answers for sentence in _sentences(text)}
            labelled = self._labelled = _Labelled(set(answers), sentences)
        return key.lower() in labelled.sentences

    def _can_show(self, key: str, answers: Answers) -> bool:
        return key in self.places or key in answers

    def _new_card(self, key: str) -> Card:
        model, learnt = self.learner.current
        card = target_card(model, self._place(key))
        guesses: dict[str, Any] = {}
        if learnt and key not in learnt:
            starting = target_card(self.learner.starting, self._place(key))
            is_control = len(self._guesses) % CONTROL_EVERY == 0
            guesses = {"model": self.model_key, "is_control": is_control}
            guesses |= {"targets": card["answer"], "starting": starting["answer"]}
            card = starting if is_control else card
        self._guesses[key] = guesses
        return card

    def _answered_card(self, key: str, stored: Any) -> Card:
        return target_card(self.learner.current.model, self._place(key)) | {"answer": bare(stored["targets"])}

    def _to_store(self, key: str, answer: Any, known: Any) -> Any:
        """A target that stays, or is only resized, keeps the keys that the page does not show."""
        targets: list[Any] = checked_targets(answer, key, "The answer")
        check_fit(self.learner.starting, 0, {"The answer": [{"text": key, "targets": targets}]})
        known = known or {"text": key, "is_sentence": True, "targets": []}
        return known | {"targets": [_former(target, known["targets"]) | target for target in targets]}

    def _before_first_answer(self, key: str) -> None:
        with self.shown.changing() as shown:
            shown[key] = {"text": key, "targets": [], "skipped": False, **self._guesses.get(key, {})}

    def _place(self, text: str) -> Place:
        return self.places.get(text) or Place(text, 0, len(text))

    def _work(self) -> None:
        while not self._is_over:
            self._has_work.clear()
            try:
                is_busy = self._learn_if_due(self.labels.read()) or self._rank_more()
                self.fault = ""
            except Exception as error:  # Whatever it is, the page must say so, and answers must go on.
                is_busy, self.fault = False, f"The model cannot learn now: {error}"
            self.is_learning = False
            if not is_busy and not self._is_over:
                self._has_work.wait()

    def _learn_if_due(self, answers: Answers) -> bool:
        learnt = self.learner.current.answers
        changes = sum(answers.get(text) != learnt.get(text) for text in answers.keys() | learnt.keys())
        is_due = bool(answers) and changes >= RETRAIN_EVERY
        if is_due:
            self.is_learning = True
            self.learner.learn(list(answers.values()))
        return is_due

    def _rank_more(self) -> bool:
        """Tag the next few sentences, and say whether there were any."""
        chunk = list(self.places)[len(self.uncertainties) :][:CHUNK]
        self.uncertainties |= zip(chunk, uncertainties(self.extractor, chunk), strict=True)
        return bool(chunk)


@lru_cache(maxsize=100_000)
def _sentences(text: str) -> list[str]:
    return [text.lower(), *(text[start:end].lower() for start, end in split_sentences(text))]


def _former(target: Any, known: list[Any]) -> dict[str, Any]:
    """The known target that has the most in common with it."""

    def overlap(other: Any) -> float:
        starts, ends = (target["start"], other["start"]), (target["end"], other["end"])
        return (min(ends) - max(starts)) / (max(ends) - min(starts))

    return max((other for other in known if overlap(other) > 0), key=overlap, default={})
