import json
import re

import pytest

from scd_hf.report import quotes


def stored(page):
    return json.loads(re.search(r'id="sentences">(.*?)</script>', page)[1])


def sentences(page):
    return ["".join(text for text, _ in pieces) for _, _, *pieces in stored(page)["quotes"].values()]


@pytest.mark.parametrize(
    ("marked", "columns", "quoted"),
    [
        ("I 😀 it.The [screen] is {good}. Buy it.", {}, "The screen is good."),
        ("Wow! The [screen] is good.", {"is_sentence": True}, "Wow! The screen is good."),
        ("First. I use [Yahoo! Mail] daily. Last.", {}, "I use Yahoo! Mail daily."),
        ("Hi<br />The <b>[screen]</b> is &#34;big&#34; &amp; dim", {}, 'The screen is "big" & dim'),
    ],
)
def test_a_quote_is_the_sentence_alone(review, save, marked, columns, quoted):
    assert sentences(save([review(marked, **columns)])) == [quoted]


def test_a_run_on_sentence_is_shortened_between_words(review, save):
    (sentence,) = sentences(save([review("blather " * 500 + "[screen]" + " blather" * 500)]))
    assert re.fullmatch("…(blather )+screen( blather)+…", sentence)
    assert len(sentence) < 2 * quotes.MAX_CONTEXT + 10


def test_leading_quotes_are_confident_and_unlike_each_other(review, save):
    records = [review(f"The [fan] is ever so loud and rattles in room {number}.") for number in range(5)]
    records += [review("My [fan] broke."), *(review(f"Doubtful{number} [fan].", score=0.5) for number in range(20))]
    first, second = re.findall("<blockquote[^>]*>(.*?)</blockquote>", save(records))
    assert "rattles" in first and second == "My <mark>fan</mark> broke."


def test_every_number_keeps_sentences_when_room_is_short(review, save, monkeypatch):
    monkeypatch.setattr(quotes, "BYTES_FOR_QUOTES", 9000)
    page = save((review(f"The [part{n % 3}] of number {n}.", shop=n % 2) for n in range(300)), group_by="shop")
    data = stored(page)
    assert len(json.dumps(data["quotes"], ensure_ascii=False, separators=",:").encode()) < 9000
    assert {len(mentions) for _, _, mentions in data["lists"]} == set(data["caps"])
    assert all(str(mention) in data["quotes"] for _, _, mentions in data["lists"] for mention in mentions)
    assert data["caps"][1] < quotes.MOST_PER_NUMBER and f"a bar opens up to {data['caps'][1]}." in page
