import json

import pytest
import torch

from scd_hf.benchmark.execution import execute
from scd_hf.benchmark.pairs import Data, parse_pair
from scd_hf.benchmark.runs import WILD_PROTOCOLS, Results, RunSpec, System
from scd_hf.benchmark.studies import STUDIES
from scd_hf.benchmark.tables import Row, Table
from scd_hf.benchmark.wild import FAR, FOLDS
from scd_hf.diagnostics.measures import mmd
from scd_hf.diagnostics.plots import plot_f1_curves
from scd_hf.modeling.tokenization import split_words
from scd_hf.ready.corpora import ASQP, FAMILIES
from scd_hf.ready.recipe import RECIPES
from scd_hf.training.presets import METHOD_SETTINGS, PRESETS
from scd_hf.training.settings import Settings

STEPS = {"teacher_steps": 40, "student_steps": 4, "rounds": 1, "round_steps": 4}


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory, laptops):
    """Two made-up domains in the benchmark's layout. Ten of the target's sentences stand in both of its files."""
    folder = tmp_path_factory.mktemp("data")
    (folder / "benchmark").mkdir()
    lines = []
    for record in laptops:
        text, *terms = split_words([record["text"], *(target["text"] for target in record["targets"])])
        tagged = (f"{word}={'T-POS' if any(word in term for term in terms) else 'O'}" for word in text)
        lines.append(f"{record['text']}####{' '.join(tagged)}\n")
    parts = {"laptop_train": lines[:50], "laptop_test": lines[50:], "rest_train": lines[20:], "rest_test": lines[:30]}
    for name, part in parts.items():
        (folder / "benchmark" / f"{name}.txt").write_text("".join(part))
    return folder


def test_the_protocols_keep_the_published_counts(shared_data):
    assert [len(Data(shared_data, name).scored("L-R", "test")) for name in ("full", "paper")] == [2158, 1419]
    assert len(Data(shared_data, "paper").sentences("D", "train")) == 954
    assert len(Data(shared_data, "full").scored("R-R", "test")) <= 2158 - 687
    assert [len(Data(shared_data, "full").sentences("Diapers", split)) for split in ("train", "test")] == [262, 113]


@pytest.mark.parametrize("name", STUDIES)
def test_each_study_has_valid_runs_and_distinct_rows(name):
    for table in STUDIES[name]():
        assert len({row.label for row in table.rows}) == len(table.rows)
        for run in table.runs():
            Settings(**{key: value for key, value in run.system.settings.items() if key != "rating_column"}).check()
            families = {"wild": FAMILIES, "folds": sum(FOLDS, (ASQP.name,)), "far": sum(FAR, ())}
            families["shipped"] = (*FAMILIES, *FAR[0])
            assert run.pair in families[run.protocol] if run.protocol in WILD_PROTOCOLS else parse_pair(run.pair)


def test_a_cell_is_the_mean_and_spread_over_seeds(tmp_path):
    systems, results = [System({"eta": 0.1}), System({"eta": 0.2})], Results(tmp_path)
    rows = [Row("one", systems[:1]), Row("best", systems, takes_best=True)]
    table = Table("T", "full", ["L-R", "R-L"], rows, {"theirs": {"mean": 9.5}}, seeds=[1, 2])
    for run in table.runs():
        results.save(run, {"f1": 0.1 * run.seed + (run.system.settings["eta"] if run.pair == "L-R" else 0)})
    assert table.markdown(results).splitlines()[-3:] == [
        "| one | 25.0 ±7.1 | 15.0 ±7.1 | 20.0 ±7.1 |",
        "| best | 35.0 ±7.1 | 15.0 ±7.1 | 25.0 ±7.1 |",
        "| *theirs* |  |  | *9.5* |",
    ]


def test_a_row_can_be_a_point_on_several_curves(tmp_path):
    rows = [Row("none", [System()], points=[("a", 0), ("b", 0)]), Row("some", [System(labels=5)], points=[("a", 5)])]
    table, results = Table("T", "full", ["L-R"], rows, seeds=[1]), Results(tmp_path)
    for run in table.runs():
        results.save(run, {"f1": run.system.labels / 10})
    assert table.curves(results) == {"L→R": {"a": {"0": [0], "5": [0.5]}, "b": {"0": [0]}}}
    (panel,) = plot_f1_curves(table.curves(results), "labels").axes
    assert panel.containers[0].lines[0].get_ydata().tolist() == [0, 50]


def test_sharing_changes_no_result(data_dir, tiny_encoder, new_trainer, tmp_path):
    settings, data = {"encoder": tiny_encoder, **STEPS}, Data(data_dir, "full")
    execute(RunSpec("L-R", "full", "test", 1, System(settings | {"eta": 0.5})), data_dir, tmp_path)
    shared = execute(RunSpec("L-R", "full", "test", 1, System(settings)), data_dir, tmp_path)
    assert len(list(tmp_path.glob("phases/teacher-*"))) == len(list(tmp_path.glob("phases/student-*"))) == 1
    alone = new_trainer(
        source_dataset=data.sentences("L", "train"), target_dataset=data.sentences("R", "train"), seed=1, **settings
    )
    alone.train()
    assert shared["f1"] == alone.evaluate(data.sentences("R", "test"))["eval_f1"] > 0
    assert shared["round 1.loss"] == alone.history[2]["loss"]


def test_the_literal_set_up_measures_mmd_and_the_sources_score(data_dir, tiny_encoder, tmp_path):
    system = System({"encoder": tiny_encoder, **STEPS, "teacher_steps": 150}, literal=True)
    metrics = execute(RunSpec("L-R", "paper", "test", 1, system), data_dir, tmp_path)
    assert metrics["teacher.mmd"] > 0 and metrics["final.source_f1"] > 0


def test_the_command_writes_tables_and_repeats_only_what_is_missing(cli, data_dir, tiny_encoder, tmp_path):
    command = ["benchmark", "--data_dir", data_dir, "--output_dir", tmp_path, "--pairs", "L-R", "--seeds", 1, 2]
    command += ["--encoder", tiny_encoder, "--workers", 1, *(f"--{name}={value}" for name, value in STEPS.items())]
    code, table, _ = cli(*command, "--methods", "scd", "source-only")
    assert code == 0 and table.strip() == (tmp_path / "results.md").read_text().strip()
    assert len(json.loads((tmp_path / "results.json").read_text())[0]["rows"]["`scd`"]["L-R"]) == 2

    lost, *kept = tmp_path.glob("runs/*.json")
    metrics, times = json.loads(lost.read_text())["metrics"], [path.stat().st_mtime_ns for path in kept]
    lost.unlink()
    assert cli(*command, "--methods", "scd", "source-only")[1] == table
    assert json.loads(lost.read_text())["metrics"] == metrics
    assert [path.stat().st_mtime_ns for path in kept] == times


@pytest.mark.parametrize(("pair", "message"), [("L-X", "Unknown pair"), ("L-D", "scd-hf download")])
def test_a_bad_pair_is_refused_at_once(pair, message, cli, data_dir, tmp_path):
    code, _, errors = cli("benchmark", "--data_dir", data_dir, "--output_dir", tmp_path, "--pairs", pair)
    assert code == 1 and message in errors


def test_mmd_is_zero_for_equal_samples_and_has_the_worked_out_value_for_two_points():
    points = torch.tensor([[0.0], [1.0], [3.0]])
    assert mmd(points, points) == pytest.approx(0, abs=1e-6)
    # The median squared distance of 0, 1 and 3 is 1. MMD² = (2 + 2e^−½)/4 + 1 − (e^−4.5 + e^−2).
    assert mmd(points[:2], points[2:]) ** 2 == pytest.approx(0.8033 + 1 - 0.1464, abs=1e-3)


def test_a_setting_that_undoes_a_methods_own_makes_another_run():
    def name(**settings):
        return RunSpec("L-R", "full", "test", 1, System(settings)).name

    assert name(method="soft-prompt") != name(method="soft-prompt", prompts=0)
    assert name() == name(prompts=0) == name(method="scd") != name(method="pseudo-label")


def test_a_name_follows_the_values_of_preset_and_method(monkeypatch):
    def name(**settings):
        return RunSpec("L-R", "full", "test", 1, System(settings)).name

    monkeypatch.setitem(PRESETS, "renamed", PRESETS["fast"])
    assert name(preset="renamed") == name(preset="fast") != name()
    before = name(method="soft-prompt")
    monkeypatch.setitem(METHOD_SETTINGS, "soft-prompt", METHOD_SETTINGS["soft-prompt"] | {"prompts": 9})
    assert name(method="soft-prompt") != before


def test_a_name_follows_the_ready_recipe(monkeypatch):
    def names():
        return [RunSpec("books", "wild", "test", 1, System(start=name)).name for name in ("ready", "ready-fast", "")]

    before = names()
    monkeypatch.setitem(RECIPES, "ready", RECIPES["ready"] | {"teacher_steps": 7})
    assert [now == then for now, then in zip(names(), before, strict=True)] == [False, False, True]
