import io
import subprocess
import sys
from itertools import islice

import pytest

from scd_hf.corpora import read_records
from scd_hf.corpora.limits import MAX_RECORD_CHARACTERS
from scd_hf.errors import InputError

SAMPLES = {
    "plain.txt": "The café\nLoud fan\n",
    "tags.txt": "The café####The=O café=T-POS\nOh####Oh=O\n",
    "hu_liu.txt": "[t]\ncafé[+2]##The café\n##Oh\n",
    "conll.txt": "The O\ncafé B-LOC\n\nOh O\n",
    "a.jsonl": '{"text": "The café"}\n{"text": "Oh"}\n',
    "a.csv": "id,text\n1,The café\n2,Oh\n",
    "a.xml": '<?xml version="1.0"?>\n<sentences><sentence><text>The café</text></sentence></sentences>\n',
}


def pipe(monkeypatch, content):
    stdin = io.TextIOWrapper(io.BytesIO(content.encode()))
    monkeypatch.setattr(sys, "stdin", stdin)
    return stdin.buffer


@pytest.mark.parametrize("name", SAMPLES)
def test_same_records_however_saved(read, monkeypatch, name):
    content = SAMPLES[name]
    records = read(name, content)
    assert records[0]["text"] == "The café"
    assert read(name.upper(), "\ufeff\n" + content.replace("\n", "\r\n") + " \r\n") == records
    assert read("no_suffix", content.replace("\n", "\r").rstrip()) == records
    pipe(monkeypatch, content)
    assert list(read_records("-")) == records


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["cp1252", "cp850", "utf-16-le"])
def test_other_encodings_must_be_named(read, name, encoding):
    content = SAMPLES[name].encode(encoding)
    with pytest.raises(InputError, match=rf"{name}, line \d: not UTF-8.*--encoding"):
        read(name, content)
    assert read(name, content, encoding=encoding) == read(name, SAMPLES[name])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_decides(read, encoding):
    content = SAMPLES["a.csv"].encode(encoding)
    assert read("a.csv", content) == read("a.csv", content, encoding="cp1252") == read("a.csv", SAMPLES["a.csv"])


@pytest.mark.parametrize("options", [{"encoding": "zlib"}, {"encoding": "ansii"}, {"input_format": "xls"}])
def test_unknown_names(read, options):
    with pytest.raises(InputError, match=f"Unknown {next(iter(options))}"):
        read("a.txt", "Hot", **options)


@pytest.mark.parametrize(
    "lines",
    [
        ["## Pros", "## Cons"],
        ["Total #### of a kettle", "price=low####quality=high"],
        ["Lid[+1] from me ## honestly"],
        ["<3 this kettle", "<b>Great</b>"],
        ["<p>Great</p>"],
        ["{sigh} it leaks", "{}"],
        ['{"error": 5} is all the app shows'],
        ["[Update] it broke", "[1] see above"],
        ['"Great", they said'],
        ["Hot, fast", "Cold, slow", "Paid 1,000"],
        ["Size S", "Size L", "Vitamin B"],
        ["A fat O", "It came late", "I like the B-side"],
        ["call,text,browse", "It does it all"],
        ["  spaces\u00a0stay ", "so does\u2028this\x0c"],
    ],
)
def test_prose_is_not_taken_for_a_corpus(read, lines):
    assert read("reviews.txt", "\n".join(lines)) == [{"text": line} for line in lines]


@pytest.mark.parametrize(
    ("header", "row", "text_column"), [("", "Hot\n", None), ("", '{"text": "Hot"}\n', None), ("id;a\n", "1;Hot\n", "a")]
)
def test_standard_input_streams_and_stays_open(monkeypatch, header, row, text_column):
    stdin = pipe(monkeypatch, header + row * 100_000)
    records = read_records("-", text_column=text_column)
    assert [record["text"] for record in islice(records, 500)] == ["Hot"] * 500
    records.close()
    assert stdin.tell() < 50_000


def test_endless_line_is_refused_early(monkeypatch):
    stdin = pipe(monkeypatch, "word " * MAX_RECORD_CHARACTERS)
    with pytest.raises(InputError, match=r"standard input, line 1: .* limit"):
        next(read_records("-"))
    assert stdin.tell() < 2 * MAX_RECORD_CHARACTERS


@pytest.mark.parametrize("name", ["a.xml", "a.json"])
def test_document_limit(read, monkeypatch, name):
    monkeypatch.setattr("scd_hf.corpora.limits.MAX_DOCUMENT_BYTES", 5)
    with pytest.raises(InputError, match="larger than the limit"):
        read(name, '["Hot", "Fast"]')


@pytest.mark.parametrize("suffix", ["txt", "json", "csv", "tsv", "xml", "conll", "zip", "xlsx", "parquet", "xls"])
@pytest.mark.parametrize("content", [None, "", " \n\n"])
def test_missing_or_empty_file(tmp_path, write, suffix, content):
    path = tmp_path / f"a.{suffix}" if content is None else write(f"a.{suffix}", content)
    with pytest.raises(InputError, match=rf"\A.*a\.{suffix}: .*\Z"):
        list(read_records(path))


def test_imports_are_light():
    code = "import sys, scd_hf.corpora, scd_hf.corpora.downloads.download; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "transformers", "datasets", "pandas", "pyarrow", "openpyxl"} & set(modules)


@pytest.mark.parametrize("encoding", ["latin1", "ISO-8859-1", "cp1252", "windows-1250", "cp1251", "iso-8859-9"])
def test_every_byte_of_a_named_code_page_is_read(read, encoding):
    [record] = read("a.txt", b"\x93Hot\x94 " + bytes(range(0x80, 0xA0)), encoding=encoding)
    assert record["text"].startswith("“Hot” ") and len(record["text"]) == 6 + 32


def test_a_chinese_encoding_is_read_as_its_superset(read):
    assert read("a.txt", "很差😀".encode("gb18030"), encoding="gb2312") == [{"text": "很差😀"}]


def test_the_control_character_for_a_next_line_ends_no_review(read):
    assert len(read("a.txt", "Hot\x85and loud\nCold")) == 2


def test_a_wrong_encoding_is_not_answered_with_the_advice_to_name_one(read):
    with pytest.raises(InputError, match="line 2: not shift_jis text; give --encoding another name"):
        read("a.txt", b"Hot\n\x81\n", encoding="shift_jis")
