import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scd_hf.corpora import read_records
from scd_hf.text.language import detect_language, language_name, main_language, tell_languages

ENGLISH = "The room was clean and the staff were kind."


def languages(*texts):
    return list(tell_languages({"text": text} for text in texts))


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("La habitación estaba sucia", "es"),
        ("DAS ESSEN WAR LEIDER KALT", "de"),
        ("<p class='review-body'>La colazione era molto buona.</p>", "it"),
        ("Kargo çok geç geldi, kutu ezilmişti.", "tr"),
        ("Очень плохо", "ru"),
        ("电池很好", "zh"),
        ("這個電池很耐用", "zh"),
        ("とても良い", "ja"),
        ("השירות היה איטי מאוד", "he"),
    ],
)
def test_a_review_is_told_alone_and_among_english_ones(text, language):
    assert languages(text) == [language] and languages(ENGLISH, text, ENGLISH) == ["en", language, "en"]


@pytest.mark.parametrize("text", ["", "ok", "Top", "5/5", "⭐️⭐️⭐️⭐️⭐️", "Fast claim payouts", "Café Olé"])
def test_a_short_text_goes_with_the_main_language(text):
    french = "Le personnel était vraiment très aimable avec nous."
    assert languages(text) == ["en"] and languages(text, french, french, ENGLISH)[0] == "fr"


def test_short_answers_together_tell_their_language():
    answers = ["Zu teuer", "Sehr freundlich", "Lange Wartezeit", "Alles gut", "Schlechte Beratung", ENGLISH]
    assert languages(*answers) == ["de"] * 5 + ["en"] and main_language(answers) == "de"


def test_languages_have_names():
    assert list(map(language_name, ["de", "zh", "he", "en", "?"])) == ["German", "Chinese", "Hebrew", "English", "?"]


@given(st.text(st.characters()), st.sampled_from(["en", "zh", "he", "jv", "haw"]))
@settings(max_examples=200, derandomize=True, deadline=None, database=None)
def test_any_text_gets_a_known_language_or_none(text, expected):
    language = detect_language(f"{text} das war nicht gut", expected)
    assert language is None or language_name(language) != language


def test_an_english_export_is_all_english(shared_data):
    reviews = read_records(shared_data / "exports" / "skytrax_lounge.csv", text_column="content")
    assert set(tell_languages(reviews)) == {"en"}
