import ast
import configparser
import re
import subprocess
import sys
from fnmatch import fnmatch
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SETUP = configparser.ConfigParser()
SETUP.read(ROOT / "setup.cfg")


def plain(name):
    return re.split(r"[^\w-]", name)[0].lower().replace("_", "-")


def test_every_imported_library_is_declared():
    lists = [SETUP["options"]["install_requires"], *SETUP["options.extras_require"].values()]
    declared = {plain(line) for lines in lists for line in lines.splitlines()}
    imported = set()
    for file in (ROOT / "scd_hf").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    homes = packages_distributions()
    libraries = imported - sys.stdlib_module_names - {"scd_hf"}
    assert {name for name in libraries if not declared & set(map(plain, homes.get(name, [name])))} == set()


def test_the_wheel_takes_every_file_of_the_package():
    patterns = ["*.py", "*.pyc", *SETUP["options.package_data"]["*"].split(", ")]
    for file in filter(Path.is_file, (ROOT / "scd_hf").rglob("*")):
        assert any(fnmatch(file.name, pattern) for pattern in patterns), file
        assert file.suffix == ".pyc" or (file.parent / "__init__.py").exists(), file


@pytest.mark.parametrize(
    ("missing", "calls", "code"), [("nothing", 2, 0), ("--no-index", 3, 0), ("--no-deps", 2, 2)], ids=str
)
def test_make_installs_the_cpu_build_or_stops(missing, calls, code, tmp_path):
    """With a stand-in for pip, which fails when it is asked in one way."""
    pip = tmp_path / ".venv" / "bin" / "pip"
    pip.parent.mkdir(parents=True)
    pip.write_text(f'#!/bin/sh\necho "$*" >> asked\ncase "$*" in *{missing}*) exit 1;; esac\n')
    pip.chmod(0o755)
    (tmp_path / "setup.cfg").touch()
    make = ["make", "-f", ROOT / "Makefile", "install", "PYTHON=true", "CPU_ONLY=yes"]
    assert subprocess.run(make, cwd=tmp_path, capture_output=True).returncode == code
    asked = (tmp_path / "asked").read_text().splitlines()
    assert len(asked) == calls and all("cpu" in line or (line == asked[-1] and code == 0) for line in asked)
