import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scd_hf.inference.metrics import score_targets
from scd_hf.text.spans import spans_to_tags, tag_names, tag_runs, tags_to_spans

WORDS = [(0, 3), (4, 11), (12, 16), (17, 19)]


def span(start, end, label="ASP"):
    return {"start": start, "end": end, "label": label}


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(tag_names(["A", "B"])), max_size=12))
def test_spans_survive_a_round_trip_through_tags(tags):
    words, text, scores = [(3 * i, 3 * i + 2) for i in range(len(tags))], "ab " * len(tags), [1.0] * len(tags)
    spans = tags_to_spans(text, words, tags, scores)
    again = spans_to_tags(words, spans)
    assert tags_to_spans(text, words, again, scores) == spans
    assert [tag[2:] for tag in again] == [tag[2:] for tag in tags]


def test_a_span_tags_every_word_that_it_touches():
    assert spans_to_tags(WORDS, [span(6, 13)]) == ["O", "B-ASP", "I-ASP", "O"]


def test_of_two_overlapping_spans_the_longer_stays():
    assert spans_to_tags(WORDS, [span(4, 11, "X"), span(4, 16, "Y")]) == ["O", "B-Y", "I-Y", "O"]


def test_neighbouring_spans_stay_apart():
    assert list(tag_runs(["B-A", "B-A", "I-A", "I-B"])) == [(0, 1, "A"), (1, 3, "A"), (3, 4, "B")]


def test_scores_need_exact_offsets_and_types():
    gold = [[span(0, 3, "POS"), span(4, 16, "NEG")], [span(0, 3, "POS")], []]
    predicted = [[span(0, 3, "POS"), span(4, 11, "NEG")], [span(0, 3, "NEG")], [span(0, 3, "POS")]]
    scores = score_targets(predicted, gold, ["POS", "NEG"])
    assert [scores[name] for name in ("precision", "recall", "f1")] == pytest.approx([1 / 4, 1 / 3, 2 / 7], abs=1e-4)
    assert (scores["gold"], scores["predicted"], scores["f1_NEG"]) == (3, 4, 0)


def test_a_model_without_the_golds_types_is_scored_on_offsets():
    assert score_targets([[span(0, 3)]], [[span(0, 3, "POS")]], ["ASP"])["f1"] == 1


def test_nothing_to_find_and_nothing_found_scores_zero():
    assert score_targets([[]], [[]], ["ASP"])["f1"] == 0
