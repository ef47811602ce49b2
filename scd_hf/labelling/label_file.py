"""Answers as JSON Lines: a record for each text."""

import json
import logging
from typing import Any

from scd_hf.corpora import record_from_row
from scd_hf.errors import InputError
from scd_hf.labelling.shared_file import Answers, SharedFile

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


class LabelFile(SharedFile):
    def _text(self, answers: Answers) -> str:
        return "".join(json.dumps({**record, "format_version": FORMAT_VERSION}) + "\n" for record in answers.values())

    def _parse(self, content: bytes) -> Answers:
        lines = content.split(b"\n")
        answers: Answers = {}
        for number, line in enumerate(lines, 1):
            place = f"{self.path}, line {number}"
            try:
                row = json.loads(line) if line.strip() else None
            except ValueError:
                is_cut_short = number == len(lines) and line.lstrip().startswith(b"{")
                if not is_cut_short:
                    raise InputError(f"{place}: is no JSON record; fix it, or give --labels a new file") from None
                self._set_aside(line, answers)
                break
            if row is not None:
                record = _checked(row, place)
                if answers.setdefault(record["text"], record) != record:
                    raise InputError(f"{place}: labels a sentence of an earlier line differently; keep one of the two")
        return answers

    def _set_aside(self, half_written: bytes, whole: Answers) -> None:
        aside = self.path.with_name(f"{self.path.name}.damaged")
        with aside.open("ab") as file:
            file.write(half_written + b"\n")
        self._write(whole)
        logger.warning("%s: its last line was cut short, and is now in %s", self.path, aside.name)


def _checked(row: Any, place: str) -> Any:
    if not isinstance(row, dict) or not isinstance(row.get("targets"), list):
        raise InputError(f"{place}: has no list of targets, so this is no file of labels; give --labels a new file")
    if row.pop("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"{place}: was written by a newer release; upgrade scd-hf")
    return record_from_row(row, place)
