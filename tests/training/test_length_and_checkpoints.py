"""`max_steps`, `num_train_epochs` and `save_strategy`."""

import json
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scd_hf import InputError, ScdTrainer, ScdTrainingArguments, TargetExtractor
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.training.length import Length

OF_THE_PRESET = {"teacher_steps": None, "student_steps": None, "rounds": None, "round_steps": None}
SHORT = {"teacher_steps": 4, "student_steps": 3, "rounds": 1, "round_steps": 2}


def steps_of(trainer, **options):
    assert trainer.train(**options).global_step == sum(phase["steps"] for phase in trainer.history)
    return {phase["stage"]: phase["steps"] for phase in trainer.history}


def with_polarity(records):
    return [record | {"targets": [one | {"label": "POS"} for one in record["targets"]]} for record in records]


def checkpoints(trainer):
    return sorted(int(path.name.split("-")[1]) for path in Path(trainer.args.output_dir).glob("checkpoint-*"))


@given(st.lists(st.integers(1, 600), min_size=1, max_size=9), st.integers(1, 5000))
def test_scaled_phases_add_up_and_keep_their_proportions(planned, total):
    length = Length(sum(planned), total)
    scaled = [length.next_phase(steps) for steps in planned]
    assert sum(scaled) == total
    assert scaled == pytest.approx([steps * total / sum(planned) for steps in planned], abs=1)


def test_max_steps_is_shared_in_the_presets_proportions(new_trainer):
    trainer = new_trainer(max_steps=41, num_train_epochs=100, **OF_THE_PRESET)
    args, steps = trainer.args, steps_of(trainer)
    planned = [args.teacher_steps, args.student_steps, *[args.round_steps] * args.rounds, 0]
    assert sum(steps.values()) == trainer.state.max_steps == 41
    assert list(steps.values()) == pytest.approx([41 * one / sum(planned) for one in planned], abs=1)


@pytest.mark.parametrize("method", ["scd", "source-only", "adversarial", "mean-teacher", "fmim"])
@pytest.mark.parametrize("max_steps", [1, 12])
def test_every_method_and_the_other_heads_keep_to_max_steps(new_trainer, laptops, method, max_steps):
    steps = steps_of(new_trainer(source_dataset=with_polarity(laptops), method=method, max_steps=max_steps))
    assert "polarity" in steps and sum(steps.values()) == max_steps


def test_a_run_of_a_given_length_takes_all_its_rounds(new_trainer):
    unchanging = {"round_learning_rate": 0.0, "min_change": None}
    assert sum(steps_of(new_trainer(max_steps=39, **unchanging)).values()) == 39
    assert "round 2" not in steps_of(new_trainer(**unchanging))


def test_an_epoch_is_one_pass_over_the_source(new_trainer, laptops):
    batches = {"per_device_train_batch_size": 4, "gradient_accumulation_steps": 2}
    steps = steps_of(new_trainer(num_train_epochs=2, filter_source=False, **batches))
    assert sum(steps.values()) == 2 * math.ceil(len(laptops) / 8)


def test_the_length_holds_without_a_source(checkpoint, laptops, tmp_path):
    texts = [f"I love the screen of model {number}." for number in range(320)]
    args = ScdTrainingArguments(tmp_path, num_train_epochs=1, overwrite_output_dir=True, disable_tqdm=True)
    for datasets, steps in (({"target_dataset": texts}, 10), ({"target_labelled_dataset": laptops}, 3)):
        assert sum(steps_of(ScdTrainer(checkpoint, args, **datasets)).values()) == steps


def test_a_resumed_run_keeps_its_length(new_trainer, tmp_path):
    began = steps_of(new_trainer(output_dir=str(tmp_path), max_steps=14))
    resumed = new_trainer(output_dir=str(tmp_path))
    assert steps_of(resumed, resume_from_checkpoint=True) == began
    assert all(phase["reused"] for phase in resumed.run.costs)


@pytest.mark.parametrize(
    ("arguments", "saved"),
    [
        ({}, []),
        ({"save_steps": 4}, [4, 8, 9]),
        ({"save_steps": 4, "save_total_limit": 2}, [8, 9]),
        ({"save_steps": 4, "save_strategy": "no"}, []),
        ({"save_strategy": "epoch"}, [4, 7, 9]),
    ],
)
def test_checkpoints_are_saved_when_asked_for(new_trainer, arguments, saved):
    trainer = new_trainer(**SHORT, **arguments)
    trainer.train()
    assert checkpoints(trainer) == saved


def test_a_checkpoint_tags_and_resumes_and_changes_no_weight(new_trainer, tmp_path):
    trainers = [
        new_trainer(**SHORT),
        new_trainer(output_dir=str(tmp_path), save_steps=3, **SHORT),
        new_trainer(**SHORT),
    ]
    for trainer, resume in zip(trainers, (None, None, str(tmp_path / "checkpoint-6")), strict=True):
        trainer.train(resume)
    assert len({fingerprint(trainer.model) for trainer in trainers}) == 1
    assert trainers[2].run.costs[0]["reused"]
    saved = TargetExtractor(tmp_path / "checkpoint-9").model
    assert saved.student.classifier.weight.equal(trainer.run.snapshots["round 1"]["tagger.classifier.weight"])
    assert json.loads((tmp_path / "checkpoint-6" / "trainer_state.json").read_text())["global_step"] == 6


def test_no_checkpoint_holds_a_tagger_that_has_not_begun_to_learn(new_trainer, laptops):
    trainer = new_trainer(source_dataset=with_polarity(laptops), polarity_steps=5, save_steps=4, **SHORT)
    trainer.train()
    assert checkpoints(trainer) == [8, 12, 14]


def test_no_score_picks_a_checkpoint():
    with pytest.raises(InputError, match="save_strategy cannot be 'best'"):
        ScdTrainingArguments(save_strategy="best")
