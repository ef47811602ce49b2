"""A codebook: the topics and problems that statements are counted in."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

OTHER = "(other)"
PRODUCT = "(product)"
IGNORED = "(ignore)"
# The name of a row for statements that judge the whole and give no reason. Its topic is where they count.
VERDICT = "(verdict)"
# The name of a row whose examples are words for the product itself. Statements are compared without them.
PRODUCT_WORDS = "(product words)"
RESERVED = (OTHER, PRODUCT, IGNORED, VERDICT, PRODUCT_WORDS)
# As they may be typed, folded. A list's own "Other" means the rest.
RESERVED_SPELLINGS = {"other": OTHER, **{name: name for name in RESERVED}}
LABELS = ("NEG", "POS")
STRAIGHT_MARKS = str.maketrans("‘’“”–—", "''\"\"--")


@dataclass(frozen=True)
class Category:
    """One row of a codebook. Rows of one name count together.

    Attributes:
        name: What the page calls it.
        description: What belongs there, in a line.
        examples: Statements that belong there.
        label: `NEG` or `POS`, to take only complaints or only praise.
        topic: Makes the row a problem under that topic. Without one, the row is a topic itself.
        targets: A statement that names one of these counts for this topic, whatever else it says.
        min_similarity: How near a statement must be, from 0 to 1. Without it, it is chosen from the statements.
        found_as: The name under which a report found the row. A row that the user wrote has none.
    """

    name: str
    description: str = ""
    examples: tuple[str, ...] = ()
    label: str = ""
    topic: str = ""
    targets: tuple[str, ...] = ()
    min_similarity: float | None = None
    found_as: str = ""

    @property
    def is_problem(self) -> bool:
        return bool(self.topic) and self.name not in RESERVED

    @property
    def is_dropped(self) -> bool:
        """Whether it was found as a problem, and the user has given it a reserved name to be rid of it."""
        return bool(self.topic) and self.name in RESERVED and self.found_as not in ("", *RESERVED)

    @property
    def counts_for(self) -> str:
        """The topic of the statements that this row takes."""
        if self.name in (OTHER, IGNORED):
            return self.name
        return OTHER if self.name == PRODUCT_WORDS else self.topic or self.name


@dataclass(frozen=True)
class Codebook:
    """The rows that statements are counted in. `read_codebook` reads one, and `find_codebook` finds one.

    Attributes:
        categories: The rows.
        found_in: A fingerprint of the statements that were last searched for rows. They hold nothing new.
    """

    categories: tuple[Category, ...]
    found_in: str = ""

    @property
    def topics(self) -> list[str]:
        """In the order of their rows, with `(other)` last."""
        names = dict.fromkeys(category.counts_for for category in self.categories)
        return [*(name for name in names if name not in (OTHER, IGNORED)), OTHER]

    @property
    def own_topics(self) -> set[str]:
        """The topics that the user wrote a row for."""
        return {row.name for row in self.categories if not row.topic and not row.found_as} - set(RESERVED)

    @property
    def product_words(self) -> list[str]:
        return [word for row in self.categories if row.name == PRODUCT_WORDS for word in row.examples]

    def extended(self, categories: Iterable[Category]) -> "Codebook":
        return replace(self, categories=(*self.categories, *categories))


def fold(text: str) -> str:
    """Without differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def text_key(text: str) -> str:
    """To match an answer: a statement leaves out its sentence's last marks, and an editor may curl its quotes."""
    folded = fold(text).translate(STRAIGHT_MARKS)
    return folded.strip(" .!?,;…。！？") or folded


def as_cell(text: str) -> str:
    """A statement as the file holds it, where line breaks and bars part the examples."""
    return " ".join(text.replace("|", "/").split())
