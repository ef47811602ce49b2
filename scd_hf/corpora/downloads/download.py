"""Fetch the public corpora from pinned commits, with checksums and credit."""

import csv
import hashlib
import json
import logging
import os
import zipfile
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import resources
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple
from urllib.parse import quote

from scd_hf.corpora.downloads.fetching import fetch_url
from scd_hf.corpora.downloads.recipes import RECIPES, members_of
from scd_hf.errors import InputError
from scd_hf.storage.files import atomic_write

logger = logging.getLogger(__name__)

RAW_GITHUB = "https://raw.githubusercontent.com"


class CorpusFile(NamedTuple):
    name: str
    sha256: str
    # Each is `owner/repository/commit/path`.
    origins: list[str]
    # How the file is made from its origins: a key of `RECIPES`.
    recipe: str = "copy"
    arguments: Mapping[str, Any] = MappingProxyType({})


class PublicCorpus(NamedTuple):
    credit: list[str]
    licence: str
    files: list[CorpusFile]


CORPORA = {
    name: PublicCorpus(entry["credit"], entry["licence"], [CorpusFile(**file) for file in entry["files"]])
    for name, entry in json.loads(resources.files(__package__).joinpath("downloads.json").read_bytes()).items()
}


def download(data_dir: str | os.PathLike[str], names: Iterable[str] | None = None, base_url: str = RAW_GITHUB) -> None:
    """Fetch public corpora. Files that are already right are left alone.

    Args:
        data_dir: Each corpus gets a folder in it, and `CREDITS.md` names their authors and terms.
        names: Keys of `CORPORA`; by default all.
        base_url: GitHub's raw files, or a mirror of them.

    Raises:
        InputError: A name is unknown, or a file cannot be fetched or has the wrong checksum.
    """
    names = list(dict.fromkeys(names or CORPORA))
    for name in names:
        if name not in CORPORA:
            raise InputError(f"Unknown corpus {name!r}; choose from {', '.join(CORPORA)}")
    for name in names:
        _download_corpus(CORPORA[name], Path(data_dir) / name, base_url)
    present = [name for name in CORPORA if (Path(data_dir) / name).is_dir()]
    with atomic_write(Path(data_dir) / "CREDITS.md") as credits:
        credits.write("\n".join(["# Credits\n", *map(_credit_section, present)]))


def checksum(name: str, content: bytes) -> str:
    """SHA-256. That of a zip covers its members, since compressors differ in the bytes that they write."""
    if not name.endswith(".zip"):
        return hashlib.sha256(content).hexdigest()
    listing = [(path, hashlib.sha256(data).hexdigest()) for path, data in sorted(members_of(content, name).items())]
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def _download_corpus(corpus: PublicCorpus, folder: Path, base_url: str) -> None:
    logger.info("%s. Licence: %s Credit: %s", folder.name, corpus.licence, " ".join(corpus.credit))
    fetch = cache(fetch_url)  # Several files may come from one archive.
    for file in corpus.files:
        path = folder / file.name
        if _is_right(path, file):
            continue
        urls = [f"{base_url.rstrip('/')}/{quote(origin)}" for origin in file.origins]
        origins = list(map(fetch, urls))
        try:
            content = RECIPES[file.recipe](file.name, origins, **file.arguments)
        except (ValueError, KeyError, csv.Error, zipfile.BadZipFile):  # What came is not the file that was pinned.
            content = b""
        if not content or checksum(file.name, content) != file.sha256:
            raise InputError(f"{urls[0]}: {file.name} has the wrong checksum, so it was not saved; try again")
        with atomic_write(path, "wb") as output:
            output.write(content)
        logger.info("Saved %s", path)


def _is_right(path: Path, file: CorpusFile) -> bool:
    try:
        return checksum(file.name, path.read_bytes()) == file.sha256
    except (OSError, InputError):
        return False


def _credit_section(name: str) -> str:
    corpus = CORPORA[name]
    origins = (origin for file in corpus.files for origin in file.origins)
    commits = dict.fromkeys("{}/{} at {}".format(*origin.split("/")) for origin in origins)
    credit = "".join(f"- {work}\n" for work in corpus.credit)
    return f"## {name}\n\n{credit}\nLicence: {corpus.licence}\n\nCopied from GitHub: {'; '.join(commits)}.\n"
