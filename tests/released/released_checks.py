import json
from pathlib import Path

import pytest


def assert_holds(now, then):
    """Everything that was there is still there. A later release may add keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == (pytest.approx(then, abs=2e-3) if isinstance(then, float) else then)


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def assert_run_goes_on(folder, broken_run, cli, caplog):
    flags, history, finished = broken_run.values()
    assert cli("train", *flags, "--output_dir", folder, "--resume_from_checkpoint")[0] == 0
    assert caplog.text.count("found finished") == finished > 0
    log = json.loads(Path(folder, "training_log.json").read_text())
    assert_holds(log, [{name: phase[name] for name in ("stage", "steps", "loss")} for phase in history])
