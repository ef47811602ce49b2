"""Adapting a trained model without its sources, and the checks that need no labels."""

import json
from dataclasses import replace
from itertools import islice, product

import pytest
import torch

from scd_hf import InputError, ScdTrainer, ScdTrainingArguments, TargetExtractor
from scd_hf.corpora import read_records
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.text.suitability import why_unsuited
from scd_hf.training.caches import Caches
from scd_hf.training.pseudo_labels import pseudo_labels

THINGS = ("keyboard", "trackpad", "screen", "soup", "waiter", "battery life")
REVIEWS = [
    f"I love the {one}, but the {other} is {word}."
    for one, other, word in product(THINGS, THINGS, ("slow", "small", "great", "far too small", "bad", "cold"))
]
URLS = [f"https://example.com/item/{number}?page=2" for number in range(300)]


@pytest.fixture
def adapt(checkpoint, tmp_path):
    def run(texts=REVIEWS, **settings):
        args = ScdTrainingArguments(output_dir=str(tmp_path), disable_tqdm=True, **{"round_steps": 4} | settings)
        trainer = ScdTrainer(checkpoint, args, target_dataset=texts)
        trainer.train()
        return trainer

    return run


def weights(tagger):
    return fingerprint(list(tagger.parameters()))


def test_the_command_adapts_a_checkpoint_and_says_what_changed(cli, checkpoint, demo, tmp_path, caplog):
    (tmp_path / "texts.txt").write_text("\n".join(REVIEWS))
    flags = ("--target", tmp_path / "texts.txt", "--eval", demo / "laptops.jsonl", "--round_steps", 4)
    flags += ("--diagnostics", page := tmp_path / "run.html")
    assert cli("train", "--model", checkpoint, *flags, "--output_dir", tmp_path / "adapted")[0] == 0
    assert all(words in caplog.text for words in ("before adapting", "Gained: ", "Lost: ", "F1 on the labelled text"))
    assert "finds most often" in page.read_text() and "source F1" not in page.read_text()

    given, adapted = (TargetExtractor(folder).model for folder in (checkpoint, tmp_path / "adapted"))
    assert weights(given.student) == weights(adapted.teacher) != weights(adapted.student)
    assert given.feature_mean.equal(adapted.feature_mean)
    log = json.loads((tmp_path / "adapted" / "training_log.json").read_text())
    assert log[0]["steps"] == 0 and len({round(phase["target_rate"], 2) for phase in log}) == 1


@pytest.mark.parametrize(
    ("texts", "settings", "reason"),
    [
        (URLS, {}, "not prose"),
        (REVIEWS[:9], {}, "only 9 different sentences"),
        (REVIEWS[:9] * 30, {}, "mostly repeats"),
        (REVIEWS, {"round_learning_rate": 30.0}, "drifted"),
    ],
)
def test_the_teacher_is_kept_with_a_reason(texts, settings, reason, adapt, checkpoint, caplog):
    model = adapt(texts, **settings).model
    assert reason in caplog.text and reason in model.config.provenance["kept the teacher"]
    assert TargetExtractor(model)(REVIEWS[:5]) == TargetExtractor(checkpoint)(REVIEWS[:5])


def test_what_cannot_work_without_a_source_is_refused(new_trainer, checkpoint):
    for model, settings, message in [
        (checkpoint, {"method": "fmim"}, "fmim learns from labelled text"),
        (None, {"encoder": "word2vec"}, "encoder shapes a new model"),
        (new_trainer().model, {}, "not trained"),
    ]:
        with pytest.raises(InputError, match=message):
            ScdTrainer(model, ScdTrainingArguments(**settings), target_dataset=REVIEWS)


def test_the_student_ends_halfway_back_to_the_teacher(adapt):
    phases = adapt(rounds=1).run.snapshots
    before, after, final = (phases[name]["tagger.classifier.weight"] for name in ("teacher", "round 1", "average"))
    assert not before.equal(after) and torch.allclose(final, (before + after) / 2)


def test_settings_of_a_source_are_named(adapt, caplog):
    adapt(rounds=0, learning_rate=5.0, lstm_size=7)
    assert all(f"{name} has no effect" in caplog.text for name in ("learning_rate", "lstm_size"))
    assert caplog.text.count("has no effect") == 2


def test_the_single_phases_work_with_and_without_a_source(new_trainer, checkpoint, tmp_path):
    trainer = new_trainer(student_steps=None, teacher_steps=5, rounds=1)
    for phase in (trainer.train_teacher, trainer.train_student, trainer.train_rounds):
        phase()
    assert [(one["stage"], one["steps"]) for one in trainer.history] == [
        ("teacher", 5),
        ("student", 60),
        ("round 1", 6),
        ("average", 0),
    ]

    args = ScdTrainingArguments(output_dir=str(tmp_path), rounds=1, round_steps=2)
    trainer = ScdTrainer(checkpoint, args, target_dataset=REVIEWS)
    trainer.train_student()
    trainer.train_rounds()
    assert [one["stage"] for one in trainer.history] == ["round 1", "average"]


def test_a_word_near_the_threshold_gets_no_pseudo_label():
    logits = torch.tensor([[0.0, odds, -20] for odds in (4, -4, 0.5, -0.5)])
    assert pseudo_labels(logits, torch.tensor([1] * 4), 0.0, rate=0.5, abstain=1).tolist() == [1, 0, -100, -100]


@pytest.mark.parametrize(
    ("texts", "encoder", "reason"),
    [
        (URLS, "any", "not prose"),
        (["2024-01-03", "17", "4.5"], "any", "not prose"),
        (["La sopa estaba muy fría y el camarero fue lento."] * 9, "all-MiniLM-L6-v2", "not English"),
        (["电池很好，用了3天。"] * 9, "all-MiniLM-L6-v2", "not English"),
        (["电池很好，用了3天。", "La sopa estaba muy fría."], "xlm-roberta-base", None),
        (
            ["Love it!", "5/5", "Great <b>4K</b> TV, see https://example.com for my photos", ""],
            "all-MiniLM-L6-v2",
            None,
        ),
        (["အစားအစာက အရမ်းကောင်းတယ်၊ ဝန်ဆောင်မှုလည်း ကောင်းပါတယ်။"], "xlm-roberta-base", None),
        ([], "all-MiniLM-L6-v2", None),
    ],
)
def test_text_that_does_not_suit_the_model_is_named(texts, encoder, reason):
    found = why_unsuited(texts, encoder)
    assert found is None if reason is None else reason in found


@pytest.mark.parametrize(
    ("lines", "warning"), [(URLS, "not prose"), (["We will see how it goes."] * 200, "Found only")]
)
def test_predict_warns_when_it_finds_next_to_nothing(lines, warning, cli, checkpoint, tmp_path, caplog):
    (tmp_path / "in.txt").write_text("\n".join(lines))
    assert cli("predict", "--model", checkpoint, "--input", tmp_path / "in.txt")[0] == 0
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("given", "method", "student_steps"),
    [
        ({}, "scd", 60),
        ({"method": "pseudo-label", "eta": 0.1}, "pseudo-label", 0),
        ({"learns_from": "target", "eta": 0.1}, "self-training", 60),
        ({"method": "adversarial"}, "adversarial", 60),
        ({"preset": "benchmark"}, "scd", 60),
        ({"preset": "benchmark", "method": "pseudo-label"}, "pseudo-label", 60),
    ],
)
def test_the_method_follows_the_data_and_no_setting(given, method, student_steps):
    args = replace(ScdTrainingArguments(**given), seed=1)
    assert (args.method, args.student_steps) == (method, student_steps)


def test_adapting_helps_on_real_reviews(shared_data, tmp_path):
    """From laptops to restaurants, which the ready models have learnt from and this one has not."""
    laptops, restaurants = (
        list(islice(read_records(shared_data / "benchmark" / f"{name}_train.txt"), 700)) for name in ("laptop", "rest")
    )
    data = {"target_dataset": restaurants, "eval_dataset": restaurants, "caches": Caches(texts=4)}

    def trained(model=None, source=None, **settings):
        args = ScdTrainingArguments(
            output_dir=str(tmp_path), preset="fast", seed=1, overwrite_output_dir=True, **settings
        )
        trainer = ScdTrainer(model, args, source_dataset=source, **data)
        trainer.train()
        return trainer, [phase["eval_f1"] for phase in trainer.history]

    with_source, scores = trained(source=laptops, teacher_steps=120)
    assert scores[-1] > scores[0] + 0.02
    _, scores = trained(with_source.run.after("teacher").model, encoder_backend="torch", rounds=3)
    assert scores[-1] > scores[0] + 0.01
