"""A report under an analyst's answers."""

import html
import random
import re

import numpy as np
import pandas as pd
import pytest

from scd_hf import InputError, build_report
from scd_hf.report.checks.corrections_file import corrections_text, read_corrections
from scd_hf.report.checks.estimator import Population, estimate_counts, observe
from scd_hf.report.checks.sampling import card_order
from scd_hf.report.checks.sentences import input_id

SHARES = {"seats": 0.12, "wifi": 0.07, "food": 0.04}


def lounges(count, seed=0, missed_wifi=0.7):
    """Reviews in which the model misses each complaint that says "poor". Also each sentence's place and topic."""
    generator, records, sentences = random.Random(seed), [], []
    for review in range(1, count + 1):
        record = {"text": "", "targets": [], "statements": []}
        for at in range(generator.randint(2, 6)):
            [topic] = generator.choices([*SHARES, ""], [*SHARES.values(), 1 - sum(SHARES.values())])
            word = "poor" if generator.random() < (missed_wifi if topic == "wifi" else 0.2) else "bad"
            text = f"The {topic} was {word} on visit" if topic else "We flew at noon on flight"
            text += f" {seed}{review}x{at}."
            span = {"start": len(record["text"]), "end": len(record["text"] + text)}
            if topic and word == "bad":
                record["statements"].append(span | {"label": "NEG"})
            sentences.append({"review": review, **span, "text": text, "label": "NEG" if topic else "", "topic": topic})
            record["text"] += f"{text} "
        records.append(record)
    return records, sentences


def true_counts(sentences):
    return {topic: len({one["review"] for one in sentences if one["topic"] == topic}) for topic in SHARES}


@pytest.fixture
def checked(tmp_path):
    def run(records, rows, **options):
        (tmp_path / "list.csv").write_text("category\n" + "".join(f"The {topic}\n" for topic in SHARES))
        rows = [{name: str(cell) for name, cell in row.items()} for row in rows]
        rows = [row | {"topic": row["topic"] and f"The {row['topic']}"} for row in rows]
        (tmp_path / "checks.csv").write_text(corrections_text(rows), newline="")
        options = {"categories": tmp_path / "list.csv"} | options
        return build_report(records, corrections=tmp_path / "checks.csv", **options)

    return run


def by_topic(report, column):
    table = report.tables["topics"].set_index("topic")
    return {topic: table.loc[f"The {topic}", column] for topic in SHARES}


def visible(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def sample(sentences, size=200, **more):
    return [one | {"probability": size / len(sentences), **more} for one in random.Random(1).sample(sentences, size)]


def test_a_sample_corrects_the_counts_and_the_ranking(checked, tmp_path):
    records, sentences = lounges(600)
    report, true = checked(records, sample(sentences, 500)), true_counts(sentences)
    counted, low, high = (by_topic(report, name) for name in ("NEG", "estimate_low", "estimate_high"))
    assert all(low[topic] <= true[topic] <= high[topic] for topic in SHARES) and counted["wifi"] < low["wifi"]
    precision, recall = report.checks.finds
    assert precision.value == 1 and recall.low < 0.65 < recall.high < 0.8
    assert report.checks.forecast.later_margin < report.checks.forecast.margin
    report.save(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert report.checks.estimate("topic", "NEG", "The food")["answers"] == sum(
        row["topic"] == "food" for row in sample(sentences, 500)
    )
    assert f"✓&nbsp;{by_topic(report, 'estimate')['seats'] / 600:.0%}" in page and "How far to trust" in page
    assert (tmp_path / "r.checked.csv").read_text("utf-8-sig").startswith("level,label,name,estimate,")
    build_report(records).save(tmp_path / "other.html")
    assert "✓" not in (tmp_path / "other.html").read_text()


def test_no_topic_is_shown_larger_than_all_who_complain(checked, tmp_path):
    records, sentences = lounges(300)
    assert checked(records, sample(sentences)).checks.estimate("all", "NEG", "") is None
    for one in sentences:
        if not one["topic"]:
            one |= {"label": "NEG", "topic": "food"}
    report = checked(records, sample(sentences, 100))
    food = report.checks.estimate("topic", "NEG", "The food")["estimate"]
    assert (
        report.tables["statements"]["review"].nunique() < food == report.checks.estimate("all", "NEG", "")["estimate"]
    )
    report.save(tmp_path / "r.html")
    assert f"✓ {food / 300:.0%} of the reviews complain" in visible((tmp_path / "r.html").read_text())


def test_a_checked_page_has_one_number_in_a_cell_and_its_bars_and_order_follow_it(checked, tmp_path):
    records, sentences = lounges(600, missed_wifi=0.9)
    report = checked(records, sample(sentences, 300))
    counted, estimates = by_topic(report, "NEG"), by_topic(report, "estimate")
    assert counted["wifi"] < counted["food"] and estimates["wifi"] > estimates["food"]
    report.save(tmp_path / "r.html")
    brief = (tmp_path / "r.html").read_text().partition('id="first"')[2].partition("</tbody>")[0]
    cells = re.findall(r'<td class="count".*?</td>', brief, re.DOTALL)
    for cell, topic in zip(cells, SHARES, strict=False):
        reviews, answers = (
            report.checks.estimate("topic", "NEG", f"The {topic}")[key] for key in ("estimate", "answers")
        )
        assert re.fullmatch(rf"✓ {reviews / 600:.0%} {reviews} reviews [\d.]+–\d+%, {answers} answers", visible(cell))
        assert f"width: {round(100 * reviews / estimates['seats'], 1)}%" in cell
    assert len(cells) >= len(SHARES)


def test_a_topic_without_a_card_gets_no_estimate(checked):
    records, sentences = lounges(300)
    report = checked(records, sample([one for one in sentences if one["topic"] != "food"]))
    estimates = by_topic(report, "estimate")
    assert np.isnan(estimates["food"]) and estimates["seats"] > 0
    assert report.checks.estimate("topic", "NEG", "The food") is None


def test_to_check_every_sentence_gives_the_exact_counts(checked):
    records, sentences = lounges(40)
    report = checked(records, sample(sentences, len(sentences)))
    for column in ("NEG", "estimate", "estimate_low", "estimate_high"):
        assert by_topic(report, column) == true_counts(sentences)


@pytest.mark.parametrize("is_ours", [True, False])
@pytest.mark.parametrize("has_grown", [True, False])
def test_an_old_sample_corrects_no_count(is_ours, has_grown, checked, tmp_path):
    (old, sentences), (new, _) = lounges(150), lounges(100, seed=7)
    source = input_id(enumerate((record["text"] for record in old), 1)) if is_ours else ""
    rows = sample(sentences, 100, input=source)
    assert not checked(old, rows).checks.fault
    report = checked(old + new if has_grown else new, rows)
    assert "other reviews" in report.checks.fault and "estimate" not in report.tables["topics"]
    assert report.checks.answered == 100 * has_grown
    report.save(tmp_path / "r.html")
    assert "The counts are not corrected" in (page := (tmp_path / "r.html").read_text()) and "✓" not in page


def test_a_sample_that_cannot_show_the_misses_corrects_nothing(checked):
    records, sentences = lounges(300)
    found = [one for one in sentences if " bad " in one["text"]]
    assert "passed over" in checked(records, sample(found, 60)).checks.fault
    assert "it takes 30" in checked(records, sample(sentences, 29)).checks.fault
    without_topics = checked(records, [row | {"topic": ""} for row in sample(sentences)])
    assert "checked" not in without_topics.tables and without_topics.checks.finds.recall.high < 0.9


@pytest.mark.parametrize("keys", [(), ("review",), ("review", "start", "end")])
def test_each_answer_is_obeyed_however_its_place_is_given(keys, checked):
    text = "The seats were bad, and <b>so</b> it goes. The food was bad. We paid, and the wifi never connected. Fine."

    def span(words):
        return {"start": text.index(words), "end": text.index(words) + len(words)}

    found = [span(words) | {"label": "NEG"} for words in ("The seats were bad", "The food was bad")]
    answers = [
        (span("The seats were bad, and <b>so</b> it goes."), "the seats were bad, and so it goes", "POS", "wifi"),
        (span("The food was bad"), "The food was bad", "", ""),
        (span("the wifi never connected"), "the wifi never connected", "NEG", "wifi"),
        (span("Fine."), "Fine.", "POS", "seats"),
    ]
    rows = [
        {"text": words, "label": label, "topic": topic} | {key: (place | {"review": 1})[key] for key in keys}
        for place, words, label, topic in answers
    ]
    table = checked([{"text": text, "targets": [], "statements": found}], rows).tables["statements"]
    assert table[["text", "label", "topic"]].to_numpy().tolist() == [
        ["The seats were bad", "POS", "The wifi"],
        ["the wifi never connected", "NEG", "The wifi"],
        ["Fine.", "POS", "The seats"],
    ]


def test_last_months_answer_is_not_found_inside_another_review_of_its_number(checked, said):
    row = {"text": "Great", "label": "POS", "topic": "food", "review": 1, "start": 0, "end": 5}
    table = checked([said("The wifi was not great")], [row]).tables["statements"]
    assert table[["label", "topic"]].to_numpy().tolist() == [["NEG", "The wifi"]]


def test_an_answer_wins_over_the_topic_of_a_target(checked, review):
    records = [review(f"The [seats] were {{{word}}}.") for word in ("hard", "torn")]
    report = checked(records, [{"text": "The seats were torn", "label": "NEG", "topic": "decor"}], categories=None)
    assert report.tables["statements"]["topic"].tolist()[1] == "The decor" != report.tables["statements"]["topic"][0]


def estimates_of_a_draw(reviews, truth, placed, cards, seed):
    findings, sentences = np.nonzero(placed)
    counted = pd.DataFrame({"sentence": sentences, "review": reviews[sentences], "topic": findings.astype(str)})
    order, chances = card_order(np.ones(len(reviews), bool), counted.assign(label="NEG", problem=""), seed)
    is_drawn = np.isin(np.arange(len(reviews)), order[:cards])
    population = Population(reviews, ~is_drawn, is_drawn / chances)
    pairs = zip(placed, np.where(is_drawn, truth, placed), strict=True)
    return estimate_counts([observe(population, before, after, placed.any(0)) for before, after in pairs])


def reviews_of_five_sentences(repeats, recall):
    """Some of a review's sentences repeat the one before, and the model is wrong in both directions."""
    generator, reviews = np.random.default_rng(0), np.repeat(np.arange(1000), 5)
    rates = np.array([[0.08], [0.06], [0.04], [0.03], [0.02]])
    truth = generator.random((len(rates), len(reviews))) < rates
    is_repeat = (generator.random(len(reviews)) < repeats) & (np.diff(reviews, prepend=-1) == 0)
    truth = np.where(is_repeat, np.roll(truth, 1, 1), truth)
    false_alarms = np.where(truth.any(0), 1.0, 0.05) * rates
    return reviews, truth, generator.random(truth.shape) < np.where(truth, recall, false_alarms)


def in_reviews(flags):
    return flags.reshape(len(flags), -1, 5).any(2).sum(1)


@pytest.mark.parametrize("repeats", [0, 0.3])
def test_the_estimates_are_nearer_to_the_truth_and_their_intervals_cover_it(repeats):
    reviews, truth, placed = reviews_of_five_sentences(repeats, recall=0.45)
    table = pd.concat(estimates_of_a_draw(reviews, truth, placed, 300, seed) for seed in range(30))
    true = in_reviews(truth)[table.index]
    assert ((table["estimate_low"] <= true) & (true <= table["estimate_high"])).mean() >= 0.93
    assert abs(table["estimate"] - true).mean() < 2 / 3 * abs(in_reviews(placed) - in_reviews(truth)).mean()


def test_a_small_sample_leaves_good_counts_nearly_alone():
    reviews, truth, placed = reviews_of_five_sentences(0.3, recall=0.75)
    table = pd.concat(estimates_of_a_draw(reviews, truth, placed, 30, seed) for seed in range(30))
    assert (abs(table["estimate"] / in_reviews(placed)[table.index] - 1)).median() < 0.05


def test_the_cards_go_to_the_leading_topics_each_as_often_as_its_chance_says():
    topics = np.repeat([f"topic {number}" for number in range(20)], range(40, 20, -1))
    sentences = np.arange(len(topics))
    counted = pd.DataFrame({"sentence": sentences, "review": sentences, "label": "NEG", "topic": topics, "problem": ""})
    draws = [card_order(np.arange(2001) < 2000, counted, seed) for seed in range(100)]
    for order, _ in draws:
        assert sorted(order) == list(range(2000))
        cards = counted["topic"].reindex(order[:64]).value_counts()
        assert all(cards[f"topic {number}"] >= 1 for number in range(10))
    edges = [0, 40, 355, len(topics)]
    drawn = np.bincount(np.digitize([order[:20] for order, _ in draws], edges[1:]).ravel()) / (20 * len(draws))
    assert drawn == pytest.approx(np.add.reduceat(draws[0][1], edges), abs=0.01) and drawn[:2].sum() > 0.45


@pytest.mark.parametrize(
    "content",
    [
        b"text,label,topic,review,probability\nCaf\xc3\xa9 shut,NEG,Hours,1200,0.05\nHi,,,,\n",
        b"Checks\r\n\r\n Text ;LABEL;Category;Review;Probability\r\n"
        b"Caf\xc3\xa9  shut;negative;Hours ;1.200;0,05\r\n;;;;\r\nHi;neutral\r\n",
        "text\tlabel\ttopic\treview\tprobability\nCafé shut\tcomplaint\tHours\t1200.0\t5%\nHi\tnone\t\t\t\n".encode(
            "utf-16"
        ),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(content, tmp_path):
    (tmp_path / "checks.csv").write_bytes(content)
    assert [
        {name: cell for name, cell in row.items() if cell} for row in read_corrections(tmp_path / "checks.csv")
    ] == [
        {"text": "Café shut", "label": "NEG", "topic": "Hours", "review": "1200", "probability": "0.05"},
        {"text": "Hi"},
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sentence,label,topic\nSlow,NEG,Speed", "needs a header row"),
        ("text,topic\nSlow,Speed", "needs a header row"),
        ("text,label,topic\nSlow,bad,Speed", "'Slow' has the label 'bad'"),
        ("text,label,topic\n,NEG,Speed", "has no text"),
        ("text,label,topic,probability\nSlow,NEG,Speed,5", "above 0 and at most 1"),
        ("text,label,topic,review\nSlow,NEG,Speed,first", "whole number"),
        ("text,label,topic,scd-hf corrections 2\nSlow,NEG,Speed,", "upgrade scd-hf"),
    ],
)
def test_a_faulty_sheet_is_refused_in_one_line(content, message, tmp_path):
    (tmp_path / "checks.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_corrections(tmp_path / "checks.csv")


def test_the_report_never_replaces_the_answers(command, said, tmp_path):
    (tmp_path / "r.checked.csv").write_text("text,label,topic\nSlow,NEG,Speed\n")
    code, errors = command([said("The wifi was bad")], "--corrections", tmp_path / "r.checked.csv")
    assert code == 1 and "its corrections file" in errors


def test_every_estimate_has_its_interval_and_counted_shares_say_that_they_are(checked, tmp_path):
    records, sentences = lounges(300)
    records = [record | {"shop": "AB"[at % 2], "day": f"202{at % 3}-05-05"} for at, record in enumerate(records)]
    report = checked(records, sample(sentences), group_by="shop", date_column="day")
    report.save(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    seats = report.checks.estimate("topic", "NEG", "The seats")
    expected = "✓ {estimate} ({estimate_low}–{estimate_high}, {answers} answers)".format(**seats)
    assert expected in visible(page.partition('id="topics"')[2])
    assert not re.search(r"\(\d+ answers?\)", visible(page))
    for part in ("where", "when", "compare"):
        assert "as counted" in page.partition(f'id="{part}"')[2].partition("</section>")[0]
    # Where and since when stay on the first sheet.
    assert page.index('id="answers"') < page.index('id="checked"')
