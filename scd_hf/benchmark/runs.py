"""What one cell of a table needs, and where its result is kept."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from scd_hf.errors import InputError
from scd_hf.storage.files import atomic_write
from scd_hf.training.presets import DEFAULTS, METHOD_SETTINGS, PRESETS, WITHOUT_SOURCES
from scd_hf.training.settings import method_of

FORMAT_VERSION = 1
# What stored names leave unsaid. A new setting or field of `System` goes here too, with the value that changes nothing.
_UNSAID: dict[str, Any] = {
    "soft-prompt": {"encoder": "google-t5/t5-small", "prompts": 4, "pos_size": 16, "syntax_weight": 0.02},
    "pseudo-label": {"student_steps": 0},
    "method": "scd",
    "second_view": "",
    "start": "",
    "sources": "",
    "encoder_backend": "torch",
    "share_from": "mean",
    "mention_weight": 1.0,
    "abstain": 0.0,
    "teacher_weight": 0.0,
    "polarity_head": False,
    "opinion_head": True,
    "tidy_spans": False,
    "polarity_steps": 300,
    "opinion_steps": 600,
}


@dataclass(frozen=True)
class System:
    settings: Mapping[str, Any] = field(default_factory=dict)  # of `ScdTrainingArguments`
    polarity: bool = False
    stock: bool = False  # the preset's encoder, fine-tuned by Transformers' own classes
    literal: bool = False  # the paper's set-up: phases stop on the source's test score, and MMD is measured
    labels: int = 0  # how many of the pool's sentences get their labels back
    choice: str = "suggested"  # or "random"
    alone: bool = False  # learn from those sentences without the source
    # In `wild`: the ready model that a run starts from, or else its sources, such as R+L.
    start: str = ""
    sources: str = ""
    second_view: str = ""  # how the disagreement with `ready-fast` is used: to "abstain" or to "weigh"


@dataclass(frozen=True)
class RunSpec:
    pair: str  # in `wild`, the family
    protocol: str
    split: str  # whose labels the score is on
    seed: int
    system: System

    @property
    def name(self) -> str:
        """It covers the values of preset and method, so a changed preset is run again and a renamed one is not."""
        settings = self.system.settings
        preset = DEFAULTS | PRESETS[settings.get("preset", "default")]
        preset |= WITHOUT_SOURCES if self.system.start else {}
        # A method may have defaults of its own, so beside one, a setting that equals the preset's still counts.
        changed = {name: value for name, value in settings.items() if "method" in settings or value != preset.get(name)}
        method = method_of(settings)
        own = {method: METHOD_SETTINGS[method]} if method in METHOD_SETTINGS else {}
        described = _said(
            asdict(self.system) | own | {"settings": {"method": method, **changed, "preset": _said(preset)}}
        )
        digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()[:12]
        return f"{self.protocol}-{self.split}-{self.pair}-{self.seed}-{digest}"


def _said(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if (name, value) not in _UNSAID.items()}


@dataclass(frozen=True)
class Results:
    """A JSON file for each finished run, so that a broken benchmark loses only the runs in progress."""

    folder: Path

    def path(self, run: RunSpec) -> Path:
        return self.folder / "runs" / f"{run.name}.json"

    def save(self, run: RunSpec, figures: Mapping[str, float]) -> None:
        with atomic_write(self.path(run)) as file:
            json.dump({"format_version": FORMAT_VERSION, **asdict(run), "figures": figures}, file)

    def figures(self, run: RunSpec) -> dict[str, float]:
        stored = json.loads(self.path(run).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(f"{self.path(run)}: was written by a newer release; upgrade scd-hf")
        return stored["figures"]
