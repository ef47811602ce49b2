"""What a call or a command costs, and on which processor. It reads Linux's /proc."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypedDict

from scd_hf.inference.backends.runs import usable_cores

THIS_CHECKOUT = Path(__file__).parents[2]
SECONDS_BETWEEN_LOOKS = 0.02


class Usage(TypedDict):
    seconds: float
    processor_seconds: float
    peak_mb: float


def timed(function: Callable[[], Any], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    function()
    return clock() - start


def command_usage(cache: Path, *arguments: object, checkout: Path = THIS_CHECKOUT) -> Usage:
    """Of a whole `scd-hf` command, run from the source in `checkout`."""
    command = [sys.executable, "-P", "-m", "scd_hf.cli", *map(str, arguments)]
    environment = os.environ | {"SCD_HF_CACHE": str(cache), "PYTHONPATH": str(checkout)}
    start, processor_start, peak_kb = time.perf_counter(), _seconds_of_children(), 0
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            # The peak in `getrusage` would be at least that of this process, from which the command was forked.
            if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak_kb = int(peak[1])
            time.sleep(SECONDS_BETWEEN_LOOKS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {
        "seconds": time.perf_counter() - start,
        "processor_seconds": _seconds_of_children() - processor_start,
        "peak_mb": peak_kb / 1024,
    }


def hardware(cores: int | None = None) -> str:
    """A sentence to stand over a table. VNNI multiplies in 8 bits about twice as fast."""
    description = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", description)
    vnni = "with" if re.search(r"\bavx(512)?_vnni\b", description) else "without"
    cores = cores or usable_cores()
    return f"Measured on {cores} core{'s' * (cores > 1)} ({name[1] if name else 'unnamed'}, {vnni} VNNI)."


def figure_table(headings: list[str], rows: Iterable[list[str]]) -> str:
    """Markdown, with the rows' names on the left and their figures aligned to the right."""
    rule = ["---", *["--:"] * (len(headings) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, rule, *rows))


def _seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system
