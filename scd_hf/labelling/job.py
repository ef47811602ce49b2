"""What both kinds of card share: handing them out, skipping, going back, undoing, and tabs that disagree."""

import hashlib
import json
import os
import shlex
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

from scd_hf.errors import InputError
from scd_hf.labelling.label_file import LabelFile
from scd_hf.labelling.shared_file import Answers, SharedFile

# For the page: its `key`, the `answer` to show, and the `version` of the one on disk, which is "" if there is none.
Card = dict[str, Any]
CONTEXT_CHARACTERS = 500


class ChangedElsewhere(Exception):
    """The answer on disk is not the one that this tab saw. The argument is its card."""


class Job(ABC):
    """Beside the labels, a second file keeps what the page showed, and which cards were skipped."""

    page: str

    def __init__(self, labels: SharedFile) -> None:
        self.labels, self.shown = labels, LabelFile(labels.path.with_name(f"{labels.path.name}.shown"))
        self._handed_out: dict[str, Card] = {}
        self._replaced: dict[str, Any] = {"": None}  # by version, so that undoing brings back every key
        self._handing_out = threading.RLock()

    def next_card(self) -> Card | None:
        """Each tab gets a card of its own. One that was handed out and never answered comes again at the end."""
        answers = self.labels.read()
        skipped = set(self._skipped(answers))
        with self._handing_out:
            keys = chain(self._queue(answers, skipped | self._handed_out.keys()), self._handed_out)
            key = next((key for key in keys if key not in skipped and not self._is_answered(key, answers)), None)
            return None if key is None else self.card(key)

    def earlier_card(self, key: str) -> Card | None:
        """The answer before this card's, or the last one."""
        answers = self.labels.read()
        keys = [one for one in answers if self._can_show(one, answers)]
        earlier = keys[: keys.index(key)] if key in keys else keys
        return self.card(earlier[-1]) if earlier else None

    def skipped_card(self, key: str) -> Card | None:
        """The skipped card after this one, in a circle."""
        keys = self._skipped(self.labels.read())
        return self.card(keys[(keys.index(key) + 1) % len(keys) if key in keys else 0]) if keys else None

    def card(self, key: str) -> Card:
        answers = self.labels.read()
        self._check_key(key, answers)
        if key in answers:
            return self._answered_card(key, answers[key]) | {"key": key, "version": _version(answers[key])}
        with self._handing_out:
            if key not in self._handed_out:
                self._handed_out[key] = self._new_card(key) | {"key": key, "version": ""}
            return self._handed_out[key]

    def answer(self, key: str, version: str, answer: Any) -> str:
        """Replace the `version` that the tab saw, and return the new one."""
        return self._change(key, version, lambda known: self._to_store(key, answer, known))

    def restore(self, key: str, version: str, earlier: str) -> str:
        """Replace the `version` that the tab saw by an `earlier` one. "" stands for no answer."""
        if earlier not in self._replaced:
            raise InputError("That answer can no longer be undone; go back to it, and change it")
        return self._change(key, version, lambda _: self._replaced[earlier])

    def skip(self, key: str, is_skipped: bool) -> None:
        self._check_key(key, self.labels.read())
        with self.shown.changing() as shown:
            shown[key] = shown.get(key, {"text": key, "targets": []}) | {"skipped": is_skipped}

    def status(self) -> dict[str, Any]:
        answers = self.labels.read()
        counts = {
            "answers": sum(self._can_show(key, answers) for key in answers),
            "skipped": len(self._skipped(answers)),
        }
        return {"file": str(self.labels.path), **counts}

    def _change(self, key: str, version: str, change: Callable[[Any], Any]) -> str:
        with self.labels.changing() as answers:
            self._check_key(key, answers)
            known = answers.get(key)
            new = change(known)
            # To give the answer that is there already is no conflict: the reply to a request may have been lost.
            is_conflict = _version(known) not in (version, _version(new))
            if not is_conflict:
                self._replaced[_version(known)] = known
                if known is None:
                    self._before_first_answer(key)
                if new is None:
                    answers.pop(key, None)
                else:
                    answers[key] = new
        if is_conflict:
            raise ChangedElsewhere(self.card(key))
        return _version(new)

    def _skipped(self, answers: Answers) -> list[str]:
        keys = (key for key, one in self.shown.read().items() if one.get("skipped"))
        return [key for key in keys if self._can_show(key, answers) and not self._is_answered(key, answers)]

    def _check_key(self, key: str, answers: Answers) -> None:
        if not self._can_show(key, answers):
            raise InputError("That sentence is not in the input; reload the page")

    def _is_answered(self, key: str, answers: Answers) -> bool:
        return key in answers

    def _before_first_answer(self, key: str) -> None:  # noqa: B027
        pass

    def close(self) -> None:  # noqa: B027
        pass

    @abstractmethod
    def _queue(self, answers: Answers, taken: set[str]) -> Iterable[str]:
        """The keys to ask next, without those that are `taken`."""

    @abstractmethod
    def _can_show(self, key: str, answers: Answers) -> bool: ...

    @abstractmethod
    def _new_card(self, key: str) -> Card: ...

    @abstractmethod
    def _answered_card(self, key: str, stored: Any) -> Card: ...

    @abstractmethod
    def _to_store(self, key: str, answer: Any, known: Any) -> Any:
        """The page's `answer`, checked, and in the form in which the file gives it back."""


def context(before: str, after: str) -> dict[str, str]:
    """The review around a sentence, cut to what a card shows."""
    if len(before) > CONTEXT_CHARACTERS:
        before = "…" + before[-CONTEXT_CHARACTERS:]
    if len(after) > CONTEXT_CHARACTERS:
        after = after[:CONTEXT_CHARACTERS] + "…"
    return {"before": before, "after": after}


def quoted(path: object) -> str:
    """The path as one can paste it into a shell."""
    return subprocess.list2cmdline([str(path)]) if os.name == "nt" else shlex.quote(str(path))


def _version(stored: Any) -> str:
    return "" if stored is None else hashlib.sha256(json.dumps(stored, sort_keys=True).encode()).hexdigest()[:16]
