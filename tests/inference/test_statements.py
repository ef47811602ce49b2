"""From given decisions to spans. A word is written as `word/TAG`, and a sentence's labels follow an `=`."""

import numpy as np
import pytest

from scd_hf.inference.statements import align_polarities, read_statements
from scd_hf.modeling.statement_head import SENTENCE_LABELS, TAGS


def read(*lines, **columns):
    text, sentences = "", []
    for line in lines:
        written, _, labels = line.partition("=")
        rows, words = [], []
        for word, _, tag in (token.partition("/") for token in written.split()):
            words.append([len(text), len(text) + len(word)])
            text += f"{word} "
            rows.append([TAGS.index(tag or "O"), *(5 if name in labels.split() else -5 for name in SENTENCE_LABELS)])
        text += "\n"
        sentences += [(np.array(rows, dtype=np.float32), words)] if words else []
    found = read_statements({"text": text, **columns}, sentences)
    return [(span["text"], span["label"]) for span in found["statements"] + found["signals"]]


def test_statements_and_signals_are_spans_of_the_text():
    found = read("Kind/B-POS driver/I-POS but late/B-NEG . = POS NEG", "Never again . = LEAVING")
    assert found == [("Kind driver", "POS"), ("late", "NEG"), ("Never again .", "LEAVING")]


def test_a_heading_governs_its_list_up_to_the_next_heading_or_a_blank_line():
    lines = [
        "Cons/B-CONS :",
        "",
        "- light/B-POS = POS",
        "- the lid .",
        "Pros/B-PROS : size/B-NEG = NEG",
        "",
        "It came .",
    ]
    assert read(*lines) == [("light", "NEG"), ("the lid", "NEG"), ("size", "POS")]


def test_a_bare_item_beside_its_heading_counts():
    assert read("Pros/B-PROS : the size , Cons/B-CONS :/I-CONS noise .") == [("the size", "POS"), ("noise", "NEG")]


@pytest.mark.parametrize(("gap", "label"), [("<br /><br />", "POS"), ("</p><p>", "POS"), ("</li><li>", "NEG")])
def test_a_paragraph_of_markup_ends_a_list(gap, label):
    odds = [-5] * len(SENTENCE_LABELS)
    first = np.array([[TAGS.index("B-CONS"), *odds], [0, *odds]]), [[0, 4], [5, 8]]
    second = np.array([[TAGS.index("B-POS"), *odds]]), [[8 + len(gap), 12 + len(gap)]]
    found = read_statements({"text": f"Cons lid{gap}Cute"}, [first, second])["statements"]
    assert [(one["text"], one["label"]) for one in found] == [("lid", "NEG"), ("Cute", label)]


def test_a_full_sentence_that_surely_says_the_opposite_ends_the_list():
    lines = ["Cons/B-CONS : lid/B-NEG = NEG", "Still I/B-POS love/I-POS it/I-POS a lot = POS", "It came ."]
    assert read(*lines) == [("lid", "NEG"), ("I love it", "POS")]


@pytest.mark.parametrize(
    ("line", "expected"),
    [("Breakfast .", [("Breakfast", "NEG")]), ("Hours/B-POS = POS", [("Hours", "NEG")]), ("Nothing = NON_ANSWER", [])],
)
def test_a_declared_column_gives_its_polarity_to_every_answer(line, expected):
    sections = [{"start": 0, "end": len(line.partition("=")[0].split("/")[0]), "label": "NEG"}]
    assert read(line, "It came .", sections=sections) == expected


def test_no_target_contradicts_its_statement():
    targets = [{"start": start, "label": label} for start, label in enumerate(["POS", "POS", "NEU", "POS", "NEG"])]
    align_polarities(
        {"targets": targets}, [{"start": 1, "end": 3, "label": "NEG"}, {"start": 4, "end": 5, "label": "POS"}]
    )
    assert [target["label"] for target in targets] == ["POS", "NEG", "NEU", "POS", "POS"]
