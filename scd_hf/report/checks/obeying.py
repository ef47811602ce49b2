"""Apply each answer to its own statement, and to no other."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from scd_hf.problems import OTHER, PRODUCT, Codebook, SentenceEncoder, apply_codebook
from scd_hf.problems.codebook import IGNORED, VERDICT, text_key
from scd_hf.report.checks.answers import Place
from scd_hf.report.checks.names import UNNAMED, topic_of_verdicts
from scd_hf.report.placing import Placement
from scd_hf.report.reviews import Reviews
from scd_hf.report.statements import STATEMENT, Statements, readable, with_statements


class Point(NamedTuple):
    """What a statement counts for. In an answer, an empty name leaves the choice to the report."""

    label: str
    topic: str
    problem: str


NOTHING = Point("", "", "")
SHOWN = [f"shown_{name}" for name in Point._fields]
GIVEN = [f"given_{name}" for name in Point._fields]
DECISION = ["span", *SHOWN, *GIVEN]


@dataclass(frozen=True)
class Obeyed:
    """The answered statements.

    Attributes:
        statements: With those that the model missed.
        spans: The numbers of all that have an answer.
        points: A row for each point that they make now: `span`, `text`, and the fields of a `Point`. Beside those
            stand what the report had made of it (SHOWN), and the answer as it was given (GIVEN).
    """

    statements: Statements
    spans: list[int]
    points: pd.DataFrame


def obey(
    answers: pd.DataFrame, statements: Statements, placement: Placement, reviews: Reviews, encoder: SentenceEncoder
) -> Obeyed:
    answers = answers[answers["review"] >= 0]
    rows = placement.rows[placement.rows["review"].isin(answers["review"])]
    shown: dict[int, list[Point]] = defaultdict(list)
    for span, *point in rows[["span", *Point._fields]].itertuples(index=False):
        shown[span].append(Point(*point))

    decisions, answered, missed = [], [], []
    for place, spans, group in _statements_of_answers(answers, statements):
        given = sorted({Point(*cells) for cells in group[list(Point._fields)].to_numpy() if cells[0]})
        given = [point for point in given if point.topic != IGNORED]
        if given and not spans:
            spans = [len(statements.spans) + len(missed)]
            missed.append((place, given[0].label))
        pairs = _pairs([(span, point) for span in spans for point in shown[span] or [NOTHING]], given)
        # Who copies one of a statement's rows from the report's table says nothing against its others.
        is_typed = (group["input"] + group["probability"] == "").all()
        if is_typed and len(spans) == 1 and pairs and all(before == answer for _, before, answer in pairs):
            pairs = [(spans[0], point, point) for point in shown[spans[0]]]
        decisions += [(span, *before, *answer) for span, before, answer in pairs]
        answered += spans

    statements = _with_missed(statements, missed, reviews)
    points = pd.DataFrame(decisions, columns=DECISION, dtype=object).astype({"span": int})
    points["text"] = [readable(text) for text in statements.spans["text"].iloc[points["span"]]]
    return Obeyed(statements, answered, decide(points, placement.codebook, encoder))


def decide(points: pd.DataFrame, codebook: Codebook, encoder: SentenceEncoder) -> pd.DataFrame:
    """With the `label`, `topic` and `problem` that follow from each point's `text`, SHOWN and GIVEN."""
    points = _with_guesses(points, codebook, encoder)
    problems = {row.name: Point(row.label, row.topic, row.name) for row in codebook.categories if row.is_problem}
    problems = _new_problems(points) | problems
    verdicts = topic_of_verdicts(codebook)
    pairs = zip(points[SHOWN].to_numpy(), points[GIVEN].to_numpy(), strict=True)
    decided = [_decided(Point(*shown), Point(*given), problems, verdicts) for shown, given in pairs]
    return points.join(pd.DataFrame(decided, points.index, Point._fields, object))


def _statements_of_answers(
    answers: pd.DataFrame, statements: Statements
) -> list[tuple[Place, list[int], pd.DataFrame]]:
    """The answers on one passage are about the statement with its text, or else those in it that have no answer."""
    spans = statements.spans
    spans = spans[(spans["kind"] == STATEMENT) & spans["review"].isin(answers["review"])]
    of_review: dict[int, list[tuple[int, int, int, str]]] = defaultdict(list)
    for span, review, start, end, text in spans[[*Place._fields, "text"]].itertuples():
        of_review[review].append((span, start, end, text_key(readable(text))))

    passages = []
    for (review, _, key), group in answers.groupby(["review", "sentence", "key"]):
        place = Place(review, group["start"].min(), group["end"].max())
        inside = {span: own for span, start, end, own in of_review[review] if start < place.end and place.start < end}
        same = [span for span, own in inside.items() if own == key]
        passages.append((not same, place.end - place.start, place, same or list(inside), group))
    # An answer with a statement's very text chooses first, and then the shorter passages.
    found, taken = [], set()
    for *_, place, spans_there, group in sorted(passages, key=lambda passage: passage[:3]):
        found.append((place, [span for span in spans_there if span not in taken], group))
        taken.update(spans_there)
    return sorted(found, key=lambda passage: passage[0])


def _pairs(shown: list[tuple[int, Point]], given: list[Point]) -> list[tuple[int, Point, Point]]:
    """Each answer with the point that it is most like, and that point's span. A point with no answer is rejected."""
    if not given:
        return []
    likeness = np.array([[_likeness(point, answer) for answer in given] for _, point in shown])
    pairs = list(zip(*linear_sum_assignment(likeness, maximize=True), strict=True))
    # One statement may make several points.
    pairs += [(likeness[:, column].argmax(), column) for column in {*range(len(given))} - {pair[1] for pair in pairs}]
    # And several statements of one sentence may make the same.
    paired_spans = {shown[row][0] for row, _ in pairs}
    for row, (span, point) in enumerate(shown):
        column = likeness[row].argmax()
        if span not in paired_spans and given[column].label == point.label:
            pairs.append((row, column))
    return [(*shown[row], given[column]) for row, column in sorted(pairs)]


def _likeness(point: Point, answer: Point) -> int:
    return 4 * (point.label == answer.label) + 2 * (point.topic == answer.topic) + (point.problem == answer.problem)


def _with_missed(statements: Statements, missed: list[tuple[Place, str]], reviews: Reviews) -> Statements:
    if not missed:
        return statements
    wanted = {place.review for place, _ in missed}
    texts = {review: text for review, text in reviews.texts() if review in wanted}
    spans = [(place.review, place._asdict() | {"label": label}, texts[place.review]) for place, label in missed]
    return with_statements(statements, spans)


def _with_guesses(points: pd.DataFrame, codebook: Codebook, encoder: SentenceEncoder) -> pd.DataFrame:
    """Where the report has not placed a text, the codebook says what it would have shown."""
    unseen = points[points["shown_topic"] == ""]
    if unseen.empty:
        return points
    texts = pd.DataFrame({"review": unseen.index, "text": unseen["text"], "label": unseen["given_label"]})
    guesses = apply_codebook(codebook, texts, encoder)
    guesses = guesses[~guesses.index.duplicated()].reindex(unseen.index).fillna(OTHER)
    points = points.copy()
    points.loc[unseen.index, ["shown_topic", "shown_problem"]] = guesses[["topic", "problem"]].to_numpy(object)
    return points


def _new_problems(points: pd.DataFrame) -> dict[str, Point]:
    """A problem has one polarity and one topic: those that most of its answers give it."""
    named = points[~points["given_problem"].isin(UNNAMED)]
    topics = named["given_topic"].where(named["given_topic"] != "", named["shown_topic"])
    votes = named.assign(is_open=named["given_topic"] == "", given_topic=topics.replace([PRODUCT, VERDICT], OTHER))
    votes = votes.groupby(["is_open", *GIVEN]).size().reset_index(name="answers")
    winners = votes.sort_values(["is_open", "answers"], ascending=[True, False]).drop_duplicates("given_problem")
    return {cells[-1]: Point(*cells) for cells in winners[GIVEN].to_numpy()}


def _decided(shown: Point, given: Point, problems: dict[str, Point], topic_of_verdicts: str) -> Point:
    label, topic = given.label, given.topic or shown.topic
    if given.problem in problems:
        problem = problems[given.problem]
        # In a spreadsheet, people change the topic and leave the problem's cell as it was.
        has_left = given.problem == shown.problem and given.topic not in ("", problem.topic)
        if problem.label in ("", label) and not has_left:
            return problem._replace(label=label)
        topic = given.topic or problem.topic
    if topic in (PRODUCT, VERDICT) or given.problem in (PRODUCT, VERDICT):
        return Point(label, PRODUCT if topic == shown.topic == PRODUCT else topic_of_verdicts, "")
    keeps_problem = not given.problem and topic == shown.topic and (shown.label in ("", label) or not shown.problem)
    return Point(label, topic, shown.problem if keeps_problem else OTHER)
