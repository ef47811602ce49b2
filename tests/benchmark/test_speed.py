import subprocess

import pytest

from scd_hf.benchmark.meters import command_usage, figure_table

HUNGRY = "import time\nheld = b'x' * (200 * 2**20)\ntime.sleep(0.3)\n"


def checkout_with(code, folder):
    (folder / "scd_hf").mkdir()
    (folder / "scd_hf" / "__init__.py").touch()
    (folder / "scd_hf" / "cli.py").write_text(code)
    return folder


def test_the_other_checkouts_own_command_is_measured(tmp_path):
    usage = command_usage(tmp_path / "cache", "report", checkout=checkout_with(HUNGRY, tmp_path))
    assert 200 < usage["peak_mb"] < 240
    assert 0 < usage["processor_seconds"] < usage["seconds"] - 0.2


def test_a_command_that_fails_gives_no_figure(tmp_path):
    with pytest.raises(subprocess.CalledProcessError):
        command_usage(tmp_path / "cache", "report", checkout=checkout_with("raise SystemExit(1)", tmp_path))


def test_the_study_says_at_once_where_the_other_version_belongs(cli, tmp_path):
    code, _, errors = cli("benchmark", "--studies", "speed", "--data_dir", tmp_path, "--output_dir", tmp_path)
    assert code == 1 and f"git worktree add {tmp_path / 'checkout'}" in errors


def test_figures_stand_to_the_right():
    assert figure_table(["", "ratio"], [["ours", "8.0"]]) == "|  | ratio |\n| --- | --: |\n| ours | 8.0 |"
