"""Which model reads, where it runs, and how much it may read."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from scd_hf.errors import InputError, require_extra
from scd_hf.storage.files import cache_root

DEFAULT_LIMIT = 20_000
# A classifier can learn nothing from fewer answers.
MIN_LIMIT = 100
# In the cache, but never evicted, since answers cost money. The number is the version of their format.
ANSWERS_FOLDER = "llm-answers-1"


@dataclass(frozen=True)
class LlmSettings:
    model: str
    url: str = field(repr=False)
    limit: int = DEFAULT_LIMIT
    answers_folder: Path = field(default_factory=lambda: cache_root() / ANSWERS_FOLDER)

    @property
    def host(self) -> str:
        """All that is ever shown of the URL, whose other parts may hold a secret."""
        return urlsplit(self.url).netloc.rpartition("@")[2]


def llm_settings(model: str | None, url: str | None = None, limit: int | None = None) -> LlmSettings | None:
    """From `--llm`, `--llm_url` and `--llm_limit`. Without a model there are none, whatever the environment holds."""
    if model is None:
        if url is not None or limit is not None:
            raise InputError(f"--llm_{'limit' if url is None else 'url'} needs a model; name it with --llm")
        return None
    if not model.strip():
        raise InputError("--llm is empty; give the model's name as its server spells it")
    if url is None:
        url = os.environ.get("OPENAI_BASE_URL", "")
    if not _is_url(url.strip()):
        raise InputError(
            "--llm needs the address that the text may go to; give --llm_url, or set OPENAI_BASE_URL, "
            "as in http://localhost:11434/v1"
        )
    if limit is not None and limit < MIN_LIMIT:
        raise InputError(f"--llm_limit is {limit}; give {MIN_LIMIT} or more")
    require_extra("llm", "openai")
    return LlmSettings(model.strip(), url.strip().rstrip("/"), limit or DEFAULT_LIMIT)


def _is_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
