"""The reader behind `--llm`: the model writes the codebook, places the statements and confirms the signals."""

import logging
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from scd_hf.llm.batches import ask_in_batches
from scd_hf.llm.chat import Chat
from scd_hf.llm.choices import Place
from scd_hf.llm.cost import estimate_tokens
from scd_hf.llm.excerpts import excerpts_of, shuffled, text_hash
from scd_hf.llm.learning import guess_places
from scd_hf.llm.placing import PlacingQuestion
from scd_hf.llm.settings import LlmSettings
from scd_hf.llm.signals import CONFIRMED_LABELS, SignalQuestion
from scd_hf.llm.trial import try_model
from scd_hf.llm.writing import write_codebook
from scd_hf.problems.codebook import IGNORED, LABELS, OTHER, Codebook, fold
from scd_hf.problems.counting import apply_codebook
from scd_hf.problems.encoder import SentenceEncoder

logger = logging.getLogger(__name__)

# The codebook is written from a third of the complaints, within these bounds, and a third as much praise.
SAMPLE_SHARE = 1 / 3
SAMPLE_BOUNDS = 300, 500
PRAISE_SHARE = 1 / 3
# With fewer usable answers than this, no page is written.
MIN_ANSWERED_SHARE = 0.9
# Signals to confirm, as a share of the limit.
SIGNAL_SHARE = 0.1


class LlmReader:
    """It sends the text of the reviews that `text_of` gives by their number, and nothing else about them."""

    def __init__(self, settings: LlmSettings, encoder: SentenceEncoder, text_of: Callable[[int], str]) -> None:
        self._settings, self._encoder, self._text_of = settings, encoder, text_of
        self._chat = Chat(settings)
        self._notes: list[str] = []

    @property
    def note(self) -> str:
        return " ".join(self._notes)

    def connect(self, texts: Iterable[str]) -> None:
        """Say where the reviews will go and what that costs, and then try the model on statements of our own."""
        sizes, checksum = [], 0
        for text in texts:
            sizes.append(len(text.encode(errors="replace")))
            checksum += text_hash(text)
        model, host, tokens = self._settings.model, self._settings.host, estimate_tokens(sizes, self._settings.limit)
        logger.warning(
            f"The reviews' text goes to {model} at {host}, with contacts masked. "
            f"That takes about {tokens:,} tokens, or fewer if answers are kept from an earlier run."
        )
        try_model(self._chat, str(checksum))

    def write_codebook(
        self, statements: pd.DataFrame, given: Codebook | None, names: Iterable[str], max_problems: int
    ) -> Codebook:
        """The `names` come from another column, so they are not sent. The model is told to use no brands."""
        judged = statements[statements["label"].isin(LABELS)]
        drawn = shuffled(judged, self._text_of)[: self._settings.limit].sample(frac=1, random_state=0)
        complaints, praise = (drawn[drawn["label"] == label] for label in LABELS)
        size = int(np.clip(SAMPLE_SHARE * len(complaints), *SAMPLE_BOUNDS))
        sample = pd.concat([complaints[:size], praise[: int(PRAISE_SHARE * size)]])
        return write_codebook(self._chat, excerpts_of(sample, self._text_of), given, max_problems)

    def place(self, codebook: Codebook, statements: pd.DataFrame) -> pd.DataFrame:
        is_judged = statements["label"].isin(LABELS)
        judged, neutral = statements[is_judged], statements[~is_judged]
        answers = self._read(codebook, judged)
        rows = [(row, *place) for row, places in answers.items() for place in places]
        places = pd.DataFrame(rows, columns=["row", *Place._fields], dtype=object).set_index("row")
        if len(answers) < len(judged):
            guesses = guess_places(judged, answers, self._encoder)
            places = pd.concat([places, guesses.loc[guesses["topic"] != "", list(Place._fields)]])
        self._note_reading(len(answers), len(judged))

        places = _following_targets(places, judged, codebook)
        parts = [judged.loc[places.index].assign(**{name: places[name].to_numpy() for name in Place._fields})]
        if len(neutral):  # They make no problem, so they are not worth the model's time.
            parts.append(apply_codebook(codebook, neutral, self._encoder))
        return pd.concat(parts).rename_axis(statements.index.name).sort_index(kind="stable")

    def confirm(self, signals: pd.DataFrame) -> pd.Series:
        """A signal that the model has not read stays."""
        flagged = signals[signals["label"].isin(CONFIRMED_LABELS)]
        asked = shuffled(flagged, self._text_of)[: int(SIGNAL_SHARE * self._settings.limit)]
        excerpts = excerpts_of(asked, self._text_of)
        answers = ask_in_batches(self._chat, SignalQuestion(), excerpts, "Confirming harm and escalation").answers
        rejected = [row for row, is_confirmed in answers.items() if not is_confirmed]
        if len(flagged):
            self._notes.append(
                f"It checked {_part(len(answers), len(flagged))} sentences on harm and escalation, "
                f"and rejected {len(rejected):,}."
            )
        used = f", and used {self._chat.tokens:,} tokens" if self._chat.tokens else ""
        logger.info("%s This run sent %s requests%s.", self.note, f"{self._chat.requests:,}", used)
        return pd.Series(~signals.index.isin(rejected), signals.index)

    def _read(self, codebook: Codebook, statements: pd.DataFrame) -> dict[int, list[Place]]:
        """All of them or, past the limit, a random half of it and then those of which a regression is least sure."""
        question, limit = PlacingQuestion(codebook), self._settings.limit
        ordered = shuffled(statements, self._text_of)
        first = ordered if len(ordered) <= limit else ordered[: limit // 2]
        answers = self._ask(question, first, "Reading statements")
        if len(ordered) > limit:
            rest = ordered[len(first) :]
            chances = guess_places(ordered, answers, self._encoder)["chance"][rest.index]
            # Rounded, so that the last bits of a vector do not change the requests of a repeated run.
            doubtful = chances.round(3).sort_values(kind="stable").index[: limit - len(first)]
            answers |= self._ask(question, rest[rest.index.isin(doubtful)], "Reading doubtful statements")
        return answers

    def _ask(self, question: PlacingQuestion, statements: pd.DataFrame, activity: str) -> dict[int, list[Place]]:
        outcome = ask_in_batches(self._chat, question, excerpts_of(statements, self._text_of), activity)
        if len(outcome.answers) < MIN_ANSWERED_SHARE * len(statements):
            raise self._chat.give_up("too many of its answers are cut off or not on the list", outcome.last_unusable)
        return outcome.answers

    def _note_reading(self, read: int, total: int) -> None:
        self._notes = [f"The language model {self._settings.model} read {_part(read, total)} statements."]
        if read < total:
            self._notes.append(f"A classifier that learnt from its answers placed the other {total - read:,}.")


def _part(count: int, total: int) -> str:
    return f"all {total:,}" if count == total else f"{count:,} of the {total:,}"


def _following_targets(places: pd.DataFrame, statements: pd.DataFrame, codebook: Codebook) -> pd.DataFrame:
    """A statement that names one of a row's `targets` counts for that topic, whatever else it says."""
    topic_of = {fold(target): row.counts_for for row in codebook.categories for target in row.targets}
    if not topic_of or "targets" not in statements:
        return places
    label_of = places["label"].groupby(level=0).first()
    topics = statements.loc[label_of.index, "targets"].explode().dropna().map(fold).map(topic_of).dropna()
    named = pd.DataFrame({"row": topics.index, "topic": topics.to_numpy(object)}).drop_duplicates()
    named["label"] = label_of[named["row"]].to_numpy()
    # It keeps the problem that the model gave it only if that lies under the target's topic.
    named = named.merge(places.reset_index(names="row"), how="left", on=["row", "topic", "label"])
    named = named.fillna({"problem": OTHER}).set_index("row")
    return pd.concat([places.drop(index=topics.index), named[named["topic"] != IGNORED]])
