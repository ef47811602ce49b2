import errno
import shutil
import signal
import subprocess
import sys
from functools import partial

import pytest

from scd_hf import InputError, ScdForTokenClassification, TargetExtractor
from scd_hf.training.presets import DEFAULT_METHODS, DEFAULTS

COMMAND = [sys.executable, "-m", "scd_hf.cli"]
LONG_PHASES = ["--teacher_steps=100", "--student_steps=100", "--round_steps=100", "--rounds=1"]


def stop_at(command, text, stop):
    """Sends the signal once `text` shows in the progress."""
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, preexec_fn=hear_ctrl_c) as process:
        seen = b""
        while text.encode() not in seen:
            more = process.stderr.read1()
            assert more, seen.decode()
            seen += more
        process.send_signal(stop)
        seen += process.stderr.read()
    return process.returncode, seen.decode()


def test_a_run_killed_in_each_phase_ends_with_the_weights_of_an_unbroken_one(cli, train_flags, tmp_path, caplog):
    flags, whole, broken = [*train_flags, *LONG_PHASES, "--output_dir"], tmp_path / "whole", tmp_path / "broken"
    assert cli(*flags, whole)[0] == 0
    resume = [*flags, broken, "--resume_from_checkpoint"]
    assert stop_at([*COMMAND, *flags, broken], "Teacher:", signal.SIGKILL)[0] == -signal.SIGKILL
    code, errors = stop_at([*COMMAND, *resume], "Student:", signal.SIGINT)
    assert code == 130 and "Traceback" not in errors
    assert stop_at([*COMMAND, *resume], "Round 1:", signal.SIGKILL)[0] == -signal.SIGKILL

    with pytest.raises(InputError, match="did not finish"):
        TargetExtractor(broken)
    assert "--resume_from_checkpoint" in cli(*flags, broken)[2]
    caplog.clear()
    assert cli(*resume)[0] == 0
    assert caplog.text.count("found finished") == 2
    assert (broken / "model.safetensors").read_bytes() == (whole / "model.safetensors").read_bytes()
    assert not (broken / "progress").exists()


def test_resuming_with_other_settings_reuses_only_what_still_holds(new_trainer, tmp_path):
    new_trainer(output_dir=str(tmp_path)).train()
    trainer = new_trainer(output_dir=str(tmp_path), eta=0.5)
    trainer.train(resume_from_checkpoint=True)
    assert [phase["reused"] for phase in trainer.run.costs] == [True, True, False, False]


def test_a_damaged_phase_is_trained_again_and_a_damaged_marker_is_named(new_trainer, tmp_path):
    short = {"output_dir": str(tmp_path), "teacher_steps": 4, "rounds": 0}
    new_trainer(**short).train()
    (path,) = tmp_path.glob("progress/student-*")
    path.write_bytes(path.read_bytes()[:-999] + bytes(999))
    trainer = new_trainer(**short)
    trainer.train(resume_from_checkpoint=True)
    assert [phase["reused"] for phase in trainer.run.costs] == [True, False]
    (tmp_path / "progress" / "format.json").write_text("")
    with pytest.raises(InputError, match=r"format\.json: is damaged"):
        trainer.train(resume_from_checkpoint=True)


def test_a_full_disk_leaves_no_model_and_the_run_resumes(cli, train_flags, tmp_path, monkeypatch):
    save = ScdForTokenClassification.save_pretrained

    def fill_disk(model, folder):
        save(model, folder)
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(ScdForTokenClassification, "save_pretrained", fill_disk)
        code, _, errors = cli(*train_flags, "--output_dir", tmp_path)
    assert code == 1 and "No space left" in errors
    assert [path.name for path in tmp_path.iterdir()] == ["progress"]
    assert cli(*train_flags, "--output_dir", tmp_path, "--resume_from_checkpoint")[0] == 0
    assert (tmp_path / "config.json").exists()


def test_weights_that_do_not_fit_on_the_disk_get_one_line(train_flags, tmp_path):
    resource = pytest.importorskip("resource")
    small = ["--lstm_size=4", "--projection_size=4", "--output_dir", str(tmp_path)]
    done = subprocess.run(
        [*COMMAND, *train_flags, *small],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "too large" in done.stderr.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["progress"]


def test_a_fault_late_in_the_input_leaves_the_old_output(cli, checkpoint, tmp_path):
    (tmp_path / "in.jsonl").write_text(('{"text": "' + "fine " * 100 + '"}\n') * 500 + "{broken\n")
    (tmp_path / "out.jsonl").write_text("old")
    code, _, errors = cli(
        "predict", "--model", checkpoint, "--input", tmp_path / "in.jsonl", "--output", tmp_path / "out.jsonl"
    )
    assert code == 1 and "line 501" in errors
    assert (tmp_path / "out.jsonl").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_a_diverged_loss_stops_the_run(cli, train_flags, tmp_path):
    code, _, errors = cli(*train_flags, "--learning_rate=1e37", "--output_dir", tmp_path)
    assert code == 1 and "diverged" in errors
    assert not (tmp_path / "config.json").exists()


def test_a_text_without_any_target_warns(new_trainer, caplog):
    new_trainer(target_dataset=["and it is"], threshold=False, standardise=False).train()
    assert "finds no target" in caplog.text


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "many.txt").write_text("A review.\n" * 50_000)
    with subprocess.Popen([*COMMAND, "convert", tmp_path / "many.txt"], stdout=-1, stderr=-1) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


def test_a_teacher_trained_alone_is_the_model_that_is_saved(new_trainer, laptops):
    trainer = new_trainer(teacher_steps=120, feature_dropout=0.1, target_dataset=laptops)
    with pytest.raises(InputError, match="train_teacher"):
        trainer.train_student()
    trainer.train_teacher()
    trainer.save_model()
    saved = TargetExtractor(trainer.args.output_dir).model
    assert saved.student.classifier.weight.equal(trainer.model.teacher.classifier.weight)
    assert trainer.evaluate(laptops)["eval_f1"] > 0.6


def test_a_phase_called_alone_leaves_a_folder_with_content_alone(new_trainer, tmp_path):
    (tmp_path / "progress").mkdir()
    with pytest.raises(InputError, match="is not empty"):
        new_trainer(output_dir=str(tmp_path)).train_teacher()


def test_a_broken_overwrite_is_not_taken_for_finished(cli, train_flags, checkpoint, tmp_path, caplog):
    folder = shutil.copytree(checkpoint, tmp_path / "model")
    flags = [*train_flags, "--output_dir", folder]
    assert cli(*flags, "--overwrite_output_dir", "--learning_rate=1e30")[0] == 1
    TargetExtractor(folder)
    assert "still the earlier model" in caplog.text
    assert cli(*flags, "--resume_from_checkpoint")[0] == 0
    assert (folder / "model.safetensors").read_bytes() != (checkpoint / "model.safetensors").read_bytes()


def test_an_endless_record_is_refused_under_a_memory_cap(tmp_path):
    resource = pytest.importorskip("resource")
    with (tmp_path / "endless.txt").open("wb") as file:
        file.write(b"word " * 1_000_000)
        file.truncate(2**32)
    done = subprocess.run(
        [*COMMAND, "convert", tmp_path / "endless.txt"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
    )
    assert done.returncode == 1 and "longer than the limit" in done.stderr


@pytest.mark.parametrize("named_in", ["arguments", "train"])
def test_a_run_resumes_with_the_settings_that_it_began_with(named_in, new_trainer, monkeypatch, tmp_path):
    began = new_trainer(output_dir=str(tmp_path / "run"), teacher_steps=4, eta=0.5)
    began.train()
    monkeypatch.setitem(DEFAULTS, "round_learning_rate", 0.5)
    monkeypatch.setitem(DEFAULT_METHODS, "source", "adversarial")
    folder = str(tmp_path / "run")
    trainer = new_trainer(teacher_steps=4, resume_from_checkpoint=folder if named_in == "arguments" else None)
    trainer.train(folder if named_in == "train" else None)
    assert trainer.history == began.history and all(phase["reused"] for phase in trainer.run.costs)
    assert new_trainer(output_dir=folder, overwrite_output_dir=True).args.method == "adversarial"
    assert new_trainer(output_dir=folder, preset="fast").args.eta == 1
