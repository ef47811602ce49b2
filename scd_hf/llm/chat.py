"""Ask a model several things at once, and keep its answers, so that nothing is paid for twice."""

import hashlib
import json
import re
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

from scd_hf.errors import InputError
from scd_hf.llm.server import Reply, Server
from scd_hf.llm.settings import LlmSettings
from scd_hf.storage.files import atomic_write


class Patience(NamedTuple):
    """How often a request is retried, and how long the server may answer none at all."""

    retries: int
    seconds: float


# The retries outlast a limit of requests per minute.
PATIENT = Patience(retries=12, seconds=1200)
# A server that does not know a model's marks leaves its thoughts in the answer.
END_OF_THOUGHTS = re.compile(r"</(?:think|thinking|thought)>|\[/THINK\]|<\|channel\|>final")
START_OF_THOUGHTS = re.compile(r"<(?:think|thinking|thought)>|\[THINK\]|<\|channel\|>analysis")
# The keys of every answer are words. Those of its parts, which a remark may quote, are numbers.
START_OF_OBJECT = re.compile(r'\{\s*"[a-z]')


class Chat:
    """`requests` and `tokens` count what this run has really sent."""

    def __init__(self, settings: LlmSettings) -> None:
        self.settings, self._server = settings, Server(settings)
        self.requests = self.tokens = 0
        self._unusable: list[Path] = []

    def ask(self, prompt: str, patience: Patience = PATIENT, occasion: str = "") -> Reply:
        """The same prompt is asked anew on another `occasion`."""
        return self.first_done([self.start(prompt, patience, occasion)], patience).result()

    def start(self, prompt: str, patience: Patience = PATIENT, occasion: str = "") -> Future[Reply]:
        future: Future[Reply] = Future()
        path = self._path(prompt, occasion)

        def fetch() -> None:
            try:
                reply = self._server.ask(prompt, patience.retries)
                with atomic_write(path) as file:
                    json.dump({"text": reply.text, "refusal": reply.refusal}, file)
                future.set_result(reply)
            except Exception as error:
                future.set_exception(error)

        try:
            future.set_result(Reply(**json.loads(path.read_bytes())))
        except (OSError, ValueError, TypeError):
            self.requests += 1
            # A pool would make Ctrl-C wait for the requests that are under way.
            Thread(target=fetch, daemon=True).start()
        return future

    def first_done(self, futures: Iterable[Future[Reply]], patience: Patience = PATIENT) -> Future[Reply]:
        done, _ = wait(futures, patience.seconds, FIRST_COMPLETED)
        if not done:
            raise InputError(
                f"{self.settings.host} gave no answer in {patience.seconds:.0f} seconds; "
                "check the server, or choose a faster model"
            )
        future = done.pop()
        self.tokens += future.result().tokens
        return future

    def reject(self, prompt: str, occasion: str = "") -> None:
        """Note that the prompt's answer was of no use."""
        self._unusable.append(self._path(prompt, occasion))

    def give_up(self, fault: str, last: Reply) -> InputError:
        """The error to end with. The unusable answers are forgotten, so that a mended server is asked again."""
        for path in self._unusable:
            with suppress(OSError):
                path.unlink()
        model, host = self.settings.model, self.settings.host
        if last.refusal:
            return InputError(f"{host} refuses the requests to {model} ({last.refusal}); check --llm and the server")
        return InputError(
            f"{model} is too weak for this job: {fault}. Choose a larger model, with a context of 16,000 tokens or more"
        )

    def _path(self, prompt: str, occasion: str) -> Path:
        request = json.dumps([self.settings.url, self.settings.model, occasion, prompt])
        return self.settings.answers_folder / f"{hashlib.sha256(request.encode()).hexdigest()}.json"


def json_object(text: str) -> dict[str, Any]:
    """The last object in an answer, or an empty one. Thoughts, drafts, a code fence and remarks may stand around it."""
    text = END_OF_THOUGHTS.split(text)[-1]
    if START_OF_THOUGHTS.match(text.lstrip()):  # They were cut off, so any object is a draft.
        return {}
    decoder, end = json.JSONDecoder(), 0
    found: dict[str, Any] = {}
    while start := START_OF_OBJECT.search(text, end):
        try:
            found, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            end = max(error.pos, start.end())
        except (ValueError, RecursionError):
            return {}
    return found
