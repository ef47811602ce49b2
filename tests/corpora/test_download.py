import functools
import http.server
import io
import threading
import time
import zipfile
from email.utils import formatdate
from pathlib import Path
from types import SimpleNamespace

import pytest

from scd_hf.corpora.downloads import download as module
from scd_hf.corpora.downloads.download import CORPORA, CorpusFile, PublicCorpus, checksum, download
from scd_hf.corpora.downloads.recipes import RECIPES
from scd_hf.errors import InputError


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


ORIGINS = {
    "plain file.txt": b"Hot\r\n",
    "products.zip": zipped({"products/kettle.txt": b"lid[+1]##A lid"}),
    "nested.zip": zipped(
        {"c/ReadMe.txt": b"r", "c/guide.pdf": b"g", "c/s.zip": zipped({"s/a.xml": b"a", "s/style/b.xsl": b"b"})}
    ),
    "table.csv": b'"author","text"\n"Ann","Hot, fast"\n',
    "negative": b"bad\n\npoor\nawful\n",
    "positive": b"good\nfine\nbest\n",
}
# Name, content, origins, recipe.
FILES = [
    ("plain file.txt", b"Hot\r\n", ["plain file.txt"], "copy"),
    ("kettle.txt", b"lid[+1]##A lid", ["products.zip"], "unzip"),
    ("mixed.txt", b"bad\ngood\npoor\nfine\n", ["negative", "positive"], "interleave"),
    ("deep/table.csv", b'text\r\n"Hot, fast"\r\n', ["table.csv"], "anonymise"),
    ("flat.zip", zipped({"c/s/a.xml": b"a", "c/ReadMe.txt": b"r"}), ["nested.zip"], "flatten"),
]
NOT_IN_SHARED_DATA = ("patients", "mini_bar", "cpsc", "psytar")


@pytest.fixture
def server(tmp_path, monkeypatch):
    files = [
        CorpusFile(name, checksum(name, content), [f"owner/repo/commit/{origin}" for origin in origins], recipe)
        for name, content, origins, recipe in FILES
    ]
    corpora = {
        "toy": PublicCorpus(["A paper."], "CC0.", files),
        "other": PublicCorpus(["Another paper."], "CC0.", files[:1]),
    }
    monkeypatch.setattr(module, "CORPORA", corpora)
    monkeypatch.setattr("scd_hf.corpora.downloads.recipes.UNLABELLED_BYTES", 26)
    waits = []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=waits.append, time=time.time))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.requests.append(self.path)

        def do_GET(self):
            if not server.refusals:
                return super().do_GET()
            status, retry_after = server.refusals.pop(0)
            self.send_response(status)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            self.end_headers()

    server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path / "site"))
    server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
    server.refusals, server.waits = [], waits
    server.folder = tmp_path / "site/owner/repo/commit"
    server.folder.mkdir(parents=True)
    for name, content in ORIGINS.items():
        (server.folder / name).write_bytes(content)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_every_recipe_and_the_credits(server, tmp_path, caplog):
    caplog.set_level("INFO")
    download(tmp_path / "data", ["toy"], server.url)
    for name, content, *_ in FILES[:4]:
        assert (tmp_path / "data/toy" / name).read_bytes() == content
    with zipfile.ZipFile(tmp_path / "data/toy/flat.zip") as archive:
        assert sorted(archive.namelist()) == ["c/ReadMe.txt", "c/s/a.xml"]
    assert not (tmp_path / "data/other").exists()
    assert "A paper." in caplog.text

    download(tmp_path / "data", ["other"], server.url)
    credits = (tmp_path / "data/CREDITS.md").read_text()
    assert all(part in credits for part in ("A paper.", "Another paper.", "CC0.", "owner/repo at commit"))


def test_tables_are_joined_without_names_or_repeats():
    tables = [
        b'{"by": "Ann", "text": "Hot", "stars": 5.0}',
        b'{"text": "Wet"}',
        b'{"text": "Wet"}\n{"text": "a, b"}\n{}',
    ]
    arguments = {"form": "jsonl", "columns": ["shop", "stars", "text"], "groups": ["A", "", "C"], "distinct": "text"}
    assert RECIPES["join"]("a.csv", tables, **arguments) == b'shop,stars,text\nA,5,Hot\nC,,"a, b"\n'


def test_only_wrong_files_are_fetched_again(server, tmp_path):
    download(tmp_path / "data", base_url=server.url)
    (tmp_path / "data/toy/flat.zip").write_bytes(b"cut short")
    server.requests.clear()
    download(tmp_path / "data", base_url=server.url)
    assert server.requests == ["/owner/repo/commit/nested.zip"]


def test_wrong_content_is_not_saved(server, tmp_path):
    (server.folder / "plain file.txt").write_bytes(b"Cold")
    with pytest.raises(InputError, match="wrong checksum"):
        download(tmp_path / "data", ["other"], server.url)
    assert not (tmp_path / "data").exists()


def test_missing_origin(server, tmp_path):
    (server.folder / "negative").unlink()
    with pytest.raises(InputError, match=r"negative: cannot be fetched.*404"):
        download(tmp_path / "data", ["toy"], server.url)
    assert server.waits == []


def test_a_busy_server_is_asked_again_when_it_says(server, tmp_path):
    server.refusals += [(429, "7"), (500, None), (503, formatdate(time.time() + 60, usegmt=True)), (502, None)]
    download(tmp_path / "data", ["other"], server.url)
    assert server.waits == [7, 2, pytest.approx(55, abs=6), 8]
    assert (tmp_path / "data/other/plain file.txt").read_bytes() == b"Hot\r\n"


@pytest.mark.parametrize("refusal", [(503, None), (429, "3600")])
def test_asking_again_has_an_end(server, tmp_path, refusal):
    server.refusals += [refusal] * 9
    with pytest.raises(InputError, match=f"{refusal[0]}.*try again later"):
        download(tmp_path / "data", ["other"], server.url)
    assert len(server.requests) == 5 and max(server.waits) <= 120


def test_unknown_name_fetches_nothing(server, tmp_path):
    with pytest.raises(InputError, match="'yoy'; choose from toy, other"):
        download(tmp_path / "data", ["toy", "yoy"], server.url)
    assert server.requests == []


@pytest.mark.parametrize("name", [name for name in CORPORA if name not in NOT_IN_SHARED_DATA])
def test_checksums_are_those_of_the_public_files(shared_data, name):
    folder = shared_data / name
    paths = filter(Path.is_file, folder.rglob("*"))
    found = {path.relative_to(folder).as_posix(): checksum(path.name, path.read_bytes()) for path in paths}
    assert {file.name: file.sha256 for file in CORPORA[name].files} == found
