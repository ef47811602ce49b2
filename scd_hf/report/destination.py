"""The files that a report writes, and the check that none of them is someone's only copy of something."""

import logging
import os
import re
import shutil
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from pathlib import Path

from scd_hf.errors import InputError
from scd_hf.storage import own_files
from scd_hf.storage.files import (
    Replacement,
    can_be_folder,
    is_stream,
    leftovers,
    naming_a_locked_file,
    remove_leftovers,
    replacing,
)
from scd_hf.storage.migrations import is_unedited_codebook

logger = logging.getLogger(__name__)

# The tables that can be checked before the tagging. Any other is checked when it is written.
ALWAYS = ("targets", "topics", "problems", "statements", "reviews", "overall", "grouping", "categories")
TABLES_OF_FLAG = {
    "group_by": ("groups", "topic_groups", "problem_groups", "praise_groups"),
    "date_column": ("periods", "changes", "problem_periods", "problem_changes", "overall_changes", "praise_changes"),
    "rating_column": ("ratings", "problem_ratings"),
    "corrections": ("checked",),
    "compare": ("comparison",),
}
TABLES = (*ALWAYS, *(name for names in TABLES_OF_FLAG.values() for name in names))
# The tables that a user edits, and gives back with a flag.
FLAG_OF_TABLE = {"grouping": "topics", "categories": "categories"}
# How the last heading of such a table says that it holds the rows of one that was given.
REUSED = re.compile(rb"scd-hf \w+ \d+ reused")


class Destination:
    """A page and the tables beside it.

    Args:
        page: The page's path.
        flags: The names of the flags that were given.
        given: The user's files of `topics`, `categories` and `corrections`, by flag. None of them is ever written.
    """

    def __init__(self, page: str | os.PathLike[str], flags: Iterable[str], given: Mapping[str, Path]) -> None:
        self.page = Path(page)
        if str(page) == "-" or is_stream(self.page) or self.page.suffix.lower() not in (".html", ".htm", ""):
            raise InputError(f"Cannot write {page}: the report is an HTML page. Name a file such as report.html.")
        if not can_be_folder(self.page.parent):
            raise InputError(f"Cannot write {page}. Name a file in a writable folder.")
        self.files = {name: self._path(name) for name in TABLES}
        self._expected = [*ALWAYS, *(name for flag in flags for name in TABLES_OF_FLAG.get(flag, ()))]
        self._given = given

    def check(self) -> None:
        """Raise `InputError` unless the report can be written without a loss."""
        self._check(self._expected)

    def write(self, page: str, contents: Mapping[str, Iterable[str]]) -> None:
        """All files or none. An earlier run's other tables would mislead, and go.

        Args:
            page: The HTML.
            contents: The text of each table, in parts, by the table's name.
        """
        earlier = self._check(contents)
        # A given file stays as it is. If it is an unedited one of ours, a later run may still replace it.
        checksums = {name: own_files.checksum(self._path(name)) for name in earlier if self._flag_of(self._path(name))}
        with replacing() as replacement:
            if own_files.is_from_earlier_version(self.page):
                self._keep_copies(replacement, earlier - checksums.keys())
            for name in sorted(earlier - contents.keys() - checksums.keys()):
                replacement.remove(self._path(name))
            for name, parts in contents.items():
                if not self._flag_of(self._path(name)):
                    with replacement.open(self._path(name)) as file:
                        file.writelines(parts)
                    checksums[name] = own_files.checksum(file.name)
            with replacement.open(self.page) as file:
                file.write(own_files.with_checksums(page, checksums))
        for name, checksum in checksums.items():
            own_files.remember(self._path(name), checksum)
        for path in (*map(self._path, {*TABLES, *earlier, *contents}), self.page):
            remove_leftovers(path)

    def _check(self, new_tables: Collection[str]) -> set[str]:
        """Returns the names of an earlier run's tables that can go without a loss."""
        if flag := self._flag_of(self.page):
            raise InputError(f"The report would replace {self.page}, its {flag} file. Give the page another name.")
        own_files.check_page(self.page)
        is_earlier_version = own_files.is_from_earlier_version(self.page)
        # A run that was killed may have replaced some tables, and not yet the page that lists them.
        lists = [own_files.listed_checksums(page) for page in (self.page, *leftovers(self.page))]
        listed = {name for checksums in lists for name in checksums if name != "page" and name.isidentifier()}
        replaceable = set()
        for name in dict.fromkeys([*TABLES, *new_tables, *sorted(listed)]):
            path = self._path(name)
            if not path.exists():
                continue
            is_unedited = self._is_unedited(name, [checksums[name] for checksums in lists if name in checksums])
            will_be_copied = is_earlier_version and name not in FLAG_OF_TABLE and path.is_file()
            if flag := self._flag_of(path):
                if name in new_tables and name not in FLAG_OF_TABLE:
                    raise InputError(f"The report would replace {path}, its {flag} file. Give the page another name.")
                if is_unedited:
                    replaceable.add(name)
            elif is_unedited or will_be_copied:
                self._check_replaceable(name)
                replaceable.add(name)
            elif name in new_tables or name in listed:
                self._check_holds_nothing(name, was_ours=name in listed or is_earlier_version)
        return replaceable

    def _is_unedited(self, name: str, listed: list[str]) -> bool:
        path = self._path(name)
        if not path.is_file():
            return False
        return own_files.is_unedited(path, listed) or (name in FLAG_OF_TABLE and is_unedited_codebook(path))

    def _check_replaceable(self, name: str) -> None:
        path, flag = self._path(name), FLAG_OF_TABLE.get(name)
        if flag and flag not in self._given and REUSED.search(path.read_bytes().partition(b"\n")[0]):
            raise InputError(
                f"{path}: carries the rows of an earlier --{flag}, and would be replaced; "
                f"use it with --{flag}, or move it away"
            )
        with naming_a_locked_file(path):
            os.replace(path, path)  # It changes nothing, but fails as the real one would if Excel has the file open.

    def _check_holds_nothing(self, name: str, was_ours: bool) -> None:
        path = self._path(name)
        if path.is_file() and not path.stat().st_size:
            return
        was_ours = was_ours or own_files.remembered(path) is not None
        fault = "has been edited" if was_ours else f"is not known as a table of {self.page.name}"
        flag = FLAG_OF_TABLE.get(name)
        fix = f"use it with --{flag}, or move it away" if flag else "move it away, or give the page another name"
        raise InputError(f"{path}: {fault}, and would be replaced; {fix}")

    def _keep_copies(self, replacement: Replacement, tables: Iterable[str]) -> None:
        """Version 0.2 kept no checksums of its tables, so any of them may hold a user's notes."""
        folders = (self.page.with_suffix(f".earlier{number or ''}") for number in count())
        folder = next(folder for folder in folders if not (folder / self.page.name).exists())
        for path in (*map(self._path, tables), self.page):
            with path.open("rb") as old, replacement.open(folder / path.name, "wb") as copy:
                shutil.copymode(path, copy.name)
                shutil.copyfileobj(old, copy)
        logger.warning("%s: is from an earlier version, so it is kept with its tables in %s", self.page, folder)

    def _path(self, name: str) -> Path:
        return self.page.with_suffix(".csv" if name == "targets" else f".{name}.csv")

    def _flag_of(self, path: Path) -> str | None:
        """The flag with which the user gave this file, if any."""
        for flag, given in self._given.items():
            if path.exists() and given.exists() and path.samefile(given):
                return flag
        return None
