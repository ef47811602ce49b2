"""What one cell of a table needs, and where its result is kept."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from scd_hf.errors import InputError
from scd_hf.storage import migrations
from scd_hf.storage.files import atomic_write
from scd_hf.training.settings import resolve

FORMAT_VERSION = 2
WILD_PROTOCOLS = ("wild", "folds", "far", "shipped")
# Stored results lack these settings, so each is part of a run's name only when it has another value than this.
_LATER_SETTINGS = {"max_steps": -1, "num_train_epochs": 0, **migrations.LATER_SETTINGS}


@dataclass(frozen=True)
class System:
    settings: Mapping[str, Any] = field(default_factory=dict)  # of `ScdTrainingArguments`
    polarity: bool = False
    stock: bool = False  # the preset's encoder, fine-tuned by Transformers' own classes
    literal: bool = False  # the paper's set-up: phases stop on the source's test score, and MMD is measured
    # In `wild`: the ready model that a run starts from, or else its sources, such as R+L.
    start: str = ""
    sources: str = ""
    labels: int = 0  # how many of the unlabelled sentences get their labels back
    choice: str = "suggested"  # or "random"


@dataclass(frozen=True)
class RunSpec:
    pair: str  # in `wild`, the family
    protocol: str
    split: str  # whose labels the score is on
    seed: int
    system: System

    @property
    def name(self) -> str:
        """It covers the resolved settings and the ready model's recipe, so a run is repeated once either changes."""
        settings = resolve(self.system.settings, "target" if self.system.start else "source")
        for name, usual in _LATER_SETTINGS.items():
            if settings[name] == usual:
                del settings[name]
        described = asdict(self.system) | {"settings": settings | {"preset": None}}
        if self.system.start:
            from scd_hf.ready.recipe import recipe_key  # It needs torch, and `--help` needs the studies.

            described["recipe"] = recipe_key(self.system.start)
        digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()[:12]
        return f"{self.protocol}-{self.split}-{self.pair}-{self.seed}-{digest}"


@dataclass(frozen=True)
class Results:
    """A JSON file for each finished run, so that a broken benchmark loses only the runs in progress."""

    folder: Path

    def __contains__(self, run: RunSpec) -> bool:
        return self._path(run).exists() or run.name in self._migrated

    def save(self, run: RunSpec, metrics: Mapping[str, float]) -> None:
        with atomic_write(self._path(run)) as file:
            json.dump({"format_version": FORMAT_VERSION, **asdict(run), "metrics": metrics}, file)

    def metrics(self, run: RunSpec) -> dict[str, float]:
        return self._migrated.get(run.name) or _read(self._path(run))["metrics"]

    def _path(self, run: RunSpec) -> Path:
        return self.folder / "runs" / f"{run.name}.json"

    @cached_property
    def _migrated(self) -> dict[str, dict[str, float]]:
        """The results of format 1, under today's names."""
        found = {}
        for stored in map(_read, sorted(self.folder.glob("runs/*.json"))):
            if stored["format_version"] == 1 and (run := migrations.benchmark_result(stored)):
                metrics, run["system"] = run.pop("metrics"), System(**run["system"])
                found[RunSpec(**run).name] = metrics
        return found


def _read(path: Path) -> dict[str, Any]:
    stored = json.loads(path.read_bytes())
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path}: was written by a newer release; upgrade scd-hf")
    return stored
