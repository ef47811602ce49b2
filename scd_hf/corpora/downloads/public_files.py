"""The files in a folder that `scd-hf download` has filled."""

from functools import cache
from pathlib import Path

from scd_hf.corpora import read_records
from scd_hf.errors import InputError
from scd_hf.records import Record

# A domain's train file and test file.
SPLIT_DOMAINS = {
    **{
        name[0].upper(): (f"benchmark/{name}_train.txt", f"benchmark/{name}_test.txt")
        for name in ("rest", "laptop", "device", "service")
    },
    **{
        name: (f"aste_v2/{name}/train_triplets.txt", f"aste_v2/{name}/test_triplets.txt")
        for name in ("14lap", "14res", "15res", "16res")
    },
    "EN": ("semeval2016/ABSA16_Restaurants_Train_SB1_v2.xml", "semeval2016/EN_REST_SB1_TEST.xml.gold"),
    "ES": ("semeval2016/SemEval-2016ABSA Restaurants-Spanish_Train_Subtask1.xml", "semeval2016/SP_REST_SB1_TEST.xml"),
}
# The first 70% of each of these files is train, and the rest test.
TRAIN_SHARE = 0.7
CUT_DOMAINS = {
    "Diapers": ("ding_liu_yu_2008/Diaper_Champ.txt",),
    "Antivirus": ("ding_liu_yu_2008/norton.txt",),
    "Electronics": (
        "hu_liu_2004/Apex_AD2600_Progressive_scan_DVD player.txt",
        "hu_liu_2004/Canon_G3.txt",
        "hu_liu_2004/Creative_Labs_Nomad_Jukebox_Zen_Xtra_40GB.txt",
        "hu_liu_2004/Nikon_coolpix_4300.txt",
        "hu_liu_2004/Nokia_6610.txt",
    ),
}
# Too small to cut, and never tuned on. As in a user's job, the text that is adapted to is the text that is tagged.
WHOLE_DOMAINS = {
    "SD500": "ding_liu_yu_2008/Canon_PowerShot_SD500.txt",
    "S100": "ding_liu_yu_2008/Canon_S100.txt",
    "Hitachi": "ding_liu_yu_2008/Hitachi_router.txt",
    "Linksys": "ding_liu_yu_2008/Linksys_Router.txt",
    "MicroMP3": "ding_liu_yu_2008/MicroMP3.txt",
    "Nokia": "ding_liu_yu_2008/Nokia_6600.txt",
    "iPod": "ding_liu_yu_2008/ipod.txt",
}


@cache
def read_public(folder: Path, name: str, polarity: bool = False) -> list[Record]:
    return list(read_records(public_file(folder, name), polarity=polarity))


def public_file(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        raise InputError(f"{folder / name}: is missing; run scd-hf download --data_dir {folder}")
    return folder / name
