"""Which files of a folder or zip are input."""

import logging
from collections.abc import Container, Iterable
from pathlib import Path, PurePosixPath

from scd_hf.corpora.files.input_file import format_suffix

logger = logging.getLogger(__name__)

NOTES_FOR_PEOPLE = {"readme", "license", "licence", "credits"}


def names_in_folder(folder: Path) -> list[str]:
    """All files at any depth, relative to the folder."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def input_names(container: str, names: Iterable[str], suffixes: Container[str] | None) -> list[str]:
    """Those with one of the suffixes, if any are given. A warning names the rest, except what systems leave behind."""
    chosen: list[str] = []
    others: list[str] = []
    for name in sorted(names):
        path = PurePosixPath(name)
        if name.endswith("/") or any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts):
            continue
        is_input = path.stem.lower() not in NOTES_FOR_PEOPLE and (suffixes is None or format_suffix(name) in suffixes)
        (chosen if is_input else others).append(name)
    if others:
        logger.warning(
            "%s: passing over %s%s; name such a file itself to have it read",
            container,
            ", ".join(map(repr, others[:5])),
            f" and {len(others) - 5} more" if others[5:] else "",
        )
    return chosen
