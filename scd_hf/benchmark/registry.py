"""The studies that measure something other than training runs, such as speed. studies.py has those of training.

Each is a function `study(data_dir, output_dir)` that returns its tables as Markdown. It is imported only to be run.
"""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

Study = Callable[[Path, Path], str]

# By the name that `--studies` takes: the study's module in this package, and its function.
MEASUREMENTS: dict[str, str] = {
    "checked-counts": "checked_counts:study",
    "checked-categories": "checked_categories:study",
    "problems": "problems:study",
    "categories": "categories:study",
    "llm": "llm:study",
    "build-adapters": "build_adapters:study",
    "build-ready": "build_ready:build_ready",
    "build-statement-heads": "build_ready:build_statement_heads",
    "false-findings": "false_findings:study",
    "ready-ratings": "ratings:study",
    "ready-statements": "ready_statements:ready_statements",
    "report-growth": "report:study",
    "speed": "speed:study",
    "speed-large": "speed:large_study",
    "speed-backends": "backends:study",
}


def load_study(name: str) -> Study:
    return resolve_name(f"{__package__}.{MEASUREMENTS[name]}")
