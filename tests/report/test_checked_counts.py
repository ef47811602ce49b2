"""A report under an analyst's answers."""

import random

import numpy as np
import pytest

from scd_hf import InputError, build_report
from scd_hf.benchmark.checked_corpora import Corpus, Opinion
from scd_hf.benchmark.checked_counts import Simulation
from scd_hf.problems import Category, Codebook
from scd_hf.report.checks.corrections_file import corrections_text, read_corrections
from scd_hf.report.checks.estimator import Checked, draw_counts, interval, strata_of
from scd_hf.report.checks.sampling import card_order
from scd_hf.report.checks.sentences import input_id

SHARES = {"seats": 0.12, "wifi": 0.07, "food": 0.04}


def lounges(count, seed=0):
    """Reviews in which the model misses each complaint that says "poor". Also each sentence's place and topic."""
    generator, records, sentences = random.Random(seed), [], []
    for review in range(1, count + 1):
        record = {"text": "", "targets": [], "statements": []}
        for at in range(generator.randint(2, 6)):
            [topic] = generator.choices([*SHARES, ""], [*SHARES.values(), 1 - sum(SHARES.values())])
            word = "poor" if generator.random() < (0.7 if topic == "wifi" else 0.2) else "bad"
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


def sample(sentences, size=200, **more):
    return [one | {"probability": size / len(sentences), **more} for one in random.Random(1).sample(sentences, size)]


def test_a_sample_corrects_the_counts_and_the_ranking(checked, tmp_path):
    records, sentences = lounges(600)
    report, true = checked(records, sample(sentences, 500)), true_counts(sentences)
    counted, low, high = (by_topic(report, name) for name in ("NEG", "estimate_low", "estimate_high"))
    assert all(low[topic] <= true[topic] <= high[topic] for topic in SHARES) and counted["wifi"] < low["wifi"]
    precision, recall = report.checks.finds
    assert precision.value == 1 and recall.low < 0.65 < recall.high < 0.8  # In sample, the model would miss nothing.
    assert report.checks.later_margin < report.checks.margin
    report.save(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert f"✓&nbsp;{by_topic(report, 'estimate')['seats'] / 600:.0%}" in page and "How far to trust" in page
    assert (tmp_path / "r.checked.csv").read_text("utf-8-sig").startswith("level,label,name,estimate,")
    build_report(records).save(tmp_path / "other.html")
    assert "✓" not in (tmp_path / "other.html").read_text()


def test_a_new_name_leaves_the_other_counts_corrected_and_an_old_name_does_not(checked):
    records, sentences = lounges(300)
    rows = sample([one for one in sentences if one["topic"] != "food"])
    missed = next(row for row in rows if " poor " in row["text"])
    estimates = by_topic(
        checked(records, [row | {"topic": "noise"} if row is missed else row for row in rows]), "estimate"
    )
    assert all(estimate > 0 for estimate in estimates.values())  # Also of the food, which no answer names.
    rows = [row | {"topic": row["topic"].replace("seats", "benches")} for row in rows]
    estimates = by_topic(checked(records, rows), "estimate")
    assert np.isnan(estimates["seats"]) and estimates["food"] > 0


def test_to_check_every_sentence_gives_the_exact_counts(checked):
    records, sentences = lounges(40)
    report = checked(records, sample(sentences, len(sentences)))
    for column in ("NEG", "estimate", "estimate_low", "estimate_high"):
        assert by_topic(report, column) == true_counts(sentences)


@pytest.mark.parametrize("is_ours", [True, False])
@pytest.mark.parametrize("has_grown", [True, False])
def test_an_old_sample_teaches_but_corrects_no_count(is_ours, has_grown, checked, tmp_path):
    (old, sentences), (new, _) = lounges(150), lounges(100, seed=7)
    source = input_id(enumerate((record["text"] for record in old), 1)) if is_ours else ""
    rows = sample(sentences, 100, input=source)
    assert not checked(old, rows).checks.fault
    report = checked(old + new if has_grown else new, rows)
    assert "other reviews" in report.checks.fault and "estimate" not in report.tables["topics"]
    assert report.checks.sentences_here == 100 * has_grown
    report.save(tmp_path / "r.html")
    assert "The counts are not corrected" in (page := (tmp_path / "r.html").read_text()) and "✓" not in page


def test_a_sample_that_cannot_show_the_misses_corrects_nothing(checked):
    records, sentences = lounges(300)
    found = [one for one in sentences if " bad " in one["text"]]
    assert "passed over" in checked(records, sample(found, 60)).checks.fault
    assert "it takes 30" in checked(records, sample(sentences, 29)).checks.fault
    without_topics = checked(records, [row | {"topic": ""} for row in sample(sentences)])
    assert "checked" not in without_topics.tables and without_topics.checks.finds[1].high < 0.9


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
    assert report.tables["statements"]["topic"].tolist() == ["seats", "The decor"]


@pytest.mark.parametrize(("draws", "learns"), [(60, False), (5, True)])
def test_the_intervals_cover_and_beat_those_without_the_model(draws, learns, toy_encoder):
    records, sentences = lounges(300)
    opinions = [[] for _ in records]
    for one in filter(lambda one: one["label"], sentences):
        opinions[one["review"] - 1].append(Opinion(one["start"], "NEG", f"The {one['topic']}"))
    corpus = Corpus([], opinions, Codebook(tuple(Category(f"The {topic}") for topic in SHARES)))
    scores = Simulation(corpus, records, toy_encoder).scores(draws, 150, learns)
    assert scores["covers"] >= 0.9 > scores["unchecked covers"] and scores["width"] < scores["width without the model"]


@pytest.mark.parametrize("repeats", [0, 0.3])
def test_the_estimator_counts_reviews_and_not_sentences(repeats):
    """Some of a review's sentences repeat the one before, and the model is wrong in both directions."""
    generator, reviews = np.random.default_rng(0), np.repeat(np.arange(4000), 5)
    truth = generator.random((4, len(reviews))) < np.array([[0.15], [0.08], [0.04], [0.02]])
    truth = np.where(
        (generator.random(len(reviews)) < repeats) & (np.diff(reviews, prepend=-1) == 0), np.roll(truth, 1, 1), truth
    )
    placed = generator.random(truth.shape) < np.where(truth, 0.65, 0.01)
    strata, true = strata_of(reviews, placed, placed.any(0)), truth.reshape(4, -1, 5).any(2).sum(1)
    points = [(sentence, "NEG", str(finding), "") for finding, sentence in np.argwhere(placed)]
    covered = []
    for seed in range(50):
        order, chances = card_order(len(reviews), points, seed)
        drawn = order[:300]
        weights = np.divide(1, chances[drawn], np.zeros(300), where=chances[drawn] > 0)
        _, low, high = interval(
            draw_counts(reviews, strata, Checked(drawn, weights, truth[:, drawn], strata[:, drawn]))
        )
        covered.append((low <= true) & (true <= high))
    assert np.mean(covered) >= 0.93 and (high < truth.sum(1))[0]


def test_each_sentence_comes_once_and_as_often_as_its_chance_says():
    points = [(sentence, "NEG" if sentence < 10 else "POS", "a", "") for sentence in range(30)]
    draws = [card_order(100, points, seed) for seed in range(1500)]
    assert all(sorted(order) == list(range(100)) and chances[order[4]] == 0 for order, chances in draws)
    drawn = np.bincount(np.digitize([order[0] for order, _ in draws], [10, 30])) / len(draws)
    assert drawn == pytest.approx(np.add.reduceat(draws[0][1], [0, 10, 30]), abs=0.04)


@pytest.mark.parametrize(
    "content",
    [
        b"text,label,topic,review,probability\nCaf\xc3\xa9 shut,NEG,Hours,1200,0.05\nHi,,,,\n",
        b"Checks\r\n\r\n Text ;LABEL;Category;Review;Probability\r\n"
        b"Caf\xe9  shut;negative;Hours ;1.200;0,05\r\n;;;;\r\nHi;neutral\r\n",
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
