"""What `--llm` gains, by the measures of problems.py and categories.py. A large model's stored answers are replayed.

A prompt must not change by a letter, and the tagger finds slightly different statements on another CPU. So
`llm_answers.json` also holds the offsets of the statements that the model read. It holds no corpus text.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from tokenizers import Tokenizer

from scd_hf.benchmark import categories, problems
from scd_hf.benchmark.judging import Judge
from scd_hf.benchmark.llm_replay import Replay, prompt_hash
from scd_hf.benchmark.problem_data import (
    TEST_SETS,
    is_model_labelled,
    labelled_complaints,
    statement_table,
    tagged,
    topic_codebook,
)
from scd_hf.errors import InputError
from scd_hf.llm.choices import Place
from scd_hf.llm.cost import estimate_tokens
from scd_hf.llm.placing import PlacingQuestion
from scd_hf.llm.reader import LlmReader
from scd_hf.llm.settings import DEFAULT_LIMIT, LlmSettings
from scd_hf.problems import SentenceEncoder, apply_codebook, choose_encoder
from scd_hf.problems.finding import MAX_PROBLEMS
from scd_hf.report.statements import readable
from scd_hf.storage.files import atomic_write

STORED = Path(__file__).with_name("llm_answers.json")
# The test sets, and the other sets that people labelled.
PROBLEM_SETS = (*TEST_SETS, "garmin_connect", "huawei_health")
OWN_LIST_SET = "ASQP restaurants"
# Its vocabulary is small and has single digits only, so it counts more tokens than most.
TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
READS_ALL, READS_HALF, READS_NONE = "it reads all", "it reads half", "the encoder applies its codebook"


def study(data_dir: Path, output_dir: Path) -> str:
    """Prompts that have no answer yet go to `llm-prompts/`. Once all have one, `llm_answers.json` is written anew."""
    stored = json.loads(STORED.read_bytes())
    readings = {name: Reading(name, stored, data_dir, output_dir) for name in (*PROBLEM_SETS, OWN_LIST_SET)}
    if missing := {key for reading in readings.values() for key in reading.replay.missing}:
        raise InputError(
            f"{len(missing)} prompts in {output_dir / 'llm-prompts'} have no answer; "
            "write a model's answer to each HASH.txt as HASH.answer, and run the study again"
        )
    _write_answers(readings, output_dir / STORED.name)

    judge = Judge()
    problem_table = pd.DataFrame(row for name in PROBLEM_SETS for row in _problem_rows(name, readings[name], judge))
    judge.write_open_questions(output_dir / "llm_to_judge.json")
    tables = {
        "By problem, where it reads all": problem_table[problem_table["reader"] == READS_ALL].drop(columns="reader"),
        "By problem, means": _means(problem_table),
        f"The user's own categories, on {OWN_LIST_SET}": _own_list_table(readings[OWN_LIST_SET]),
        "Tokens": _token_table(readings),
    }
    return "\n\n".join(f"{title}:\n\n{problems.markdown(table)}" for title, table in tables.items())


class Reading:
    """One set of texts, as the product's own reader reads it through a server that replays the `stored` answers.

    It has a `codebook` and `placed` statements only if `replay.missing` is empty.
    """

    def __init__(self, name: str, stored: dict[str, Any], data_dir: Path, output_dir: Path) -> None:
        self.gold: Any
        if name == OWN_LIST_SET:
            corpus = categories.CORPORA[name]
            records = categories.read_sentences(data_dir, corpus.test)
            self.texts = [record["text"] for record in records]
            self.gold, given = categories.gold_opinions(records, corpus.topics), topic_codebook(corpus.topics)
        else:
            (self.texts, self.gold), given = labelled_complaints(data_dir, name), None
        # Only complaints are labelled with problems, so in those sets the praise is not read.
        labels = ("NEG", "POS") if given else ("NEG",)
        self.offsets = stored["statements"].get(name) or _tagged_offsets(self.texts, labels, output_dir)
        self.statements = _statements_at(self.offsets, self._text_of)
        self._encoder = choose_encoder("auto", self.texts)

        self.replay = Replay(stored["answers"], output_dir / "llm-prompts")
        with self.replay.serving() as url, TemporaryDirectory() as folder:
            self._settings = LlmSettings("replay", url, answers_folder=Path(folder))
            reader = LlmReader(self._settings, self._encoder, self._text_of)
            with self.replay.going_on_if_unanswered():
                reader.connect(self.texts)
            with self.replay.going_on_if_unanswered():
                self.codebook = reader.write_codebook(self.statements, given, (), MAX_PROBLEMS)
                self.placed = reader.place(self.codebook, self.statements)

    def placed_by_each_reader(self) -> dict[str, pd.DataFrame]:
        settings = replace(self._settings, limit=len(self.statements) // 2)
        limited = _RememberingReader(settings, self._encoder, self._text_of, self.placed)
        return {
            READS_ALL: self.placed,
            READS_HALF: limited.place(self.codebook, self.statements),
            READS_NONE: apply_codebook(self.codebook, self.statements, self._encoder),
        }

    def _text_of(self, review: int) -> str:
        return self.texts[review - 1]


class _RememberingReader(LlmReader):
    """In place of asking, it looks up what the model said of each statement when it read them all."""

    def __init__(
        self, settings: LlmSettings, encoder: SentenceEncoder, text_of: Callable[[int], str], placed: pd.DataFrame
    ) -> None:
        super().__init__(settings, encoder, text_of)
        self._known: dict[int, list[Place]] = {}
        for row, *place in placed[list(Place._fields)].itertuples():
            self._known.setdefault(row, []).append(Place(*place))

    def _ask(self, question: PlacingQuestion, statements: pd.DataFrame, activity: str) -> dict[int, list[Place]]:
        return {row: self._known.get(row, []) for row in statements.index}


def _tagged_offsets(texts: list[str], labels: tuple[str, ...], output_dir: Path) -> str:
    """What the default model finds, as "review start end label", with commas between the statements."""
    table = statement_table(tagged(texts, output_dir))
    rows = table.loc[table["label"].isin(labels), ["review", "start", "end", "label"]].to_numpy()
    return ",".join(" ".join(map(str, row)) for row in rows)


def _statements_at(offsets: str, text_of: Callable[[int], str]) -> pd.DataFrame:
    rows = []
    for statement in offsets.split(","):
        *numbers, label = statement.split()
        review, start, end = map(int, numbers)
        rows.append((review, start, end, label, readable(text_of(review)[start:end])))
    return pd.DataFrame(rows, columns=["review", "start", "end", "label", "text"])


def _write_answers(readings: dict[str, Reading], path: Path) -> None:
    answers = {
        prompt_hash(prompt): answer
        for reading in readings.values()
        for prompt, answer in reading.replay.exchanges.items()
    }
    statements = {name: reading.offsets for name, reading in readings.items()}
    with atomic_write(path) as file:
        json.dump({"statements": statements, "answers": answers}, file, ensure_ascii=False, indent=1, sort_keys=True)


def _problem_rows(name: str, reading: Reading, judge: Judge) -> list[dict[str, Any]]:
    rows = []
    for reader, placed in reading.placed_by_each_reader().items():
        complaints = placed[placed["label"] == "NEG"]
        row: dict[str, Any] = {
            "reader": reader,
            "set": name,
            "labels": "model" if is_model_labelled(name) else "people",
        }
        row |= problems.scores(reading.gold, complaints, "problem")
        if reader == READS_ALL:
            leading = problems.leading(complaints, "problem", problems.LEADING)
            row |= judge.scores(complaints, "problem", list(leading))
        rows.append(row)
    return rows


def _means(table: pd.DataFrame) -> pd.DataFrame:
    subsets = {
        "all": table,
        "test": table[table["set"].isin(TEST_SETS)],
        "people's labels": table[table["labels"] == "people"],
        "a model's labels": table[table["labels"] == "model"],
    }
    return pd.DataFrame(
        {"reader": reader, "sets": name, **rows[rows["reader"] == reader].mean(numeric_only=True, skipna=False)}
        for reader in table["reader"].unique()
        for name, rows in subsets.items()
    )


def _own_list_table(reading: Reading) -> pd.DataFrame:
    scores = {reader: categories.f1(reading.gold, placed) for reader, placed in reading.placed_by_each_reader().items()}
    return pd.DataFrame(scores.items(), columns=["reader", "F1"])


def _token_table(readings: dict[str, Reading]) -> pd.DataFrame:
    """`announced` is what the command says beforehand, which also allows for the praise."""
    tokenizer, rows = Tokenizer.from_pretrained(TOKENIZER), {}
    for name, reading in readings.items():
        exchanges = reading.replay.exchanges
        rows[name] = {
            "statements": len(reading.statements),
            "requests": len(exchanges),
            "announced": estimate_tokens((len(text.encode()) for text in reading.texts), DEFAULT_LIMIT),
            "sent": sum(len(tokenizer.encode(prompt)) for prompt in exchanges),
            "received": sum(len(tokenizer.encode(answer)) for answer in exchanges.values()),
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    table.loc["all"] = table.sum()
    table["for 1,000 statements"] = 1000 * (table["sent"] + table["received"]) // table["statements"]
    return table.reset_index(names="set")
