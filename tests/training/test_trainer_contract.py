"""What a user of `Trainer` expects of `ScdTrainer`."""

import dataclasses
import math
from functools import partial

import pytest
import torch
from datasets import Dataset, DatasetDict
from transformers import HfArgumentParser, TrainerCallback, TrainingArguments

from scd_hf import InputError, ScdForTokenClassification, ScdTrainer, ScdTrainingArguments, TargetExtractor
from scd_hf.methods import Method
from scd_hf.methods.source_only import SourceOnly
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.training import contract
from scd_hf.training.encoded_text import words_of
from scd_hf.training.losses import Loss
from scd_hf.training.phases import Phase
from scd_hf.training.presets import PRESETS
from scd_hf.training.sampler import Batches

SHORT = {"teacher_steps": 4, "student_steps": 3, "rounds": 1, "round_steps": 2}
# With this value in place of the default, the weights are others.
SHAPE_THE_WEIGHTS = {
    "per_device_train_batch_size": 4,
    "learning_rate": 0.1,
    "lr_scheduler_type": "constant",
    "warmup_steps": 2,
    "optim": "sgd",
    "weight_decay": 0.5,
    "adam_beta1": 0.5,
    "adam_beta2": 0.5,
    "adam_epsilon": 0.1,
    "gradient_accumulation_steps": 2,
    "max_grad_norm": 1e-6,
    "label_smoothing_factor": 0.2,
    "seed": 1,
    "data_seed": 1,
}
TESTED_BY_NAME = """
    output_dir bf16 logging_strategy logging_steps logging_first_step eval_strategy eval_steps eval_delay eval_on_start
    push_to_hub hub_token hub_model_id hub_revision resume_from_checkpoint max_steps num_train_epochs save_strategy
    save_steps save_total_limit
"""
# They are read by the parts of `Trainer` and Accelerate that run unchanged, or are meant for the user's own script.
LEFT_TO_THE_LIBRARIES = """
    lr_scheduler_kwargs optim_args optim_target_modules fp16 tf32 torch_compile torch_compile_backend torch_compile_mode
    torch_empty_cache_steps log_on_each_node log_level log_level_replica disable_tqdm report_to run_name project
    trackio_space_id trackio_bucket_id trackio_static_space_id save_on_each_node hub_private_repo full_determinism
    use_cpu ddp_find_unused_parameters ddp_bucket_cap_mb ddp_broadcast_buffers ddp_static_graph ddp_backend ddp_timeout
    local_rank do_train do_eval do_predict
"""
FIELDS = {entry.name: entry for entry in dataclasses.fields(TrainingArguments) if entry.init}


class Witness(TrainerCallback):
    def __init__(self, stop_at=None, flag="should_training_stop"):
        self.events, self.stop_at, self.flag = [], stop_at, flag
        for event in ("train_begin", "train_end", "epoch_end", "evaluate"):
            setattr(self, f"on_{event}", lambda _, state, *a, event=event, **k: self.note(event, state))

    def note(self, event, state):
        self.events.append((event, state.global_step))

    def on_step_end(self, args, state, control, **kwargs):
        self.note("step", state)
        if state.global_step == self.stop_at:
            setattr(control, self.flag, True)

    def steps_of(self, event):
        return [step for name, step in self.events if name == event]


@pytest.fixture(scope="module")
def short_run(new_trainer):
    def run(**given):
        trainer = new_trainer(**SHORT | given)
        trainer.train()
        return trainer

    return run


@pytest.fixture(scope="module")
def usual_weights(short_run):
    return fingerprint(short_run().model)


def test_every_standard_argument_is_decided_once():
    ours = [name for name in (*contract.REFUSED, *contract.WITHOUT_EFFECT) if name in FIELDS]
    assert sorted([*ours, *SHAPE_THE_WEIGHTS, *TESTED_BY_NAME.split(), *LEFT_TO_THE_LIBRARIES.split()]) == sorted(
        FIELDS
    )


@pytest.mark.parametrize("name", SHAPE_THE_WEIGHTS)
def test_an_argument_that_works_changes_the_weights(name, short_run, usual_weights):
    assert fingerprint(short_run(**{name: SHAPE_THE_WEIGHTS[name]}).model) != usual_weights


def test_each_argument_without_effect_is_named_and_the_defaults_are_not(tmp_path, caplog):
    for args in (ScdTrainingArguments(tmp_path), ScdTrainingArguments.of(TrainingArguments(tmp_path, use_cpu=True))):
        contract.check_trainer(args, {})
    assert not caplog.text
    for name in contract.WITHOUT_EFFECT.keys() & FIELDS.keys():
        caplog.clear()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(args, name, "another value")
            contract.check_trainer(args, {})
        assert [record.getMessage().split()[0] for record in caplog.records] == [name]


def test_a_program_with_such_arguments_runs_as_without_them(short_run, usual_weights, caplog):
    trainer = short_run(dataloader_num_workers=1)
    assert fingerprint(trainer.model) == usual_weights and "dataloader_num_workers has no effect" in caplog.text


@pytest.mark.parametrize("name", contract.REFUSED)
def test_what_cannot_work_is_refused_by_name(name, laptops):
    with pytest.raises(InputError, match=f"^{name} cannot"):
        ScdTrainingArguments(**{name: "epoch"}) if name in FIELDS else ScdTrainer(train_dataset=laptops, **{name: len})


def test_callbacks_and_logs_see_one_training_with_an_epoch_for_each_phase(new_trainer, laptops, usual_weights):
    witness, often = Witness(), {"logging_steps": 5, "logging_first_step": True, "eval_steps": 2, "eval_delay": 3}
    trainer = new_trainer(callbacks=[witness], eval_dataset=laptops, eval_strategy="steps", **SHORT, **often)
    assert trainer.train().global_step == trainer.state.global_step == 9
    assert witness.steps_of("step") == list(range(1, 10)) and witness.steps_of("epoch_end") == [4, 7, 9, 9]
    assert (witness.steps_of("train_begin"), witness.steps_of("train_end")) == ([0], [9])
    assert witness.steps_of("evaluate") == [4, 6, 8, 9]
    assert [entry["step"] for entry in trainer.state.log_history if "learning_rate" in entry] == [1, 5]
    assert fingerprint(trainer.model) == usual_weights


def test_evaluating_each_epoch_gives_the_scores_of_the_history(short_run, laptops):
    trainer = short_run(eval_dataset=laptops, eval_strategy="epoch", eval_on_start=True, teacher_steps=30)
    scores = [entry["eval_f1"] for entry in trainer.state.log_history if "eval_recall" in entry]
    assert scores[1:] == [phase["eval_f1"] for phase in trainer.history] and scores[1] > 0


def test_a_stopped_phase_ends_the_training_and_is_not_stored(short_run, new_trainer, usual_weights, tmp_path):
    stopped = short_run(callbacks=[Witness(stop_at=6)], output_dir=str(tmp_path))
    assert [(phase["steps"], "stopped" in phase) for phase in stopped.history] == [(4, False), (2, True)]
    resumed = new_trainer(output_dir=str(tmp_path), **SHORT)
    assert resumed.train(resume_from_checkpoint=True).global_step == 9
    assert [cost["reused"] for cost in resumed.run.costs] == [True, False, False]
    assert fingerprint(resumed.model) == usual_weights


def test_a_callback_may_end_a_phase_or_ask_for_a_checkpoint(short_run):
    trainer = short_run(callbacks=[Witness(2, "should_epoch_stop"), Witness(1, "should_save")])
    assert [phase["steps"] for phase in trainer.history] == [2, 3, 2, 0]
    saved = TargetExtractor(f"{trainer.args.output_dir}/checkpoint-1").model
    assert saved.student.classifier.weight.equal(saved.teacher.classifier.weight)


def test_every_phase_has_mixed_precision_and_no_decay_on_biases(new_trainer):
    from accelerate.state import AcceleratorState

    trainer, types = new_trainer(bf16=True, weight_decay=0.1, lstm_size=0, **SHORT), []
    for tagger in (trainer.model.teacher, trainer.model.student):
        tagger.classifier.register_forward_hook(lambda m, _, out: types.append(out.dtype) if m.training else None)
    trainer.train()
    AcceleratorState._reset_state(reset_partial_state=True)
    assert types == [torch.bfloat16] * 9
    decays = {(one.dim(), group["weight_decay"]) for group in trainer.optimizer.param_groups for one in group["params"]}
    assert decays == {(2, 0.1), (1, 0.0)}


def test_only_the_train_split_of_a_dataset_dict_is_learnt_from(short_run, laptops, restaurants, usual_weights):
    def splits(rows, other):
        return DatasetDict(train=Dataset.from_list(rows), test=Dataset.from_list(other))

    text = splits([{"text": line} for line in restaurants], [{"text": "Held out."}])
    source = splits(laptops, laptops[:5])
    trainer = short_run(source_dataset=None, train_dataset={"laptops": source}, target_dataset=text)
    assert fingerprint(trainer.model) == usual_weights
    with pytest.raises(InputError, match="no train split"):
        short_run(source_dataset=DatasetDict(test=source["test"]))


def test_predict_and_evaluate_give_labels_and_the_users_metrics(trained, laptops, restaurants, monkeypatch):
    def accuracy(prediction):
        logits, labels = prediction
        return {"accuracy": (logits.argmax(2) == labels)[labels != -100].mean()}

    monkeypatch.setattr(trained, "compute_metrics", accuracy)
    output, scores = trained.predict(laptops), trained.evaluate({"all": laptops, "few": laptops[:3]})
    assert output.label_ids[0] == [laptops[0]["targets"][0] | {"label": "ASP"}] and len(output.label_ids) == 66
    assert output.metrics["test_f1"] == scores["eval_all_f1"] and scores["eval_few_gold"] < scores["eval_all_gold"]
    assert 0.7 < output.metrics["test_accuracy"] == scores["eval_all_accuracy"]
    assert trained.predict(restaurants).label_ids is None and trained.predict([]).predictions == []


def test_a_given_model_changes_only_by_training_and_keeps_what_is_frozen(new_trainer, checkpoint, laptops):
    model = ScdForTokenClassification.from_pretrained(checkpoint)
    model.student.projection.requires_grad_(False)

    def state():
        frozen = [name for name, weight in model.named_parameters() if not weight.requires_grad]
        return fingerprint(model), model.config.to_dict() | {"use_cache": False}, frozen  # as any Trainer sets it

    before, projection = state(), model.student.projection.weight.clone()
    trainer = new_trainer(model=model, target_dataset=laptops, seed=3, **SHORT)
    trainer.evaluate(laptops), trainer.run.pseudo_labels("student")
    assert state() == before
    trainer.train_rounds()
    assert state()[0] != before[0] and state()[2] == before[2] and model.student.projection.weight.equal(projection)


def test_reading_an_earlier_phase_changes_nothing(trained):
    before, text = fingerprint(trained.model), trained.run.domains.unlabelled
    assert trained.run.after("teacher").targets(text) == trained.run.targets(text, "teacher")
    assert fingerprint(trained.model) == before


def test_a_phase_may_train_another_part_than_a_tagger(short_run):
    class HeadLoss(Loss):
        def trained_parts(self, model, role):
            return torch.nn.ModuleDict({"head": model.domain_head})

        def value(self, model, batch, role, args):
            return model.domain_head(model.tag(words_of(model, batch.inputs)), batch.lengths, batch.domain_ids, 1.0)

    run = short_run().run
    before = fingerprint(run.model.student, run.model.teacher), fingerprint(run.model.domain_head)
    assert math.isfinite(run.fit(Phase("head", [run.domains.unlabelled_set()], 2, 0.1, HeadLoss(), role=None))["loss"])
    assert fingerprint(run.model.student, run.model.teacher) == before[0]
    assert fingerprint(run.model.domain_head) != before[1]


def test_random_weights_are_not_published(new_trainer, tmp_path):
    with pytest.raises(InputError, match="not trained yet"):
        new_trainer(output_dir=str(tmp_path)).save_model()
    assert not list(tmp_path.iterdir())


def test_the_guard_on_word_vectors_looks_at_the_model(short_run, new_trainer, monkeypatch, tmp_path):
    with pytest.raises(InputError, match="words of your text"):
        new_trainer(model=short_run(encoder="word2vec").model).push_to_hub()
    monkeypatch.setattr(ScdForTokenClassification, "push_to_hub", lambda *args, **options: options)
    (tmp_path / "vectors.txt").write_text("the 0 1\nbattery 1 0\n")
    options = short_run(encoder=str(tmp_path / "vectors.txt"), hub_revision="trial").push_to_hub(blocking=False)
    assert (options["revision"], options["blocking"]) == ("trial", False)


def test_another_preset_replaces_all_that_the_first_filled_in(tmp_path):
    first = ScdTrainingArguments(tmp_path, preset="paper-bilstm", rounds=7)
    second = dataclasses.replace(first, preset="fast")
    assert second.encoder == PRESETS["fast"]["encoder"]
    assert second.to_dict() == ScdTrainingArguments(tmp_path, preset="fast", rounds=7).to_dict()
    (parsed,) = HfArgumentParser(ScdTrainingArguments).parse_args_into_dataclasses(["--preset", "fast"])
    assert parsed.encoder == second.encoder


def test_plain_arguments_take_the_rest_from_the_preset(laptops, tiny_encoder, tmp_path):
    model = ScdForTokenClassification.from_encoder(tiny_encoder)
    plain = TrainingArguments(tmp_path, seed=7, use_cpu=True)
    args = ScdTrainer(model, plain, train_dataset=laptops, target_dataset=laptops).args
    assert (args.seed, args.learning_rate) == (7, ScdTrainingArguments(tmp_path).learning_rate)


def test_plain_arguments_are_told_which_defaults_the_preset_replaced(checkpoint, laptops, tmp_path, caplog):
    def warning(args, **datasets):
        caplog.clear()
        ScdTrainer(checkpoint, args, target_dataset=laptops, **datasets)
        return " ".join(record.message for record in caplog.records if record.levelname == "WARNING")

    plain = TrainingArguments(tmp_path, learning_rate=5e-5, per_device_train_batch_size=4, use_cpu=True)
    said = warning(plain, train_dataset=laptops)
    assert "learning_rate=5e-05 with 0.003" in said and "pass it to ScdTrainingArguments" in said
    assert "save_strategy=steps with no" in said and "batch_size" not in said
    assert "learning_rate=5e-05 with round_learning_rate=0.001" in warning(plain)
    assert not warning(ScdTrainingArguments(tmp_path, learning_rate=5e-5), train_dataset=laptops)


def test_the_list_of_replaced_defaults_is_whole(tmp_path):
    plain, own = TrainingArguments(tmp_path, use_cpu=True), ScdTrainingArguments(tmp_path)
    replaced = {name for name in FIELDS if getattr(plain, name) != getattr(own, name) and not name.startswith("ddp_")}
    assert replaced <= set(contract.REPLACED_DEFAULTS)


def test_a_misspelt_keyword_is_an_error(trained, laptops, tiny_encoder):
    calls = [trained.train, trained.evaluate, trained.save_model, trained.create_model_card, trained.push_to_hub]
    calls += [ScdTrainer, ScdTrainingArguments, partial(trained.predict, laptops)]
    for call in [*calls, partial(ScdForTokenClassification.from_encoder, tiny_encoder)]:
        with pytest.raises(TypeError, match="'licence'"):
            call(licence="mit")


def test_the_callers_arguments_stay_as_they_were(checkpoint, restaurants, tmp_path):
    args = ScdTrainingArguments(tmp_path)
    before = args.to_dict()
    trainer = ScdTrainer(checkpoint, args, target_dataset=restaurants)
    trainer.train(resume_from_checkpoint=True)
    assert args.to_dict() == before and (args.method, trainer.args.method) == ("scd", "self-training")


def test_a_method_object_sees_the_records_other_columns_but_no_target_label(new_trainer, laptops):
    class Looking(Method):
        name = "looking"

        def train(self, run):
            self.shops = set(run.domains.sources[0].text.column("shop"))
            self.records = run.domains.unlabelled.records
            SourceOnly().train(run)

    review = {"text": "Cold soup. Kind staff.", "stars": 2, "targets": [{"start": 5, "end": 9}], "polarities": ["NEG"]}
    source = [record | {"shop": "A"} for record in laptops]
    trainer = new_trainer(method=(method := Looking()), source_dataset=source, target_dataset=[review], **SHORT)
    trainer.train()
    assert method.shops == {"A"} and trainer.model.config.provenance["method"] == "looking"
    assert method.records == [
        {"text": text, "stars": 2, "is_sentence": True, "record_number": 0} for text in ("Cold soup.", "Kind staff.")
    ]


def test_a_sample_weight_is_how_often_a_record_is_drawn(new_trainer):
    def record(text, weight):
        return {"text": text, "targets": [{"start": 0, "end": 1}], "sample_weight": weight}

    run = new_trainer(source_dataset=[record("a", "3"), record("a b", ""), record("a b c", 0)]).run
    (batch,) = Batches(run.domains.sources, 2000, 1, [0], with_pos=False)
    assert (batch["lengths"].bincount() / 2000).tolist() == pytest.approx([0, 0.75, 0.25], abs=0.03)
    with pytest.raises(InputError, match="sample_weight 'heavy'"):
        new_trainer(source_dataset=[record("a", "heavy")])
