"""The step after placing: obey the answers, learn from them where that helps, and estimate the true counts."""

from dataclasses import replace

import pandas as pd

from scd_hf.problems import PRODUCT, SentenceEncoder
from scd_hf.records import STATEMENT_LABELS
from scd_hf.report.checks.answers import find_answers
from scd_hf.report.checks.checked_counts import CheckedCounts, check_counts
from scd_hf.report.checks.corrections_file import CONFIRMED, Row
from scd_hf.report.checks.learning import carry_over
from scd_hf.report.checks.names import name_answers, with_new_names
from scd_hf.report.checks.obeying import GIVEN, SHOWN, Point, decide, obey
from scd_hf.report.checks.sentences import Sentences
from scd_hf.report.placing import Placement, statement_table
from scd_hf.report.reviews import Reviews
from scd_hf.report.statements import Statements

POINT = list(Point._fields)


def apply_corrections(
    corrections: list[Row],
    reviews: Reviews,
    statements: Statements,
    targets: pd.DataFrame,
    placement: Placement,
    encoder: SentenceEncoder,
) -> tuple[Statements, Placement, CheckedCounts]:
    """The statements with those that the model missed, their corrected placement, and what the sample says."""
    encoder = encoder.without(placement.codebook.product_words)
    sentences = Sentences(reviews.texts())
    answers = name_answers(find_answers(corrections, reviews, sentences, statements), placement.codebook)
    obeyed = obey(answers.table, statements, placement, reviews, encoder)
    spans = obeyed.statements.spans

    rows = placement.rows.astype(dict.fromkeys(POINT, object))
    is_statement = rows["label"].isin(STATEMENT_LABELS)
    points, learnt = obeyed.points, rows[is_statement]
    if not answers.foreign_names:
        points = _with_earlier_answers(points, answers.table, placement, encoder)
        table = statement_table(obeyed.statements, targets[targets["topic"] != PRODUCT])
        points = points.assign(teaches=_teaches(points, answers.table))
        learnt = carry_over(learnt, points, table, placement.codebook, encoder)
    unanswered, moved = _without_repeats(learnt[~learnt["span"].isin(obeyed.spans)], rows)
    answered = obeyed.points[["span", *POINT]].assign(review=spans["review"].to_numpy()[obeyed.points["span"]])
    rows = pd.concat([rows[~is_statement], unanswered, answered]).drop_duplicates().sort_values("span", kind="stable")

    is_counted = points["topic"].isin(rows["topic"].unique()) & points["problem"].isin(rows["problem"].unique())
    corrected = replace(
        placement,
        codebook=with_new_names(placement.codebook, points[is_counted]),
        rows=rows.astype(dict.fromkeys(POINT, "category")).reset_index(drop=True),
    )
    before, after = (_by_sentence(one.rows, spans, sentences) for one in (placement, corrected))
    return obeyed.statements, corrected, check_counts(answers, sentences, before, after, moved)


def _without_repeats(learnt: pd.DataFrame, placed: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """The `learnt` rows, and how many statements they moved.

    A statement of two topics may have moved from one to the other, where it keeps the problem that it had there.
    """
    is_moved = learnt["topic"] != placed["topic"].loc[learnt.index]
    unmoved_first = pd.concat([learnt[~is_moved], learnt[is_moved]])
    is_repeat = unmoved_first.duplicated(["span", "topic"]).sort_index()
    return learnt[~(is_moved & is_repeat)], learnt["span"][is_moved].nunique()


def _by_sentence(rows: pd.DataFrame, spans: pd.DataFrame, sentences: Sentences) -> pd.DataFrame:
    rows = rows[rows["label"].isin(STATEMENT_LABELS)]
    return rows.assign(sentence=sentences.at(rows["review"], spans["start"].to_numpy()[rows["span"]]))


def _with_earlier_answers(
    points: pd.DataFrame, answers: pd.DataFrame, placement: Placement, encoder: SentenceEncoder
) -> pd.DataFrame:
    """Answers on other reviews, such as last month's, teach too.

    They show what the encoder gets wrong, so they say nothing about another reader, who leaves a note.
    """
    earlier = answers[(answers["review"] < 0) & (answers["label"] != "")]
    if earlier.empty or placement.note:
        return points
    earlier = earlier[["text", *POINT]].set_axis(["text", *GIVEN], axis=1).assign(span=-1, **dict.fromkeys(SHOWN, ""))
    return pd.concat([points, decide(earlier, placement.codebook, encoder)], ignore_index=True)


def _teaches(points: pd.DataFrame, answers: pd.DataFrame) -> pd.Series:
    """Only corrections do. A card of a corrected report may show a topic that was learnt, and to confirm it is none."""
    confirmed = answers[(answers[CONFIRMED] != "") & (answers[CONFIRMED] == answers["topic"])]
    is_confirmed = pd.MultiIndex.from_frame(points[["text", "topic"]]).isin(
        confirmed.set_index(["text", "topic"]).index
    )
    return (points["topic"] != points["shown_topic"]) & ~is_confirmed
