"""The readers against the known sizes of the published files."""

import pytest

from scd_hf.corpora import read_records

# File, sentences, targets.
SIZES = [
    ("benchmark/rest_train.txt", 3877, 4310),
    ("benchmark/laptop_train.txt", 3045, 2300),
    ("benchmark/device_train.txt", 2557, 1411),
    ("benchmark/service_train.txt", 1492, 1843),
    ("semeval2014/Laptop_Train_v2.xml", 3045, 2358),
    ("semeval2014/Laptops_Test_Gold.xml", 800, 654),
    ("semeval2014/Restaurants_Train_v2.xml", 3041, 3693),
    ("semeval2014/Restaurants_Test_Gold.xml", 800, 1134),
    ("semeval2015/ABSA-15_Restaurants_Train_Final.xml", 1315, 1199),
    ("semeval2015/ABSA15_Restaurants_Test.xml", 685, 542),
    ("semeval2016/ABSA16_Restaurants_Train_SB1_v2.xml", 2000, 1743),
    ("semeval2016/EN_REST_SB1_TEST.xml.gold", 676, 612),
    ("semeval2016/SemEval-2016ABSA Restaurants-Spanish_Train_Subtask1.xml", 2070, 1861),
    ("semeval2016/SP_REST_SB1_TEST.xml", 881, 713),
    ("hu_liu_2004/Apex_AD2600_Progressive_scan_DVD player.txt", 739, 241),
    ("hu_liu_2004/Canon_G3.txt", 597, 182),
    ("hu_liu_2004/Creative_Labs_Nomad_Jukebox_Zen_Xtra_40GB.txt", 1716, 586),
    ("hu_liu_2004/Nikon_coolpix_4300.txt", 346, 127),
    ("hu_liu_2004/Nokia_6610.txt", 546, 225),
    ("ding_liu_yu_2008/Canon_PowerShot_SD500.txt", 229, 144),
    ("ding_liu_yu_2008/Canon_S100.txt", 298, 205),
    ("ding_liu_yu_2008/Diaper_Champ.txt", 375, 208),
    ("ding_liu_yu_2008/Hitachi_router.txt", 312, 234),
    ("ding_liu_yu_2008/Linksys_Router.txt", 569, 204),
    ("ding_liu_yu_2008/MicroMP3.txt", 1003, 331),
    ("ding_liu_yu_2008/Nokia_6600.txt", 554, 396),
    ("ding_liu_yu_2008/ipod.txt", 530, 183),
    ("ding_liu_yu_2008/norton.txt", 380, 204),
    ("darmstadt/DarmstadtServiceReviewCorpus.zip", 6687 + 2914, 1870 + 1179),
    ("opener_en/train.json", 1744, 2136),
    ("opener_en/dev.json", 249, 300),
    ("opener_en/test.json", 499, 640),
    ("tsa_md/TSA-MD.train.json", 761, 1212),
    ("tsa_md/TSA-MD.dev.json", 191, 311),
    ("tv_tshirt/Television_Train.xml.seg", 2447, 3711),
    ("tv_tshirt/Television_Test_Gold.xml.seg", 619, 940),
    ("tv_tshirt/Menstshirt_Train.xml.seg", 1417, 1870),
    ("tv_tshirt/Menstshirt_Test_Gold.xml.seg", 353, 472),
    ("roast/en/dev.txt", 145, 547),
    ("asqp_rest16/test.txt", 544, 565),
    ("gerestaurant/test.txt", 919, 894),
    ("chinese_4/notebook.test.txt", 154, 154),
    ("semeval2016_ar/hotels_test_arabic.xml.dat", 1131, 2319),
    ("semeval2016_fr/ABSA16FR_Restaurants_Gold-withcontent.xml", 694, 650),
    ("airy_id/test.txt", 1000, 2005),
    ("opener_es/test.json", 410, 708),
    ("dmaste/book/dev.txt", 159, 288),
    ("dmaste/book/test.txt", 325, 591),
]
# Texts and targets of the train, dev and test files.
SPLIT_SIZES = {
    "aste_v2/14lap/{}_triplets.txt": [(906, 1281), (219, 296), (328, 463)],
    "aste_v2/14res/{}_triplets.txt": [(1266, 2051), (310, 500), (492, 848)],
    "aste_v2/15res/{}_triplets.txt": [(605, 862), (148, 213), (322, 432)],
    "aste_v2/16res/{}_triplets.txt": [(857, 1198), (210, 296), (326, 452)],
    "dmaste/electronics/{}.txt": [(1395, 2770), (200, 363), (399, 832)],
    "dmaste/fashion/{}.txt": [(851, 1625), (121, 274), (245, 483)],
    "dmaste/beauty/{}.txt": [(535, 1089), (77, 158), (154, 280)],
    "dmaste/home/{}.txt": [(1050, 1922), (152, 254), (301, 543)],
    "memd/Books/{}.json": [(2092, 1910), (292, 265), (583, 540)],
    "memd/Clothing/{}.json": [(1674, 1391), (233, 197), (466, 373)],
    "memd/Hotel/{}.json": [(2481, 2543), (349, 365), (696, 731)],
    "m_absa/laptop/en/{}.txt": [(1264, 1188), (326, 308), (532, 526)],
    "m_absa/phone/en/{}.txt": [(1276, 2764), (307, 665), (522, 1185)],
    "m_absa/sight/en/{}.txt": [(1181, 1167 - 3), (281, 273), (524, 702 - 2)],  # 5 are not in their text
}
SIZES += [
    (name.format(split.title() if name.startswith("memd") else split), *size)
    for name, sizes in SPLIT_SIZES.items()
    for split, size in zip(("train", "dev", "test"), sizes, strict=True)
]


@pytest.mark.parametrize(("name", "sentences", "targets"), SIZES)
def test_sentences_and_targets(shared_data, name, sentences, targets):
    records = list(read_records(shared_data / name, polarity=True))
    labels = [target["label"] for record in records for target in record["targets"]]
    assert (len(records), len(labels)) == (sentences, targets)
    assert set(labels) <= {"POS", "NEG", "NEU"}


@pytest.mark.parametrize(
    ("domain", "sentences", "with_target"),
    [("rest", 2158, 1419), ("laptop", 800, 411), ("device", 1279, 483), ("service", 747, 720)],
)
def test_benchmark_test_sentences(shared_data, domain, sentences, with_target):
    records = list(read_records(shared_data / "benchmark" / f"{domain}_test.txt"))
    assert (len(records), sum(bool(record["targets"]) for record in records)) == (sentences, with_target)


@pytest.mark.parametrize("name", ["yelp.txt", "electronics.txt"])
def test_unlabelled_lines_are_unchanged(shared_data, name):
    path = shared_data / "unlabelled" / name
    assert list(read_records(path)) == [{"text": line} for line in path.read_text().splitlines()]


def test_what_is_left_out_is_counted(shared_data, caplog):
    list(read_records(shared_data / "semeval2015" / "ABSA15_Restaurants_Test.xml"))
    [message] = caplog.messages
    assert message.endswith("annotations left out: 55 (55 repeating a span)")


@pytest.mark.parametrize(
    ("name", "record_keys", "target_keys"),
    [
        ("aste_v2/15res/dev_triplets.txt", {"is_sentence"}, {"opinions"}),
        ("dmaste/beauty/dev.txt", {"implicit", "category"}, {"opinions"}),
        ("memd/Clothing/Dev.json", {"implicit", "is_sentence"}, {"opinions", "categories"}),
        ("m_absa/laptop/fr/test.txt", set(), {"categories"}),
        ("opener_en/dev.json", {"implicit", "is_sentence", "sent_id"}, {"opinions"}),
        ("tv_tshirt/Menstshirt_Test_Gold.xml.seg", {"is_sentence"}, set()),
        ("semeval2015/ABSA15_Restaurants_Test.xml", {"is_sentence"}, {"categories"}),
    ],
)
def test_every_record_has_the_keys_that_its_corpus_labels(shared_data, name, record_keys, target_keys):
    for record in read_records(shared_data / name, polarity=True):
        assert set(record) - {"polarities", "categories"} == {"text", "targets", *record_keys}
        assert all(set(target) == {"start", "end", "text", "label", *target_keys} for target in record["targets"])
        opinions = [opinion for target in record["targets"] for opinion in target.get("opinions", [])]
        for span in [*record["targets"], *opinions, *record.get("implicit", [])]:
            assert span["text"] == record["text"][span["start"] : span["end"]] == span["text"].strip()
            assert span["label"] in ("POS", "NEG", "NEU")
