"""From given voices to spans. A line is a sentence; `{VOICE words}` have that voice, and `=` starts its labels."""

import re

import numpy as np
import pytest

from scd_hf.inference.statements import read_statements
from scd_hf.inference.voices import drop_passed_over
from scd_hf.modeling.statement_head import SENTENCE_LABELS, TAGS, VOICES

COLUMNS = ("ANSWERS_NEG", "ANSWERS_POS", None, *SENTENCE_LABELS)


def read(*lines, **columns):
    """Each sentence with a polarity is one statement from end to end. `VOICE:2` is a voice with the logit 2."""
    text, sentences = "", []
    for line in lines:
        written, _, labels = line.partition("=")
        labels, rows, words = labels.split(), [], []
        polarity = next((label for label in labels if label in ("NEG", "POS")), None)
        for voice, logit, inside, plain in re.findall(r"\{(\w+)(?::(\d+))? ([^}]*)\}|(\S+)", written):
            for word in (inside or plain).split():
                tag = TAGS.index(f"{'I' if words else 'B'}-{polarity}") if polarity else 0
                voices = [float(logit or 20) * (name == (voice or "CUSTOMER")) for name in VOICES]
                rows.append([*voices, *(tag if name is None else 2 if name in labels else -2 for name in COLUMNS)])
                words.append([len(text), len(text) + len(word)])
                text += f"{word} "
        text += "\n"
        sentences += [(np.array(rows, dtype=np.float32), words)] if words else []
    found = read_statements({"text": text, **columns}, sentences)
    assert all(span["text"] == text[span["start"] : span["end"]] for spans in found.values() for span in spans)
    said, passed = found["statements"] + found["signals"], found["passed_over"]
    return [[(" ".join(span["text"].split()), span["label"]) for span in spans] for spans in (said, passed)]


def test_a_badge_and_a_footer_give_no_statement_or_signal():
    said, passed = read("{OTHER Unverified -} cold tea = NEG HARM", "{OTHER We may sue} = NEG ESCALATING")
    assert said == [("cold tea", "NEG"), ("cold tea", "HARM")]
    assert passed == [("Unverified -", "OTHER"), ("We may sue", "OTHER")]


def test_one_doubtful_word_does_not_change_the_voice():
    assert read("the {OTHER:6 owner} was rude = NEG") == [[("the owner was rude", "NEG")], []]


def test_a_turn_lasts_until_the_customer_speaks_again():
    said, passed = read(
        "Cold tea = NEG", "{OTHER_TURN Owner :}", "", "How awful = NEG", "{CUSTOMER_TURN Me :} still cold = NEG"
    )
    assert said == [("Cold tea", "NEG"), ("still cold", "NEG")]
    assert passed == [("Owner : How awful Me :", "OTHER")]


def test_the_words_beside_the_customers_heading_are_the_customers():
    assert read("{CUSTOMER_TURN Guest :} {OTHER cold tea} = NEG")[0] == [("cold tea", "NEG")]


def test_a_quotation_ends_with_its_marked_lines():
    said, _ = read("{OTHER_TURN Shop wrote :}", "> Good news = POS", "> {CUSTOMER_TURN Me :} Bad = NEG", "Late = NEG")
    assert said == [("Late", "NEG")]


def test_a_heading_over_all_that_the_customer_wrote_opens_no_turn():
    assert read("{OTHER_TURN From : Ann}", "Cold tea = NEG") == [[("Cold tea", "NEG")], [("From : Ann", "OTHER")]]


def test_a_turn_ends_with_its_column():
    sections = [{"start": 0, "end": 20, "label": "POS"}]
    said, _ = read("Tea = POS", "{OTHER_TURN Owner :} Thanks = POS", "", "", "Cold soup = NEG", sections=sections)
    assert said == [("Tea", "POS"), ("Cold soup", "NEG")]


def test_all_turns_under_one_name_are_one_speakers():
    said, _ = read(
        "{OTHER_TURN 9:01 Bo :} {OTHER May I help}",
        "{CUSTOMER_TURN 9:02 Ann :} cold tea = NEG",
        "{CUSTOMER_TURN:9 9:03 Bo :} that is bad = NEG",
    )
    assert said == [("cold tea", "NEG")]


def test_a_question_gives_its_polarity_to_the_answer_up_to_the_next_question():
    said, passed = read(
        "{NEG_QUESTION What is amiss ?} = NEG",
        "{CUSTOMER_TURN A :} Warmer tea = POS ANSWERS_NEG",
        "{POS_QUESTION And good ?} Cake = ANSWERS_NEG ANSWERS_POS",
        "{QUESTION Where ?}",
        "Leeds = ANSWERS_NEG ANSWERS_POS",
    )
    assert said == [("Warmer tea", "NEG"), ("Cake", "POS")]
    assert [text for text, label in passed if label == "QUESTION"] == ["What is amiss ?", "And good ?", "Where ?"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [("Parking = ANSWERS_NEG", [("Parking", "NEG")]), ("All was lovely = POS", [("All was lovely", "POS")])],
)
def test_a_contented_answer_in_a_column_of_complaints_is_no_complaint(line, expected):
    assert read(line, sections=[{"start": 0, "end": 99, "label": "NEG"}])[0] == expected


def test_what_is_struck_out_or_unticked_is_passed_over_once():
    _, passed = read("☑ Warm", "☐ <s>Cold</s>", "☐ Weak", "Fine ~~or not~~")
    assert passed == [("☐ <s>Cold</s> ☐ Weak", "UNSAID"), ("~~or not~~", "UNSAID")]


def test_no_target_or_opinion_lies_in_what_was_passed_over():
    own, others = {"start": 0, "end": 4}, {"start": 8, "end": 12}
    found = {
        "targets": [own | {"opinions": [own, others]}, others],
        "implicit": [others],
        "passed_over": [{"start": 4, "end": 9}],
    }
    drop_passed_over(found)
    assert (found["targets"], found["implicit"]) == ([own | {"opinions": [own]}], [])
