"""Complete the rows that a user wrote with what counting needs, and what nobody should have to type."""

from dataclasses import replace

import numpy as np
import pandas as pd

from scd_hf.problems.classifier import SURE_SIMILARITY, SURE_VERDICT_LOG_ODDS, Rows
from scd_hf.problems.codebook import LABELS, PRODUCT_WORDS, RESERVED, VERDICT, Category, Codebook, fold
from scd_hf.problems.encoder import SentenceEncoder
from scd_hf.problems.key_points import KEY_POINT_SIMILARITY
from scd_hf.problems.mentions import Mentions, read_mentions, sample_of_reviews
from scd_hf.problems.product import product_words
from scd_hf.problems.words import WordUse, stems

# A topic reaches out until it has this many statements for each sure one. So a row that nobody mentions stays empty.
REACH = 4
MIN_SURE_STATEMENTS = 3
# It reaches no further than this, and less far in a short list, where few other rows take what is theirs.
LOWEST_SIMILARITY = 0.23
LONE_ROW_MARGIN = 0.12
SURE_OF_NAME = 0.65
THE_WHOLE = "Overall: as a whole, general satisfaction and recommendation"
# A row of such a name stands for the whole, even if its description lists parts.
NAMES_OF_THE_WHOLE = ("overall", "general")


def calibrate(codebook: Codebook, statements: pd.DataFrame, encoder: SentenceEncoder) -> Codebook:
    """Each row without a `min_similarity` gets one, and a `label` if its name is a fault or a compliment.

    A row that too few statements speak of gets no `min_similarity` yet, and takes only those that surely do.
    """
    if all(row.min_similarity is not None or row.name in RESERVED for row in codebook.categories):
        return codebook
    sample = sample_of_reviews(statements)
    codebook = codebook.extended(_row_for_verdicts(codebook, encoder))
    codebook = codebook.extended(_row_for_product(codebook, sample, encoder))
    encoder = encoder.without(codebook.product_words)
    rows = [_with_label(row, encoder) for row in codebook.categories]
    mentions = read_mentions(sample, encoder)
    mentions = mentions[mentions.verdict_odds <= SURE_VERDICT_LOG_ODDS]
    floors = _floors(Rows([row for row in rows if not row.is_problem], encoder), mentions)
    # A problem does not reach out, since it holds only what says the same.
    for row in rows:
        if row.is_problem and row.min_similarity is None:
            floors[row] = KEY_POINT_SIMILARITY if row.found_as else SURE_SIMILARITY
    rows = [replace(row, min_similarity=floors[row]) if row in floors else row for row in rows]
    return replace(codebook, categories=tuple(rows))


def _with_label(row: Category, encoder: SentenceEncoder) -> Category:
    """Praise of a host who responds does not belong under "Host does not respond"."""
    if row.label or row.min_similarity is not None or row.targets or row.name in RESERVED:
        return row
    chances = encoder.name_chances([row.name])
    return replace(row, label=next((label for label in LABELS if chances[label][0] > SURE_OF_NAME), ""))


def _floors(rows: Rows, mentions: Mentions) -> dict[Category, float]:
    if not rows.rows:
        return {}
    similarities = rows.similarities(mentions.subjects, mentions.column("label"))
    nearest, best = similarities.argmax(1), similarities.max(1)
    lowest = LOWEST_SIMILARITY + LONE_ROW_MARGIN / len(rows.rows)
    floors = {}
    for number, row in enumerate(rows.rows):
        own = np.sort(best[nearest == number])[::-1]
        sure = int((own >= SURE_SIMILARITY).sum())
        if row.min_similarity is None and sure >= MIN_SURE_STATEMENTS:
            farthest = own[REACH * sure] if REACH * sure < len(own) else lowest
            floors[row] = round(max(float(farthest), lowest), 2)
    return floors


def _row_for_verdicts(codebook: Codebook, encoder: SentenceEncoder) -> list[Category]:
    """Bare verdicts count for a user's topic only if that stands for the whole, as "Overall" does."""
    own = Rows([row for row in codebook.categories if row.name in codebook.own_topics and not row.targets], encoder)
    if not own.rows or any(row.name == VERDICT for row in codebook.categories):
        return []
    similarities = own.prototypes @ encoder([THE_WHOLE])[0] / encoder.scale
    similarities[[fold(row.name) in NAMES_OF_THE_WHOLE for row in own.rows]] = 1
    if similarities.max() < SURE_SIMILARITY:
        return []
    return [Category(VERDICT, topic=own.rows[similarities.argmax()].name)]


def _row_for_product(codebook: Codebook, sample: pd.DataFrame, encoder: SentenceEncoder) -> list[Category]:
    """Unless a row stands for the whole, all that is said of "the lounge" would go to the nearest part: "Seating"."""
    if any(row.name in (VERDICT, PRODUCT_WORDS) or row.found_as for row in codebook.categories):
        return []
    words = product_words(sample, WordUse(sample["text"], encoder), encoder)
    is_named = any(stems(word) == stems(row.name) for word in words for row in codebook.categories)
    return [Category(PRODUCT_WORDS, examples=words)] if words and not is_named else []
