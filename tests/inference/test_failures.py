"""Whatever a library raises on a text, the message names its record."""

import pytest
from sentencex import get_sentence_boundaries

from scd_hf import InputError, TargetExtractor
from scd_hf.corpora.rows.text_columns import TextColumns
from scd_hf.inference.backends.choice import open_backend
from scd_hf.inference.loading import load_checkpoint
from scd_hf.text import language_detector, sentences

BAD = "The poison was cold. So we all left."


class PanicException(BaseException):
    """As a library that is written in Rust raises it."""


@pytest.fixture(
    params=[(sentences, "get_sentence_boundaries"), (language_detector, "likeliest_language")], ids=lambda p: p[1]
)
def fragile_library(request, checkpoint, monkeypatch):
    module, name = request.param
    function = getattr(module, name)

    def fragile(*arguments):
        if "poison" in arguments[-1]:
            raise PanicException("byte 3 is inside a character\nof a long text")
        return function(*arguments)

    monkeypatch.setattr(module, name, fragile)
    backend = open_backend(load_checkpoint(checkpoint), "torch")
    monkeypatch.setattr("scd_hf.inference.extractor.load_backend", lambda *_: backend)


@pytest.mark.parametrize("model", ["auto", "ready"])
def test_the_command_names_the_record(model, fragile_library, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("scd_hf.text.chunks.CHUNK_CHARACTERS", 100)
    (tmp_path / "in.txt").write_text("The soup was cold.\n" * 7 + BAD)
    code, _, errors = cli("predict", "--model", model, "--input", tmp_path / "in.txt")
    assert code == 1 and errors.count("\n") == 1
    assert f"Record 8, which begins {BAD!r}, cannot be read (PanicException: byte 3 is inside a character)" in errors


def test_spark_marks_the_row_and_goes_on(fragile_library):
    from scd_hf.spark import _tag_rows

    rows = _tag_rows(TargetExtractor(), [{"text": BAD.encode()}, {"text": b"I love the keyboard."}], TextColumns())
    assert [row.get("error") for row in rows] == ["PanicException: byte 3 is inside a character", None]
    assert rows[1]["targets"]


def test_a_text_that_the_tokenizer_refuses_is_named(checkpoint):
    backend = open_backend(load_checkpoint(checkpoint), "torch")
    with pytest.raises(InputError, match=r"begins 'Half an emoji: .ud83d'"):
        backend.cut_windows([{"text": "Fine."}, {"text": "Half an emoji: \ud83d"}])


def test_ctrl_c_is_no_fault_of_a_text(monkeypatch):
    def interrupted(*arguments):
        get_sentence_boundaries(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(sentences, "get_sentence_boundaries", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sentences.split_sentences(BAD)
