"""A codebook as the numbered list that the model chooses from."""

from typing import NamedTuple

from scd_hf.errors import InputError
from scd_hf.problems.codebook import IGNORED, OTHER, RESERVED, VERDICT, Category, Codebook
from scd_hf.text.contacts import mask_contacts

# The list goes with every request.
MAX_CHOICES = 300
EXAMPLES = 3
MAX_EXAMPLE_CHARACTERS = 100


class Place(NamedTuple):
    """Where a statement counts. The problem is `(other)` if it makes none of the topic's, and "" for a bare verdict."""

    label: str
    topic: str
    problem: str


class Choices:
    """Each topic with its problems under it. `rows[0]` has the number 1."""

    def __init__(self, codebook: Codebook) -> None:
        self.topic_of_verdicts = next((row.topic for row in codebook.categories if row.name == VERDICT), OTHER)
        self.rows: list[Category] = []
        for topic in (*codebook.topics, IGNORED):
            own = [row for row in codebook.categories if row.counts_for == topic and _is_described(row)]
            headings, problems = [row for row in own if not row.is_problem], [row for row in own if row.is_problem]
            if problems and not headings:
                headings = [Category(topic)]
            self.rows += headings + problems
        if len(self.rows) > MAX_CHOICES:
            raise InputError(f"--llm can choose among {MAX_CHOICES} categories, and there are {len(self.rows):,}")

    def __str__(self) -> str:
        # A row's number stays out of the masking, where it could pass for a part of a phone number.
        return "\n".join(
            f"{'  ' if row.is_problem else ''}{number} {mask_contacts(_line(row))}"
            for number, row in enumerate(self.rows, 1)
        )

    def place(self, number: int, label: str) -> Place:
        """Of a statement with this `label`. A row for the other polarity does not take it, though its topic may."""
        row = self.rows[number - 1]
        fits = row.label in ("", label)
        if row.is_problem and fits:
            return Place(label, row.topic, row.name)
        headings = [one for one in self.rows if one.counts_for == row.counts_for and not one.is_problem]
        if any(heading.label in ("", label) for heading in headings):
            return Place(label, row.counts_for, OTHER)
        return Place(label, OTHER, OTHER)


def _is_described(row: Category) -> bool:
    """Bare verdicts have a choice of their own, and a row that only lists targets counts by those alone."""
    if row.name == VERDICT:
        return False
    return bool(row.description or row.examples or not (row.targets or row.name in RESERVED))


def _line(row: Category) -> str:
    # A row that was renamed `(other)` or `(ignore)` must still draw the statements that it drew before.
    name = row.found_as if row.name in RESERVED and row.found_as else row.name
    line = f"{row.label} {name}" if row.label else name
    if row.description:
        line += f": {row.description}"
    if row.examples and not (row.description and row.found_as):
        examples = (mask_contacts(example)[:MAX_EXAMPLE_CHARACTERS] for example in row.examples[:EXAMPLES])
        line += f" (such as: {' | '.join(examples)})"
    return line
