"""The files that a report writes, and the check that none of them is someone's only copy of something."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from scd_hf.errors import InputError
from scd_hf.report.topic_file import TopicFile, check_no_edits_lost
from scd_hf.storage.files import atomic_write, can_be_folder, is_stream

# Each table's suffix, and how its header begins: by that, an earlier run's table is known.
TABLES = {
    "targets": (".csv", "rank,target,mentions,reviews,share_of_reviews,"),
    "topics": (".topics.csv", "topic,reviews,"),
    "groups": (".groups.csv", "rank,target,group,reviews,reviews_in_group,share_of_group"),
    "topic_groups": (".topic_groups.csv", "topic,group,reviews,"),
    "periods": (".periods.csv", "topic,period,reviews,"),
    "changes": (".changes.csv", "topic,change,period,share,"),
    "ratings": (".ratings.csv", "topic,rated_complaints,"),
}
TABLES_OF_FLAG = {
    "group_by": ("groups", "topic_groups"),
    "date_column": ("periods", "changes"),
    "rating_column": ("ratings",),
}


class Destination:
    def __init__(self, page: str | os.PathLike[str], flags: Iterable[str], topic_file: TopicFile | None) -> None:
        self.page = Path(page)
        if str(page) == "-" or is_stream(self.page) or self.page.suffix.lower() == ".csv":
            raise InputError(
                f"Cannot write the page to {page} with its CSV beside it. Name a file such as report.html."
            )
        if not can_be_folder(self.page.parent):
            raise InputError(f"Cannot write {page}. Name a file in a writable folder.")
        self.tables = {name: self.page.with_suffix(suffix) for name, (suffix, _) in TABLES.items()}
        self.grouping = self.page.with_suffix(".grouping.csv")
        self._wanted = ["targets", "topics", *(name for flag in flags for name in TABLES_OF_FLAG[flag])]
        self._topic_file = topic_file

    def write(self, page: str, tables: Mapping[str, str], grouping: str) -> None:
        """All files or none. The tables of an earlier run that this one lacks are removed, or they would mislead."""
        self.check()
        texts = {self.page: page} | {self.tables[name]: text for name, text in tables.items()}
        if not self._is_topic_file(self.grouping):
            texts[self.grouping] = grouping
        with ExitStack() as stack:
            for path, text in texts.items():
                file = stack.enter_context(atomic_write(path, "wb"))
                file.write(text.encode())
                file.flush()  # A full disk must show before any file is replaced.
        for name, path in self.tables.items():
            if name not in tables and _is_table(path, name) and not self._is_topic_file(path):
                path.unlink()

    def check(self) -> None:
        for path in (self.page, *(self.tables[name] for name in self._wanted)):
            if self._is_topic_file(path):
                raise InputError(f"The report would replace {path}, its topics file. Give the page another name.")
        for name in self._wanted:
            path = self.tables[name]
            if is_stream(path) or (path.exists() and path.stat().st_size and not _is_table(path, name)):
                raise InputError(
                    f"The report's table would replace {path}, which is not one. Give the page another name."
                )
        if not self._is_topic_file(self.grouping):
            check_no_edits_lost(self.grouping, is_reused=self._topic_file is not None)

    def _is_topic_file(self, path: Path) -> bool:
        given = self._topic_file
        return given is not None and path.exists() and given.path.exists() and path.samefile(given.path)


def _is_table(path: Path, name: str) -> bool:
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = TABLES[name][1]
        return file.read(len(header)) == header
