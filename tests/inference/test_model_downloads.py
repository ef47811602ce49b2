"""The Hub's real client, against a Hub on loopback that breaks in the ways that networks do."""

import hashlib
import http.server
import json
import ssl
import subprocess
import threading

import pytest
from huggingface_hub import close_session, constants

from scd_hf import InputError
from scd_hf.inference.loading import explaining_load_errors
from scd_hf.modeling import downloads

COMMIT = "a" * 40
FILES = dict.fromkeys(("config.json", "tokenizer.json", "tokenizer_config.json"), b"{}")
FILES["model.safetensors"] = bytes(range(256)) * 40


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.begin(200, FILES[self.path.rpartition("/")[2]])

    def do_GET(self):
        name = self.path.rpartition("/")[2]
        if self.server.status:
            return self.begin(self.server.status, b"")
        if "/tree/" in self.path:
            files = [{"type": "file", "path": name, "size": len(FILES[name]), "oid": "0" * 40} for name in FILES]
            self.begin(200, listing := json.dumps(files).encode())
            return self.wfile.write(listing)
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        self.server.fetched.append((name, start))
        fault = self.server.faults.pop(0) if name == "model.safetensors" and self.server.faults else None
        if fault == "refuse":
            return self.begin(400, b"")
        self.begin(206 if start else 200, content := FILES[name][start:])
        self.wfile.write(content[:4096] if fault == "drop" else content)

    def do_CONNECT(self):
        self.send_error(407)

    def begin(self, status, content):
        self.send_response(status)
        self.send_header("Content-Length", len(content))
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.fetched, server.faults, server.status = [], [], None

    def start(scheme="http"):
        url = f"{scheme}://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        close_session()  # The client reads the environment once.
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    server.start = start
    for scheme in ("http", "https", "all", "no"):
        for name in (f"{scheme}_proxy", f"{scheme}_proxy".upper()):
            monkeypatch.delenv(name, raising=False)
    settings = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": False, "DOWNLOAD_CHUNK_SIZE": 1024}
    for name, value in (settings | {"HF_HUB_DISABLE_TELEMETRY": True, "HF_HUB_DISABLE_IMPLICIT_TOKEN": True}).items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setitem(downloads.PINNED_COMMITS, "some/encoder", COMMIT)
    yield server
    server.shutdown()
    server.server_close()
    close_session()


def download():
    with explaining_load_errors("some/encoder"):
        return {path.name: path.read_bytes() for path in downloads.model_folder("some/encoder").iterdir()}


def test_a_connection_that_drops_is_picked_up_where_it_broke(hub):
    hub.faults.append("drop")
    hub.start()
    assert download() == FILES
    assert [start for name, start in hub.fetched if name == "model.safetensors"] == [0, 4096]


def test_the_next_command_keeps_the_finished_files_and_starts_the_other_again(hub):
    hub.faults += ["drop", "refuse"]
    hub.start()
    with pytest.raises(InputError, match="answers 400"):
        download()
    hub.fetched.clear()
    assert download() == FILES
    assert hub.fetched == [("model.safetensors", 0)]


def test_a_proxy_that_refuses_is_named_and_its_password_is_not(hub, monkeypatch):
    monkeypatch.setenv("https_proxy", f"http://kim:secret@127.0.0.1:{hub.server_port}")
    hub.start("https")
    with pytest.raises(InputError, match=r"through the proxy failed \(407.*HTTPS_PROXY") as error:
        download()
    assert "secret" not in str(error.value)


def test_a_certificate_that_is_not_trusted_is_named(hub, tmp_path):
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=hub"
    subprocess.run([*command.split(), "-keyout", "key", "-out", "cert"], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    hub.socket = context.wrap_socket(hub.socket, server_side=True)
    hub.start("https")
    with pytest.raises(InputError, match=r"certificate of .* is not trusted \(self.signed.*SSL_CERT_FILE"):
        download()


def test_a_cache_that_cannot_be_made_is_named(hub, tmp_path):
    (tmp_path / "hub").touch()
    hub.start()
    with pytest.raises(InputError, match=r"hub.* cannot be written \(Not a directory\); set HF_HOME"):
        download()


def test_a_firewalls_answer_is_named(hub):
    hub.status = 403
    hub.start()
    with pytest.raises(InputError, match=r"answers 403; check HF_ENDPOINT"):
        download()
