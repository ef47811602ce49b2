"""The benchmark's domains, its pairs and its two protocols."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scd_hf.corpora import read_records
from scd_hf.errors import InputError
from scd_hf.records import Record

TEN_PAIRS = ("S-R", "L-R", "D-R", "R-S", "L-S", "D-S", "R-L", "S-L", "R-D", "S-D")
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
DOMAINS = (*SPLIT_DOMAINS, *CUT_DOMAINS, *WHOLE_DOMAINS)


def parse_pair(pair: str) -> tuple[list[str], str]:
    """`L+D-R` has the sources L and D, and the target R."""
    sources, _, target = pair.partition("-")
    if not {*sources.split("+"), target} <= set(DOMAINS):
        raise InputError(f"Unknown pair {pair!r}; write it as L-R or L+D-R, with the domains {', '.join(DOMAINS)}")
    return sources.split("+"), target


@dataclass(frozen=True)
class Data:
    """The corpora under one protocol. `paper` keeps only the sentences with a target, and `full` keeps all."""

    folder: Path
    protocol: str
    polarity: bool = False

    def sentences(self, domain: str, split: str) -> list[Record]:
        if domain in SPLIT_DOMAINS:
            records = self._read(SPLIT_DOMAINS[domain][split == "test"])
        elif domain in WHOLE_DOMAINS:
            records = self._read(WHOLE_DOMAINS[domain])
        else:
            records = []
            for whole in map(self._read, CUT_DOMAINS[domain]):
                cut = int(TRAIN_SHARE * len(whole))
                records += whole[cut:] if split == "test" else whole[:cut]
        return [record for record in records if record["targets"] or self.protocol == "full"]

    def apart(self, domain: str, split: str) -> list[Record]:
        """Without the sentences that also stand in the other split, as a third of the restaurants' test file does."""
        other = {record["text"].lower() for record in self.sentences(domain, "test" if split == "train" else "train")}
        return [record for record in self.sentences(domain, split) if record["text"].lower() not in other]

    def scored(self, pair: str, split: str) -> list[Record]:
        sources, target = parse_pair(pair)
        return self.apart(target, split) if target in sources else self.sentences(target, split)

    def check(self, domain: str) -> None:
        """Refuse a missing or broken file before any run starts."""
        for split in ("train", "test"):
            self.sentences(domain, split)

    def _read(self, name: str) -> list[Record]:
        return read_public(self.folder, name, self.polarity)


@cache
def read_public(folder: Path, name: str, polarity: bool = False) -> list[Record]:
    return list(read_records(public_file(folder, name), polarity=polarity))


def public_file(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        raise InputError(f"{folder / name}: is missing; run scd-hf download --data_dir {folder}")
    return folder / name
