"""Merge the counted forms into targets, and rank them."""

from collections import Counter
from dataclasses import dataclass

from scd_hf.report.examples import Example, choose_examples
from scd_hf.report.forms import group_plurals
from scd_hf.report.tally import FormCounts, Tally

POLARITY_NAMES = {"POS": "positive", "NEU": "neutral", "NEG": "negative"}


@dataclass(slots=True)
class Target:
    spellings: list[str]  # Commonest first.
    labels: Counter[str]
    reviews: int
    reviews_by_group: Counter[str]
    forms: list[FormCounts]

    @property
    def name(self) -> str:
        return self.spellings[0]

    @property
    def mentions(self) -> int:
        return self.labels.total()

    def examples(self) -> list[Example]:
        return choose_examples(
            [example for form in self.forms for example in form.candidates.get(label, [])]
            for label, _ in self.labels.most_common()
        )


def rank_targets(tally: Tally) -> list[Target]:
    groups = group_plurals({name: form.labels.total() for name, form in tally.forms.items()})
    targets = [_merge([tally.forms[name] for name in group], tally) for group in groups]
    return sorted(targets, key=lambda target: (-target.mentions, -target.reviews, target.name))


def label_split(tally: Tally) -> dict[str, str]:
    """The labels to split mentions by, each with its name for readers; none if there is nothing to tell apart."""
    if tally.labels and tally.labels.keys() <= POLARITY_NAMES.keys():
        return POLARITY_NAMES
    return {label: label for label, _ in tally.labels.most_common()} if len(tally.labels) > 1 else {}


def _merge(forms: list[FormCounts], tally: Tally) -> Target:
    spellings: Counter[str] = Counter()
    labels: Counter[str] = Counter()
    reviews: set[int] = set()
    for form in forms:
        spellings.update(form.spellings)
        labels.update(form.labels)
        reviews.update(form.reviews)
    by_group = Counter(tally.group_of_review[review] for review in sorted(reviews) if tally.group_of_review)
    return Target([spelling for spelling, _ in spellings.most_common()], labels, len(reviews), by_group, forms)
