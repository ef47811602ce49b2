import pytest
import torch
from torch import nn

from scd_hf import ScdConfig, ScdForTokenClassification
from scd_hf.modeling.bilstm import BiLstm
from scd_hf.modeling.decision import DecisionRule, decide
from scd_hf.modeling.gradient_reversal import reverse_gradient
from scd_hf.modeling.words import Words


def small_model(**config):
    torch.manual_seed(0)
    return ScdForTokenClassification(ScdConfig(feature_size=6, projection_size=4, lstm_size=3, **config)).eval()


def test_gradient_reversal_is_identity_forward_and_minus_lambda_backward():
    x = torch.tensor([1.0, -2.0], requires_grad=True)
    y = reverse_gradient(x, 0.3)
    (y * torch.tensor([10.0, 20.0])).sum().backward()
    assert y.tolist() == [1, -2]
    assert x.grad.tolist() == pytest.approx([-3, -6])


@pytest.mark.parametrize("adversary", ["sentence", "word", "selective"])
def test_the_domain_head_descends_its_loss_and_the_tagger_climbs_it(adversary):
    model = small_model(adversary=adversary)
    words, domains = Words(torch.randn(7, 6), torch.tensor([3, 4])), torch.tensor([1, 0])
    weights = [model.student.projection.weight, model.domain_head.layers[0].weight]
    # λ = −1 undoes the reversal, and so gives the loss's true gradient.
    losses = (model.domain_head(model.tag(words, "student", domains), words.lengths, domains, r) for r in (-1.0, 0.25))
    true, reversed_ = (torch.autograd.grad(loss, weights) for loss in losses)
    assert true[0].abs().max() > 0
    torch.testing.assert_close(reversed_[0], -0.25 * true[0])
    torch.testing.assert_close(reversed_[1], true[1])


def test_the_selective_adversary_weighs_words_by_how_likely_they_are_targets():
    model, domains = small_model(adversary="selective"), torch.tensor([1, 1, 0, 0])
    words = Words(torch.randn(4, 6), torch.tensor([2, 2]))
    output = model.tag(words, "student", domains[::2])
    losses = nn.functional.cross_entropy(model.domain_head.layers(output.states), domains, reduction="none")
    weights = 1 - output.logits.softmax(1)[:, 0]
    expected = sum((weights * losses)[part].sum() / weights[part].sum() for part in (slice(0, 2), slice(2, 4)))
    assert model.domain_head(output, words.lengths, domains[::2], 1.0).item() == pytest.approx(
        expected.item(), abs=1e-4
    )


def test_the_bilstm_reads_each_sentence_alone():
    torch.manual_seed(0)
    lstm, lengths = BiLstm(5, 4), torch.tensor([2, 60, 0, 1, 3, 2, 2, 1])
    words = torch.randn(int(lengths.sum()), 5)
    alone = [
        torch.cat([lstm.rightward(one)[0], lstm.leftward(one.flip(0))[0].flip(0)], dim=1)
        for one in words.split(lengths.tolist())
        if len(one)
    ]
    torch.testing.assert_close(lstm(words, lengths), torch.cat(alone))


def test_each_domain_is_standardised_by_its_own_statistics():
    model = small_model()
    model.feature_mean[1], model.feature_deviation[1] = 1.0, 2.0
    scaled = model.standardise(torch.full((3, 6), 5.0), torch.tensor([1, 1, 1]), torch.tensor([1, 0, 1]))
    assert scaled[:, 0].tolist() == [2, 5, 2]


def test_the_threshold_makes_the_given_fraction_of_words_targets():
    logits, rule = torch.randn(200, 3, generator=torch.Generator().manual_seed(0)), DecisionRule()
    assert rule(logits, torch.tensor([200])) is logits
    rule.fit(logits, 0.15)
    assert (rule(logits, torch.tensor([200])).argmax(1) > 0).sum() == 30


def test_decisions_are_whole_spans_of_one_type_within_a_sentence():
    # The tags are O, B-X, I-X, B-Y, I-Y. The first word leans to Y, and the second outvotes it.
    logits = torch.tensor([[0.0, 0, 1, 0, 1.5], [0, 0, 5, 0, 0], [0, 0, 0, 0, 5], [0, 0, 0, 9, 0]])
    assert decide(logits, torch.tensor([2, 2]), torch.ones(4)).argmax(1).tolist() == [1, 2, 3, 3]


@pytest.mark.parametrize(
    ("config", "message"),
    [({"format_version": 99}, "upgrade"), ({"adversary": "x"}, "adversary"), ({"id2label": {0: "O", 1: "X"}}, "B-")],
)
def test_a_bad_config_is_refused(config, message):
    with pytest.raises(ValueError, match=message):
        ScdConfig(**config)


def test_a_plain_encoder_is_not_loaded_with_random_taggers(tiny_encoder):
    with pytest.raises(ValueError, match="from_encoder"):
        ScdForTokenClassification.from_pretrained(tiny_encoder)


def test_labels_give_a_loss_as_in_any_token_classifier(tiny_encoder):
    model = ScdForTokenClassification.from_encoder(tiny_encoder)
    inputs = model.tokenizer("great battery", return_tensors="pt")
    output = model(**inputs, labels=torch.tensor([[-100, 0, 1, -100]]))
    assert output.logits.shape == (1, 4, 3)
    logits = model.tag(model.encode(**inputs)).logits
    torch.testing.assert_close(output.loss, nn.functional.cross_entropy(logits, torch.tensor([0, 1])))


def test_forward_gives_hidden_states_and_tuples_on_request(tiny_encoder):
    model = ScdForTokenClassification.from_encoder(tiny_encoder)
    inputs = model.tokenizer("great battery", return_tensors="pt")
    assert model(**inputs).hidden_states is None
    output = model(**inputs, output_hidden_states=True)
    assert [states.shape for states in output.hidden_states] == [(1, 4, 32), (1, 4, 128)]
    assert output.hidden_states[-1][0, 1:3].equal(model.tag(model.encode(**inputs)).states)
    as_tuple = model(**inputs, return_dict=False)
    assert type(as_tuple) is tuple and as_tuple[0].equal(output.logits)


def test_the_stock_trainer_smooths_labels_and_leaves_a_frozen_encoder_alone(tiny_encoder, tmp_path):
    from transformers import Trainer, TrainingArguments

    new = ScdForTokenClassification.from_encoder(tiny_encoder)
    new.student.decision.is_fitted.fill_(True)
    new.save_pretrained(tmp_path)
    rows = [{**new.tokenizer("great battery"), "labels": [-100, 0, 1, -100]}] * 2
    options = {"max_steps": 2, "label_smoothing_factor": 0.1, "save_strategy": "no", "use_cpu": True}
    for model in (new, ScdForTokenClassification.from_pretrained(tmp_path)):
        before = {name: weight.clone() for name, weight in model.state_dict().items()}
        result = Trainer(model, TrainingArguments(tmp_path, **options), train_dataset=rows).train()
        assert 0.5 < result.training_loss < 2  # Three even tags give log 3.
        changed = {name.split(".")[0] for name, weight in model.state_dict().items() if not weight.equal(before[name])}
        assert changed == {"student"} and not model.encoder.training


def test_a_model_without_a_tokenizer_is_saved_for_all_to_read(tmp_path):
    model = ScdForTokenClassification(ScdConfig())
    model.save_pretrained(tmp_path)
    assert (tmp_path / "model.safetensors").stat().st_mode == (tmp_path / "config.json").stat().st_mode
    assert ScdForTokenClassification.from_pretrained(tmp_path).student.classifier.bias.equal(
        model.student.classifier.bias
    )
