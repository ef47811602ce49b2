"""Put one question to the model about many statements, a batch at a time. A bad answer is asked again in parts."""

import math
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from tqdm import tqdm

from scd_hf.llm.chat import Chat, json_object
from scd_hf.llm.excerpts import Excerpt, review_lines
from scd_hf.llm.server import Reply

# The list of rows goes with every batch, so large ones are cheap. These fit a context of 8,000 tokens.
MAX_STATEMENTS = 100
MAX_BYTES = 12_000
REQUESTS_AT_ONCE = 4
# An answer with more gaps than this has lost its way, so its other parts are not trusted either.
MAX_MISSING_SHARE = 0.2
# The asking stops after so many unusable answers, and one more for every so many statements that were answered.
MAX_FAILURES = 40.0
ANSWERS_PER_FAILURE = 12
SECONDS_BETWEEN_LINES = 30

Answer = TypeVar("Answer")
Batch = Sequence[Excerpt]


class Question(Protocol[Answer]):
    def prompt(self, batch: Batch) -> str: ...

    def answers(self, reply: dict[str, Any], batch: Batch) -> dict[int, Answer]:
        """The valid ones, by the `row` of their excerpt."""


@dataclass
class Outcome(Generic[Answer]):
    """The `answers` are by the `row` of their excerpt."""

    answers: dict[int, Answer] = field(default_factory=dict)
    last_unusable: Reply = field(default=Reply(""))


def ask_in_batches(chat: Chat, question: Question[Answer], excerpts: Batch, activity: str) -> Outcome[Answer]:
    """An answer is missing if the model will not give it even when asked for it alone, or has failed too often."""
    outcome = Outcome[Answer]()
    waiting, repeats = deque(_batches(excerpts)), deque[Batch]()
    running: dict[Future[Reply], Batch] = {}
    spare_failures = MAX_FAILURES
    with _progress(activity, len(excerpts)) as bar:
        while (waiting or repeats or running) and spare_failures > 0:
            # Repeats go first, so that a model which cannot do the job is found out soon.
            while (waiting or repeats) and len(running) < REQUESTS_AT_ONCE:
                batch = (repeats or waiting).popleft()
                running[chat.start(question.prompt(batch))] = batch
            done = chat.first_done(running)
            reply, batch = done.result(), running.pop(done)
            given = question.answers(json_object(reply.text), batch)
            missing = [excerpt for excerpt in batch if excerpt.row not in given]
            if len(missing) > MAX_MISSING_SHARE * len(batch):
                chat.reject(question.prompt(batch))
                outcome.last_unusable = reply
                spare_failures -= 1
                if len(batch) > 1:
                    repeats.extendleft(_halves(batch))
                continue
            outcome.answers |= given
            spare_failures += len(given) / ANSWERS_PER_FAILURE
            if missing:
                repeats.appendleft(missing)
            bar.update(len(given))
    return outcome


def _halves(batch: Batch) -> list[Batch]:
    return [batch[: len(batch) // 2], batch[len(batch) // 2 :]]


def _batches(excerpts: Batch) -> Iterator[Batch]:
    """Of equal size, since a small last one would cost a whole list of rows."""
    count = math.ceil(len(excerpts) / MAX_STATEMENTS)
    for number in range(count):
        yield from _short_enough(excerpts[number * len(excerpts) // count : (number + 1) * len(excerpts) // count])


def _short_enough(batch: Batch) -> Iterator[Batch]:
    if len(batch) == 1 or len(review_lines(batch).encode(errors="replace")) <= MAX_BYTES:
        yield batch
    else:
        for half in _halves(batch):
            yield from _short_enough(half)


def _progress(activity: str, total: int) -> tqdm:
    """A bar on a terminal, and a line now and then in a log."""
    if sys.stderr.isatty():
        return tqdm(desc=activity, total=total, unit="", smoothing=0, leave=False)
    line = "{desc}: {n_fmt}/{total_fmt} [{elapsed}<{remaining}]\n"
    seconds = SECONDS_BETWEEN_LINES
    return tqdm(
        desc=activity, total=total, bar_format=line, smoothing=0, delay=seconds, mininterval=seconds, miniters=1
    )
