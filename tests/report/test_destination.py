"""A report replaces only what a report wrote and nobody edited, and all of it or nothing."""

import os
import shutil
from itertools import count

import pytest

from scd_hf import InputError
from scd_hf.report.destination import TABLES, Destination


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SCD_HF_CACHE", str(tmp_path / "cache"))
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def write(folder, run, tables=("targets", "problems", "categories"), page="r.html", **given):
    contents = {name: [f"{name}\r\n", f"run {run}\r\n"] for name in tables}
    Destination(folder / page, (), given).write(f"<p>Café, run {run}</p>", contents)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def forget(folder):
    shutil.rmtree(folder.with_name("cache"), ignore_errors=True)


def assert_holds_run(folder, run):
    assert sorted(files(folder)) == ["r.categories.csv", "r.csv", "r.html", "r.problems.csv"]
    assert all(f"run {run}".encode() in content for content in files(folder).values())


@pytest.mark.parametrize("change", ["none", "no cache", "no page", "copied", "renamed"])
def test_an_unedited_report_is_replaced_and_its_other_tables_go(folder, change):
    write(folder, 1, TABLES, page="old.html" if change == "renamed" else "r.html")
    if change == "no cache":
        forget(folder)
    elif change == "no page":
        (folder / "r.html").unlink()
    elif change == "copied":
        folder = shutil.copytree(folder, folder.with_name("copy"))
    for path in folder.glob("old.*"):
        path.rename(folder / path.name.replace("old", "r", 1))
    write(folder, 2)
    assert_holds_run(folder, 2)


@pytest.mark.parametrize("has_cache", [True, False])
@pytest.mark.parametrize("name", ["r.html", "r.csv", "r.problems.csv", "r.groups.csv", "r.categories.csv", "r.new.csv"])
def test_an_edit_to_any_file_stops_the_next_run(folder, name, has_cache):
    write(folder, 1, (*TABLES, "new"))
    (folder / name).write_bytes((folder / name).read_bytes().replace(b"run 1", b"run 1,ask Kim"))
    if not has_cache:
        forget(folder)
    before = files(folder)
    for attempt in (Destination(folder / "r.html", (), {}).check, lambda: write(folder, 2)):
        with pytest.raises(InputError, match=f"{name}: has been edited"):
            attempt()
    assert files(folder) == before


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.html", "<!doctype html><title>Our shop</title>", "is not a page that scd-hf wrote"),
        ("r.reviews.csv", "review,stars\nMy only copy.,5\n", "is not known as a table of r.html"),
        ("r.topics.csv", "topic,reviews,owner\nwifi,3,Kim\n", "is not known as a table of r.html"),
    ],
)
def test_someone_elses_file_is_not_replaced(folder, name, content, message):
    (folder / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}: {message}"):
        Destination(folder / "r.html", (), {}).check()


def test_someone_elses_file_stops_only_a_run_that_needs_its_name(folder):
    (folder / "r.periods.csv").write_text("My only copy.")
    (folder / "r.html").touch()
    write(folder, 1)
    write(folder, 2)
    assert (folder / "r.periods.csv").read_text() == "My only copy."
    with pytest.raises(InputError, match="give the page another name"):
        Destination(folder / "r.html", ["date_column"], {}).check()


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_given_table_stays_and_is_replaced_later_only_if_it_is_unedited(folder, is_edited):
    write(folder, 1)
    categories = folder / "r.categories.csv"
    categories.write_bytes(content := categories.read_bytes() + b"mine" * is_edited)
    write(folder, 2, categories=categories)
    assert categories.read_bytes() == content
    forget(folder)
    if is_edited:
        with pytest.raises(InputError, match="use it with --categories"):
            write(folder, 3)
    else:
        write(folder, 3)
        assert_holds_run(folder, 3)


@pytest.mark.parametrize("opened_after_the_check", [False, True])
def test_a_table_that_is_open_in_excel_changes_no_file(folder, monkeypatch, opened_after_the_check):
    write(folder, 1, TABLES)
    before, replace = files(folder), os.replace

    def locked(source, destination):
        if folder / "r.problems.csv" in (source, destination) and (source != destination) == opened_after_the_check:
            raise PermissionError(13, "Access is denied")
        replace(source, destination)

    monkeypatch.setattr(os, "replace", locked)
    with pytest.raises(InputError, match=r"r\.problems\.csv \(Access is denied\)\. If it is open"):
        write(folder, 2)
    assert files(folder) == before


def is_killed_at(folder, step):
    """Writes a report in a process that dies, with no chance to tidy up, before it renames its `step`th file."""
    if (child := os.fork()) == 0:
        steps, replace = count(), os.replace
        os.replace = lambda *paths: os._exit(9) if next(steps) == step else replace(*paths)
        try:
            write(folder, "killed", ("targets", "problems", "categories", "ratings"))
        finally:
            os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9


@pytest.mark.parametrize("has_earlier_run", [False, True])
def test_after_a_kill_at_any_moment_the_next_run_leaves_one_whole_set(folder, has_earlier_run):
    for step in count():
        shutil.rmtree(folder)
        if has_earlier_run:
            write(folder, 1, ("targets", "problems", "groups"))
        if not is_killed_at(folder, step):
            break
        forget(folder)
        write(folder, 2)
        assert_holds_run(folder, 2)
    assert step >= 5


def test_a_link_stays_a_link(folder, tmp_path):
    (folder / "r.html").symlink_to(tmp_path / "published.html")
    for run in (1, 2):
        write(folder, run)
    assert (folder / "r.html").is_symlink() and "run 2" in (tmp_path / "published.html").read_text(encoding="utf-8")


def test_the_command_refuses_before_it_loads_a_model(said, command, cli, tmp_path):
    assert command([said("The fan rattles")])[0] == 0
    with (tmp_path / "r.problems.csv").open("a") as file:
        file.write("ask Kim\n")
    errors = cli("report", "--model", "nowhere", "--input", tmp_path / "in.jsonl", "--output", tmp_path / "r.html")[2]
    assert "r.problems.csv: has been edited" in errors


def test_a_table_that_carries_a_users_rows_is_replaced_only_by_a_run_that_is_given_some(folder, tmp_path):
    (mine := tmp_path / "mine.csv").write_text("category\nWifi\n")
    for _ in range(2):
        contents = {"categories": ["category,scd-hf categories 2 reused\r\nWifi,\r\n"]}
        Destination(folder / "r.html", (), {"categories": mine}).write("<p>", contents)
    with pytest.raises(InputError, match="carries the rows of an earlier --categories"):
        write(folder, 2)
