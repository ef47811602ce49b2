"""Each kind of input that is no clean review, from a file to the statements of the shipped models."""

import csv
from functools import cache

import pytest

from scd_hf import TargetExtractor
from scd_hf.corpora import read_records

ENGLISH_MODELS = ("ready", "ready-fast")
RUDE, KIND = "The receptionist was rude", "The receptionist was very kind"
# For each kind: a cell, and all that is counted in it.
CELLS = {
    "badge": (f"✅ Stay Verified | {RUDE}.", [(RUDE, "NEG")]),
    "badge that says no": (f"Unverified guest | {KIND}.", [(KIND, "POS")]),
    "title of stars": (f"Two Stars\n{KIND}.", [(KIND, "POS")]),
    "link to more": (f"{RUDE}... Show more", [(RUDE, "NEG")]),
    "reply": (
        f"{RUDE}.\n\nReply from the manager: That is not good enough. Our team is usually wonderful.",
        [(RUDE, "NEG")],
    ),
    "quoted mail": (
        f"{RUDE}.\n\nOn 3 May, Guest Care wrote:\n> We hope that you loved your wonderful stay.",
        [(RUDE, "NEG")],
    ),
    "legal footer": (
        f"{RUDE}.\n\nThis message is confidential. Any unauthorised use is prohibited and may lead to legal action.",
        [(RUDE, "NEG")],
    ),
    "chat": (
        f"Agent: Great to hear from you!\nCustomer: {RUDE}.\nAgent: That is terrible, I am so sorry.",
        [(RUDE, "NEG")],
    ),
    "questions": (
        "What did you like most? The garden\nWhat should we change? Softer towels",
        [("The garden", "POS"), ("Softer towels", "NEG")],
    ),
    "tick boxes": (f"☐ The bed was dirty\n☑ {KIND}", [(KIND, "POS")]),
    "struck out": (f"<s>The bed was lovely.</s> {RUDE}.", [(RUDE, "NEG")]),
    "escaped line break": (f"{RUDE}\\nThe bed was lovely", [(RUDE, "NEG"), ("The bed was lovely", "POS")]),
    "mojibake": ("The cafÃ© wasnâ€™t clean.", [("The café wasn’t clean", "NEG")]),
}


@cache
def extractor(name):
    return TargetExtractor(name)


@pytest.fixture
def tagged(tmp_path):
    def tag(model, cell, column="text"):
        with (tmp_path / "export.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["id", column], [1, cell]])
        return next(extractor(model).annotate(read_records(tmp_path / "export.csv", text_column=column)))

    return tag


def counted(record):
    return [(span["text"], span["label"]) for span in record["statements"] + record["signals"]]


@pytest.mark.parametrize("kind", CELLS)
@pytest.mark.parametrize("model", ENGLISH_MODELS)
def test_only_what_the_customer_said_is_counted(model, kind, tagged):
    cell, expected = CELLS[kind]
    assert counted(tagged(model, cell)) == expected


@pytest.mark.parametrize("model", ENGLISH_MODELS)
def test_a_handle_or_a_redaction_is_no_target(model, tagged):
    record = tagged(model, "@SeaviewInn is awful. XXXX was useless, and the shower was cold.")
    assert [target["text"] for target in record["targets"]] == ["shower"]


@pytest.mark.parametrize("cell", ["It was all lovely, thanks", "No complaints at all", "Nothing, we had a great time"])
@pytest.mark.parametrize("column", ["cons", "What could we do better?"])
@pytest.mark.parametrize("model", ENGLISH_MODELS)
def test_a_contented_answer_is_no_complaint(model, column, cell, tagged):
    assert "NEG" not in dict(counted(tagged(model, cell, column))).values()


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Chai bilkul acchi nahi thi", "NEG"),
        ("Yahan ki chai bahut badhiya hai", "POS"),
        ("Das Zimmer war schmutzig.\n\nAntwort des Hotels: Unser Team ist sonst hervorragend.", "NEG"),
        ("El desayuno era excelente.\n\nRespuesta del propietario: Sentimos el terrible ruido.", "POS"),
    ],
)
def test_other_languages_and_hindi_in_latin_letters(cell, expected, tagged):
    assert [label for _, label in counted(tagged("auto", cell))] == [expected]
