"""Obey each of an analyst's answers, and learn from them all."""

from collections import defaultdict

import numpy as np
import pandas as pd

from scd_hf.problems.classifier import IMPOSSIBLE, Classifier
from scd_hf.problems.codebook import LABELS, OTHER, PRODUCT, Category, Codebook, as_cell, fold
from scd_hf.problems.encoder import SentenceEncoder
from scd_hf.problems.softmax import Adjustment
from scd_hf.problems.vector_cache import BLOCK

PLACE = ["review", "start", "end"]
# An answer outvotes the tagger's polarity of a statement that is more alike than this, in units of the encoder's scale.
SAME_POINT = 0.9
VOTE_TEMPERATURE = 0.03


def corrected(
    codebook: Codebook, statements: pd.DataFrame, encoder: SentenceEncoder, corrections: pd.DataFrame
) -> pd.DataFrame:
    """`label`, `topic` and `problem`, under the index of the `statements`, which counts them from 0."""
    answers = _tidy(corrections, codebook)
    classifier = Classifier(_with_new_names(codebook, answers), encoder)
    pairs = _pairs(answers, statements, classifier)
    # An answer on a sentence teaches the statement that it is about.
    about = pairs.drop_duplicates("answer").set_index("answer")["statement"]
    answers.loc[about.index, "text"] = statements["text"].to_numpy()[about]
    _learn(classifier, answers[answers["label"] != ""])

    unchecked = statements.drop(index=pairs["statement"].unique())
    unchecked = unchecked.assign(label=_voted_labels(unchecked, answers, encoder))
    checked = answers.loc[pairs["answer"], ["label", "topic", "problem"]].set_axis(pairs["statement"].to_numpy())
    checked = checked.assign(text=statements["text"].to_numpy()[checked.index])[checked["label"] != ""]
    return pd.concat([classifier.place(unchecked[unchecked["label"] != ""]), _completed(checked, classifier)])


def _tidy(corrections: pd.DataFrame, codebook: Codebook) -> pd.DataFrame:
    """With every column, and with names as the codebook spells them."""
    answers = corrections.reset_index(drop=True).reindex(columns=["text", "label", "topic", "problem", *PLACE])
    for column in ("text", "label", "topic", "problem"):
        answers[column] = pd.Series([as_text(cell) for cell in answers[column]], dtype=object)
    answers[PLACE] = answers[PLACE].apply(pd.to_numeric, errors="coerce").astype(float).fillna(-1).astype(int)
    problems = {fold(one.name): one for one in codebook.categories if one.topic}
    for column, names in (("topic", codebook.topics), ("problem", [one.name for one in problems.values()])):
        spelling = {fold(name): name for name in (*names, OTHER, PRODUCT)}
        answers[column] = [spelling.setdefault(fold(name), name) for name in answers[column]]
    topic_of = {key: one.topic for key, one in problems.items()}
    named = zip(answers["topic"], answers["problem"], strict=True)
    answers["topic"] = [topic or topic_of.get(fold(problem), "") for topic, problem in named]
    return answers


def as_text(cell: object) -> str:
    return "" if pd.isna(cell) else " ".join(str(cell).split())


def _with_new_names(codebook: Codebook, answers: pd.DataFrame) -> Codebook:
    """A topic or problem that only the answers name is learnt from them."""
    answers = answers[(answers["label"] != "") & (answers["topic"] != "")]
    known = {"", OTHER, *(one.name for one in codebook.categories if one.topic)}
    is_new_problem = ~answers["problem"].isin(known)
    new = [
        Category(name, examples=tuple(map(as_cell, rows["text"])), label=label, topic=topic)
        for (topic, name, label), rows in answers[is_new_problem].groupby(["topic", "problem", "label"], sort=False)
    ]
    topics = codebook.extended(new).topics
    for name, rows in answers[~answers["topic"].isin(topics)].groupby("topic", sort=False):
        new.append(Category(str(name), examples=tuple(map(as_cell, rows["text"]))))
    return codebook.extended(new)


def _pairs(answers: pd.DataFrame, statements: pd.DataFrame, classifier: Classifier) -> pd.DataFrame:
    """Which `answer` holds for which `statement`.

    An answer names a statement or its sentence by the text. Where several reviews have that text, its own review's
    answers come first, and otherwise the latest. A review's number alone says nothing, as the file may be next month's.
    """
    groups: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for answer, (text, review) in enumerate(zip(answers["text"], answers["review"], strict=True)):
        groups[_key(text)][review] = [*groups[_key(text)].pop(review, []), answer]
    covered: dict[tuple[str, int], list[int]] = defaultdict(list)
    sentences = statements.get("sentence", statements["text"]).fillna("")
    for place, (text, sentence, review) in enumerate(
        zip(statements["text"], sentences, statements["review"], strict=True)
    ):
        if key := next((key for key in map(_key, (text, sentence)) if key in groups), None):
            covered[key, review].append(place)
    if not covered:
        return pd.DataFrame({"answer": [], "statement": []}, dtype=int)

    chosen = statements.loc[[place for places in covered.values() for place in places]]
    logits = dict(zip(chosen.index, classifier.topic_logits(chosen).clip(-20, 20), strict=True))
    topics = classifier.topics.get_indexer(answers["topic"])
    labels, given = statements["label"].to_numpy(), answers["label"].to_numpy()
    pairs = []
    for (key, review), places in covered.items():
        own = groups[key].get(review) or [*groups[key].values()][-1]
        fit = np.array(
            [[logits[place][topics[one]] + 5 * (labels[place] == given[one]) for place in places] for one in own]
        )
        # Every answer is counted, and every statement is answered.
        pairs += [(one, places[best]) for one, best in zip(own, fit.argmax(1), strict=True)]
        pairs += [(own[best], places[at]) for at, best in enumerate(fit.argmax(0)) if at not in fit.argmax(1)]
    return pd.DataFrame(pairs, columns=["answer", "statement"])


def _key(text: str) -> str:
    """A statement leaves out its sentence's last marks, and a spreadsheet may respace it."""
    return fold(text).strip(" .!?,;…。！？") or fold(text)


def _learn(classifier: Classifier, answers: pd.DataFrame) -> None:
    def adjustment(rows: pd.DataFrame, logits: np.ndarray, classes: np.ndarray) -> Adjustment | None:
        # An answer that the codebook rules out, such as praise in a row for complaints, is obeyed but teaches nothing.
        is_usable = (classes >= 0) & (logits[np.arange(len(rows)), classes] > IMPOSSIBLE / 2)
        if not is_usable.any():
            return None
        return Adjustment(classifier.encoder, rows["text"][is_usable], logits[is_usable], classes[is_usable])

    answers = answers[answers["topic"] != ""]
    classes = classifier.topics.get_indexer(answers["topic"])
    classifier.topic_adjustment = adjustment(answers, classifier.topic_logits(answers), classes)
    answers = answers[answers["problem"] != ""]
    columns = {name: column for column, (_, name) in enumerate(classifier.problems)}
    classes = np.array([columns.get(name, -1) for name in answers["problem"]], int)
    classifier.problem_adjustment = adjustment(answers, classifier.problem_logits(answers), classes)


def _voted_labels(statements: pd.DataFrame, answers: pd.DataFrame, encoder: SentenceEncoder) -> np.ndarray:
    """The tagger has one vote, and an answer the more, the closer it is. "" is neither complaint nor praise."""
    names = np.array([*LABELS, ""], object)
    vectors, given = encoder(answers["text"]), answers["label"].to_numpy(object)[:, None] == names
    votes = (statements["label"].to_numpy(object)[:, None] == names).astype(float)
    for at in range(0, len(statements), BLOCK):
        similarities = encoder.dot(statements["text"].iloc[at : at + BLOCK], vectors)
        votes[at : at + BLOCK] += np.exp((similarities - SAME_POINT) / VOTE_TEMPERATURE) @ given
    return names[votes.argmax(1)]


def _completed(checked: pd.DataFrame, classifier: Classifier) -> pd.DataFrame:
    """What an answer leaves empty, the classifier fills in."""
    guessed = classifier.topics[classifier.topic_logits(checked).argmax(1)]
    checked = checked.assign(topic=np.where(checked["topic"] == "", guessed, checked["topic"]))
    checked["problem"] = np.where(checked["problem"] == "", classifier.problems_of(checked), checked["problem"])
    checked = checked.drop(columns="text")
    return checked[~checked.reset_index().duplicated(["index", "label", "topic"], keep="last").to_numpy()]
