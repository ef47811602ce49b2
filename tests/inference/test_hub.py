import base64
import hashlib
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import ModelCard, constants, hf_api

from scd_hf import InputError, ScdForTokenClassification, TargetExtractor

SECRET = "zyzzyva"
LICENSES = {"encoder": "mit", "other": "apache-2.0"}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The few routes of the Hub that an upload needs, on loopback."""
    files, branches = {}, {"main"}

    class Handler(BaseHTTPRequestHandler):
        def answer(self, status, body=b"", **headers):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        def do_GET(self):
            name = self.path.rpartition("/")[2]
            if "/closed/" in self.path:
                self.answer(403)
            elif self.path.startswith("/api/models/some/"):
                self.answer(200, json.dumps({"id": f"some/{name}", "cardData": {"license": LICENSES[name]}}).encode())
            elif name in files:
                digest = hashlib.sha1(files[name]).hexdigest()
                self.answer(200, files[name], **{"ETag": digest, "X-Repo-Commit": digest})
            else:
                self.answer(404, **{"X-Error-Code": "EntryNotFound"})

        do_HEAD = do_GET

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            branch = self.path.rpartition("/")[2]
            if "/branch/" in self.path:
                branches.add(branch)
            if "/preupload/" in self.path and branch not in branches:
                return self.answer(404, **{"X-Error-Code": "RevisionNotFound"})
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
            return self.answer(200, json.dumps(reply).encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        settings = {"ENDPOINT": address, "HF_HUB_DISABLE_XET": True, "HF_HUB_CACHE": str(tmp_path / "hub")}
        settings["HUGGINGFACE_CO_URL_TEMPLATE"] = address + "/{repo_id}/resolve/{revision}/{filename}"
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        monkeypatch.setattr("transformers.utils.hub._hf_api", None, raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield address, files
        server.shutdown()


def test_the_readme_trains_tags_and_uploads(hub, demo, tiny_encoder, tmp_path, monkeypatch, capsys):
    blocks = re.findall(r"```python\n(.*?)```", (demo.parents[1] / "README.md").read_text(), re.DOTALL)
    (tmp_path / "examples").symlink_to(demo.parent)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_TOKEN", "hf_loopback")
    names = {}
    exec(blocks[1].replace('preset="fast"', f"encoder={tiny_encoder!r}"), names)  # This Hub has no encoders.
    assert [phase["stage"] for phase in names["trainer"].history][:3] == ["teacher", "student", "round 1"]
    assert "'word': 'keyboard'" in capsys.readouterr().out
    assert {"config.json", "model.safetensors", "tokenizer.json"} <= hub[1].keys()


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


def test_an_upload_makes_its_branch_and_keeps_what_the_owner_wrote(hub, tiny_encoder):
    files, model = hub[1], ScdForTokenClassification.from_encoder(tiny_encoder)
    model.config.encoder_config.name_or_path = "some/encoder"
    model.push_to_hub("me/model", revision="trial", tags="kettles", token="hf_loopback", blocking=False).result()
    card = ModelCard(files["README.md"].decode())
    assert (card.data.base_model, card.data.license, card.data.tags[-1]) == ("some/encoder", "mit", "kettles")

    model.config.provenance = {"seed": 77}
    model.push_to_hub("me/model", token="hf_loopback")
    assert b"| seed | 77 |" in files["README.md"]

    files["README.md"] = b"---\nlicense: cc0-1.0\ntags: [mine]\n---\nMy own words.\n"
    model.push_to_hub("me/model", tags=["kettles"], token="hf_loopback")
    card = ModelCard(files["README.md"].decode())
    assert (card.text, card.data.license) == ("My own words.\n", "cc0-1.0")
    assert {"mine", "kettles", "scd-hf"} <= set(card.data.tags)


@pytest.mark.parametrize("edit", [b"", b"My own words.\n"])
def test_pushing_with_another_encoder_corrects_the_card(hub, tiny_encoder, edit):
    files = hub[1]
    for encoder, kind in (("some/encoder", "ASP"), ("some/other", "PART")):
        model = ScdForTokenClassification.from_encoder(tiny_encoder, id2label={0: "O", 1: f"B-{kind}", 2: f"I-{kind}"})
        model.config.encoder_config.name_or_path, model.config.provenance = encoder, {"encoder": encoder}
        model.push_to_hub("me/model", token="hf_loopback")
        files["README.md"] += edit
    card = ModelCard(files["README.md"].decode())
    assert (card.data.base_model, card.data.license) == ("some/other", "apache-2.0")
    assert "| encoder | some/other |" in card.text and "some/encoder" not in card.content
    assert card.text.count("My own words.") == 2 if edit else "`PART`" in card.text


def test_the_trainer_takes_the_stock_arguments_of_a_card(hub, new_trainer):
    trainer = new_trainer(max_steps=2, hub_model_id="me/model", hub_token="hf_loopback")
    trainer.train()
    trainer.create_model_card(language="en", license="cc0-1.0")
    trainer.save_model()
    assert ModelCard.load(f"{trainer.args.output_dir}/README.md").data.language == ["en"]
    details = {"dataset_tags": "some/reviews", "dataset": "Reviews", "dataset_args": "laptops", "model_name": "Mine"}
    trainer.push_to_hub(finetuned_from="some/encoder", tasks="token-classification", tags=["kettles"], **details)
    card = ModelCard(hub[1]["README.md"].decode())
    assert (card.data.language, card.data.license, card.data.base_model) == (["en"], "cc0-1.0", "some/encoder")
    assert (card.data.datasets, card.data.model_name, card.data.tags[-1]) == (["some/reviews"], "Mine", "kettles")
    assert "| dataset | Reviews |" in card.text and "| method | scd |" in card.text


def test_a_refusal_is_not_taken_for_a_wrong_name(hub):
    with pytest.raises(InputError, match=r"refused access to it \(403\)"):
        TargetExtractor("closed/model")


def test_a_vocabulary_made_from_the_users_text_is_not_uploaded(hub, new_trainer, tmp_path):
    trainer = new_trainer(encoder="word2vec")
    with pytest.raises(InputError, match="words of your text"):
        trainer.push_to_hub()
    with pytest.raises(ValueError, match="words of your text"):
        trainer.model.push_to_hub("me/model", token="hf_loopback")
    with pytest.raises(ValueError, match="words of your text"):
        trainer.model.save_pretrained(tmp_path / "model", push_to_hub=True, token="hf_loopback")
    assert hub[1] == {}
