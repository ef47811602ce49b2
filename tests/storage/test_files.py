import os
import stat
import subprocess
import sys

import pytest
from safetensors import SafetensorError

from scd_hf.errors import InputError
from scd_hf.storage.files import Replacement, atomic_write, naming_a_full_disk, remove_leftovers, replacing


def test_file_appears_only_when_whole(tmp_path):
    path = tmp_path / "new" / "folder" / "out.txt"
    with atomic_write(path) as file:
        file.write("é\r\n😀\n")
        assert not path.exists()
    assert path.read_bytes() == "é\r\n😀\n".encode()
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("failure", [RuntimeError, KeyboardInterrupt])
def test_failure_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(failure), atomic_write(path) as file:
        file.write("new")
        raise failure
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_new_file_has_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    with atomic_write(tmp_path / "out", "wb") as file:
        file.write(b"\xff")
    assert (tmp_path / "out").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_replacing_keeps_links_and_permissions(tmp_path):
    private, link = tmp_path / "private", tmp_path / "link"
    private.touch(mode=0o600)
    link.symlink_to(private)
    with atomic_write(link) as file:
        file.write("new")
    assert link.is_symlink()
    assert private.read_text() == "new"
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_pipe_is_written_straight_through(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        with atomic_write(pipe) as file:
            file.write("through")
        assert reader.read() == "through"
    assert pipe.is_fifo()


def test_standard_output_redirected_to_a_file_is_not_replaced(tmp_path):
    log = tmp_path / "log"
    log.write_text("old ")
    script = "from scd_hf.storage.files import atomic_write\nwith atomic_write('/dev/stdout') as f: f.write('new')"
    with log.open("a") as stdout:
        subprocess.run([sys.executable, "-c", script], stdout=stdout, check=True)
    assert log.read_text() == "old new"


@pytest.mark.parametrize("name", [".", "file/out.txt"])
def test_unwritable_path_is_an_input_error(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=f"Cannot write {tmp_path / name}: "), atomic_write(tmp_path / name):
        pass


def test_a_full_disk_is_named_also_when_a_library_hides_its_number():
    with pytest.raises(OSError, match="No space left on device: 'model'"), naming_a_full_disk("model"):
        raise SafetensorError("Error while serializing: I/O error: No space left on device (os error 28)")


def test_files_change_together_or_not_at_all(tmp_path):
    for name in ("kept", "removed"):
        (tmp_path / name).write_text("old")
    with pytest.raises(FileNotFoundError), replacing() as replacement:
        replacement.remove(tmp_path / "removed")
        for name in ("kept", "new"):
            with replacement.open(tmp_path / name) as file:
                file.write("new")
        replacement.move(tmp_path / "missing", tmp_path / "last")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept": "old", "removed": "old"}


@pytest.mark.parametrize("stem", ["out[1]", "long" * 15, "é" * 125])
def test_only_a_files_own_leftovers_are_removed(tmp_path, stem):
    with atomic_write(tmp_path / f"{stem}.b") as other:
        with Replacement().open(tmp_path / f"{stem}.a") as never_committed:
            never_committed.write("half")
        remove_leftovers(tmp_path / f"{stem}.a")
        assert [str(path) for path in tmp_path.iterdir()] == [other.name]
