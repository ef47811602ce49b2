"""A chat server on this machine that replays a large model's stored answers, by the hash of their prompts."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from scd_hf.errors import InputError
from scd_hf.llm.batches import MAX_STATEMENTS

# For a batch that has no answer yet, so that one run collects all such batches. No figure is made from that run.
BLANK_ANSWER = json.dumps({"placed": dict.fromkeys(range(1, MAX_STATEMENTS + 1), "other")})


class Replay:
    """A prompt without an answer is written to `folder` as HASH.txt, and HASH.answer there answers it.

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
        new_answer = self._folder / f"{key}.answer"
        answer = new_answer.read_text("utf-8").strip() if new_answer.exists() else self._stored.get(key)
        if answer is not None:
            self.exchanges[prompt] = answer
            return answer
        self.missing.add(key)
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / f"{key}.txt").write_text(prompt, "utf-8")
        is_batch = '{"placed":' in prompt
        return BLANK_ANSWER if is_batch else None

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

    @contextmanager
    def going_on_if_unanswered(self) -> Iterator[None]:
        """The reader gives up when an answer is missing, but the study goes on to collect the other prompts."""
        try:
            yield
        except InputError:
            if not self.missing:
                raise


def prompt_hash(prompt: str) -> str:
    return hashlib.sha256(prompt.encode()).hexdigest()[:16]
