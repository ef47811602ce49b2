import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scd_hf import TargetExtractor
from scd_hf.text.markup import mask_markup, shown_text
from scd_hf.text.sentences import split_sentences
from scd_hf.text.spans import tags_to_spans, whole_span

PIECES = ["<br />", "<b>", "</p>", "&amp;", "&#39;", "&eacute;", "[b]", "[*]", *"<>&[];. \n", "Lid", "x", "\u0301"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The&nbsp;<B>lid</B> is &#34;ok&#x22;", "The lid is ok"),
        ('<a download href="/x?a=1&b=2">Lid</a><o:p/><!-- ad -->', "Lid"),
        ("[url=http://x.test/a]Lid[/url] [img]x.png[/img][B]ok[/B]", "Lid ok"),
        ("<style>p {color: red}</style>Lid &amp;quot;ok&lt;br /&gt;", "Lid ok"),
        ("isn&#39;t &#39;ok&#39; caf&eacute;", "isn' t ok café"),
    ],
)
def test_markup_becomes_blanks(text, words):
    assert mask_markup(text).split() == words.split()


@pytest.mark.parametrize(
    "text",
    ["a < b, b > c", "<3 it >_<", "a <b and c> d", "<sigh> no", "AT&T; Q&A; R & D", "[I] think it work[s] [sic] [1]"],
)
def test_what_only_looks_like_markup_stays(text):
    assert mask_markup(text) == shown_text(text)[0] == text


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Warm lid<br />slow spout<BR>ok", ["Warm lid", "slow spout", "ok"]),
        ("<ul><li>A <b>tin</b> lid</li><li>Fan</li></ul>", ["A <b>tin</b> lid", "Fan"]),
        ("[list][*]Lid[*]Fan[/list]", ["Lid", "Fan"]),
        ("I don&#39;t. A good caf&eacute;<p>", ["I don&#39;t.", "A good caf&eacute;"]),
        ("<p>&nbsp;</p>", []),
    ],
)
def test_tags_that_break_the_line_end_a_sentence(text, sentences):
    assert [text[start:end] for start, end in split_sentences(text)] == sentences


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
def test_offsets_hold_and_a_sentence_is_masked_alike_when_cut_out(text):
    masked = mask_markup(text)
    assert len(masked) == len(text)
    cut_out = [mask_markup(text[start:end]) for start, end in split_sentences(text)]
    assert "".join("".join(cut_out).split()).replace("'", "") == "".join(masked.split()).replace("'", "")
    shown, origins = shown_text(text)
    assert all(text[start] in (letter, "&") for letter, (start, _) in zip(shown, origins, strict=True))


@pytest.mark.parametrize("word", ["cafe\u0301", "👨‍👩‍👧", "👍🏽", "🇫🇷", "\u1112\u1161\u11ab", "कि", "caf&eacute;"])
def test_a_span_ends_with_the_whole_character(word):
    text, cut = f"A {word} here", 4 if word.startswith("caf") else 1
    assert whole_span(text, 1, 2 + cut) == (2, 2 + len(word))


def test_one_emoji_is_one_target():
    spans = tags_to_spans("👨‍👩 ok", [(0, 1), (2, 3), (4, 6)], ["B-POS", "B-POS", "B-NEG"], [1, 1, 1])
    assert [span["text"] for span in spans] == ["👨‍👩", "ok"]


def test_a_model_finds_the_same_targets_through_markup(checkpoint, laptops):
    sentences = [record["text"] for record in laptops][:12]
    marked_up = "<br />".join(f"[b]&#34;{sentence.replace(' ', '&nbsp;')}&quot;[/b]" for sentence in sentences)
    *plain, marked = TargetExtractor(checkpoint).annotate([*sentences, marked_up])
    expected = [target["text"] for record in plain for target in record["targets"]]
    assert [target["text"].replace("&nbsp;", " ") for target in marked["targets"]] == expected != []
    assert all(marked_up[target["start"] : target["end"]] == target["text"] for target in marked["targets"])


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (r"Warm lid\r\n\r\nslow spout\nok", ["Warm lid", "slow spout", "ok"]),
        (r"It saves to C:\new", [r"It saves to C:\new"]),
        ("<del>Bad. Very bad.</del> Fixed. [s]No[/s] Yes ~~awful~~ n̶o̶ fine", ["Fixed.", "Yes fine"]),
        ("It work[s] well~~ so good~~", ["It work[s] well~~ so good~~"]),
        ("Taste\n☐ Sweet\n☑ Bitter\n☐ Sour. Very.\nGo", ["Taste", "Bitter", "Go"]),
        ("[ ] Fast [x] Slow [ ] Fair<br>Tidy ☒ Dirty ☐", ["Slow", "Tidy"]),
        ("□ Warm lid", ["□ Warm lid"]),
        ("@Tea_Co thanks, write to a@tea.example @ 5", ["thanks, write to a@tea.example @ 5"]),
        ("XXXX lost my XXL coat on XX/XX/2020 at [REDACTED] Road", ["lost my XXL coat on at Road"]),
        ("[9:14] Bo: hi\n(2/3/24, 2:03:11 PM) al: tea\n10:30 was late", ["Bo: hi", "al: tea", "10:30 was late"]),
        ("The tea was coldSHOW LESS", ["The tea was cold", "SHOW LESS"]),
        ("I use WhatsApp all day with a microUSB cable", ["I use WhatsApp all day with a microUSB cable"]),
    ],
)
def test_the_model_reads_only_what_was_said(text, sentences):
    masked = mask_markup(text)
    assert len(masked) == len(text)
    assert [" ".join(masked[start:end].split()) for start, end in split_sentences(text)] == sentences
