"""The files that a report writes, and the check that none of them is someone's only copy of something."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from scd_hf import problems
from scd_hf.errors import InputError
from scd_hf.report.targets import topic_file
from scd_hf.storage.files import can_be_folder, is_stream, naming_a_full_disk

# How each table's header begins: by that, an earlier run's table is known. Its file is PAGE.NAME.csv.
HEADERS = {
    "targets": "rank,target,mentions,reviews,share_of_reviews,",
    "topics": "topic,reviews,",
    "problems": "problem,topic,label,reviews,",
    "statements": "review,start,end,text,label,topic,problem,.*scd-hf statements",
    "reviews": "review,(?s:.*)scd-hf reviews",
    "groups": "rank,target,group,reviews,reviews_in_group,share_of_group",
    "topic_groups": "topic,group,reviews,",
    "problem_groups": "problem,group,reviews,",
    "periods": "topic,period,reviews,",
    "problem_periods": "problem,period,reviews,",
    "changes": "topic,change,period,share,",
    "problem_changes": "problem,change,period,share,",
    "ratings": "topic,rated_complaints,",
    "problem_ratings": "problem,rated_complaints,",
    "checked": "level,label,name,estimate,",
    "comparison": "topic,problem,a,reviews_a,",
}
TABLES_OF_FLAG = {
    "group_by": ("groups", "topic_groups", "problem_groups"),
    "date_column": ("periods", "changes", "problem_periods", "problem_changes"),
    "rating_column": ("ratings", "problem_ratings"),
    "corrections": ("checked",),
    "compare": ("comparison",),
}
ALWAYS = ("targets", "topics", "problems", "statements", "reviews")
# The files that a user edits, each with its flag, and its check that no edit is lost.
EDITABLE = {
    "grouping": ("topics", topic_file.check_no_edits_lost),
    "categories": ("categories", problems.check_no_edits_lost),
}
MAX_HEADER = 100_000


class Destination:
    """`flags` are those that were given, and `given` has the paths of `topics` and `categories`."""

    def __init__(self, page: str | os.PathLike[str], flags: Iterable[str], given: Mapping[str, Path]) -> None:
        self.page = Path(page)
        if str(page) == "-" or is_stream(self.page) or self.page.suffix.lower() not in (".html", ".htm", ""):
            raise InputError(f"Cannot write {page}: the report is an HTML page. Name a file such as report.html.")
        if not can_be_folder(self.page.parent):
            raise InputError(f"Cannot write {page}. Name a file in a writable folder.")
        self.files = {name: self.page.with_suffix(f".{name}.csv") for name in (*HEADERS, *EDITABLE)}
        self.files["targets"] = self.page.with_suffix(".csv")
        self._wanted = [*ALWAYS, *(name for flag in flags for name in TABLES_OF_FLAG.get(flag, ()))]
        self._given = given

    def check(self) -> None:
        for path in (self.page, *(self.files[name] for name in self._wanted)):
            if flag := self._flag_of(path):
                raise InputError(f"The report would replace {path}, its {flag} file. Give the page another name.")
        for name in self._wanted:
            path = self.files[name]
            if is_stream(path) or (path.exists() and path.stat().st_size and not _is_table(path, name)):
                raise InputError(
                    f"The report's table would replace {path}, which is not one. Give the page another name."
                )
        editable = [name for name in EDITABLE if not self._flag_of(self.files[name])]
        for name in editable:
            flag, check_no_edits_lost = EDITABLE[name]
            check_no_edits_lost(self.files[name], flag in self._given)
        for path in (self.page, *(self.files[name] for name in editable), *self._earlier_tables().values()):
            if path.exists():
                _replace(path, path)  # It changes nothing, but fails as the real one would if Excel has the file open.

    def write(self, page: str, contents: Mapping[str, Iterable[str]]) -> None:
        """All files or none. An earlier run's other tables would mislead, and go."""
        self.check()
        texts = {self.files[name]: parts for name, parts in contents.items() if not self._flag_of(self.files[name])}
        stale = [path for name, path in self._earlier_tables().items() if name not in contents]
        _write_together({self.page: [page]} | texts)
        for path in stale:
            path.unlink()

    def _earlier_tables(self) -> dict[str, Path]:
        paths = {name: self.files[name] for name in HEADERS}
        return {name: path for name, path in paths.items() if _is_table(path, name) and not self._flag_of(path)}

    def _flag_of(self, path: Path) -> str | None:
        same = (
            flag for flag, given in self._given.items() if path.exists() and given.exists() and path.samefile(given)
        )
        return next(same, None)


def _is_table(path: Path, name: str) -> bool:
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return bool(re.match(HEADERS[name], file.read(MAX_HEADER)))


def _write_together(contents: Mapping[Path, Iterable[str]]) -> None:
    paths = [Path(os.path.realpath(path)) for path in contents]  # A symbolic link stays a link.
    new, old = ({path: path.with_name(f".{secrets.token_hex(6)}.tmp") for path in paths} for _ in range(2))
    replaced: list[Path] = []
    try:
        for path, parts in zip(paths, contents.values(), strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            with naming_a_full_disk(path), new[path].open("w", encoding="utf-8", newline="") as file:
                if path.exists():
                    shutil.copymode(path, new[path])  # A private file stays private.
                    _keep_copy(path, old[path])
                file.writelines(parts)
        for path in paths:
            _replace(new[path], path)
            replaced.append(path)
    except BaseException:
        for path in replaced:
            if old[path].exists():
                old[path].replace(path)
            else:
                path.unlink()
        raise
    finally:
        for temporary in (*new.values(), *old.values()):
            temporary.unlink(missing_ok=True)


def _keep_copy(path: Path, copy: Path) -> None:
    try:
        os.link(path, copy)
    except OSError:  # Not every file system has links.
        shutil.copy2(path, copy)


def _replace(source: Path, path: Path) -> None:
    try:
        os.replace(source, path)
    except PermissionError as error:
        raise InputError(
            f"Cannot replace {path} ({error.strerror}). If it is open in a spreadsheet, close it."
        ) from error
