import math
import os
import sys
from dataclasses import replace

import pytest
import torch
from transformers import pipeline

from scd_hf import InputError, TargetExtractor
from scd_hf.methods import WITH_SOURCE, WITHOUT_SOURCE
from scd_hf.methods.adversarial import DomainLoss
from scd_hf.methods.fmim import MutualInformationLoss
from scd_hf.methods.mean_teacher import MeanTeacherLoss
from scd_hf.modeling.tagger import TaggerOutput
from scd_hf.training import pos_tags
from scd_hf.training.pivots import mutual_information
from scd_hf.training.sampler import Batch, Batches
from scd_hf.training.settings import METHODS


@pytest.fixture
def spacy_model():
    try:
        pos_tags.load_pos_tagger()
    except InputError as error:
        (pytest.fail if "CI" in os.environ else pytest.skip)(str(error))


def test_the_command_offers_every_method():
    assert set(METHODS) == {*WITH_SOURCE, *WITHOUT_SOURCE}


@pytest.mark.parametrize("method", WITH_SOURCE)
def test_each_method_learns_and_gives_a_checkpoint_for_the_pipeline(method, new_trainer, laptops, request, monkeypatch):
    if method == "soft-prompt":
        request.getfixturevalue("spacy_model")
    trainer = new_trainer(method=method, target_dataset=laptops, teacher_steps=120, feature_dropout=0.1)
    trainer.train()
    trainer.save_model()
    assert trainer.evaluate(laptops)["eval_f1"] > 0.7

    monkeypatch.setitem(sys.modules, "spacy", None)  # Inference must do without it.
    text, folder = laptops[1]["text"], trainer.args.output_dir
    spans = pipeline("token-classification", model=folder, aggregation_strategy="simple")(text)
    assert [span["word"] for span in spans] == [span["text"] for span in TargetExtractor(folder)(text)] != []


def test_fmim_drops_the_marginal_entropy_once_it_is_high_enough():
    def loss(*probabilities):
        output = TaggerOutput(torch.tensor(probabilities).log(), None, None)
        return MutualInformationLoss(weight=1, enough_entropy=0.5).extra(None, output, None).item()

    assert loss([0.5, 0.5], [0.5, 0.5]) == pytest.approx(math.log(2))
    assert loss([1.0, 0.0], [0.8, 0.2]) == pytest.approx(0.5004 / 2 - 0.3251, abs=1e-3)


def test_the_mean_teacher_is_a_moving_average():
    teacher, student = torch.nn.Linear(1, 1), torch.nn.Linear(1, 1)
    teacher.weight.data.fill_(1), student.weight.data.fill_(11)
    MeanTeacherLoss(0, 0, "word", decay=0.9).follow(teacher, student)
    assert (teacher.weight.item(), student.weight.item()) == pytest.approx((2, 11))


def test_pivots_are_the_words_that_tell_most_for_a_target():
    scores = mutual_information(torch.tensor([0, 0, 1, 1]), torch.tensor([True, True, False, False]))
    assert scores.tolist() == pytest.approx([math.log(2), -math.log(2)])


def test_no_gold_target_reaches_the_soft_prompt_networks_input(new_trainer, spacy_model):
    trainer = new_trainer(method="soft-prompt")
    (source,) = trainer.run.domains.sources
    first, second = (next(iter(Batches([s], 8, 1, [0], True))) for s in (source, replace(source, tags=source.tags * 0)))
    assert first["tags"].any() and not second["tags"].any()
    torch.testing.assert_close(first["inputs"], second["inputs"])

    inputs = trainer.model.tokenizer("the battery is great", return_tensors="pt")
    logits = [trainer.model.eval()(**inputs, labels=torch.full((1, 6), tag)).logits for tag in (0, 1)]
    assert torch.equal(*logits)


def test_a_quarter_of_the_pos_tags_are_masked_in_training_only(new_trainer, spacy_model):
    part = new_trainer(method="soft-prompt").model.student.parts_of_speech
    features = torch.zeros(4000, 32)
    assert part.train()(features)[1].float().mean() == pytest.approx(0.25, abs=0.03)
    assert not part.eval()(features)[1].any()


def test_the_soft_prompt_network_serves_inside_scd(new_trainer, spacy_model):
    trainer = new_trainer(prompts=2, pos_size=4, teacher_steps=10)
    trainer.train()
    before, after = (trainer.run.snapshots[name]["tagger.prompts.vectors.weight"] for name in ("student", "round 2"))
    assert not torch.equal(before, after)


def test_a_missing_pos_tagger_is_named(new_trainer, monkeypatch):
    pos_tags.load_pos_tagger.cache_clear()
    monkeypatch.setattr(pos_tags, "SPACY_MODEL", "xx_absent")
    with pytest.raises(InputError, match="spacy download xx_absent"):
        new_trainer(method="soft-prompt")


def test_the_mean_teacher_follows_the_student_and_tags_only_the_unlabelled_text(new_trainer):
    trainer = new_trainer(method="mean-teacher", rounds=1)
    trainer.train()
    model, name = trainer.model.eval(), "tagger.classifier.weight"
    start, end = (trainer.run.snapshots[stage][name] for stage in ("student", "round 1"))
    assert 0 < (model.teacher.classifier.weight - start).norm() < (end - start).norm()

    def extra(sentences):
        batch = Batch(**next(iter(Batches([sentences], 8, 1, [0], False))))
        tagged = TaggerOutput(torch.zeros(len(batch.tags), 3), torch.zeros(len(batch.tags), 128), None)
        return (
            MeanTeacherLoss(0, 0, "word").extra(model, tagged, batch) - DomainLoss(0, 0).extra(model, tagged, batch)
        ).item()

    assert extra(trainer.run.domains.sources[0]) == 0
    assert extra(trainer.run.domains.unlabelled_set()) == pytest.approx(math.log(3))
