import base64
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import ModelCard

from scd_hf import InputError, TargetExtractor

SECRET = "zyzzyva"


@pytest.fixture
def hub():
    """The few routes of the Hub that an upload needs, on loopback."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if "/preupload/" in self.path:
                entries = json.loads(body)["files"]
                reply = {
                    "files": [{"path": e["path"], "uploadMode": "regular", "shouldIgnore": False} for e in entries]
                }
            elif "/commit/" in self.path:
                entries = [entry["value"] for entry in map(json.loads, body.splitlines()) if entry["key"] == "file"]
                files.update({entry["path"]: base64.b64decode(entry["content"]) for entry in entries})
                reply = {"commitUrl": f"{address}/me/model/commit/{'0' * 40}", "commitOid": "0" * 40}
            else:
                reply = {"url": f"{address}/me/model"}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield address, files
        server.shutdown()


def test_the_example_uploads_a_whole_model_and_none_of_the_users_text(hub, demo, tiny_encoder, python, tmp_path):
    (address, files), run, downloaded = hub, tmp_path / "run", tmp_path / "downloaded"
    run.mkdir(), downloaded.mkdir()
    (run / "diagnostics.html").write_text(SECRET)
    target = tmp_path / f"{SECRET}.txt"
    target.write_text((demo / "restaurants.txt").read_text() + f"The {SECRET} was great.\n" * 3)
    output = python(
        *(demo.parent / "run_cross_domain_ote.py", "--source_file", demo / "laptops.jsonl", "--target_file", target),
        *("--encoder", tiny_encoder, "--teacher_steps", 100, "--student_steps", 2, "--rounds", 0, "--eta", "auto"),
        *("--output_dir", run, "--overwrite_output_dir", "--sentence", "I love the keyboard."),
        *("--push_to_hub", "--hub_model_id", "me/model", "--hub_token", "hf_loopback"),
        env=os.environ | {"HF_ENDPOINT": address, "HF_HUB_DISABLE_XET": "1", "NO_PROXY": "127.0.0.1"},
    )
    assert "'word': 'keyboard'" in output
    assert {"config.json", "model.safetensors", "tokenizer.json", "README.md", "modeling_scd.py"} <= files.keys()
    assert [name for name, content in files.items() if SECRET.encode() in content or b"/pytest-" in content] == []
    assert ModelCard(files["README.md"].decode()).data.pipeline_tag == "token-classification"
    for name, content in files.items():
        (downloaded / name).write_bytes(content)
    assert TargetExtractor(downloaded)("I love the keyboard.") == TargetExtractor(run)("I love the keyboard.")


def test_a_vocabulary_made_from_the_users_text_is_not_uploaded(new_trainer, monkeypatch):
    trainer = new_trainer(encoder="word2vec")
    monkeypatch.setattr(trainer.model, "push_to_hub", lambda *args, **kwargs: pytest.fail("uploaded"))
    with pytest.raises(InputError, match="words of your text"):
        trainer.push_to_hub()
