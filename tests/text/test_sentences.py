import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scd_hf.text import sentences
from scd_hf.text.sentences import split_sentences

PIECES = [*".!?。！\"'()\n\r\t \xa0\u0301\u200d\x1c😀好é2", "word", "Word", "isn't", "Dr.", "\n\n", ". ", "- "]
texts = st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=40).map("".join))


def split(text):
    return [text[start:end] for start, end in split_sentences(text)]


@pytest.mark.parametrize(
    "marked",
    [
        "A sturdy USB key.|Smooth edges will not scuff.",
        "The 2.5mm jack is from amazon.com, or Amazon.Com, and runs ASP.NET well.",
        "Dr. Smith likes it, e.g. the keys.| I don't.| It's loud.",
        'The 15" screen is good.| The keys are bad.| The 17" one is big.',
        'He said "it is fine."| It is not (really.)| Avoid it.',
        "the food is good .| the wine is not !| why ?| who knows",
        "El Sr. García vino.|Muy bien.| ¿Qué tal?| ¡Genial!",
        "电池很好。|屏幕不好！|「とても良い。」|また買います。",
        "Café 👨‍👩‍👧 é\u0301 good.|\xa0 Next 😀 one! 😀|\n\nLast",
        "Pros: battery|\nCons: a screen that is\nhard to read",
        "Das Gerät ist gut, z.B. der Akku bzw. die Tasten.| Am 3. Mai kam es inkl. Kabel.| Alles ok.| Top.",
        "La Sra. Gómez es muy amable y todo está bien.| Son aprox. 20 euros.",
        "Le repas de M. Dupont est très bon.| Mme. Blanc aussi.",
        "Это очень хорошо, т.е. отлично.| На ул. Ленина тоже.",
        "Είναι καλό;| Ναι είναι.",
        "We ate at La Casa del Sol on the 3.| May I say it was fine.",
    ],
)
def test_cuts_at_the_bars(marked):
    assert split(marked.replace("|", "")) == [sentence.strip() for sentence in marked.split("|")]


@pytest.mark.parametrize("space", [chr(code) for code in range(0x80, 0x3001) if chr(code).isspace()], ids=ascii)
def test_a_lone_capital_before_any_space_and_a_full_stop(space):
    assert split(f"I take vitamin C{space}. It works well.")[-1].endswith("It works well.")


@pytest.mark.parametrize("number", ["0161\n4960 123", "06. 39. 98. 12. 34", "555\r\n0188"])
def test_no_sentence_ends_inside_a_phone_number(number):
    assert split(f"Ring {number} now. Or write.") == [f"Ring {number} now.", "Or write."]


@pytest.mark.parametrize("text", ["", " \n\n\xa0\t"])
def test_blank_text_has_no_sentences(text):
    assert split_sentences(text) == []


@given(texts)
@settings(max_examples=200, derandomize=True, deadline=None, database=None)
def test_ranges_cover_the_text_once_and_keep_words_whole(text):
    ranges = split_sentences(text)
    edges = [edge for span in ranges for edge in span]
    assert edges == sorted(edges)
    assert all(sentence and sentence == sentence.strip() for sentence in split(text))
    assert "".join("".join(split(text)).split()) == "".join(text.split())
    for start, _ in ranges[1:]:
        assert not text[start - 1 : start + 1].isalnum()
        assert text[start - 2 : start + 1] != "n't"


@pytest.mark.parametrize("sentence", ["电池很好。", "Dr. Smith's 2.5mm café key works."])
def test_long_text_is_read_in_windows_without_seams(sentence, monkeypatch):
    lengths = []
    boundaries = sentences.get_sentence_boundaries

    def measured(language, text):
        lengths.append(len(text))
        return boundaries(language, text)

    monkeypatch.setattr(sentences, "get_sentence_boundaries", measured)
    assert split(sentence * 1500) == [sentence] * 1500
    assert max(lengths) <= sentences.WINDOW + 2 * sentences.CONTEXT
