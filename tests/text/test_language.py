from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scd_hf.corpora import read_records
from scd_hf.text import language_detector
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


@pytest.mark.parametrize("text", ["Норм", "Супер", "差", "ممتاز"])
def test_one_word_in_another_script_is_not_english(text):
    assert languages(ENGLISH, text, ENGLISH)[1] != "en"


@pytest.mark.parametrize("text", ["", "ok", "Top", "5/5", "⭐️⭐️⭐️⭐️⭐️", "Fast claim payouts", "Café Olé"])
def test_a_short_text_goes_with_the_main_language(text):
    french = "Le personnel était vraiment très aimable avec nous."
    assert languages(text) == ["en"] and languages(text, french, french, ENGLISH)[0] == "fr"


def test_short_answers_together_tell_their_language():
    answers = ["Zu teuer", "Sehr freundlich", "Lange Wartezeit", "Alles gut", "Schlechte Beratung", ENGLISH]
    assert languages(*answers) == ["de"] * 5 + ["en"] and main_language(answers) == "de"


@pytest.mark.parametrize("text", ["Phone ka speaker bilkul theek nahi hai", "Delivery boy bahut rude tha yaar"])
def test_hindi_in_latin_letters_is_hindi(text):
    assert languages(ENGLISH, text, ENGLISH) == ["en", "hi", "en"]


@pytest.mark.parametrize("text", ["The lo mein was cold again", "Das ist mein bestes Gerät", "Hai người đều rất vui"])
def test_a_word_that_is_also_hindi_is_not_enough(text):
    assert detect_language(text) != "hi"


def test_short_sentences_of_twenty_languages_are_told(shared_data):
    """The floors are what CLD2 reaches on the same sentences."""
    shares = []
    for path in (shared_data / "m_absa_train" / "laptop").glob("*/train.txt"):
        texts = [line.partition("####")[0] for line in path.read_text().splitlines()]
        found = [detect_language(text) for text in [text for text in texts if len(text.split()) <= 12][:100]]
        shares.append((found.count(path.parent.name), sum(code not in (None, "en") for code in found)))
    right, not_english = np.mean(shares, axis=0)
    assert len(shares) == 20 and right > 84.6 and not_english > 87.5


def test_short_english_reviews_stay_english(shared_data):
    reviews = read_records(shared_data / "rated" / "google_play_apps.csv", text_column="review_text")
    found = [detect_language(review["text"]) for review in reviews if len(review["text"].split()) <= 12]
    assert len(found) > 3000 and sum(code not in (None, "en") for code in found) <= len(found) / 1000


def test_languages_have_names():
    assert list(map(language_name, ["de", "zh", "he", "en", "?"])) == ["German", "Chinese", "Hebrew", "English", "?"]


@given(st.text(st.characters()), st.sampled_from(["en", "zh", "he", "jv", "sw"]))
@settings(max_examples=200, derandomize=True, deadline=None, database=None)
def test_any_text_gets_a_known_language_or_none(text, expected):
    language = detect_language(f"{text} das war nicht gut", expected)
    assert language is None or language_name(language) != language


def test_an_english_export_is_all_english(shared_data):
    reviews = read_records(shared_data / "exports" / "skytrax_lounge.csv", text_column="content")
    assert set(tell_languages(reviews)) == {"en"}


def test_a_second_pass_over_ten_thousand_reviews_asks_the_detector_nothing():
    texts = [f"the room number {number} was clean" for number in range(10_000)]
    first = list(map(language_detector.likeliest_language, texts))
    with mock.patch.object(language_detector, "_identifier", side_effect=AssertionError):
        assert list(map(language_detector.likeliest_language, texts)) == first
