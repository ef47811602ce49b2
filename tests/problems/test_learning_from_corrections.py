import pandas as pd
import pytest

from scd_hf.problems import OTHER, PRODUCT, Category, Codebook, apply_codebook, find_codebook

LIST = Codebook((Category("Seats"), Category("Wifi"), Category("Staff")))


@pytest.fixture
def place(encoder):
    def run(statements, *answers, codebook=LIST):
        corrections = pd.DataFrame(answers).reindex(columns=range(5))
        corrections.columns = ["text", "label", "topic", "problem", "review"]
        placed = apply_codebook(codebook, statements, encoder, corrections)
        return list(placed[["review", "label", "topic"]].itertuples(index=False, name=None)), placed["problem"].tolist()

    return run


def test_each_answer_is_obeyed(place, table_of):
    table = table_of("narrow seats", "slow wifi", "rude staff", "awful")
    answers = [
        ("Narrow  seats.", "POS", "WIFI"),
        ("slow wifi", "", ""),
        ("rude staff", "POS", ""),
        ("awful", "NEG", PRODUCT),
    ]
    assert place(table, *answers)[0] == [(1, "POS", "Wifi"), (3, "POS", "Staff"), (4, "NEG", PRODUCT)]


def test_a_reviews_own_answer_comes_first_and_its_number_alone_says_nothing(place, table_of):
    table = table_of("cold", "cold", "cold", "slow wifi")
    answers = [("cold", "NEG", "Seats", "", 1), ("cold", "NEG", "Staff", "", 2), ("last month", "POS", "Seats", "", 4)]
    assert [topic for *_, topic in place(table, *answers)[0]] == ["Seats", "Staff", "Staff", "Wifi"]


def test_answers_on_a_sentence_go_to_its_statements(place, table_of):
    sentence = "Kind staff, slow wifi."
    table = table_of(("Kind staff", "POS", []), "slow wifi").assign(review=1, sentence=sentence)
    answers = [(sentence, "NEG", "Wifi"), (sentence, "POS", "Staff")]
    assert place(table, *answers)[0] == [(1, "POS", "Staff"), (1, "NEG", "Wifi")]


def test_a_statement_keeps_two_problems(place, table_of):
    answers = [("tiny torn seats", "NEG", "Seats", problem) for problem in ("Small", "Worn")]
    assert place(table_of("tiny torn seats"), *answers)[1] == ["Small", "Worn"]


def test_answers_teach_next_months_file(place, table_of):
    table = table_of("sofa sagging 9", "dirty toilets 9", "great, another delay 9", "slow wifi")
    assert [topic for *_, topic in place(table, ("unrelated", "", ""))[0]] == [OTHER, OTHER, OTHER, "Wifi"]
    answers = [(f"sofa sagging {n}", "NEG", "Seats") for n in range(4)]
    answers += [("dirty toilets", "NEG", "Cleaning"), ("great, another delay", "POS", OTHER)]
    assert place(table, *answers)[0] == [
        (1, "NEG", "Seats"),
        (2, "NEG", "Cleaning"),
        (3, "POS", OTHER),
        (4, "NEG", "Wifi"),
    ]


def test_a_problem_brings_its_topic_and_is_learnt(place, statements, table_of, encoder):
    codebook = find_codebook(statements, encoder)
    name = next(one.name for one in codebook.categories if one.topic == "wifi")
    answers = [(f"router blinking {n}", "NEG", "", name.upper()) for n in range(8)]
    rows, problems = place(table_of("router blinking 0", "router blinking 99"), *answers, codebook=codebook)
    assert (rows, problems) == ([(1, "NEG", "wifi"), (2, "NEG", "wifi")], [name, name])


def test_an_answer_of_no_problem_keeps_the_topic(place, table_of):
    codebook = LIST.extended([Category(OTHER, "", ("seats so so",), "NEG", "Seats")])
    assert place(table_of("slow wifi"), ("slow wifi", "NEG", "", OTHER), codebook=codebook)[0] == [(1, "NEG", "Wifi")]


def test_no_statements(place, table_of):
    assert place(table_of(), ("cold", "NEG", "Seats")) == ([], [])
