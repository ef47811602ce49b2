"""Obey each of an analyst's answers, and learn from them all."""

from collections import defaultdict

import numpy as np
import pandas as pd

from scd_hf.problems.classifier import Classifier
from scd_hf.problems.codebook import (
    LABELS,
    OTHER,
    PRODUCT,
    RESERVED_SPELLINGS,
    VERDICT,
    Category,
    Codebook,
    as_cell,
    fold,
    text_key,
)
from scd_hf.problems.encoder import SentenceEncoder

# An answer outvotes the tagger's polarity of a statement that is more alike than this.
SAME_POINT = 0.9
VOTE_TEMPERATURE = 0.03
# In log-odds, how much an equal polarity speaks for an answer being about a statement.
SAME_LABEL = 5
BLOCK = 4096


def corrected(
    codebook: Codebook, statements: pd.DataFrame, encoder: SentenceEncoder, corrections: pd.DataFrame
) -> pd.DataFrame:
    """What `Classifier.place` gives, under the index of the `statements`."""
    answers = _tidy(corrections, codebook)
    classifier = Classifier(_with_new_names(codebook, answers), encoder)
    mentions = classifier.mentions(statements)
    pairs = _pairs(answers, mentions, classifier)
    checked = mentions.iloc[[mention for _, mention in pairs]]
    given = answers.iloc[[answer for answer, _ in pairs]]
    checked = checked.assign(**{name: given[name].to_numpy() for name in ("label", "topic", "problem")})

    # An answer teaches the statement that it is about, or else its own text.
    examples = pd.concat([checked[~given.index.duplicated()], answers.drop(index=given.index).assign(target="")])
    classifier.learn(examples[examples["label"] != ""])
    unchecked = mentions[~mentions.index.isin(checked.index)]
    unchecked = unchecked.assign(label=_voted_labels(unchecked, examples, encoder), topic="", problem="")
    mentions = pd.concat([unchecked, checked])
    return classifier.place(mentions[mentions["label"] != ""])


def _tidy(corrections: pd.DataFrame, codebook: Codebook) -> pd.DataFrame:
    """With every column, and with names as the codebook spells them."""
    cells = {
        name: ["" if pd.isna(cell) else " ".join(str(cell).split()) for cell in corrections[name].tolist()]
        if name in corrections
        else [""] * len(corrections)
        for name in ("text", "label", "topic", "problem", "review")
    }
    topic_of = {one.name: one.topic for one in codebook.categories if one.topic and one.name != OTHER}
    for column, names in (("topic", codebook.topics), ("problem", topic_of)):
        spelling = {fold(name): name for name in names} | RESERVED_SPELLINGS | {VERDICT: ""}
        cells[column] = [spelling.setdefault(fold(name), name) for name in cells[column]]
    cells["topic"] = [
        topic or topic_of.get(problem, OTHER if problem not in ("", OTHER) else "")
        for topic, problem in zip(cells["topic"], cells["problem"], strict=True)
    ]
    cells["review"] = [number.removesuffix(".0") for number in cells["review"]]
    return pd.DataFrame(cells, dtype=object)


def _with_new_names(codebook: Codebook, answers: pd.DataFrame) -> Codebook:
    """A topic or problem that only the answers name is learnt from them."""
    topics, problems = {"", *codebook.topics}, {"", OTHER, *(one.name for one in codebook.categories if one.topic)}
    examples: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for text, label, topic, problem in answers[["text", "label", "topic", "problem"]].to_numpy():
        if label and problem not in problems:
            examples[problem, label, topic].append(as_cell(text))
        if label and topic not in topics:
            examples[VERDICT if topic == PRODUCT else OTHER, "", topic].append(as_cell(text))
    new = [Category(name, "", tuple(texts), label, topic) for (name, label, topic), texts in examples.items()]
    return codebook.extended(new)


def _pairs(answers: pd.DataFrame, mentions: pd.DataFrame, classifier: Classifier) -> list[tuple[int, int]]:
    """The places of each answer and of a mention that it holds for.

    An answer names a statement or its sentence by the text. Where several reviews have that text, a review's own
    answers hold, and otherwise the latest. A review's number alone says nothing, as the file may be next month's.
    """
    groups: dict[str, dict[str, list[int]]] = defaultdict(dict)
    for answer, (key, review) in enumerate(zip(map(text_key, answers["text"]), answers["review"], strict=True)):
        groups[key][review] = [*groups[key].pop(review, []), answer]
    covered: dict[tuple[str, str], list[int]] = defaultdict(list)
    columns = (mentions["review"], mentions["text"], mentions.get("sentence", mentions["text"]).fillna(""))
    for place, (review, *texts) in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        if key := next((key for key in map(text_key, dict.fromkeys(texts)) if key in groups), ""):
            covered[key, str(review)].append(place)

    chosen = [place for places in covered.values() for place in places]
    logits = np.zeros((len(mentions), len(classifier.topics) + 1), np.float32)  # The last is for no topic.
    logits[chosen, :-1] = classifier.topic_logits(mentions.iloc[chosen]).clip(-20, 20)
    topics = classifier.topics.get_indexer(answers["topic"])
    labels, given = mentions["label"].to_numpy(object), answers["label"].to_numpy(object)
    pairs = []
    for (key, review), places in covered.items():
        own = groups[key].get(review) or [*groups[key].values()][-1]
        fit = logits[places][:, topics[own]] + SAME_LABEL * (labels[places, None] == given[own])
        # Every answer is counted, and every mention is answered.
        best = fit.argmax(0)
        pairs += [(answer, places[at]) for answer, at in zip(own, best, strict=True)]
        pairs += [(own[answer], places[at]) for at, answer in enumerate(fit.argmax(1)) if at not in best]
    return pairs


def _voted_labels(mentions: pd.DataFrame, examples: pd.DataFrame, encoder: SentenceEncoder) -> np.ndarray:
    """The tagger has one vote, and an answer the more, the closer it is. "" is neither complaint nor praise."""
    names = np.array([*LABELS, ""], object)
    vectors, given = encoder(examples["text"]), examples["label"].to_numpy(object)[:, None] == names
    votes = (mentions["label"].to_numpy(object)[:, None] == names).astype(float)
    texts = mentions["text"].tolist()
    for at in range(0, len(texts), BLOCK):
        similarities = encoder(texts[at : at + BLOCK]) @ vectors.T
        votes[at : at + BLOCK] += np.exp((similarities - SAME_POINT) / VOTE_TEMPERATURE) @ given
    return names[votes.argmax(1)]
