import json
import re

import numpy as np
import pytest

from scd_hf import InputError, build_report

SOUP, WIFI = "The soup is cold", "The wifi drops"


def rows(table, *columns):
    return table[list(columns)].values.tolist()


def test_problems_stand_under_topics_and_count_reviews(said):
    records = [said(SOUP, SOUP, WIFI), said(SOUP, praise=["The staff smile"]), said(SOUP), said()]
    tables = build_report(records).tables
    assert rows(tables["problems"], "problem", "topic", "label", "reviews", "statements", "share_of_reviews") == [
        [SOUP, "soup", "NEG", 3, 4, 0.75],
        [WIFI, "wifi", "NEG", 1, 1, 0.25],
        ["The staff smile", "staff", "POS", 1, 1, 0.25],
    ]
    assert rows(tables["reviews"], "review", "soup", "staff", WIFI) == [
        [1, "NEG", "", 1],
        [2, "NEG", "POS", 0],
        [3, "NEG", "", 0],
        [4, "", "", 0],
    ]


def test_a_bare_verdict_is_no_finding_and_the_page_says_what_the_problems_explain(said, save, table):
    records = [said(SOUP) for _ in range(6)] + [said("Terrible") for _ in range(2)]
    page = " ".join(re.sub("<[^>]*>", "", save(records, topic_model="none")).split())
    assert [row["problem"] for row in table("r.problems.csv")] == [SOUP]
    assert table("r.statements.csv")[-1]["problem"] == ""
    assert "100% of the reviews complain" in page and "Of all 8, 75% are in this topic and 25% give no reason." in page


def test_each_problem_has_its_leavers_and_alerts_come_newest_first(said, save, table):
    records = [
        said(SOUP, signals=[("LEAVING", "Never again"), ("ESCALATING", "I rang my lawyer")], day="2024-01-05"),
        said(SOUP, signals=[("HARM", "It made me ill")], day="2024-03-05"),
        said(WIFI, day="2024-02-05"),
    ]
    page = save(records, date_column="day")
    assert [row["share_leaving_or_escalating"] for row in table("r.problems.csv")] == ["0.5", "0.0"]
    assert [(row["LEAVING"], row["HARM"]) for row in table("r.reviews.csv")] == [("yes", ""), ("", "yes"), ("", "")]
    alerts = page[page.index('<div id="alerts"') : page.index('<section id="topics"')]
    assert re.findall(r'"auto">(.*?)<small>', alerts) == ["It made me ill.", "I rang my lawyer."]


def test_statements_are_derived_where_a_record_has_none(review):
    record = review("Hello. The [soup] and [tea] were {cold}, but our [host] was {kind}; a [lamp] stood there. Bye.")
    record["targets"][0]["opinions"] = record["targets"][1]["opinions"]
    record["targets"][2]["label"], record["targets"][3]["label"] = "POS", "NEU"
    tables = build_report([record]).tables
    assert rows(tables["statements"], "text", "label", "topic") == [
        ["The soup and tea were cold", "NEG", "soup"],
        ["The soup and tea were cold", "NEG", "tea"],
        ["our host was kind; a lamp stood there", "POS", "host"],
    ]
    assert rows(tables["topics"].query("NEU > 0"), "topic", "NEU") == [["(other)", 1]]


def test_without_an_encoder_sentences_that_are_spelt_alike_keep_their_targets_apart(review):
    words = ["soup"] * 5 + ["wifi"] * 3
    records = [review(f"The [{word}] was simply terrible on my visit number {at}.") for at, word in enumerate(words)]
    report = build_report(records, topic_model="none")
    assert rows(report.tables["topics"], "topic", "NEG") == [
        ["soup", 5],
        ["wifi", 3],
    ]
    for problem, topic, reviews in rows(report.tables["problems"], "problem", "topic", "reviews"):
        assert topic in problem and reviews <= words.count(topic)


def test_an_advert_is_neither_praise_nor_complaint(said, save, table):
    adverts = [said(praise=["The bank is superb", way]) for way in ("Use my link to join", "My referral code is X1")]
    honest = ["See https://b.example/photo.jpg", "It made my code cleaner", "Great stay.wifi/tv worked"]
    page = save([*adverts, said("My referral link is dead"), *(said(praise=[text]) for text in honest)])
    assert {row["review"] for row in table("r.statements.csv")} == {
        "3",
        "4",
        "5",
        "6",
    } and "praise in 2 adverts" in page


def test_an_advert_keeps_its_signals(said, save):
    advert = said(praise=["The heater is superb"], signals=[("HARM", "My son was burnt, but use my link")])
    assert "My son was burnt" in save([advert, said("The link is dead")])


def test_categories_are_a_closed_list_with_the_rest_in_other(said, command, table, tmp_path):
    (tmp_path / "mine.csv").write_bytes("category;description\r\nCafé;the soup is cold\r\nParking;cars\r\n".encode())
    records = [said(SOUP), said(SOUP, WIFI), said(WIFI), said(WIFI)]
    assert command(records, "--categories", tmp_path / "mine.csv")[0] == 0
    assert {row["topic"]: row["NEG"] for row in table("r.topics.csv")} == {"(other)": "3", "Café": "2", "Parking": "0"}
    assert [(row["problem"], row["topic"]) for row in table("r.problems.csv")] == [(WIFI, "(other)"), (SOUP, "Café")]
    assert [row["Café"] for row in table("r.reviews.csv")] == ["NEG", "NEG", "", ""]
    assert "give one of them" in command(records, "--categories", "a.csv", "--topics", "b.csv")[1]


def test_next_month_counts_the_edited_problems_and_no_edit_is_lost(said, command, table, tmp_path):
    assert command([said(SOUP), said(WIFI)])[0] == 0
    path = tmp_path / "r.categories.csv"
    path.write_bytes(edited := path.read_bytes().replace(f'\n"{SOUP}"'.encode(), b'\n"Lukewarm"', 1))
    records = [said(SOUP), said(SOUP), said("The lift broke")]
    assert "has been edited" in command(records)[1]
    assert command(records, "--categories", path)[0] == 0 and path.read_bytes() == edited
    assert [row["problem"] for row in table("r.statements.csv")] == ["Lukewarm", "Lukewarm", "(other)"]


def test_under_a_topics_file_a_statement_has_the_topics_of_its_targets(said, tmp_path):
    (tmp_path / "t.csv").write_text("topic,target\nKitchen,soup\nignore,wifi\n")
    tables = build_report([said(SOUP, WIFI)], topics=tmp_path / "t.csv").tables
    assert rows(tables["statements"], "topic", "problem") == [["Kitchen", SOUP]]


def test_the_page_counts_the_languages(said, save):
    french = {"text": "La soupe était froide et personne n'est venu prendre notre commande.", "statements": []}
    assert "2 in English, 1 in French." in " ".join(save([said(SOUP), said(WIFI), french]).split())


def test_tagged_input_must_be_tagged(command):
    assert "Review 2 has not been tagged" in command([{"text": ""}, {"text": "Fine."}])[1]


def test_without_its_encoder_the_report_stops_before_tagging(said, monkeypatch):
    with pytest.raises(InputError, match="--topic_model"):
        build_report([{"text": "Not tagged."}], topic_model="/no/such/folder")


def random_input(seed, review, said):
    random = np.random.default_rng(seed)
    size, names = [0, 1, 3, 40, 130, 300][seed % 6], random.choice([1, 5, 200])
    labels = [["NEG"], ["POS"], ["NEU"], ["NEG", "POS"], ["NEG", "NEU", "POS"], ["ASP"], ["LOC", "ORG"]][seed % 7]
    words = ["".join(random.choice(list("bdklmaeiou"), 5)) for _ in range(names)]
    records = []
    for number in range(size):
        chosen = random.choice(words, random.integers(4))
        cells = {
            "shop": random.choice(["", *map(str, range(seed % 5 * 20))]),
            "day": f"{2024 - random.integers(1 + seed % 4)}-{random.integers(1, 13):02}-05" if number % 9 < 8 else None,
            "stars": int(random.integers(1, 2 + seed % 5)) if number % 7 < 6 else None,
        }
        if seed % 4 == 3 and labels[0] in ("NEG", "POS"):
            texts = {
                label: [f"The {word} {label.lower()}" for word in chosen] * (label in labels)
                for label in ("NEG", "POS")
            }
            signals = [("HARM", "Ouch"), ("LEAVING", "Bye")][: number % 3]
            records.append(said(*texts["NEG"], praise=texts["POS"], signals=signals, **cells))
        else:
            records.append(
                review(" ".join(f"The [{word}] is {{odd}}." for word in chosen), random.choice(labels), **cells)
            )
    flags = {"group_by": "shop", "date_column": "day", "rating_column": "stars"}
    has_text = any(record["text"] and record["day"] and record["stars"] for record in records)
    return records, {flag: name for flag, name in flags.items() if random.random() < 0.75 and (has_text or not records)}


@pytest.mark.parametrize("seed", range(28))
def test_any_input_gives_a_page_whose_counts_can_be_checked(review, said, table, tmp_path, seed):
    records, flags = random_input(seed, review, said)
    report = build_report(records, **flags)
    report.save(tmp_path / "r.html")
    page, tables = (tmp_path / "r.html").read_text(), report.tables
    assert not re.search(r"\b(nan|inf|None|NaT)\b(?! were)", re.sub(r"(?s)<script>.*</script>", "", page))
    statements, reviews = tables["statements"], tables["reviews"]
    assert len(table("r.statements.csv")) == len(statements) and len(table("r.reviews.csv")) == len(reviews)
    for review_number, start, end, text in rows(statements, "review", "start", "end", "text"):
        assert records[review_number - 1]["text"][start:end] == text and review_number in set(reviews["review"])
    for label in {"NEG", "POS"} & set(tables["topics"]):
        own, topics = statements[statements["label"] == label], tables["topics"].set_index("topic")[label]
        assert topics[topics > 0].to_dict() == own.groupby("topic")["review"].nunique().to_dict()
        problems = tables["problems"].query("label == @label").set_index("problem")["reviews"]
        named = own[~own["problem"].isin(["", "(other)"])]
        assert problems.to_dict() == named.groupby("problem")["review"].nunique().to_dict()
        if label == "NEG" and "problem_groups" in tables:
            assert tables["problem_groups"].groupby("problem")["reviews"].sum().to_dict() == problems.to_dict()
    for data in re.findall(r'type="application/json" id="\w+">(.*?)</script>', page):
        json.loads(data, parse_constant=pytest.fail)


def test_under_a_list_the_brief_names_its_empty_rows_and_tells_verdicts_from_what_it_misses(said, save, tmp_path):
    (tmp_path / "list.csv").write_text(f"category\n{SOUP}\nParking\n")
    records = [said(SOUP) for _ in range(5)] + [said(WIFI) for _ in range(3)] + [said("Terrible") for _ in range(2)]
    page = " ".join(re.sub("<[^>]*>", "", save(records, topic_model="none", categories=tmp_path / "list.csv")).split())
    assert (
        "50% are in this topic, 30% fit no topic and 20% give no reason. No complaint was found under Parking." in page
    )
