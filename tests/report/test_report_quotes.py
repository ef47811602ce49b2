import json
import re

import pytest

from scd_hf.report import quotes, statements
from scd_hf.text.contacts import mask_contacts


def stored(page):
    return json.loads(re.search(r'id="sentences">(.*?)</script>', page)[1])


def sentences(page):
    return ["".join(quote[:3]) for quote in stored(page)["quotes"].values()]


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
    assert re.fullmatch("…(blather )+screen( blather)+…", sentence) and len(sentence) < 800


def test_a_long_review_is_split_into_sentences_once(review, save, monkeypatch):
    calls, split = [], statements.record_sentences
    monkeypatch.setattr(statements, "record_sentences", lambda record: calls.append(1) or split(record))
    page = save([review(" ".join(f"The [part{number % 40}] is {{bad}}." for number in range(400)))])
    assert len(sentences(page)) == 400 and len(calls) == 1


def test_leading_quotes_are_unlike_each_other(review, save):
    records = [review(f"The [fan] is ever so loud and rattles in room {number}.", "ASP") for number in range(5)]
    page = save([*records, review("My [fan] broke.", "ASP")])
    first, second = re.findall("<blockquote[^>]*>(.*?)</blockquote>", page)
    assert "rattles" in first and second == "My <mark>fan</mark> broke."


def test_every_number_keeps_sentences_when_room_is_short(review, save, monkeypatch):
    monkeypatch.setattr(quotes, "MAX_BYTES", 9000)
    page = save((review(f"The [part{n % 3}] of number {n}.", shop=n % 2) for n in range(300)), group_by="shop")
    data = stored(page)
    assert len(json.dumps(data["quotes"], ensure_ascii=False, separators=",:").encode()) < 9000
    assert {len(spans) for _, _, spans in data["lists"]} == set(data["caps"])
    assert all(str(span) in data["quotes"] for _, _, spans in data["lists"] for span in spans)
    assert data["caps"][1] < quotes.MAX_PER_NUMBER and f"a bar opens up to {data['caps'][1]}." in page


@pytest.mark.parametrize(
    "contact",
    [
        *("ann.o'lee+x@mail.example.org", "303-555-0188", "+44 (0)20 7946 0018", "06.39.98.12.34", "(303) 555 0188"),
        *("5500 0000 0000 0004", "QT55120987", "#48213", "DE44 5001 0517 5407 3249 31"),
    ],
)
def test_contacts_are_masked_wherever_the_page_quotes_them(said, review, save, table, tmp_path, contact):
    assert mask_contacts(f"Try {contact}, please") == f"Try {'•' * len(contact)}, please"
    record = said(f"The fan at {contact} rattles", signals=[("HARM", f"Ring {contact}")])
    page = save([record, review(f"Nobody answers [{contact}] today")])
    assert contact[-5:] not in page + (tmp_path / "r.categories.csv").read_text() and "•••• rattles" in page
    assert contact in table("r.statements.csv")[0]["text"]


@pytest.mark.parametrize(
    ("text", "statement", "target", "secret"),
    [
        ("the address zorbquux@example.org never works", "never works", "zorbquux", "zorbquux"),
        ("the line 07731 773277 never answers", "never answers", "773277", "773277"),
        ("card 5599, 7731, 7732, 7733 " + "and " * 45 + "the box was crushed", "the box was crushed", "box", "7733"),
        ("箱子坏了" + "很" * 194 + "13812345678", "箱子坏了", "箱子", "138123"),
    ],
    ids=["target in an address", "target in a number", "cut before", "cut after"],
)
def test_no_part_of_a_contact_reaches_the_page(save, tmp_path, text, statement, target, secret):
    def span(words):
        start = text.index(words)
        return {"start": start, "end": start + len(words), "text": words, "label": "NEG", "score": 0.9}

    spans = {"statements": [span(statement)], "targets": [span(target)]}
    page = save([{"text": text, **spans}])
    assert secret not in page + (tmp_path / "r.grouping.csv").read_text()


def test_dates_and_amounts_are_no_contacts():
    text = (
        "From 2019-2020 to 2024-01-05 10:30 or 05.01.2024, I paid $1,250,000, 15000 and 120.50 - 180.75 for 10000mAh."
    )
    assert mask_contacts(text) == text
