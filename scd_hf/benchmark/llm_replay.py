"""A chat server on this machine that replays a large model's stored answers, by the hash of their prompts."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from scd_hf.llm.batches import MAX_STATEMENTS


class Replay:
    """A prompt without an answer is written to `folder` as HASH.prompt.txt, and HASH.answer.txt there answers it.

    Attributes:
        exchanges: The prompts that were answered, each with its answer.
        missing: The hashes of the others.
    """

    def __init__(self, stored: dict[str, str], folder: Path) -> None:
        self._stored, self._folder = stored, folder
        self.exchanges: dict[str, str] = {}
        self.missing: set[str] = set()

    def answer(self, prompt: str) -> str | None:
        key = prompt_hash(prompt)
        new_answer = self._folder / f"{key}.answer.txt"
        answer = new_answer.read_text("utf-8").strip() if new_answer.exists() else self._stored.get(key)
        if answer is not None:
            self.exchanges[prompt] = answer
            return answer
        self.missing.add(key)
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / f"{key}.prompt.txt").write_text(prompt, "utf-8")
        # A batch gets a blank answer, so that one run collects all of them. No figure is made from such a run.
        blank = json.dumps({"placed": dict.fromkeys(range(1, MAX_STATEMENTS + 1), "other")})
        return blank if '{"placed":' in prompt else None

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Yields the URL."""
        answer_to = self.answer

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                answer = answer_to(request["messages"][-1]["content"])
                self.send_response(404 if answer is None else 200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps({"choices": [{"message": {"content": answer}}]}).encode())

            def log_message(self, *_: object) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}/v1"
            finally:
                server.shutdown()


def prompt_hash(prompt: str) -> str:
    return hashlib.sha256(prompt.encode()).hexdigest()[:16]
