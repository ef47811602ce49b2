"""Labels beyond targets: statements, signals, sections, polarities and categories."""

import json

import pytest

from scd_hf import InputError, load_corpus
from scd_hf.corpora import as_records

TEXT = "Kind driver, but I paid double. I quit."
SEMEVAL = """<Reviews><sentences>
<sentence><text>Fine tea, but never again.</text><Opinions>
  <Opinion target="tea" category="DRINKS#QUALITY" polarity="positive" from="5" to="8"/>
  <Opinion target="NULL" category="RESTAURANT#GENERAL" polarity="negative" from="3" to="9"/></Opinions></sentence>
<sentence><text>We came at noon.</text></sentence>
<sentence OutOfScope="TRUE"><text>The inn next door is vile.</text></sentence>
</sentences></Reviews>"""


def test_semeval_keeps_opinions_without_a_target(read):
    judged, plain, out_of_scope = read("a.xml", SEMEVAL, polarity=True)
    assert [target["text"] for target in judged["targets"]] == ["tea"]
    assert judged["polarities"] == ["NEG", "POS"]
    assert judged["categories"] == [
        {"category": "DRINKS#QUALITY", "label": "POS"},
        {"category": "RESTAURANT#GENERAL", "label": "NEG"},
    ]
    assert plain["polarities"] == []
    assert "polarities" not in out_of_scope


def test_a_corpus_that_marks_only_targets_claims_no_polarities(read):
    term = '<aspectTerm term="fan" polarity="negative" from="5" to="8"/>'
    [record] = read("a.xml", f"<sentences><sentence><text>Loud fan</text>{term}</sentence></sentences>", polarity=True)
    assert "polarities" not in record


def test_string_triplets_keep_null_and_absent_targets_as_polarities(read):
    lines = "never again####[('NULL', 'shop general', 'negative')]\nlovely####[['lid', 'LID#LOOK', 'positive']]\n"
    records = read("a.txt", lines, polarity=True)
    assert [(record["targets"], record["polarities"]) for record in records] == [([], ["NEG"]), ([], ["POS"])]


def test_a_quadruple_takes_the_mention_nearest_to_its_opinion(read):
    quadruples = [["lid", "lid", "negative", "broke"], ["NULL", "pot", "positive", "Love it"]]
    [record] = read("a.txt", f"I washed the lid , and then the lid broke . Love it####{quadruples}", polarity=True)
    [target] = record["targets"]
    assert (target["start"], target["opinions"][0]["text"]) == (32, "broke")
    assert [(span["text"], span["label"]) for span in record["implicit"]] == [("Love it", "POS")]


def test_statements_signals_and_sections_are_normalised():
    row = {
        "text": TEXT,
        "statements": [{"start": 16, "end": 30, "label": "negative"}, {"start": 0, "end": 11, "label": "POS"}],
        "signals": json.dumps([{"start": 32, "end": 39, "label": "leaving"}]),
        "sections": [{"start": 0, "end": 11, "label": "POS"}],
        "polarities": ["positive", "NEG", "NEG"],
    }
    [record] = as_records([row])
    assert [(span["text"], span["label"]) for span in record["statements"]] == [
        ("Kind driver", "POS"),
        ("I paid double", "NEG"),
    ]
    assert record["signals"] == [{"start": 32, "end": 39, "text": "I quit.", "label": "LEAVING"}]
    assert (record["sections"], record["polarities"]) == (row["sections"], ["NEG", "POS"])
    assert list(as_records([record])) == [record]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"statements": [{"start": 0, "end": 99, "label": "POS"}]}, "statement 0..99 is empty or outside"),
        ({"statements": [{"start": 0, "end": 4, "text": "Rude", "label": "POS"}]}, "covers 'Kind'"),
        ({"statements": [{"start": 0, "end": 4}]}, "one of NEG, POS"),
        ({"statements": [{"start": 0, "end": 9, "label": "POS"}, {"start": 5, "end": 20, "label": "NEG"}]}, "overlap"),
        ({"signals": [{"start": 0, "end": 4, "label": "ANGRY"}]}, "one of LEAVING, ESCALATING, HARM"),
        ({"sections": [{"start": 0, "end": 4, "label": "NEU"}]}, "section 0..4 has the label 'NEU'"),
        ({"polarities": ["NGE"]}, "'NGE' is not a polarity"),
    ],
)
def test_bad_labels_are_refused_with_their_row(labels, cause):
    with pytest.raises(InputError, match=f"row 0: .*{cause}"):
        list(as_records([{"text": TEXT, **labels}]))


def test_a_users_own_column_of_the_same_name_moves_aside():
    assert list(as_records([{"text": TEXT, "sections": "Garden"}])) == [{"text": TEXT, "sections.1": "Garden"}]


def test_datasets_with_and_without_statements_have_one_type(write):
    spans = [{"start": 0, "end": 4, "label": "POS"}]
    empty = load_corpus(write("a.jsonl", json.dumps({"text": TEXT, "statements": [], "polarities": []})))
    filled = load_corpus(write("b.jsonl", json.dumps({"text": TEXT, "statements": spans, "polarities": ["POS"]})))
    assert empty.features == filled.features
