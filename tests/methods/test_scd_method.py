"""Tests that would catch a wrong method."""

import math
import random
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from scd_hf.modeling.polarity_head import with_types
from scd_hf.storage.fingerprints import fingerprint
from scd_hf.training.losses import tagging_loss
from scd_hf.training.pseudo_labels import changed_fraction, pseudo_labels, type_logits, word_prior
from scd_hf.training.sampler import UNTAGGED, Batch, Batches
from scd_hf.training.settings import Settings, resolve
from scd_hf.training.target_rate import estimate_rate, expected_rate, shift_to_usual


def weights_of(trainer):
    trainer.train()
    return fingerprint(trainer.model)


def first_round(new_trainer, monkeypatch, teacher, student, **settings):
    """The sets of the first round, for these tags on four two-word sentences."""
    trainer, phases = (
        new_trainer(target_dataset=["a b", "c d", "e f", "g h"], rounds=1, teacher_weight=0, **settings),
        [],
    )
    tags = {"teacher": torch.tensor(teacher), "student": torch.tensor(student)}
    monkeypatch.setattr(trainer.run, "pseudo_labels", lambda role, abstain=0: tags[role])
    monkeypatch.setattr(trainer.run, "fit", lambda phase, tags, **metrics: phases.append(phase) or {"changed": 1})
    trainer.method.train_rounds(trainer.run)
    return phases[-1].sets


TEACHER, STUDENT = [0, 1, 0, 0, 1, 2, 1, 0], [0, 1, 0, 1, 1, 2, 1, 0]


def test_one_differing_word_puts_a_sentence_in_the_disagreement_set(new_trainer, monkeypatch):
    source, disagreed, agreed = first_round(new_trainer, monkeypatch, TEACHER, STUDENT, eta=0.3)
    assert (disagreed.sentences.tolist(), agreed.sentences.tolist()) == ([1], [0, 2, 3])
    assert (source.weight, disagreed.weight, agreed.weight) == (1, 1, 0.3)
    assert disagreed.tags.tolist() == agreed.tags.tolist() == STUDENT
    assert source.batch_fraction == disagreed.batch_fraction + agreed.batch_fraction


def test_an_empty_set_adds_nothing(new_trainer, monkeypatch):
    _, agreed = first_round(new_trainer, monkeypatch, STUDENT, STUDENT, eta=0.3)
    assert (len(agreed.sentences), agreed.weight) == (4, 0.3)


def test_automatic_eta_is_the_share_of_agreement(new_trainer, monkeypatch):
    assert first_round(new_trainer, monkeypatch, TEACHER, STUDENT, eta="auto")[2].weight == 0.75


def test_the_control_takes_one_mean_over_the_unlabelled_text(new_trainer, monkeypatch):
    _, whole = first_round(new_trainer, monkeypatch, TEACHER, STUDENT, method="pseudo-label", eta=0.3)
    assert (whole.sentences.tolist(), whole.weight, whole.tags.tolist()) == ([0, 1, 2, 3], 1, STUDENT)


@pytest.mark.parametrize(
    ("per", "in_bits"), [("sentence", 3 / 1 + 3 / 1 + 0.1 * 6 / 2), ("word", 3 / 2 + 3 + 0.1 * 6 / 3)]
)
def test_the_loss_has_three_means(per, in_bits):
    # A word whose right tag has the probability 2^−k loses k bits.
    bits = torch.tensor([1.0, 2, 3, 1, 1, 4, 9])
    batch = Batch(
        inputs={},
        lengths=torch.tensor([2, 1, 2, 1, 1]),
        domain_ids=None,
        set_ids=torch.tensor([0, 1, 2, 2, 3]),  # source, D_d, D_a twice, and a sentence without tags
        set_weights=torch.tensor([1, 1, 0.1, 1]),
        tags=torch.tensor([0] * 6 + [UNTAGGED]),
        progress=0,
    )
    logits = torch.stack([2**-bits, 1 - 2**-bits], dim=1).log()
    assert tagging_loss(logits, batch, per).item() == pytest.approx(in_bits * math.log(2))


def test_a_small_set_is_resampled_to_fill_its_half_of_each_batch(new_trainer):
    domains = new_trainer(target_dataset=["a b", "c d e"]).run.domains
    batches = list(Batches([*domains.labelled_sets(), domains.unlabelled_set()], 8, 5, [0], with_pos=False))
    assert [batch["domain_ids"].tolist() for batch in batches] == [[1] * 4 + [0] * 4] * 5
    assert {tuple(sorted(batch["lengths"][4:].tolist())) for batch in batches} == {(2, 2, 3, 3)}


@pytest.mark.parametrize("fine_tune", [False, True])
def test_only_the_student_moves_after_the_first_phase(new_trainer, fine_tune):
    trainer = new_trainer(fine_tune=fine_tune, teacher_steps=10)
    model = trainer.model
    trainer.train_teacher()
    teacher = fingerprint(model.teacher, model.encoder_of("teacher"))
    trainer.train_student()
    student, encoder = fingerprint(model.student.classifier), fingerprint(model.encoder)
    trainer.train_rounds()
    assert fingerprint(model.teacher, model.encoder_of("teacher")) == teacher
    assert fingerprint(model.student.classifier) != student
    assert (fingerprint(model.encoder) != encoder) == fine_tune


def test_the_seed_decides_the_weights(new_trainer):
    assert weights_of(new_trainer(seed=1)) == weights_of(new_trainer(seed=1)) != weights_of(new_trainer(seed=2))


def test_no_target_label_reaches_the_weights(new_trainer, restaurants):
    def with_labels(seed):
        starts = random.Random(seed).choices(range(20), k=len(restaurants))
        records = [
            {"text": text, "targets": [{"start": start, "end": start + 5}]}
            for text, start in zip(restaurants, starts, strict=True)
        ]
        return weights_of(new_trainer(target_dataset=records, eval_dataset=records))

    assert with_labels(1) == with_labels(2) == weights_of(new_trainer())


def test_source_only_never_sees_the_unlabelled_text(new_trainer):
    trainer = new_trainer(method="source-only")
    assert weights_of(trainer) == weights_of(new_trainer(method="source-only", target_dataset=["Other text."]))
    assert not trainer.model.student.decision.is_fitted


def test_each_round_logs_its_sets_and_the_rounds_stop_when_little_changes(new_trainer, trained):
    assert "method" not in trained.args.given and trained.model.config.provenance["method"] == "scd"
    assert [stage["stage"] for stage in trained.history] == ["teacher", "student", "round 1", "round 2", "average"]
    last = trained.history[-2]
    assert last["disagreed"] + last["agreed"] == len(trained.run.domains.unlabelled)
    assert 0 <= last["changed"] < 1
    trainer = new_trainer(rounds=5, min_change=0.01, round_learning_rate=0.0)
    trainer.train()
    assert [phase["stage"] for phase in trainer.history[2:]] == ["round 1", "average"]


def test_the_student_ends_halfway_back_to_the_teacher_that_it_began_as(trained, new_trainer):
    stages = ("teacher", "round 2", "average")
    teacher, student, final = (trained.run.snapshots[stage]["tagger.classifier.weight"] for stage in stages)
    assert not teacher.equal(student) and torch.allclose(final, (teacher + student) / 2)
    apart = new_trainer(warm_start=False, teacher_steps=2, rounds=1)
    apart.train()
    assert apart.history[-1]["stage"] == "round 1"


@pytest.mark.parametrize(("scales", "reversal", "students_part"), [(True, 0.5, 0.25), (False, 1.0, 0.5)])
def test_two_sources_halve_the_adapting(new_trainer, laptops, monkeypatch, scales, reversal, students_part):
    sources = {"one": laptops[:30], "other": laptops[30:]}
    trainer, losses = new_trainer(source_dataset=sources, scale_by_sources=scales, teacher_steps=2, rounds=1), {}
    fit = trainer.run.fit

    def recording(phase, *arguments, **metrics):
        losses[phase.name] = phase.loss
        return fit(phase, *arguments, **metrics)

    monkeypatch.setattr(trainer.run, "fit", recording)
    trainer.train()
    stages = ("teacher", "round 1", "average")
    teacher, student, final = (trainer.run.snapshots[stage]["tagger.classifier.weight"] for stage in stages)
    assert losses["student"].strength == reversal
    assert torch.allclose(final, teacher.lerp(student, students_part), atol=1e-7)


def test_change_counts_only_words_that_are_or_were_targets():
    assert changed_fraction(torch.tensor([0, 0, 0, 1, 1, 0]), torch.tensor([0, 0, 0, 1, 0, 1])) == pytest.approx(2 / 3)


def test_the_usual_rate_moves_an_unsure_tagger_and_not_a_sure_one():
    unsure, sure = torch.tensor([[0.0, -0.85]] * 10), torch.tensor([[0.0, 20]] * 3 + [[0.0, -20]] * 7)
    assert 0.1 < expected_rate(unsure, shift_to_usual(unsure, 0.1)) < 0.15
    assert expected_rate(sure, shift_to_usual(sure, 0.1)) == pytest.approx(0.3)
    assert shift_to_usual(unsure, 0) == 0


def logits_of(sure, likely, possible):
    """A hundred words."""
    log_odds = [2.0] * sure + [-0.7] * likely + [-2.5] * possible
    return torch.tensor([[0.0, odds] for odds in log_odds + [-6.0] * (100 - len(log_odds))])


@pytest.mark.parametrize(
    ("counts", "sources", "words"),
    [((2, 2, 20), 1, 8), ((12, 2, 20), 1, 12), ((1, 1, 3), 1, 5), ((2, 2, 20), 3, 4), ((2, 2, 20), 5, 2)],
)
def test_the_rate_is_the_usual_one_within_what_the_teacher_is_sure_of_and_finds_possible(counts, sources, words):
    rate = estimate_rate(logits_of(*counts), Settings(**resolve({})), sources, marks_opinion_targets=True)
    assert rate == pytest.approx(words / 100)


@pytest.mark.parametrize(
    ("estimate", "sources", "words"), [("scaled-count", 1, 4), ("scaled-count", 2, 2), ("count", 2, 4)]
)
def test_the_counts_include_the_likely_words(estimate, sources, words):
    settings = Settings(**resolve({"rate_estimate": estimate, "usual_share": 0}))
    assert estimate_rate(logits_of(2, 2, 20), settings, sources, True) == pytest.approx(words / 100)


def rate_of(run, monkeypatch, sure_as_source):
    monkeypatch.setattr(run, "logits", lambda text, role: logits_of(2, 2, 20))
    monkeypatch.setattr(run, "_logits_as_source", lambda role: logits_of(sure_as_source, 0, 0))
    run.fit_threshold("teacher")
    return float(run.model.teacher.decision.share)


@pytest.mark.parametrize(("label", "words"), [("ASP", 8), ("NEG", 8), ("PERSON", 4)])
def test_only_opinion_targets_have_a_usual_rate(new_trainer, monkeypatch, label, words):
    source = [{"text": "a b", "targets": [{"start": 0, "end": 1, "label": label}]}]
    run = new_trainer(source_dataset=source).run
    assert rate_of(run, monkeypatch, sure_as_source=0) == pytest.approx(words / 100)


def test_the_rate_is_never_below_that_of_source_only(new_trainer, monkeypatch):
    assert rate_of(new_trainer().run, monkeypatch, sure_as_source=15) == pytest.approx(0.15)


def test_standardised_as_the_source_the_teacher_is_source_only(new_trainer):
    adapted, unadapted = new_trainer(teacher_steps=20), new_trainer(teacher_steps=20, method="source-only")
    adapted.train_teacher()
    unadapted.train()
    text = adapted.run.domains.unlabelled
    assert torch.allclose(adapted.run._logits_as_source("teacher"), unadapted.run.logits(text, "teacher"), atol=1e-5)
    assert not torch.allclose(adapted.run._logits_as_source("teacher"), adapted.run.logits(text, "teacher"), atol=1e-2)


def test_only_the_teacher_learns_from_source_sentences_without_a_target(new_trainer, laptops, monkeypatch):
    trainer, sizes = new_trainer(teacher_steps=2, rounds=1), {}
    fit = trainer.run.fit

    def counting(phase, *arguments, **metrics):
        sizes[phase.name] = len(phase.sets[0].sentences)
        return fit(phase, *arguments, **metrics)

    monkeypatch.setattr(trainer.run, "fit", counting)
    trainer.train()
    with_target = sum(bool(record["targets"]) for record in laptops)
    assert sizes == {"teacher": len(laptops), "student": with_target, "round 1": with_target}


@pytest.mark.parametrize(("preset", "keeps_all"), [("default", True), ("benchmark", False)])
def test_only_the_benchmarks_preset_drops_source_sentences_without_a_target(new_trainer, laptops, preset, keeps_all):
    (source,) = new_trainer(preset=preset).run.domains.sources
    assert (len(source.text) == len(laptops)) == keeps_all != all(one["targets"] for one in source.text.records)


def test_the_default_teacher_is_the_source_only_model(new_trainer):
    trainers = [new_trainer(method=method, teacher_steps=None, rounds=0) for method in ("scd", "source-only")]
    for trainer in trainers:
        trainer.args.teacher_steps //= 40
        trainer.train()
    assert len({fingerprint(list(trainer.model.teacher.parameters())) for trainer in trainers}) == 1


def test_the_reviewed_thing_itself_is_kept_from_the_pseudo_labels(new_trainer):
    texts = ["this laptop", "the screen", "the laptop"]
    trainer = new_trainer(target_dataset=texts, preset="benchmark", pool_mentions=False)
    logits = torch.tensor([[0.0, odds, -9] for odds in (-9, 3, -9, 1, -9, 2)])
    prior = word_prior(logits, trainer.run.domains.unlabelled, trainer.args)
    assert prior.tolist() == pytest.approx([0, -30 / 12, 0, 0, 0, -30 / 12])
    assert pseudo_labels(logits, torch.tensor([2, 2, 2]), 0.0, rate=1 / 6).tolist() == [0, 1, 0, 0, 0, 0]
    assert pseudo_labels(logits, torch.tensor([2, 2, 2]), prior, rate=1 / 6).tolist() == [0, 0, 0, 1, 0, 0]


def test_the_student_says_where_a_target_is_and_the_teacher_of_which_type():
    student, teacher = torch.tensor([[0.2, 0.5, 0.1, 0.1, 0.1]]), torch.tensor([[0.6, 0.1, 0.0, 0.2, 0.1]])
    joined = with_types(student.log(), type_logits(teacher.log())).exp()
    assert joined[0].tolist() == pytest.approx([0.2, 0.6 / 4, 0.2 / 4, 0.6 * 3 / 4, 0.2 * 3 / 4])


def test_labelled_target_sentences_are_learnt_and_set_the_threshold(new_trainer, restaurants):
    def run(word):
        texts = [text for text in restaurants if word in text]
        spans = [[{"start": text.index(word), "end": text.index(word) + len(word)}] for text in texts]
        labelled = [{"text": text, "targets": targets} for text, targets in zip(texts, spans, strict=True)]
        trainer = new_trainer(target_labelled_dataset=labelled, student_steps=60, round_steps=30)
        trainer.train()
        found = {target["text"] for targets in trainer.predict(texts).predictions for target in targets}
        return SimpleNamespace(found=found, share=float(trainer.model.student.decision.share))

    unlabelled = new_trainer()
    unlabelled.train()
    taught = run("excellent")
    assert any("excellent" in text for text in taught.found)
    assert taught.share < 0.9 * float(unlabelled.model.student.decision.share)


def test_several_sources_stay_apart_as_domains(new_trainer, laptops):
    trainer = new_trainer(source_dataset={"a": laptops[:20], "b": laptops[20:]})
    trainer.train()
    assert trainer.model.domain_head.layers[-1].out_features == 3
    assert [(part.domain, part.weight) for part in trainer.run.domains.labelled_sets()] == [(1, 0.5), (2, 0.5)]
    assert not np.allclose(*trainer.model.feature_mean[1:])


def test_the_paper_presets_have_every_addition_off(new_trainer):
    trainer = new_trainer(preset="paper-bilstm", encoder=None)
    trainer.train()
    model = trainer.model
    assert model.config.adversary == "sentence" and model.config.word_dropout == trainer.args.product_penalty == 0
    assert not model.student.decision.is_fitted and not model.feature_mean.any()
    assert len(trainer.run.domains.sources[0].text) == 66  # The sentences without a target too.
