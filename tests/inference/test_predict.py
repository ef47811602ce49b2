"""A long `predict` survives, and a stopped one leaves nothing unexplained."""

import errno
import io
import json
import os
import shutil
import signal
import sys
import threading
from pathlib import Path

import pytest
from filelock import FileLock

from scd_hf import TargetExtractor
from scd_hf.cli import main, progress
from scd_hf.inference.backends.onnx_backend import OnnxBackend
from scd_hf.inference.backends.torch_backend import TorchBackend
from scd_hf.storage.partial_output import PartialOutput


@pytest.fixture
def job(checkpoint, restaurants, tmp_path, monkeypatch, caplog):
    """A command of many chunks, in which sentences come again both before and after the memo forgets them."""
    monkeypatch.setattr("scd_hf.text.chunks.CHUNK_CHARACTERS", 600)
    monkeypatch.setattr("scd_hf.inference.memo.REMEMBERED_CHUNKS", 3)
    monkeypatch.chdir(tmp_path)
    caplog.set_level("INFO", "scd_hf")
    (tmp_path / "in.txt").write_text("\n".join(restaurants[:12] + restaurants[:30] + restaurants[:9]))
    return ["predict", "--model", checkpoint, "--input", "in.txt", "--output", "out.jsonl"]


@pytest.fixture
def stopped(cli, monkeypatch):
    """Runs a command, sends it SIGTERM in a chunk, and returns its exit code and the sentences of each model call."""

    word_decisions = TorchBackend.word_decisions

    def run(*command, at=None):
        calls = []

        def counting(backend, windows, processes):
            if len(calls) == at:
                signal.raise_signal(signal.SIGTERM)
            calls.append([window.input_ids.tolist() for window in windows])
            return word_decisions(backend, windows, processes)

        monkeypatch.setattr(TorchBackend, "word_decisions", counting)
        return cli(*command)[0], list(calls)

    return run


def test_the_same_command_goes_on_and_gives_the_same_file(job, stopped, tmp_path, caplog):
    _, whole_calls = stopped(*job[:-1], "whole.jsonl")
    code, first = stopped(*job, at=1)
    assert code == 128 + signal.SIGTERM and "same command goes on" in caplog.text
    assert sorted(os.listdir()) == ["in.txt", "out.jsonl.partial", "whole.jsonl"]
    with open("out.jsonl.partial/records.jsonl", "a") as file:
        file.write('{"text": "as after SIGKILL in the middle of a li')
    _, second = stopped(*job, at=3)
    code, third = stopped(*job)
    assert code == 0 and third and first + second + third == whole_calls
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()
    assert sorted(os.listdir()) == ["in.txt", "out.jsonl", "whole.jsonl"]


@pytest.mark.parametrize("change", ["input", "model", "backend", "records.jsonl", "state.json", "memo-1.npz"])
def test_a_changed_or_damaged_job_starts_afresh_and_says_so(change, job, stopped, cli, tmp_path, caplog):
    job[2] = shutil.copytree(job[2], "model")
    stopped(*job, at=2)
    if change == "input":
        (tmp_path / "in.txt").write_text((tmp_path / "in.txt").read_text().replace("was", "saw"))
    elif change == "model":
        model = TargetExtractor("model").model
        model.student.decision.threshold += 1
        model.save_pretrained("model")
    elif change == "backend":
        job += ["--backend", "bf16"]
    else:
        file = tmp_path / "out.jsonl.partial" / change
        file.write_bytes(file.read_bytes()[:-300] + b"\0" * 20 + file.read_bytes()[-280:])
    assert stopped(*job)[0] == 0
    reason = {"input": "another input", "model": "another model", "backend": "another model"}.get(change, "damaged")
    assert f"{reason}, so the tagging starts afresh" in caplog.text
    assert (tmp_path / "out.jsonl").read_text() == cli(*job, "--output", "-")[1]


@pytest.mark.parametrize("has_same_results", [True, False])
def test_a_job_of_another_release_goes_on_only_if_its_results_are_todays(has_same_results, job, stopped, cli, caplog):
    job[2] = shutil.copytree(job[2], "model")
    stopped(*job, at=2)
    state = Path("out.jsonl.partial/state.json")
    stored = json.loads(state.read_text())
    state.write_text(json.dumps(stored | {"format_version": 1, "job": stored["job"] | {"model": "0"}}))
    if not has_same_results:
        model = TargetExtractor("model").model
        model.student.classifier.bias.data[0] += 1000
        model.save_pretrained("model")
    assert stopped(*job)[0] == 0 and ("going on" in caplog.text) == has_same_results
    assert Path("out.jsonl").read_text().count("\n") == 51
    assert Path("out.jsonl").read_text().count('"start"') == cli(*job, "--output", "-")[1].count('"start"')


def test_the_encoder_reads_ahead_and_a_stopped_job_still_gives_the_same_file(job, cli, monkeypatch):
    job += ["--backend", "onnx"]
    assert cli(*job, "--output", "whole.jsonl")[0] == 0
    events, start, append = [], OnnxBackend.start, PartialOutput.append

    def append_twice(*arguments):
        if events.count("saved") == 2:
            raise KeyboardInterrupt
        append(*arguments)
        events.append("saved")

    with monkeypatch.context() as patch:
        patch.setattr(OnnxBackend, "start", lambda *arguments: events.append("started") or start(*arguments))
        patch.setattr(PartialOutput, "append", append_twice)
        assert cli(*job)[0] != 0
    assert events[:3] == ["started", "started", "saved"]
    assert cli(*job)[0] == 0 and Path("out.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()
    assert not any(thread.name.startswith("encoder") for thread in threading.enumerate())


def test_a_stop_before_any_result_leaves_nothing(job, stopped):
    assert stopped(*job, at=0)[0] == 128 + signal.SIGTERM
    assert os.listdir() == ["in.txt"] and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_stop_leaves_nothing_of_a_job_on_standard_input(job, stopped, monkeypatch):
    with open("in.txt") as text:
        monkeypatch.setattr(sys, "stdin", text)
        assert stopped(*job[:4], "-", *job[5:], at=2)[0] == 128 + signal.SIGTERM
    assert os.listdir() == ["in.txt"]


def test_standard_input_is_never_the_output(job, cli, tmp_path, monkeypatch):
    before = (tmp_path / "in.txt").read_text()
    with open("in.txt") as text:
        monkeypatch.setattr(sys, "stdin", text)
        code, _, errors = cli(*job[:4], "-", "--output", "in.txt")
    assert code == 1 and "is also the input" in errors and (tmp_path / "in.txt").read_text() == before


def test_a_fault_in_the_last_line_is_found_before_any_tagging(job, stopped, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "The soup was cold."}\n' * 100 + '{"text": ')
    assert stopped(*job[:4], "in.jsonl", *job[5:]) == (1, [])


def test_two_commands_do_not_write_one_output_and_a_users_folder_stays(job, cli, tmp_path):
    folder = tmp_path / "out.jsonl.partial"
    folder.mkdir()
    with FileLock(folder / "lock"):
        assert "another command is writing it" in cli(*job)[2]
    (folder / "notes.txt").write_text("mine")
    assert "is in the way" in cli(*job)[2] and (folder / "notes.txt").read_text() == "mine"


def test_a_full_disk_names_the_file_and_loses_no_chunk(job, cli, stopped, monkeypatch):
    _, whole_calls = stopped(*job[:-1], "whole.jsonl")
    room = iter(range(3))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert cli(*job)[2] == "scd-hf: error: out.jsonl could not be read or written: No space left on device\n"
    assert stopped(*job) == (0, whole_calls[1:])


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_stream_is_named(job, cli, monkeypatch):
    assert "/dev/full could not" in cli("convert", "in.txt", "--output", "/dev/full")[2]
    with open("/dev/full", "w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert "standard output could not" in cli("convert", "in.txt")[2]


def test_a_log_gets_a_line_a_minute_with_an_estimate(monkeypatch, capsys):
    now = [0]

    def chunks(count):
        for _ in range(count):
            now[0] += 10
            yield [{}] * 100

    monkeypatch.setattr("tqdm.std.time", lambda: now[0])
    list(progress.with_progress(chunks(5), total=500))
    assert capsys.readouterr().err == ""
    list(progress.with_progress(chunks(30), total=4000, done=1000))
    lines = capsys.readouterr().err.replace("\r", "").strip().split("\n")
    assert lines[0] == "Tagging: 1600/4000 records [01:00<04:00]" and len(lines) == 5 + 1


def test_a_terminal_gets_a_bar_with_the_total(job, cli, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", terminal)
        cli(*job)
    with open("out.jsonl") as file:
        assert f"/{len(list(map(json.loads, file)))} [" in terminal.getvalue()


def test_the_help_survives_a_windows_code_page(monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    with pytest.raises(SystemExit):
        main(["train", "--help-all"])
    assert "η" in console.buffer.getvalue().decode()


def test_the_exit_frees_what_libraries_hold(python, demo):
    """A library bound with nanobind, such as the Triton of PyTorch for CUDA, lists each object left at the exit."""
    script = """import os, sys, scd_hf.cli
class Held:
    def __del__(self, write=os.write):
        write(1, b"freed")
held = Held()
held.cycle = held
scd_hf.cli.main(["convert", sys.argv[1]])
del held"""
    assert python("-c", script, demo / "new_reviews.txt").endswith("freed")
