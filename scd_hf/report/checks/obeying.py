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


class Match(NamedTuple):
    """An answer, with the statement that it is about and the point that the report had made of that.

    Here, a `span` is the statement's row number in `Statements.spans`.
    """

    span: int
    shown: Point
    given: Point


class Passage(NamedTuple):
    """The answers that share a text and a sentence, and the `spans` of the statements that they are about."""

    place: Place
    answers: pd.DataFrame
    spans: list[int]
    is_exact: bool  # The statements have the answers' very text.

    @property
    def points(self) -> list[Point]:
        """What the answers say that it makes. There are none if they reject it."""
        points = {Point(*cells) for cells in self.answers[list(Point._fields)].to_numpy()}
        return sorted(point for point in points if point.label and point.topic != IGNORED)

    @property
    def is_typed(self) -> bool:
        """Whether someone wrote these rows in a spreadsheet, outside any card or sample."""
        return bool((self.answers[["input", "probability"]] == "").all(axis=None))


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
    """What each answered statement counts for now. `answers` are those of `name_answers`."""
    answers = answers[answers["review"] >= 0]  # The others were not found in these reviews.
    rows = placement.rows[placement.rows["review"].isin(answers["review"])]
    shown: dict[int, list[Point]] = defaultdict(list)
    for span, *point in rows[["span", *Point._fields]].itertuples(index=False):
        shown[span].append(Point(*point))

    decisions, answered = [], []
    missed: list[tuple[Place, str]] = []
    for passage in _passages(answers, statements):
        spans, given = passage.spans, passage.points
        if given and not spans:
            spans = [len(statements.spans) + len(missed)]
            missed.append((passage.place, given[0].label))
        matches = _match([(span, point) for span in spans for point in shown[span] or [NOTHING]], given)
        only_confirms = bool(matches) and all(match.shown == match.given for match in matches)
        # Someone who copies one of a statement's rows from the report's table does not reject its other rows.
        if passage.is_typed and len(spans) == 1 and only_confirms:
            matches = [Match(spans[0], point, point) for point in shown[spans[0]]]
        decisions += [(match.span, *match.shown, *match.given) for match in matches]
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


def _passages(answers: pd.DataFrame, statements: Statements) -> list[Passage]:
    """The answers on one passage are about the statement with its text, or else those in it that have no answer."""
    spans = statements.spans
    spans = spans[(spans["kind"] == STATEMENT) & spans["review"].isin(answers["review"])]
    of_review: dict[int, list[tuple[int, int, int, str]]] = defaultdict(list)
    for span, review, start, end, text in spans[[*Place._fields, "text"]].itertuples():
        of_review[review].append((span, start, end, text_key(readable(text))))

    candidates = []
    for (review, _, key), group in answers.groupby(["review", "sentence", "key"]):
        place = Place(review, group["start"].min(), group["end"].max())
        keys_inside = {
            span: span_key
            for span, start, end, span_key in of_review[review]
            if start < place.end and place.start < end
        }
        exact = [span for span, span_key in keys_inside.items() if span_key == key]
        candidates.append(Passage(place, group, exact or list(keys_inside), is_exact=bool(exact)))

    # A statement goes to one passage alone. The exact ones choose first, and then the shorter ones.
    candidates.sort(key=lambda passage: (not passage.is_exact, passage.place.end - passage.place.start, passage.place))
    passages, taken = [], set()
    for passage in candidates:
        passages.append(passage._replace(spans=[span for span in passage.spans if span not in taken]))
        taken.update(passage.spans)
    return sorted(passages, key=lambda passage: passage.place)


def _match(shown: list[tuple[int, Point]], given: list[Point]) -> list[Match]:
    """Each answer with the shown point that it is most like. A shown point that gets no answer is rejected."""
    if not given:
        return []
    likeness = np.array([[_likeness(point, answer) for answer in given] for _, point in shown])
    rows, columns = linear_sum_assignment(likeness, maximize=True)
    pairs = list(zip(rows, columns, strict=True))
    # One statement may make several points.
    for column in range(len(given)):
        if column not in columns:
            pairs.append((likeness[:, column].argmax(), column))
    # And several statements of one sentence may make the same.
    matched_spans = {shown[row][0] for row, _ in pairs}
    for row, (span, point) in enumerate(shown):
        column = likeness[row].argmax()
        if span not in matched_spans and given[column].label == point.label:
            pairs.append((row, column))
    spans, points = zip(*shown, strict=True)
    return [Match(spans[row], points[row], given[column]) for row, column in sorted(pairs)]


def _likeness(point: Point, answer: Point) -> int:
    """The polarity matters most, then the topic, then the problem."""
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
    votes = named.assign(
        names_no_topic=named["given_topic"] == "", given_topic=topics.replace([PRODUCT, VERDICT], OTHER)
    )
    votes = votes.groupby(["names_no_topic", *GIVEN]).size().reset_index(name="answers")
    winners = votes.sort_values(["names_no_topic", "answers"], ascending=[True, False]).drop_duplicates("given_problem")
    return {cells[-1]: Point(*cells) for cells in winners[GIVEN].to_numpy()}


def _decided(shown: Point, given: Point, problems: dict[str, Point], verdict_topic: str) -> Point:
    """What an answer means. A known problem brings its topic, and an empty cell keeps what the report had."""
    label, topic = given.label, given.topic or shown.topic
    if given.problem in problems:
        problem = problems[given.problem]
        # In a spreadsheet, people change the topic and leave the problem's cell as it was.
        topic_was_changed = given.problem == shown.problem and given.topic not in ("", problem.topic)
        if problem.label in ("", label) and not topic_was_changed:
            return problem._replace(label=label)
        topic = given.topic or problem.topic
    if {topic, given.problem} & {PRODUCT, VERDICT}:
        # "No reason given" has no problem. It counts where the codebook puts verdicts, unless it only confirms.
        was_product = topic == PRODUCT and shown.topic == PRODUCT
        return Point(label, PRODUCT if was_product else verdict_topic, "")
    if given.problem or topic != shown.topic:
        return Point(label, topic, OTHER)
    # A problem has one polarity, so a statement that was turned round leaves it.
    is_turned = shown.label not in ("", label)
    return Point(label, topic, OTHER if is_turned and shown.problem else shown.problem)
