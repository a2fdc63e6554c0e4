"""The datasets that load by name. `files.csv` pins each file's size, checksum and address."""

import csv
from dataclasses import dataclass
from functools import partial
from pathlib import Path

BUILT_IN = ("digit-sets", "digit-traits")


@dataclass(frozen=True)
class RemoteFile:
    size: int
    sha256: str
    url: str


@dataclass(frozen=True)
class Entry:
    name: str
    rows: int
    features: int  # attributes before encoding, without an identifier
    labels: int
    labels_per_row: float
    credit: str
    label_names: tuple[str, ...] = ()  # where the files only number them
    has_text: bool = False  # and then it is put together in `text_benchmarks.py`

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(file for dataset, file in REMOTE_FILES if dataset == self.name)


with Path(__file__).with_name("files.csv").open(encoding="utf-8", newline="") as _listing:
    REMOTE_FILES = {
        (row["dataset"], row["file"]): RemoteFile(int(row["bytes"]), row["sha256"], row["url"])
        for row in csv.DictReader(_listing)
    }

_IMAGE_LABELS = ("desert", "mountains", "sea", "sunset", "trees")
_text = partial(Entry, has_text=True)

CATALOGUE = {
    entry.name: entry
    for entry in (
        Entry("cal500", 502, 68, 174, 26.044, "Turnbull, Barrington, Torres, Lanckriet 2008"),
        Entry("enron", 1702, 1001, 53, 3.378, "UC Berkeley Enron Email Analysis Project"),
        Entry("image", 2000, 294, 5, 1.236, "Zhang, Zhou 2007", _IMAGE_LABELS),
        Entry("scene", 2407, 294, 6, 1.074, "Boutell, Luo, Shen, Brown 2004"),
        Entry("yeast", 2417, 103, 14, 4.237, "Elisseeff, Weston 2002"),
        Entry("corel16k-s1", 13766, 500, 153, 2.859, "Barnard et al. 2003"),
        Entry("corel16k-s2", 13761, 500, 164, 2.882, "Barnard et al. 2003"),
        Entry("eurlex-sm", 19348, 5000, 201, 2.213, "Loza Mencía, Fürnkranz 2008"),
        Entry("mediamill", 43907, 120, 101, 4.376, "Snoek et al. 2006"),
        Entry("emotions", 593, 72, 6, 1.868, "Trohidis, Tsoumakas, Kalliris, Vlahavas 2008"),
        Entry("birds", 645, 260, 19, 1.014, "Briggs et al. 2013"),
        Entry("flags", 194, 19, 7, 3.392, "UCI repository; Gonçalves, Plastino, Freitas 2013"),
        Entry("genbase", 662, 1185, 27, 1.252, "Diplaris, Tsoumakas, Mitkas, Vlahavas 2005"),
        Entry("bibtex", 7395, 1836, 159, 2.402, "Katakis, Tsoumakas, Vlahavas 2008"),
        Entry("delicious", 16105, 500, 983, 19.020, "Tsoumakas, Katakis, Vlahavas 2008"),
        Entry("tmc2007-500", 28596, 500, 22, 2.158, "Srivastava, Zane-Ulman 2005"),
        _text("goemotions", 48837, 1, 28, 1.176, "Demszky et al. 2020; CC BY 4.0"),
        _text("nlupp-banking", 2071, 1, 48, 2.251, "Casanueva et al. 2022; CC BY 4.0"),
        _text("cooking", 15404, 1, 736, 2.307, "Users of cooking.stackexchange.com; CC BY-SA"),
        _text("netflix", 8807, 10, 42, 2.194, "Shivam Bansal; CC0"),
        _text("tox21", 7831, 1, 12, 0.749, "Tox21 Challenge 2014; Wu et al. 2018"),
    )
}
