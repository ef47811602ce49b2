"""Fetch the public corpora from pinned commits, with checksums and credit."""

import hashlib
import http.client
import io
import json
import logging
import os
import zipfile
from collections.abc import Callable, Iterable
from functools import cache
from importlib import resources
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote
from urllib.request import urlopen

from scd_hf.corpora.archives import open_archive, read_member
from scd_hf.errors import InputError
from scd_hf.storage.files import atomic_write

logger = logging.getLogger(__name__)

RAW_GITHUB = "https://raw.githubusercontent.com"
MAX_DOWNLOAD_BYTES = 32 * 2**20
TIMEOUT_SECONDS = 60
UNLABELLED_BYTES = 3_000_000


class CorpusFile(NamedTuple):
    name: str
    sha256: str
    # Each is `owner/repository/commit/path`.
    origins: list[str]
    # How the file is made from its origins: a key of `RECIPES`.
    recipe: str = "copy"


class PublicCorpus(NamedTuple):
    credit: list[str]
    licence: str
    files: list[CorpusFile]


CORPORA = {
    name: PublicCorpus(entry["credit"], entry["licence"], [CorpusFile(**file) for file in entry["files"]])
    for name, entry in json.loads(resources.files(__package__).joinpath("downloads.json").read_bytes()).items()
}


def download(data_dir: str | os.PathLike[str], names: Iterable[str] | None = None, base_url: str = RAW_GITHUB) -> None:
    """Put each named corpus, or all of them, into its own folder of `data_dir`. Files already right are left alone."""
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
    listing = [(path, hashlib.sha256(data).hexdigest()) for path, data in sorted(_members(content, name).items())]
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def _download_corpus(corpus: PublicCorpus, folder: Path, base_url: str) -> None:
    logger.info("%s. Licence: %s Credit: %s", folder.name, corpus.licence, " ".join(corpus.credit))
    fetch = cache(_fetch)  # Several files may come from one archive.
    for file in corpus.files:
        path = folder / file.name
        if _is_right(path, file):
            continue
        urls = [f"{base_url.rstrip('/')}/{quote(origin)}" for origin in file.origins]
        content = RECIPES[file.recipe](file.name, [fetch(url) for url in urls])
        if checksum(file.name, content) != file.sha256:
            raise InputError(f"{urls[0]}: {file.name} has the wrong checksum, so it was not saved; try again")
        with atomic_write(path, "wb") as output:
            output.write(content)
        logger.info("Saved %s", path)


def _is_right(path: Path, file: CorpusFile) -> bool:
    try:
        return checksum(file.name, path.read_bytes()) == file.sha256
    except (OSError, InputError):
        return False


def _fetch(url: str) -> bytes:
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content = response.read(MAX_DOWNLOAD_BYTES + 1)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(f"{url}: cannot be fetched ({error}); check the connection and try again") from error
    if len(content) > MAX_DOWNLOAD_BYTES:
        raise InputError(f"{url}: is far larger than the corpus should be; check what answers at that address")
    return content


def _credit_section(name: str) -> str:
    corpus = CORPORA[name]
    commits = dict.fromkeys("{}/{} at {}".format(*file.origins[0].split("/")) for file in corpus.files)
    credit = "".join(f"- {work}\n" for work in corpus.credit)
    return f"## {name}\n\n{credit}\nLicence: {corpus.licence}\n\nCopied from GitHub: {'; '.join(commits)}.\n"


def _members(content: bytes, name: str) -> dict[str, bytes]:
    with open_archive(io.BytesIO(content), name) as archive:
        return {path: read_member(archive, path, name) for path in archive.namelist() if not path.endswith("/")}


def _copy(name: str, origins: list[bytes]) -> bytes:
    return origins[0]


def _unzip(name: str, origins: list[bytes]) -> bytes:
    members = _members(origins[0], f"the download that holds {name}")
    return next((data for path, data in members.items() if PurePosixPath(path).name == name), b"")


def _flatten(name: str, origins: list[bytes]) -> bytes:
    """One zip in place of a zip of zips, without the annotation program's guides and display sheets."""
    members: dict[str, bytes] = {}
    for path, data in _members(origins[0], f"the download of {name}").items():
        if path.endswith(".zip"):
            inner = {PurePosixPath(path).parent / member: part for member, part in _members(data, path).items()}
            members |= {str(member): part for member, part in inner.items() if "style" not in member.parts}
        elif PurePosixPath(path).name in ("ReadMe.txt", "Manual.doc"):
            members[path] = data
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in members.items():
            archive.writestr(path, data)
    return content.getvalue()


def _interleave(name: str, origins: list[bytes]) -> bytes:
    """Lines from the negative and the positive reviews in turn, up to a size."""
    lines = ([line + b"\n" for line in origin.split(b"\n") if line.strip()] for origin in origins)
    content = bytearray()
    for pair in map(b"".join, zip(*lines, strict=False)):
        if len(content) + len(pair) > UNLABELLED_BYTES:
            break
        content += pair
    return bytes(content)


RECIPES: dict[str, Callable[[str, list[bytes]], bytes]] = {
    "copy": _copy,
    "unzip": _unzip,
    "flatten": _flatten,
    "interleave": _interleave,
}
