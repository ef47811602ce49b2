import csv

import numpy as np
import openpyxl
import pytest

from scd_hf import InputError, build_report
from scd_hf.benchmark.topics import b_cubed
from scd_hf.report import report as chain
from scd_hf.report import topics
from scd_hf.report.embedding import ENGLISH, MULTILINGUAL, Embedder, fitting_model
from scd_hf.report.topic_file import read_topic_file
from scd_hf.report.vector_cache import cached_vectors


def topics_of(records, **options):
    return build_report(records, **options).topics.of_wording


@pytest.fixture
def edit(table, tmp_path):
    """Changes the topics of r.grouping.csv, and saves it as a German spreadsheet would, sorted anew."""

    def run(changes, name="r.grouping.csv"):
        rows = [row | {"topic": changes.get(row["target"], row["topic"])} for row in table("r.grouping.csv")]
        with (tmp_path / name).open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
            writer.writeheader()
            writer.writerows(rows[::-1])
        return tmp_path / name

    return run


def test_synonyms_share_the_commonest_name_even_beyond_those_clustered(review, monkeypatch):
    records = [review("[Seats] [Seats] [Seats] [WiFi] [WiFi] [seating] [seating] [chairs] [internet] [soup]")]
    expected = {
        **dict.fromkeys(["seats", "seating", "chairs"], "Seats"),
        "wifi": "WiFi",
        "internet": "WiFi",
        "soup": "soup",
    }
    assert topics_of(records) == expected
    monkeypatch.setattr(topics, "MOST_CLUSTERED", 3)
    assert topics_of(records) == expected


def test_the_product_is_set_apart_and_what_is_said_of_it_has_a_topic(review):
    texts = ["This [ferry] is {crowded}."] * 3 + ["The [night ferry] was {superb}.", "The [deck]"]
    texts += ["{Far too crowded}!", "{Packed}.", "{Great}!", "The [deck] is {packed}."]
    table = build_report(map(review, texts)).tables["topics"]
    assert dict(zip(table["topic"], table["reviews"], strict=True)) == {"(product)": 5, "crowded": 5, "deck": 2}


def test_a_loved_name_is_the_product_and_a_loved_part_is_not(review):
    texts = ["[Kindle], {love} it", "The [cover], {love} it", "[Bluetooth] is {slow}"] * 3
    names = topics_of(map(review, [*texts, "[Kindle Oasis], {love} it", "[Kindle store] is {slow}"]))
    assert {wording for wording, topic in names.items() if topic == "(product)"} == {"kindle", "kindle oasis", "love"}


def test_a_phrase_joins_the_leading_topic_that_it_names(review):
    names = topics_of([review("[soup] " * 80 + "[room] [choice of soup] [smoking room]")])
    assert (names["choice of soup"], names["smoking room"]) == ("soup", "smoking room")


def test_the_real_model_joins_synonyms_and_nothing_else(review, monkeypatch):
    monkeypatch.setattr(chain, "Embedder", Embedder)
    report = build_report([review("[seats] [seating] [wifi] [Wi-Fi] [soup]"), review("{fantastic}")])
    if not report.topics.by_meaning:
        pytest.skip(f"{ENGLISH} is not to be had")
    names = report.topics.of_wording
    assert names["seats"] == names["seating"] and names["wifi"] == names["wi-fi"] and names["fantastic"] == "(product)"
    assert len(set(names.values())) == 4


def test_offline_the_report_is_made_and_says_so(review, save, monkeypatch, caplog):
    def offline(*_, **__):
        raise OSError

    monkeypatch.setattr(chain, "Embedder", Embedder)
    monkeypatch.setattr("transformers.AutoModel.from_pretrained", offline)
    assert "No embedding model was used" in save([review("[stools] [benches]")])
    assert "could not be downloaded" in caplog.text
    with pytest.raises(InputError, match="--topic_model mine: cannot be loaded"):
        save([review("[seats]")], topic_model="mine")


def test_vectors_are_made_once_and_again_if_the_cache_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("SCD_HF_CACHE", str(tmp_path))
    asked = []

    def vectors(*texts):
        return cached_vectors(
            "a/b", texts, lambda new: asked.extend(new) or np.array([[len(text)] * 99 for text in new])
        )

    assert vectors("a", "bb")[:, 0].tolist() == [1, 2] and vectors("ccc", "a", "bb")[:, 0].tolist() == [3, 1, 2]
    assert asked == ["a", "bb", "ccc"]
    (path,) = tmp_path.glob("topics/*")
    path.write_bytes(path.read_bytes().replace(np.float16(1).tobytes() * 4, bytes(8)))
    assert (vectors("a") == 1).all() and asked[3:] == ["a"]


def test_the_language_chooses_the_model():
    english = "The soup was cold, and nobody came to take our order for nearly an hour."
    assert fitting_model([english, "Bad soup"]) == fitting_model(["Bad soup"]) == ENGLISH
    assert (
        fitting_model([english, "La sopa estaba fría y nadie vino a tomarnos nota durante una hora."]) == MULTILINGUAL
    )


def test_edits_carry_over_and_new_targets_are_marked(review, save, edit, table, tmp_path):
    save([review("[seats] [chairs] [wifi] [soup] [tea] [br] [gates]")])
    changes = {
        "seats": "Comfort",
        "chairs": "comfort ",
        "soup": "Food",
        "tea": "Food",
        "br": "(Ignore)",
        "gates": "Gates",
    }
    page = save([review("[sofa] [seats] [tea] [br] [gate] [shower]")], "next.html", topics=edit(changes))
    found = {row["target"]: (row["topic"].lower(), row["new"]) for row in table("next.csv")}
    assert found == {
        **{"sofa": ("comfort", "yes"), "seats": ("comfort", ""), "tea": ("food", ""), "br": ("(ignore)", "")},
        **{"gate": ("gates", ""), "shower": ("shower", "yes")},
    }
    assert [row["topic"] for row in table("next.topics.csv") if row["new"]] == ["shower"]
    assert len(table("next.topics.csv")) == 4 and "ignores 1 mention" in page
    assert read_topic_file(tmp_path / "next.grouping.csv").topic_of["soup"] == "Food"  # For the month after.


def test_edits_are_never_overwritten(review, command, save, edit, table):
    records = [review("[soup] [tea]")]
    assert command(records)[0] == command(records)[0] == 0
    edited = edit({"soup": "Food"})
    content = edited.read_bytes()
    assert "has been edited" in command(records)[1]
    assert command(records, "--topics", edited)[0] == 0
    assert edited.read_bytes() == content and table("r.csv")[0]["topic"] == "Food"

    save(records, "next.html", topics=edited)
    save(records, "next.html", topics=edited)
    with pytest.raises(InputError, match="carries the topics of an earlier --topics"):
        save(records, "next.html")
    assert "its topics file" in command(records, "--topics", edited.with_name("r.csv"))[1]


def test_odd_wordings_survive_a_workbook_and_need_no_model(review, save, table, tmp_path, monkeypatch):
    records = [review(f"[{word}]") for word in ["007", "3/4", "may 5", "=sum", "a;-b", "'quoted", "ración", "'=x"]]
    save(records)
    rows = table("r.grouping.csv")
    assert {"'007", "'3/4", "'may 5"} < {row["target"] for row in rows}
    workbook = openpyxl.Workbook()
    for cells in [list(rows[0]), *(list(row.values()) for row in rows)]:
        workbook.active.append(cells)
    workbook.save(tmp_path / "topics.xlsx")
    monkeypatch.setattr(chain.Embedder, "__call__", lambda *_: pytest.fail("the model was loaded"))
    report = build_report(records, topics=tmp_path / "topics.xlsx")
    assert not report.topics.new_wordings
    assert report.tables["targets"]["topic"].tolist() == report.tables["targets"]["target"].tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("topic,reviews\nsoup,3\n", "needs the columns 'topic' and 'target'"),
        ("target,n\nsoup,3\n", "needs the columns 'topic' and 'target'"),
        ("topic,target\nFood,\n", "needs the columns 'topic' and 'target'"),
        ("topic,target\n,soup\n", "'soup' has no topic"),
        ("topic,target\nA,soup\nB,Soup\n", "'soup' is in both 'A' and 'B'"),
        ("topic,target,scd-hf topics 2 x\nA,soup,\n", "has format 2.*upgrade"),
    ],
)
def test_a_bad_topics_file_gets_one_line(tmp_path, content, message):
    (tmp_path / "t.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_topic_file(tmp_path / "t.csv")


def test_b_cubed():
    assert b_cubed(["a", "a", "b"], ["x", "y", "y"]) == pytest.approx((200 / 3, 200 / 3))
    assert b_cubed([1, 2, 3, 4], ["x"] * 4) == pytest.approx((40, 100))
