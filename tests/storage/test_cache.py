import os

import numpy as np

from scd_hf.storage.cache import evict, load_arrays, save_arrays


def test_all_kinds_share_one_limit_and_other_files_stay(tmp_path, monkeypatch):
    monkeypatch.setenv("SCD_HF_CACHE", str(tmp_path))
    save_arrays("onnx/oldest-but-used", {"table": np.zeros(900, np.uint8)})
    names = [
        "onnx/oldest-but-used.arrays",
        "mine/notes.txt",
        "features-1/a.features",
        "vectors/b.npz",
        "features-1/a.index",
    ]
    for age, name in enumerate([*names, "snapshots/c.arrays"]):
        path = tmp_path / name
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(b"0" * 1000)
        os.utime(path, (age, age))
    assert load_arrays("onnx/oldest-but-used")["table"].shape == (900,)

    def left_under(limit):
        monkeypatch.setenv("SCD_HF_CACHE_GB", str(limit / 1e9))
        evict()
        return {path.name for path in tmp_path.glob("*/*")} - {"oldest-but-used.arrays"}

    assert left_under(4500) == {"notes.txt", "a.features", "a.index", "c.arrays"}
    assert left_under(3500) == {"notes.txt", "c.arrays"} and load_arrays("onnx/oldest-but-used")
