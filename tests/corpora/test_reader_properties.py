import csv
import io
import json
from xml.sax.saxutils import escape

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scd_hf.errors import InputError

quick = settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
texts = st.text('ab é😀,;|\t"\r\n#=<&\\\u00a0\u2028', max_size=12)
words = st.text("abé😀=,.<&", min_size=1, max_size=4)
sentences = st.lists(st.lists(st.tuples(words, st.booleans()), min_size=1, max_size=5), min_size=1, max_size=4)


@quick
@given(st.lists(texts, min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_cells_come_back_unchanged(read, cells, separator):
    rows = [{"id": str(number), "text": text} for number, text in enumerate(cells)]
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([["id", "text"], *(row.values() for row in rows)])
    assert read("a.csv", content.getvalue()) == rows
    assert read("a.jsonl", "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)) == rows


@quick
@given(sentences)
def test_token_formats_agree(read, sentences):
    word_tag = [" ".join(f"{word}={'T-POS' if on else 'O'}" for word, on in sentence) for sentence in sentences]
    conll = ["\n".join(f"{word} {'I-ASP' if on else 'O'}" for word, on in sentence) for sentence in sentences]
    records = read("a.txt", "\n".join(f"sentence####{line}" for line in word_tag))
    assert read("a.conll", "\n\n".join(conll)) == records
    for record, sentence in zip(records, sentences, strict=True):
        marked_words = [word for target in record["targets"] for word in target["text"].split()]
        assert marked_words == [word for word, on in sentence if on]


@quick
@given(texts, words, texts)
def test_semeval_offsets_count_decoded_characters(read, marked, before, word, after):
    text = escape(before + word + after, {"\r": "&#13;"})
    term = f'<aspectTerm from="{len(before)}" to="{len(before + word)}"/>'
    records = read("a.xml", f"<sentences><sentence><text>{text}</text>{term}</sentence></sentences>")
    assert marked(records) == [[(word, "ASP")]]


PIECES = [*'\n\n\n\r\t ,;"{}[]:=a1', "text", '"text"', '"targets"', '"data"', "####", "##", "=O", " O", " B-X", "[+2]"]


@settings(quick, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from(["txt", "csv", "tsv", "json", "conll", "xml"]))
def test_any_text_gives_sound_records_or_one_line(read, pieces, suffix):
    try:
        records = read(f"a.{suffix}", "".join(pieces))
    except InputError as error:
        assert f"a.{suffix}" in str(error)
        assert len(str(error).splitlines()) == 1
        return
    assert records
    for record in records:
        assert isinstance(record["text"], str)
        for target in record.get("targets", []):
            assert record["text"][target["start"] : target["end"]] == target["text"] != ""
