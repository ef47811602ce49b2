"""What users of similar tools complain of."""

from itertools import count, islice

import pytest
from datasets import ClassLabel, Dataset, Features, List, Value
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import pipeline

from scd_hf import TargetExtractor, load_corpus
from scd_hf.inference.windows import cut_windows

SENTENCE = "I love the keyboard, but the trackpad is far too small."


@pytest.fixture(scope="module")
def extract(checkpoint):
    return TargetExtractor(checkpoint)


def words(spans):
    return [span["text"] for span in spans]


def test_punctuation_needs_no_splitting_and_raw_text_no_tags(extract):
    assert words(extract(SENTENCE)) == words(extract(SENTENCE.replace(",", " ,"))) == ["keyboard", "trackpad"]


@pytest.mark.parametrize(
    "opening", ["We will see how it goes. " * 3400, "and it is far too small " * 340], ids=["review", "sentence"]
)
def test_a_target_at_the_end_of_a_long_text_is_found(extract, opening):
    last = extract(opening + SENTENCE)[-1]
    assert (last["text"], last["start"]) == ("trackpad", len(opening) + SENTENCE.index("trackpad"))


def test_the_pipeline_reads_a_long_text_with_stride(checkpoint):
    tag = pipeline("token-classification", model=str(checkpoint), aggregation_strategy="simple", stride=16)
    assert tag("We will see how it goes. " * 40 + SENTENCE)[-1]["word"] == "trackpad"


@pytest.mark.parametrize("opening", ["😀👨‍👩‍👧 ", "Café İİ e\u0301. ", "So   \u00a0\t ", "电池很好。"])
def test_offsets_refer_to_the_text_as_it_came(extract, opening):
    text = opening + SENTENCE
    assert (text.index("trackpad"), text.index(" is far")) in [(span["start"], span["end"]) for span in extract(text)]


def test_two_mentions_stay_apart(extract):
    assert words(extract("I love the keyboard, but the keyboard is far too small.")) == ["keyboard"] * 2


def test_empty_texts_have_no_targets(extract):
    assert extract("") == extract([]) == []
    assert [bool(spans) for spans in extract(["", " \n", SENTENCE, "\u200b"])] == [False, False, True, False]


def test_a_script_without_spaces_has_a_word_for_each_sign(extract):
    (window,) = cut_windows(extract.model, [{"text": "电池ok很好"}])
    assert window.words.tolist() == [[0, 1], [1, 2], [2, 4], [4, 5], [5, 6]]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(["the ", "keyboard", "xqzv", "é", " ", "\u00a0", ".", "😀", "\n", "k" * 90]), max_size=90)
)
def test_every_word_is_judged_once_and_no_span_cuts_one(extract, parts):
    text = "".join(parts)
    windows = cut_windows(extract.model, [{"text": text}])
    owned = [word for window in windows for word in window.words[window.owned].tolist()]
    assert "".join(text[start:end] for start, end in owned) == "".join(text.split())
    assert all(len(window.input_ids) <= 62 for window in windows)
    for span in extract(text):
        assert span["text"] == text[span["start"] : span["end"]] == span["text"].strip()
        assert not any(
            0 < edge < len(text) and text[edge - 1 : edge + 1].isalpha() for edge in (span["start"], span["end"])
        )


def test_records_stream_with_their_columns(extract):
    endless = ({"id": number, "text": SENTENCE * 20} for number in count())
    assert [record["id"] for record in islice(extract.annotate(endless), 3)] == [0, 1, 2]


def test_entity_types_from_conll_and_from_a_dataset(new_trainer, tmp_path):
    rows = [
        ([name, "went", "to", *place.split(), "."], ["B-PER", "O", "O", "B-LOC", *["I-LOC"] * place.count(" "), "O"])
        for name in ("sister", "father", "daughter")
        for place in ("town", "dining room", "garden")
    ]
    lines = ("".join(f"{token} {tag}\n" for token, tag in zip(*row, strict=True)) for row in rows)
    (tmp_path / "train.conll").write_text("\n".join(lines))
    features = Features(tokens=List(Value("string")), ner_tags=List(ClassLabel(names=["O", "B-PER", "B-LOC", "I-LOC"])))
    dataset = Dataset.from_list([{"tokens": tokens, "ner_tags": tags} for tokens, tags in rows], features)
    for source in (load_corpus(tmp_path / "train.conll"), dataset):
        trainer = new_trainer(source_dataset=source, target_dataset=dataset, usual_share=0.0, teacher_steps=100)
        trainer.train()
        found = TargetExtractor(trainer.model)("Father went to dining room.")
        assert [(span["text"], span["label"]) for span in found] == [("Father", "PER"), ("dining room", "LOC")]


def test_a_repeated_sentence_is_tagged_once_and_the_memo_forgets(extract, monkeypatch):
    monkeypatch.setattr("scd_hf.text.chunks.CHUNK_CHARACTERS", 100)
    monkeypatch.setattr("scd_hf.inference.memo.REMEMBERED_CHUNKS", 2)
    read = []
    with extract.model.encoder.register_forward_pre_hook(lambda _, inputs: read.append(len(inputs[0]))):
        found = extract([f"Fine. {SENTENCE}", SENTENCE.upper()] * 20)
        assert sum(read) == 2
        extract([SENTENCE, *["Fine."] * 40, SENTENCE])
        assert sum(read) == 2 + 3
    assert [span["start"] for span in found[-2][-2:]] == [17, 35] and words(found[-1]) == ["KEYBOARD", "TRACKPAD"]


def test_the_sharding_example_tags_its_share(extract, checkpoint, demo, restaurants, python, tmp_path):
    files = ("--model", checkpoint, "--text_files", demo / "restaurants.txt", "--output_dir", tmp_path)
    python(demo.parent / "tag_sharded_dataset.py", *files, "--shards", 2, "--index", 1)
    tagged = Dataset.from_parquet(str(tmp_path / "shard-00001.parquet"), cache_dir=str(tmp_path))
    assert list(map(words, tagged["targets"])) == list(map(words, extract(restaurants[25:])))


def test_an_empty_cell_from_pandas_is_an_empty_text(extract):
    assert extract([float("nan"), None]) == [[], []]
