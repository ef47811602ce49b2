import csv

import openpyxl
import pytest

from scd_hf import InputError, build_report
from scd_hf.report.targets import topics
from scd_hf.report.targets.forms import group_plurals
from scd_hf.report.targets.topic_file import read_topic_file


def topics_of(records, **options):
    return build_report(records, **options).topics.of_term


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


def test_targets_rank_by_mentions_and_a_review_counts_once(review, save, table):
    save(review(text, "ASP") for text in ["A [lens].", "[Batteries] die. A [battery], a [battery].", "[lenses]"])
    assert [list(row.values()) for row in table("r.csv")] == [
        ["1", "battery", "3", "1", "0.333333", "battery | Batteries", "battery", ""],
        ["2", "lens", "2", "2", "0.666667", "lens | lenses", "lens", ""],
    ]


@pytest.mark.parametrize(
    "forms",
    [
        "tv,tvs",
        "knife,knives",
        "mouse,mice",
        "len,lens,lenses",
        "ración,raciones",
        "luz,luces",
        "sabor,sabores",
        "patata frita,patatas fritas",
    ],
)
def test_plurals_merge(forms):
    assert group_plurals(dict.fromkeys(forms.split(","), 1)) == [forms.split(",")]


def test_lookalikes_stay_apart():
    forms = ["bas", "bass", "o", "os", "rat", "rates", "charge", "charging", "charger", "windows"]
    assert group_plurals(dict.fromkeys(forms, 1)) == [[form] for form in forms]


def test_a_typo_does_not_claim_the_plural():
    assert group_plurals({"lens": 9, "lense": 1, "lenses": 4}) == [["lens", "lenses"], ["lense"]]


@pytest.mark.parametrize(
    ("labels", "split"),
    [
        (["NEG", "POS", "NEG"], {"positive": "1", "neutral": "0", "negative": "2"}),
        (["LOC", "ORG", "ORG"], {"ORG": "2", "LOC": "1"}),
        (["topic", "topic", "ORG"], {"topic (label)": "2", "ORG": "1"}),
        (["ASP"], {}),
    ],
)
def test_mentions_split_by_label(review, save, table, labels, split):
    page = save(review("I saw [Paris].", label) for label in labels)
    assert dict(list(table("r.csv")[0].items())[5:-3]) == split
    assert ("What to fix first" in page) == ("NEG" in labels) != ("Most mentioned" in page)


def test_topics_count_reviews_and_not_mentions(review):
    records = [review("[seats], [chairs], [seats]"), review("[Seating]", "POS"), review("Nothing.")]
    (row,) = build_report(records).tables["topics"].to_dict("records")
    assert list(row.values())[:6] == ["seats, chairs", 2, 1, 0, 1, 2 / 3]


def test_groups_compare_shares_and_gather_missing_values(review, save, table):
    records = [review("[fan] [fans]", Stars=5), review("No.", Stars="5.0"), review("[fan]", "POS", Stars=None)]
    page = save(
        [review("No."), *records, review("No.", Stars=float("nan")), review("No.", Stars=" ")], group_by="stars"
    )
    assert sorted(list(row.values())[2:] for row in table("r.groups.csv")) == [
        ["", "1", "4", "0.25", "1", "0", "0", "fan"],
        ["5", "1", "2", "0.5", "0", "0", "1", "fan"],
    ]
    assert "(missing)" in page


def test_synonyms_share_the_commonest_name_even_beyond_those_clustered(review, monkeypatch):
    records = [review("[Seats] [Seats] [Seats] [WiFi] [WiFi] [seating] [seating] [chairs] [internet] [soup]")]
    expected = {
        **dict.fromkeys(["seats", "seating", "chairs"], "Seats"),
        "wifi": "WiFi",
        "internet": "WiFi",
        "soup": "soup",
    }
    assert topics_of(records) == expected
    monkeypatch.setattr(topics, "MAX_CLUSTERED", 3)
    assert topics_of(records) == expected


def test_the_product_is_set_apart(review):
    names = topics_of(map(review, ["This [ferry] is {crowded}."] * 3 + ["The [night ferry]", "The [deck]"]))
    assert names == {"ferry": "(product)", "night ferry": "(product)", "deck": "deck"}


def test_a_topics_file_from_excel_is_read_and_still_names_opinions(review, tmp_path):
    (tmp_path / "t.csv").write_bytes("topic;target\r\nCafé;crowded\r\n".encode())
    report = build_report([review("{Far too crowded}!")], topics=tmp_path / "t.csv")
    assert report.tables["topics"][["topic", "NEG"]].values.tolist() == [["Café", 1]]


def test_a_loved_name_is_the_product_and_a_loved_part_is_not(review):
    texts = ["[Kindle], {love} it", "The [cover], {love} it", "[Bluetooth] is {slow}"] * 3
    names = topics_of(map(review, [*texts, "[Kindle Oasis], {love} it", "[Kindle store] is {slow}"]))
    assert {term for term, topic in names.items() if topic == "(product)"} == {"kindle", "kindle oasis"}


def test_a_phrase_joins_the_leading_topic_that_it_names(review):
    names = topics_of([review("[soup] " * 80 + "[room] [choice of soup] [smoking room]")])
    assert (names["choice of soup"], names["smoking room"]) == ("soup", "smoking room")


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
    assert read_topic_file(tmp_path / "next.grouping.csv")["soup"] == "Food"  # For the month after.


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
    with pytest.raises(InputError, match="carries the rows of an earlier --topics"):
        save(records, "next.html")
    assert "its topics file" in command(records, "--topics", edited.with_name("r.csv"))[1]


def test_odd_terms_survive_a_workbook(review, save, table, tmp_path):
    records = [review(f"[{word}]") for word in ["007", "3/4", "may 5", "=sum", "a;-b", "'quoted", "ración", "'=x"]]
    save(records)
    rows = table("r.grouping.csv")
    assert {"'007", "'3/4", "'may 5"} < {row["target"] for row in rows}
    workbook = openpyxl.Workbook()
    for cells in [list(rows[0]), *(list(row.values()) for row in rows)]:
        workbook.active.append(cells)
    workbook.save(tmp_path / "topics.xlsx")
    report = build_report(records, topics=tmp_path / "topics.xlsx")
    assert not report.topics.new_terms
    assert report.tables["targets"]["topic"].tolist() == report.tables["targets"]["target"].tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("topic,reviews\nsoup,3\n", "needs the columns 'topic' and 'target'"),
        ("target,n\nsoup,3\n", "needs the columns 'topic' and 'target'"),
        ("topic,target\nFood,\n", "needs the columns 'topic' and 'target'"),
        ("topic,target\n,soup\n", "'soup' has no topic"),
        ("topic,target\nA,soup\nB,Soup\n", "'soup' is in both 'A' and 'B'"),
        ("topic,target\nLunch,soup\nsoup,broth\n", "'soup' is renamed to 'Lunch' in one of its 2 rows"),
        ("topic,target,scd-hf topics 2 x\nA,soup,\n", "has format 2.*upgrade"),
    ],
)
def test_a_bad_topics_file_gets_one_line(tmp_path, content, message):
    (tmp_path / "t.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_topic_file(tmp_path / "t.csv")


def test_forms_that_are_equally_common_give_one_name_in_either_order(review):
    records = [review("The [wine] was off."), review("The [wines] were off.")]
    first, second = (build_report(order).tables["topics"]["topic"].tolist() for order in (records, records[::-1]))
    assert first == second
