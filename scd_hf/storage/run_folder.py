"""The `--output_dir` of a run: saved progress while it trains, and a checkpoint only once it is whole."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scd_hf.errors import InputError
from scd_hf.storage.files import atomic_write, can_be_folder, naming_a_full_disk, remove_leftovers, replacing

PROGRESS_FOLDER = "progress"
FORMAT_VERSION = 3
_FORMAT_FILE = "format.json"
_SETTINGS_FILE = "settings.json"


def check_output_dir(path: str | os.PathLike[str], *, overwrite: bool, resume: bool) -> None:
    folder = Path(path)
    if not can_be_folder(folder):
        raise InputError(f"{path}: cannot be made a writable folder; choose another --output_dir")
    if overwrite or not folder.exists() or not any(folder.iterdir()):
        return
    if not is_unfinished(folder):
        raise InputError(f"{path}: is not empty; choose another --output_dir, or add --overwrite_output_dir")
    if not resume:
        raise InputError(f"{path}: holds an unfinished run; add --resume_from_checkpoint or --overwrite_output_dir")


def is_unfinished(folder: Path) -> bool:
    return (folder / PROGRESS_FOLDER / _FORMAT_FILE).is_file()


def resume_folder(path: str | os.PathLike[str]) -> Path:
    """Where the finished phases are, given a run's folder or that place itself."""
    return Path(path) if (Path(path) / _FORMAT_FILE).exists() else Path(path) / PROGRESS_FOLDER


def open_progress(folder: Path) -> Path:
    """Make a folder for finished phases, or check that an existing one is in a format that this release reads."""
    marker = folder / _FORMAT_FILE
    if not marker.exists():
        with atomic_write(marker) as file:
            json.dump({"format_version": FORMAT_VERSION}, file)
    progress_format(folder)
    return folder


def progress_format(folder: Path) -> int | None:
    if not (marker := folder / _FORMAT_FILE).is_file():
        return None
    try:
        version = int(json.loads(marker.read_bytes())["format_version"])
    except (ValueError, KeyError, TypeError):
        marked = json.dumps({"format_version": FORMAT_VERSION})
        raise InputError(f"{marker}: is damaged; write {marked} into it, or delete {folder} to start anew") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{folder}: was written by a newer release; upgrade scd-hf")
    return version


def store_settings(folder: Path, settings: dict[str, Any]) -> None:
    with atomic_write(open_progress(folder) / _SETTINGS_FILE) as file:
        json.dump(settings, file, indent=1, default=os.fspath)


def stored_settings(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / _SETTINGS_FILE).read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise InputError(f"{folder / _SETTINGS_FILE}: is damaged; delete it to go on with today's defaults") from None


def drop_progress(folder: Path) -> None:
    if is_unfinished(folder):
        shutil.rmtree(folder / PROGRESS_FOLDER)


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` when the block ends.

    config.json goes first and comes last, so that at no moment does a mix of old and new files load as a model.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in folder.glob(".saving-*"):
        shutil.rmtree(leftover)
    with naming_a_full_disk(folder), tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as scratch:
        yield Path(scratch)
        files = sorted(Path(scratch).iterdir(), key=lambda file: file.name == "config.json")
        with replacing() as replacement:
            replacement.remove(folder / "config.json")
            for file in files:
                replacement.move(file, folder / file.name)
    for file in files:
        remove_leftovers(folder / file.name)
