import json
import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Unpacks what a release wrote into the working folder, and gives what that release said of those files."""

    def run(name):
        with tarfile.open(Path(__file__).with_name(name)) as archive:
            archive.extractall(tmp_path, filter="data")
        monkeypatch.chdir(tmp_path)
        return json.loads(Path("expected.json").read_text())

    return run


@pytest.fixture
def format_1(unpack):
    return unpack("format-1.tar.xz")


@pytest.fixture
def format_2(unpack, caplog):
    caplog.set_level("INFO", "scd_hf")
    return unpack("format-2.tar.xz")


@pytest.fixture
def format_3(unpack, caplog):
    caplog.set_level("INFO", "scd_hf")
    return unpack("format-3.tar.xz")
