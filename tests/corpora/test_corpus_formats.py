import zipfile

import pytest

from scd_hf.corpora import read_records
from scd_hf.errors import InputError


def test_word_tag_run_is_one_target(read):
    records = read("a.txt", "The key caps, x=y.####The=O key=T-NEG caps=T-NEG ,=O x=y=O .=O\n")
    target = {"start": 4, "end": 12, "text": "key caps", "label": "ASP"}
    assert records == [{"text": "The key caps , x=y .", "targets": [target], "is_sentence": True}]


def test_word_tag_run_that_changes_polarity_takes_the_first(read, marked, caplog):
    assert marked(read("a.txt", "key caps####key=T-NEG caps=T-POS", polarity=True)) == [[("key caps", "NEG")]]
    assert "1 from the first word" in caplog.text


def test_word_tag_with_hashes_beside_the_separator(read):
    records = read("a.txt", "#1 fan#####1=O fan=T-POS\nfan #####fan=T-POS #=O\n")
    assert [record["text"] for record in records] == ["#1 fan", "fan #"]


@pytest.mark.parametrize("line", ["no tags here", "a fan####a=O fan", "a fan####a=O fan=POS", "a fan####"])
def test_word_tag_malformed_line_is_an_error(read, line):
    with pytest.raises(InputError, match=r"a\.txt, line 1"):
        read("a.txt", f"{line}\nok####ok=O\n")


SEMEVAL = """<Reviews><Review><sentences>
<sentence><text> Tea &amp; cake, cold soup</text><Opinions>
  <Opinion target="soup" polarity="negative" from="18" to="22"/>
  <Opinion target="cold soup" polarity="conflict" from="13" to="22"/>
  <Opinion target="tea" polarity="positive" from="1" to="4"/>
  <Opinion target="Tea" polarity="negative" from="1" to="4"/>
  <Opinion target="NULL" polarity="positive" from="7" to="11"/>
  <Opinion target="jam" polarity="positive" from="30" to="33"/>
</Opinions></sentence>
<sentence><text>We left.</text></sentence>
</sentences></Review></Reviews>"""


def test_semeval_offsets_polarity_and_account(read, marked, caplog):
    records = read("test.xml.gold", SEMEVAL, polarity=True)
    assert records[0]["text"] == " Tea & cake, cold soup"
    assert marked(records) == [[("Tea", "NEU"), ("cold soup", "NEU"), ("soup", "NEG")], []]
    [message] = caplog.messages
    for part in ("1 repeating a span", "1 without usable offsets", "2 NEU for conflict"):
        assert part in message


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ('<!DOCTYPE s [<!ENTITY a "aaaa">]><sentences>&a;</sentences>', "entities"),
        ('<!DOCTYPE s [<!ENTITY a SYSTEM "a.xml">]><sentences>&a;</sentences>', "entities"),
        ("<sentences>\n<sentence>", "line 2"),
        ("<feed/>", "no <sentence>"),
        ("<sentences><sentence><text>a <b>fine</b> pan</text></sentence></sentences>", "sentence 1"),
    ],
)
def test_bad_xml(read, document, cause):
    with pytest.raises(InputError, match=cause):
        read("a.xml", document)


def test_hu_liu(read, marked, caplog):
    lines = [
        "*****",
        "[t]a title",
        "lid[+2], Spout[-1][u],size[+1]##A solid lid, but the spout drips on the lid.",
        "##I use it daily ## or so.",
        "handle[+}##The handle is fine.",
    ]
    records = read("kettle.txt", "\n".join(lines), polarity=True)
    assert marked(records) == [[("lid", "POS"), ("spout", "NEG")], [], []]
    assert records[0]["targets"][0]["start"] == 8
    assert records[1]["text"] == "I use it daily ## or so."
    assert "1 not literally in the sentence, 1 with a broken score" in caplog.text


@pytest.mark.parametrize(
    "tags",
    [
        "B-ORG I-ORG B-ORG O B-LOC",
        "I-ORG I-ORG B-ORG O I-LOC",
        "B-ORG E-ORG S-ORG O S-LOC",
        "B-ORG L-ORG U-ORG O U-LOC",
    ],
)
@pytest.mark.parametrize(
    ("name", "row"), [("a.txt", "{1} NN {2}"), ("a.tsv", "{1}\t{2}"), ("a.conll", "{0}\t{1}\t{2}"), ("a", "{1} {2}")]
)
def test_conll_schemes_and_layouts(read, marked, tags, name, row):
    words = ["Blue", "Kettle", "Teaco", "#", "Leeds"]
    lines = [row.format(number, *pair) for number, pair in enumerate(zip(words, tags.split(), strict=True), 1)]
    records = read(name, "\n".join(["# id = 1", *lines, "", "", row.format(1, "Bye", "O")]))
    assert [record["text"] for record in records] == ["Blue Kettle Teaco # Leeds", "Bye"]
    assert marked(records) == [[("Blue Kettle", "ORG"), ("Teaco", "ORG"), ("Leeds", "LOC")], []]


def test_conll_document_starts_are_not_sentences(read, marked):
    assert marked(read("a.txt", "-DOCSTART- -X- -X- O\n\nLeeds NNP B-NP B-LOC\n")) == [[("Leeds", "LOC")]]


def test_conll_token_without_a_tag_is_an_error(read):
    with pytest.raises(InputError, match="line 3"):
        read("a.txt", "The O\nlid B-ASP\nleaks\n. O\n")


WORDS = ["##", "url", "The", "help", "desk", "at", "B&Q", "rocks", "So", "does", "it"]
MMAX2 = {
    "shop/basedata/r1_words.xml": '<!DOCTYPE words SYSTEM "words.dtd"><words>{}</words>'.format(
        "".join(f'<word id="word_{number}">{word}</word>' for number, word in enumerate(WORDS, 1))
    ),
    "shop/markables/r1_SentenceOpinionAnalysisResult_level.xml": """<markables xmlns="sentences">
        <markable span="word_9..word_14"/><markable span="word_1..word_2"/><markable span="word_3..word_8"/>
        </markables>""",
    "shop/markables/r1_OpinionExpression_level.xml": """<markables xmlns="opinions">
        <markable id="m1" span="word_4,word_5" annotation_type="target"/>
        <markable id="m2" span="word_8" annotation_type="opinionexpression" polarity="positive" opiniontarget="m1;m9"/>
        <markable id="m3" span="word_11" annotation_type="target"/>
        <markable id="m4" span="word_7" annotation_type="polar_target"/>
        </markables>""",
}


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_mmax2_zip_and_folder(tmp_path, marked):
    path = zipped(tmp_path / "corpus.ZIP", MMAX2)
    records = list(read_records(path, polarity=True))
    assert [record["text"] for record in records] == ["The help desk at B&Q rocks", "So does it"]
    assert marked(records) == [[("help desk", "POS")], [("it", "NEU")]]
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path / "folder")
    assert list(read_records(tmp_path / "folder/shop", polarity=True)) == records


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
@pytest.mark.parametrize("member", ["../a.xml", "/a.xml", "shop/../../a.xml", "..\\a.xml", "C:/a.xml"])
def test_archive_paths_may_not_leave_the_folder(tmp_path, name, member):
    with pytest.raises(InputError, match="leaves the archive's folder"):
        list(read_records(zipped(tmp_path / name, {**MMAX2, member: ""})))


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_ARCHIVE_MEMBERS", "MAX_RECORD_CHARACTERS"])
def test_archive_limits(tmp_path, monkeypatch, name, limit):
    monkeypatch.setattr(f"scd_hf.corpora.files.archives.{limit}", 3)
    with pytest.raises(InputError, match="the limit"):
        list(read_records(zipped(tmp_path / name, {**MMAX2, "filler": "a" * 10**6})))


def test_mmax2_review_without_its_markables(tmp_path):
    with pytest.raises(InputError, match=r"r1_OpinionExpression_level\.xml: missing"):
        list(read_records(zipped(tmp_path / "a.zip", dict(list(MMAX2.items())[:2]))))
