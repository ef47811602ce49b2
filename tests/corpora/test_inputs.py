"""Several files, folders and packed files, and the commands' flags for them."""

import bz2
import gzip
import json
import lzma
import sys
import zipfile

import pytest

from scd_hf.cli import main
from scd_hf.cli.inputs import check_output, input_files
from scd_hf.corpora import read_records
from scd_hf.errors import InputError

TABLE = b"id,text\n1,Hot\n"
FILES = {
    "b.csv": TABLE,
    "a/z.csv.gz": gzip.compress(b"text\nCold"),
    "empty.csv": b"",
    "logo.png": b"\x89",
    "README.txt": b"Hi",
}
LEFT_BY_SYSTEMS = {".DS_Store": b"\xff", "__MACOSX/b.csv": b"\xff", "~$b.xlsx": b"\xff"}


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma)])
def test_compressed(read, suffix, module):
    assert read(f"a.csv.{suffix}", module.compress(TABLE)) == read("a.csv", TABLE)
    with pytest.raises(InputError, match="cannot be unpacked"):
        read(f"a.csv.{suffix}", module.compress(TABLE)[:-9])


def test_folder_and_zip(tmp_path, caplog):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, content in (FILES | LEFT_BY_SYSTEMS).items():
            archive.writestr(name, content)
        archive.extractall(tmp_path / "all")
    for name in ("all", "all.zip"):
        assert list(read_records(tmp_path / name)) == [{"text": "Cold"}, {"text": "Hot", "id": "1"}]
    assert caplog.text.count("passing over 'README.txt', 'logo.png';") == 2
    assert str(tmp_path / "all/a/z.csv.gz") in input_files([str(tmp_path / "all")])


def test_convert_takes_several_inputs_and_the_flags(write, capsys):
    paths = [str(write(name, "id,text\nCafé".encode("cp1252"))) for name in ("a.csv", "b.json")]
    assert main(["convert", *paths, "--encoding", "cp1252", "--input_format", "text"]) == 0
    assert [json.loads(line)["text"] for line in capsys.readouterr().out.splitlines()] == ["id,text", "Café"] * 2


def test_a_missing_input_is_refused_before_any_output(write, capsys):
    assert main(["convert", str(write("a.txt", "Hot")), "absent.txt"]) == 1
    output = capsys.readouterr()
    assert not output.out and "absent.txt: cannot be read" in output.err


def test_no_output_replaces_an_input(write, tmp_path, monkeypatch):
    path = write("a.csv", TABLE)
    with path.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        for inputs in ("-", ["b.csv", str(path)], str(tmp_path)):
            with pytest.raises(InputError, match=r"a\.csv: is (also|inside) the input"):
                check_output(str(path), inputs)
        check_output(str(write("c.csv", TABLE)), ["-", str(path)])


@pytest.mark.parametrize(
    "content", ["Review ID\tReview Text\n1\tHot\n", "Our reviews\nid,text\n1,Hot\n", "Hot####+\nCold####-\n"]
)
def test_plain_text_that_may_be_more_is_refused(read, content):
    with pytest.raises(InputError, match="if not, give --input_format text"):
        read("a.txt", content)
    assert read("a.txt", content, input_format="text") == [{"text": line} for line in content.splitlines()]


@pytest.mark.parametrize("options", [{}, {"text_column": "text"}])
@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["notes.txt"], "holds 'notes.txt' beside files such as 'may.csv'"),
        (["old/todo.TXT"], "holds 'old/todo.TXT' beside"),
        (["r.html", "r.csv", "r.topics.csv", "r.grouping.csv"], r"holds the tables of a report \(r\.\*\.csv\)"),
    ],
)
def test_notes_and_reports_in_a_folder_are_not_read_as_reviews(tmp_path, names, message, options):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in ("may.csv", *names):
            archive.writestr(name, "text\nAsk Kim about June\n")
        archive.extractall(tmp_path / "all")
    for name in ("all", "all.zip"):
        with pytest.raises(InputError, match=message):
            next(read_records(tmp_path / name, **options))
