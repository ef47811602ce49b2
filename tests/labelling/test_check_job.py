"""The cards that check a report, without a browser."""

import csv

import pytest

from scd_hf import InputError, build_report
from scd_hf.labelling.check_job import CheckJob
from scd_hf.labelling.report_tables import ReportTables
from scd_hf.problems import read_codebook
from scd_hf.report.checks.corrections_file import corrections_text, read_corrections


def open_job(page):
    return CheckJob(ReportTables(page), page.with_name("checks.csv"))


def text_of(card):
    return "".join(part["text"] for part in card["parts"])


def judge(job, card):
    points = card["answer"]
    if "Nobody cleaned" in text_of(card):
        points = [{"start": card["start"], "end": card["end"], "label": "NEG", "topic": "Dirt", "problem": "Dirty"}]
    return job.answer(card["key"], card["version"], points)


def test_answers_reveal_a_problem_that_the_model_never_saw(report_page, lounge_reviews, tmp_path):
    cards = []
    for _ in range(2):  # The second is a new process.
        job = open_job(report_page)
        for _ in range(40):
            judge(job, card := job.next_card())
            cards.append(card)
    assert len({card["key"] for card in cards}) == 80 and job.status()["random"] == 80
    shown = " ".join(card["before"] + text_of(card) + card["after"] for card in cards)
    assert "& it stank" in shown and "<b>" not in shown and "7946" not in shown + job.labels.path.read_text()
    assert cards[-1]["choices"][0] == {"label": "NEG", "topic": "Dirt", "problem": "Dirty"}

    for row in read_corrections(job.labels.path):
        assert row["confirmed_topic"] == ("" if row["topic"] == "Dirt" else row["topic"])

    report = build_report(lounge_reviews, topic_model="none", corrections=job.labels.path)
    dirty = report.tables["problems"].set_index("problem").loc["Dirty"]
    assert dirty["reviews"] == sum("Nobody" in text_of(card) for card in cards) < 30 < dirty["estimate"]
    assert report.tables["checked"]["name"][0] == "Dirt" and report.checks.finds.recall.high < 0.8

    report.save(report_page)
    rows = read_codebook(tmp_path / "r.categories.csv").categories
    assert {("Dirt", ""), ("Dirty", "Dirt")} <= {(row.name, row.topic) for row in rows}
    again = open_job(report_page)
    assert again.status()["answers"] == 80 and again.next_card()["key"] not in {card["key"] for card in cards}
    for _ in range(20):  # The name is on the report's list now, and stays the person's.
        judge(again, again.next_card())
    report = build_report(lounge_reviews, topic_model="none", corrections=job.labels.path)
    assert report.tables["problems"].set_index("problem")["reviews"]["Dirty"] > dirty["reviews"]


@pytest.mark.parametrize("categories", [None, "category\nThe wifi dropping\nThe coffee cold\nKind staff\n"])
def test_cards_that_are_confirmed_leave_the_report_as_it_was(categories, lounge_reviews, tmp_path):
    options = {"topic_model": "none"}
    if categories:
        options["categories"] = tmp_path / "list.csv"
        options["categories"].write_text(categories)
    plain = build_report(lounge_reviews, **options)
    plain.save(tmp_path / "r.html")
    job = open_job(tmp_path / "r.html")
    for _ in range(35):
        card = job.next_card()
        job.answer(card["key"], "", card["answer"])
    checked = build_report(lounge_reviews, corrections=job.labels.path, **options)
    assert checked.tables["statements"].equals(plain.tables["statements"])
    topics = checked.tables["topics"].dropna(subset="estimate")
    assert len(topics) >= 2 and (topics["estimate"] == topics["NEG"]).all()


def test_a_sentence_without_words_gets_no_card(tmp_path):
    texts = [f'"\n\nIt broke on day {number}."' for number in range(9)] + ["👎"]
    records = [{"text": text, "targets": [], "statements": []} for text in texts]
    build_report(records, topic_model="none").save(tmp_path / "r.html")
    job, shown = open_job(tmp_path / "r.html"), []
    while card := job.next_card():
        job.answer(card["key"], "", [])
        shown.append(text_of(card))
    assert len(job.report.sentences) > len(shown) == 10 and all("broke" in text or "👎" in text for text in shown)


@pytest.mark.parametrize("says_what_was_listed", [True, False])
def test_checks_made_under_categories_and_used_without_them_get_a_message(
    says_what_was_listed, lounge_reviews, tmp_path, caplog
):
    names = ["The wifi dropping", "The coffee cold", "The seats hard", "Kind staff"]
    (tmp_path / "list.csv").write_text("\n".join(["category", *names]))
    build_report(lounge_reviews, topic_model="none", categories=tmp_path / "list.csv").save(tmp_path / "r.html")
    job = open_job(tmp_path / "r.html")
    for _ in range(60):
        card = job.next_card()
        job.answer(card["key"], "", card["answer"])
    if not says_what_was_listed:
        rows = [row | {"listed_topic": ""} for row in read_corrections(job.labels.path)]
        job.labels.path.write_text(corrections_text(rows), newline="")

    plain = build_report(lounge_reviews, topic_model="none")
    report = build_report(lounge_reviews, topic_model="none", corrections=job.labels.path)
    assert "--categories" in report.checks.fault and report.checks.fault in caplog.text
    assert report.tables["statements"].equals(plain.tables["statements"]) and "checked" not in report.tables


def test_rows_of_other_reports_and_a_users_columns_stay(report_page, tmp_path):
    (path := tmp_path / "checks.csv").write_bytes(
        b"Text;Label;Topic;Review;Owner;Note\r\nCaf\xc3\xa9 shut;negative;Hours;1;;ask Kim\r\n"
    )
    typed, job = read_corrections(path), open_job(report_page)
    assert job.status()["answers"] == 0 and job.earlier_card("") is None
    version = judge(job, card := job.next_card())
    assert read_corrections(path)[:1] == typed and len(read_corrections(path)) > 1
    job.restore(card["key"], version, "")
    assert read_corrections(path) == typed and list(typed[0])[-2:] == ["Owner", "Note"]


@pytest.mark.parametrize(
    "text",
    ["=1+1;@x", "Total", "'=quoted", 'A "b",\r\nc', "N/A ok", "text", "(Translated by Google) Hi (Original) Hoi", "😀"],
)
def test_any_sentence_is_stored_as_text_and_can_be_undone(text, tmp_path):
    record = {"text": text, "targets": [], "statements": [{"start": 0, "end": len(text), "label": "NEG"}]}
    build_report([record], topic_model="none").save(tmp_path / "r.html")
    job = open_job(tmp_path / "r.html")
    card = job.next_card()
    version = job.answer(card["key"], "", [card["answer"][0] | {"problem": "=HYPERLINK(1)"}])
    with job.labels.path.open(encoding="utf-8-sig", newline="") as file:
        assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)
    assert job.card(card["key"])["version"] == version and job.restore(card["key"], version, "") == ""
    assert read_corrections(job.labels.path) == []


def test_under_a_users_categories_a_card_asks_for_those_alone(lounge_reviews, tmp_path):
    (tmp_path / "list.csv").write_text("category\nwifi\ncoffee\nparking\n")
    build_report(lounge_reviews, topic_model="none", categories=tmp_path / "list.csv").save(tmp_path / "r.html")
    choices = open_job(tmp_path / "r.html").next_card()["choices"]
    assert {one["topic"] for one in choices} == {"wifi", "coffee", "parking", "(other)", "(product)"}
    assert {one["problem"] for one in choices} == {""}


@pytest.mark.parametrize("point", [{"label": "BAD"}, {"end": 10**6}, {"topic": None}, {"problem": "x" * 300}])
def test_a_faulty_answer_is_not_stored(point, report_page):
    card = (job := open_job(report_page)).next_card()
    whole = {"start": card["start"], "end": card["end"], "label": "NEG", "topic": "a", "problem": "b"}
    with pytest.raises(InputError, match="cannot be saved"):
        job.answer(card["key"], "", [whole | point])
    assert not job.labels.path.exists()


def test_the_wrong_files_are_refused(report_page, cli, tmp_path):
    def error(*flags, labels="checks.csv"):
        return cli("label", "--labels", tmp_path / labels, *flags)[2]

    assert "either --report" in error() and "is no file" in error("--report", tmp_path / "none.html")
    assert "ends in .csv" in error("--report", report_page, labels="checks.jsonl")
    assert "file of the report itself" in error("--report", report_page, labels="r.statements.csv")
    (tmp_path / "reviews.csv").write_text("text,stars\nFine,5\n")
    assert "needs a header row" in error("--report", report_page, labels="reviews.csv")
    (path := tmp_path / "r.reviews.csv").write_bytes(path.read_bytes().replace(b"The wifi", b"Wifi"))
    assert "were changed" in error("--report", report_page)
    path.unlink()
    assert "r.reviews.csv: is missing" in error("--report", report_page)


def test_a_topic_is_offered_once_even_if_a_bare_verdict_counts_in_it(report_page):
    tables = ReportTables(report_page)
    first = tables.points.index[0]
    tables.points.loc[first, "problem"] = ""
    label, topic = tables.points.loc[first, ["label", "topic"]]
    choices = CheckJob(tables, report_page.with_name("checks.csv")).next_card()["choices"]
    assert {"label": label, "topic": topic, "problem": "(other)"} in choices
    assert {choice["topic"] for choice in choices if not choice["problem"]} == {"(product)"}
