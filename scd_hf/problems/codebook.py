"""A codebook: the categories that statements are counted in."""

import unicodedata
from dataclasses import dataclass

OTHER = "(other)"
PRODUCT = "(product)"
# The name of rows whose examples judge the whole and give no reason. They are no problem.
VERDICT = "(verdict)"
RESERVED = (OTHER, PRODUCT, VERDICT)
# As they may be typed, folded. A list's own "Other" means the rest.
RESERVED_SPELLINGS = {"other": OTHER, **{name: name for name in RESERVED}}
LABELS = ("NEG", "POS")


@dataclass(frozen=True)
class Category:
    """With a `topic` it is a problem under that topic, and else a topic itself. A `label` limits it to one side."""

    name: str
    description: str = ""
    examples: tuple[str, ...] = ()
    label: str = ""
    topic: str = ""


@dataclass(frozen=True)
class Codebook:
    categories: tuple[Category, ...]

    @property
    def topics(self) -> list[str]:
        """In the order of their rows, with `(other)` last."""
        names = dict.fromkeys(category.topic or category.name for category in self.categories)
        return [*(name for name in names if name != OTHER), OTHER]

    @property
    def described_topics(self) -> set[str]:
        """Those with a row of their own. Any other topic is the sum of its problems."""
        return {category.name for category in self.categories if not category.topic} - {PRODUCT, OTHER}

    @property
    def is_closed(self) -> bool:
        """Whether it holds a user's own categories."""
        return bool(self.described_topics)

    def extended(self, categories: list[Category]) -> "Codebook":
        return Codebook((*self.categories, *categories))


def fold(text: str) -> str:
    """Without differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def text_key(text: str) -> str:
    """To match an answer: a statement leaves out its sentence's last marks, and a spreadsheet may respace it."""
    return (folded := fold(text)).strip(" .!?,;…。！？") or folded


def as_cell(text: str) -> str:
    """A statement as the file holds it, where line breaks and bars part the examples."""
    return " ".join(text.replace("|", "/").split())
