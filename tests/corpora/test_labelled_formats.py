"""The same few labels in every form that is read."""

import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scd_hf.corpora.rows.span_table import span_rows
from scd_hf.errors import InputError

TEXT = "The tin lid leaks but the fan purrs"
LID = {"start": 4, "end": 11, "text": "tin lid", "label": "NEG"}
FAN = {"start": 26, "end": 29, "text": "fan", "label": "POS"}
LEAKS = {"start": 12, "end": 17, "text": "leaks", "label": "NEG"}
PURRS = {"start": 30, "end": 35, "text": "purrs", "label": "POS"}


def tagged(tags, joint="=", between=" "):
    return between.join(f"{word}{joint}{tag}" for word, tag in zip(TEXT.split(), tags, strict=True))


def atepc(lid, fan):
    tags = ["O -100", f"B-ASP {lid}", f"I-ASP {lid}", *["O -100"] * 3, f"B-ASP {fan}", "O -100"]
    return tagged(tags, " ", "\n") + "\n\n"


def task(*values, text=TEXT):
    return json.dumps([{"data": {"text": text}, "annotations": [{"result": [{"value": value} for value in values]}]}])


def quadruple(target, opinion, sentiment):
    spans = {"aspect": target, "opinion": opinion}
    return {name: {"from": start, "to": end} for name, (start, end) in spans.items()} | {"sentiment": sentiment}


def opener(target, opinion, polarity):
    def quoted(parts):
        return [[TEXT[slice(*map(int, part.split(":")))] for part in parts], parts]

    return {"Target": quoted(target), "Polar_expression": quoted([opinion]), "Polarity": polarity}


def tsa(begin, end, sentiment):
    return {"location": {"begin": begin, "end": end}, "sentiment": sentiment}


WITH_OPINIONS = {
    "aste": f"{TEXT}####[([1, 2], [3], 'NEG'), ([6], [7], 'POS')]",
    "dmaste": f"{TEXT}####[([6], [7], 'POS'), ([1, 2], [3], 'NEG')]####Home",
    "aste v1": f"{TEXT}####{tagged(['O', 'T-NEG', 'T-NEG', *'OOO', 'TT-POS', 'O'])}####{tagged([*'OOOSOOO', 'SS'])}",
    "acos": f"{TEXT}\t1,3 LID#A 0 3,4\t6,7 FAN#A 2 7,8",
    "memd": json.dumps(
        [{"raw_words": TEXT, "quadruples": [quadruple((1, 3), (3, 4), "NEG"), quadruple((6, 7), (7, 8), "POS")]}]
    ),
    "opener": json.dumps(
        [
            {
                "text": TEXT,
                "opinions": [opener(["4:7", "8:11"], "12:17", "Negative"), opener(["26:29"], "30:35", "Positive")],
            }
        ]
    ),
}
WITHOUT_OPINIONS = {
    "m-absa": f"{TEXT}####[['fan', 'A', 'Pos '], ['Tin lid', 'B', 'negative'], ['NULL', 'B', 'negative']]",
    "tag list": f"{TEXT}####O T-NEG T-NEG O O O T-POS O",
    "placeholder": "The $T$ leaks but the fan purrs\ntin lid\n-1\nThe tin lid leaks but the $T$ purrs\nfan\n1\n",
    "atepc": atepc("Negative", -100) + atepc(-100, "Positive"),
    "tsa-md": json.dumps([{"text": TEXT, "targets": [tsa(4, 11, "negative"), tsa(26, 29, "positive")]}]),
    "doccano": json.dumps({"text": TEXT, "label": [[4, 12, "NEG"], [26, 29, "positive"]]}),
    "prodigy": json.dumps({"text": TEXT, "spans": [LID, FAN], "answer": "accept"}),
    "json-min": json.dumps(
        [{"text": TEXT, "annotator": 1, "annotation_id": 1, "mine": [t | {"labels": [t["label"]]} for t in (LID, FAN)]}]
    ),
    "label studio": task(
        {"start": 3, "end": 12, "text": "tin lid", "labels": ["NEG"]},
        {"start": 26, "end": 29, "taxonomy": [["Polarity", "POS"]]},
        {"taxonomy": [["Kitchen"]]},
    ),
    "setfit": f"text,span,label\n{TEXT},fan ,pos\n{TEXT},Tin lid,Negative\n",
    "offsets": f"Sentence;Aspect Term;polarity;from;to\n{TEXT};tin lid;negative;4;11\n{TEXT};fan;positive;26;29\n",
    "setfit jsonl": "\n".join(json.dumps({"text": TEXT, "span": t["text"], "label": t["label"]}) for t in (LID, FAN)),
}


@pytest.mark.parametrize("form", [*WITH_OPINIONS, *WITHOUT_OPINIONS])
def test_each_form_is_known_by_its_content(read, form):
    content = (WITH_OPINIONS | WITHOUT_OPINIONS)[form]
    [record] = read("data", content, polarity=True)
    assert record["text"] == TEXT
    assert [{key: target[key] for key in LID} for target in record["targets"]] == [LID, FAN]
    opinions = [target.get("opinions") for target in record["targets"]]
    assert opinions == ([[LEAKS], [PURRS]] if form in WITH_OPINIONS else [None, None])
    assert record.get("implicit") == ([] if form in ("dmaste", "acos", "memd", "opener") else None)
    assert read("data.TXT", "\ufeff\r\n" + content.replace("\n", "\r\n") + "\r\n\r\n", polarity=True) == [record]
    assert read("a.jsonl", json.dumps(record)) == [record]


def test_implicit_opinions_and_disagreement(read):
    content = f"{TEXT}####[([6], [3], 'NEG'), ([6], [7], 'POS'), ([-1], [3], 'NEG')]####Home"
    [record] = read("a.txt", content, polarity=True)
    assert (record["targets"], record["implicit"]) == ([FAN | {"label": "NEU", "opinions": [LEAKS, PURRS]}], [LEAKS])
    assert "label" not in read("a.txt", content)[0]["implicit"][0]


def test_string_triplets_find_the_likeliest_mention(read):
    line = "écrans, l'écran plat, l'écran####[['l'écran', 'A', 'POS'], ['l'écran plat', 'B', 'NEG']]"
    targets = read("a.txt", line)[0]["targets"]
    assert [(target["start"], target["categories"]) for target in targets] == [(8, ["B"]), (22, ["A"])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("A lid####[([1], [0], 'POS')]\nA fan####[([2], [0], 'POS')]", "line 2: .*outside the text of 2 words"),
        ("A lid####[([1], [0], 'POS')]\nA fan####[([1], [0]", "line 2: .*not a list of triplets"),
        ("A lid####O T-POS\nA fan####O", "line 2: has 2 words and 1 tags"),
        ("A $T$\nlid\n1\nA $T$\nfan\n", "line 4: expected three lines"),
        ("A lid\t1,2 A 0 0,1\t1,2 A 5 0,1", "line 1: .*not a quadruple"),
        ("Title\n" + "A lid\t1,2 A 0 0,1\n" * 2, "line 1: has no quadruple"),
        (WITH_OPINIONS["opener"].replace("The tin", "A tin"), "record 1: .*covers"),
        (task(LID | {"labels": ["NEG"]}, text=None), "record 1: .*outside the text"),
        ("A O -1\nlid B-ASP 2\n", "line 2: .*polarity in words"),
        ("text,span\nA lid,lid\nA lid,fan", "line 3: the span 'fan' is not in"),
        ("text,span\nlids: a lid or a lid,lid", "line 2: 'lid' stands 2 times.*'ordinal': 1 or 2"),
        ("text,span,ordinal\nA lid,lid,1", "line 2: .*count mentions from 0"),
        ("text,span,label\nA lid,lid,pos\nA lid,lid,neg", "line 3: .*POS in an earlier row"),
        ("text,term,from,to\nA lid,lid,1,4", "line 2: .*covers ' li'"),
        ('{"text": "A lid", "implicit": [{"start": 2, "end": 9}]}', "line 1: opinion 2..9 is empty or outside"),
        (
            '{"text": "A", "targets": [{"start": 0, "end": 1, "opinions": [{"start": 0}]}]}',
            "line 1: opinion .* offsets",
        ),
    ],
)
def test_bad_labels_name_their_place(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read("data", content, polarity=True)


def test_span_table_merges_rows_that_stand_apart(read):
    rows = ["text,span,label,ordinal,id", "tea or tea,tea,neutral,1,7", "Oh,,,,8", "tea or tea,or,Pos,,9"]
    first, second = read("a.csv", "\n".join(rows))
    assert [(target["start"], target["label"]) for target in first["targets"]] == [(4, "POS"), (7, "NEU")]
    assert (first["id"], second) == ("7", {"text": "Oh", "targets": [], "id": "8"})


def test_span_table_names_likely_slips(read, marked, caplog):
    assert marked(read("a.csv", "text,span,label,ordinal\nsteak and tea,tea,DRINK,0")) == [[("tea", "DRINK")]]
    assert "line 2: by its ordinal, 'tea' is part of" in caplog.text
    with pytest.raises(InputError, match="line 3: its label 'negativ' is no polarity"):
        read("a.csv", "text,span,label\nThe tea,tea,pos\nA lid,lid,negativ")


def test_columns_that_only_sound_like_labels(read):
    assert "targets" not in read("a.csv", "text,target,label,aspect\nHot,kids,[1],price")[0]
    assert "targets" not in read("a.csv", "text,from,to\nHot,Oslo,Rome")[0]


@given(st.text("a=-@' ,é\n", min_size=1, max_size=8).filter(str.strip), st.integers(0, 7), st.integers(1, 8))
@settings(max_examples=80, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
def test_exported_rows_are_no_formulas_and_read_back(read, text, start, length):
    span = text[start : start + length]
    target = {"start": start, "end": start + len(span), "text": span, "label": "POS"}
    record = {"text": text, "targets": [target] if span and span == span.strip() else []}
    rows = list(span_rows(record))
    assert not any(row[name].lstrip().startswith(("=", "-", "@")) for row in rows for name in ("text", "span"))
    content = io.StringIO()
    csv.writer(content).writerows([rows[0].keys(), *(row.values() for row in rows)])
    assert read("a.csv", content.getvalue()) == [record]


@pytest.mark.parametrize(("start", "end"), [(5, 13), ("7", 15.0)])
def test_label_studio_counts_characters_or_utf16_units(read, start, end):
    value = {"start": start, "end": end, "text": "tin lid", "labels": ["ASP"]}
    [target] = read("a.json", task(value, text="😀😀 A tin  lid leaks"))[0]["targets"]
    assert (target["start"], target["text"]) == (5, "tin  lid")


def test_label_studio_hypertext(read):
    value = {"start": "/p[1]", "end": "/p[1]", "startOffset": 8, "text": "lid", "hypertextlabels": ["NEG"]}
    text = '<p class="lid">lid &amp; a <b>lid</b></p>'
    [record] = read("a.json", task(value | {"globalOffsets": {"start": 8, "end": 11}}, text=text))
    assert record["targets"] == [{"start": 30, "end": 33, "text": "lid", "label": "NEG"}]
    with pytest.raises(InputError, match="stands 2 times"):
        read("a.json", task(value, text=text))


def test_label_studio_ground_truth_wins(read):
    truth = {"result": [{"value": FAN | {"labels": ["POS"]}}], "ground_truth": True}
    [record] = read("a.json", json.dumps([{"data": {"text": TEXT}, "annotations": [truth, {"result": []}]}]))
    assert record["targets"] == [FAN]


def test_prodigy_answers(read):
    rows = [{"text": TEXT, "spans": [FAN], "answer": "reject"}, {"text": TEXT, "_task_hash": 1, "answer": "accept"}]
    assert [record.get("targets") for record in read("a.jsonl", "\n".join(map(json.dumps, rows)))] == [None, []]
