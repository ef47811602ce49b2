import json
from pathlib import Path

import pytest


def assert_holds(now, then):
    """Everything that was there is still there. A later release may add keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == (pytest.approx(then, abs=2e-3) if isinstance(then, float) else then)


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]
