"""What earlier releases stored, in today's terms. A checkpoint's config migrates in `ScdConfig`, which it carries."""

import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_PRESETS_OF_FORMAT_1 = {"default": "benchmark", "fast": "benchmark-fast", "multilingual": "benchmark-multilingual"}
# Version 0.2 lacked these settings, and trained as these values do.
LATER_SETTINGS = {"filter_after_teacher": False, "scale_by_sources": False}
_DEFAULTS_OF_FORMAT_2 = {
    **LATER_SETTINGS,
    "filter_source": False,
    "rate_estimate": "count",
    "usual_share": 0.0,
    "adversary": "selective",
    "teacher_steps": 400,
}
_ROUNDS_OF_FORMAT_2 = {"rounds": 3, "teacher_weight": 0.0}  # with a source
_SETTINGS_THAT_CHOSE_SCD = {"eta", "adversary", "reversal", "reversal_ramp", "warm_start", "student_steps"}
_FOOTER_OF_PAGES = b'<footer class="note">Made with scd-hf.</footer>'
_STAMP_WITH_CHECKSUM = re.compile(rb"scd-hf (?:categories|topics) 1 (?:found|reused) ([0-9a-f]{8})")


def settings_of_run(version: int, given: Mapping[str, Any], learns_from: str) -> dict[str, Any]:
    """Formats 1 and 2 stored no settings. These say today what the `given` ones said then."""
    settings = {"preset": "default", **given}
    if version == 1:
        settings["preset"] = _PRESETS_OF_FORMAT_1.get(settings["preset"], settings["preset"])
    was_scd = settings["preset"] not in _PRESETS_OF_FORMAT_1 or not _SETTINGS_THAT_CHOSE_SCD.isdisjoint(given)
    method = "source-only" if learns_from == "labels" else "scd" if was_scd else "pseudo-label"
    defaults: dict[str, Any] = {"method": method}
    if settings["preset"] in _PRESETS_OF_FORMAT_1:
        defaults |= _DEFAULTS_OF_FORMAT_2 | (_ROUNDS_OF_FORMAT_2 if learns_from == "source" else {})
    return defaults | settings


def with_later_settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A run of version 0.2 stored no value for a setting that it did not have."""
    return {**LATER_SETTINGS, **stored}


def run_read_polarity(version: int | None) -> bool:
    """Up to format 2, `train` read its sources without polarity unless it was asked to."""
    return version not in (1, 2)


def benchmark_result(stored: Mapping[str, Any]) -> dict[str, Any] | None:
    """A result of format 1. `None` if today's code cannot make it again, as with one of an earlier ready model."""
    system = dict(stored["system"])
    version = 2 if "start" in system else 1
    if system.get("start") or system.pop("second_view", None) or system.pop("alone"):
        return None
    given = {"rate_estimate" if name == "share_from" else name: value for name, value in system["settings"].items()}
    return {name: stored[name] for name in ("pair", "protocol", "split", "seed")} | {
        "system": system | {"settings": settings_of_run(version, given, "source")},
        "metrics": {name.replace("target_share", "target_rate"): value for name, value in stored["figures"].items()},
    }


def is_earlier_page(content: bytes) -> bool:
    """Up to version 0.2, a page held no list of checksums, and only its footer tells that we wrote it."""
    return _FOOTER_OF_PAGES in content


def is_unedited_codebook(path: Path) -> bool:
    """Up to version 0.2, a file of categories or topics had its own checksum in its last heading."""
    content = path.read_bytes()
    stamp = _STAMP_WITH_CHECKSUM.search(content)
    return stamp is not None and zlib.crc32(content.replace(stamp[1], b"00000000", 1)) == int(stamp[1], 16)


def codebook_row(version: int | None, cells: Mapping[str, str]) -> dict[str, str]:
    """Format 1 did not say which rows were found, nor how near a statement must be. They reach about as far."""
    if version == 1 and cells["topic"] and cells["examples"]:
        return {**cells, "min_similarity": cells["min_similarity"] or "35", "found_as": cells["category"]}
    return dict(cells)
