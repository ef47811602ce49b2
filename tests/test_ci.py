import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = {
    "test_corpus.py": "def test_it(shared_data): pass",
    "test_library.py": "import pytest\npytest.importorskip('no_such_library')",
    "test_model.py": "import pytest\ndef test_it(): pytest.skip('no model')",
}


@pytest.mark.parametrize(("flag", "summary"), [({}, "3 skipped"), ({"CI": "true"}, "1 failed, 2 errors")])
def test_whatever_is_missing_fails_in_ci_and_skips_elsewhere(flag, summary, tmp_path):
    folder = tmp_path / "project" / "tests"
    folder.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("conftest.py"), folder)
    for name, code in TESTS.items():
        (folder / name).write_text(code)
    environment = {name: value for name, value in os.environ.items() if name != "CI"}
    environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **flag}
    command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1].startswith(summary)
