"""One request to the user's server, and one clear line for each way in which it can fail."""

import os
from threading import Lock
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import openai

from scd_hf.errors import InputError
from scd_hf.llm.settings import LlmSettings

# Tried in turn until the server takes one. `transformers serve` stops at 1,024 tokens unless it is given a limit, vLLM
# refuses a limit that its context cannot hold, and OpenAI's reasoning models refuse a temperature.
OPTION_SETS: list[dict[str, Any]] = [{"temperature": 0, "max_completion_tokens": 16_000}, {"temperature": 0}, {}]
# A local server works through its requests one by one, so each may wait for the others.
TIMEOUT = openai.Timeout(900, connect=10)
THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
# The request was too long, or a filter stopped it. A smaller one may pass.
REFUSED = (400, 413, 422)
# Waiting does not help these, whatever their status says. OpenAI answers 429 if one request, with its limit on the
# answer, is more than a minute's quota. llama.cpp answers 500 if the requests under way overfill their context.
OVER_QUOTA, CONTEXT_FULL = "Request too large", "Context size has been exceeded"
# The client wants a key even for a server that has none.
NO_KEY = "none"
SHORTEST_SECRET = 8


class Reply(NamedTuple):
    """`text` is empty if the server or the model would not answer, and `refusal` then says why."""

    text: str
    refusal: str = ""
    tokens: int = 0


class Server:
    def __init__(self, settings: LlmSettings) -> None:
        self._settings, self._option_sets = settings, OPTION_SETS
        self._takes_turns, self._turn = False, Lock()
        self._key = os.environ.get("OPENAI_API_KEY", "").strip() or NO_KEY
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("OPENAI_API_KEY holds a character that no key has; set it again")
        # The text goes where the user said: neither a redirect nor, for this machine, a proxy may take it elsewhere.
        is_local = urlsplit(settings.url).hostname in THIS_MACHINE
        http_client = openai.DefaultHttpxClient(
            follow_redirects=False, trust_env=not is_local, event_hooks={"response": [_forbid_useless_retry]}
        )
        self._client = openai.OpenAI(base_url=settings.url, api_key=self._key, timeout=TIMEOUT, http_client=http_client)

    def ask(self, prompt: str, retries: int) -> Reply:
        """The client itself waits and retries after a rate limit, a time-out or a fault of the server."""
        option_sets = self._option_sets
        for number, options in enumerate(option_sets):
            reply = self._request_with_room(prompt, options, retries)
            if not reply.refusal:
                self._option_sets = option_sets[number:]
                break
        return reply

    def _request_with_room(self, prompt: str, options: dict[str, Any], retries: int) -> Reply:
        """Once the server's context has been full, each request has it to itself."""
        if not self._takes_turns:
            reply = self._request(prompt, options, retries)
            if CONTEXT_FULL not in reply.refusal:
                return reply
            self._takes_turns = True
        with self._turn:
            return self._request(prompt, options, retries)

    def _request(self, prompt: str, options: dict[str, Any], retries: int) -> Reply:
        chat = self._client.with_options(max_retries=retries).chat
        host = self._settings.host
        try:
            completion = chat.completions.create(
                model=self._settings.model, messages=[{"role": "user", "content": prompt}], **options
            )
            text = (completion.choices[0].message.content or "").strip()
            return Reply(self._without_key(text), tokens=int(getattr(completion.usage, "total_tokens", None) or 0))
        except openai.APIStatusError as error:
            if error.status_code in REFUSED or _is_too_large(error.response):
                return Reply("", self._reason(error))
            message = self._explanation(error)
        except openai.APITimeoutError:
            message = f"{host} did not answer in time; check that the server runs, and run the command again"
        except openai.APIConnectionError as error:
            cause = self._without_key(str(error.__cause__ or error))
            message = f"Cannot reach {host} ({cause}); start the server, or correct --llm_url"
        except (openai.APIError, AttributeError, LookupError, TypeError, ValueError):
            message = f"{host} does not answer in OpenAI's chat protocol; check --llm_url, which usually ends in /v1"
        # Outside the handlers, so that no traceback shows the server's own words, which may repeat the key.
        raise InputError(message)

    def _explanation(self, error: openai.APIStatusError) -> str:
        host, model, status = self._settings.host, self._settings.model, error.status_code
        if status == 401:
            fault = "needs a key" if self._key == NO_KEY else "does not accept the key"
            return f"{host} {fault}; set OPENAI_API_KEY to one of its own"
        if status < 400:
            return f"{host} redirects to another address, to which nothing was sent; give that one as --llm_url"
        advice = {
            403: f"check that the key in OPENAI_API_KEY may use {model!r}",
            404: f"check that it has the model {model!r}, and --llm_url, which usually ends in /v1",
            429: "check your quota, and run the command again later to go on",
        }.get(status, "check the server, and run the command again to go on")
        return f"{host} answered {status} ({self._reason(error)}); {advice}"

    def _reason(self, error: openai.APIStatusError) -> str:
        body = error.body
        if isinstance(body, dict):
            body = body.get("message") or body.get("detail") or body
        words = " ".join(self._without_key(str(body or "no reason given")).split())
        return "".join(filter(str.isprintable, words))[:200]

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= SHORTEST_SECRET else text


def _is_too_large(response: Any) -> bool:
    return response.status_code in (429, 500) and any(words in response.text for words in (OVER_QUOTA, CONTEXT_FULL))


def _forbid_useless_retry(response: Any) -> None:
    response.read()
    if _is_too_large(response):
        response.headers["x-should-retry"] = "false"
