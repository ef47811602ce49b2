"""Spans as a person would mark them: "wi-fi" stays whole, and no target is a pronoun or opens with an article."""

from typing import Any

import torch

from .words import opens_sentence, segment_mean

# Each word's class. The tokenizer turns a hyphen that joins no two words into a dash, so HYPHEN is never a pause.
PLAIN, FUNCTION_WORD, HYPHEN, MARK = range(4)
FUNCTION_WORDS = frozenset(
    """a an the this that these those my our your his her its their
    i me we us you he him she it they them mine ours yours theirs itself themselves""".split()  # noqa: SIM905
)
_CLASSES = dict.fromkeys(FUNCTION_WORDS, FUNCTION_WORD) | {"-": HYPHEN} | dict.fromkeys("/&.", MARK)


def piece_classes(tokenizer: Any, vocab_size: int) -> torch.Tensor:
    """For each vocabulary entry, the class of a word that consists of it alone."""
    classes = torch.full((vocab_size,), PLAIN, dtype=torch.int8)
    for word, word_class in _CLASSES.items():
        tokens = tokenizer(f"x{word}x" if word_class == HYPHEN else word, add_special_tokens=False)["input_ids"]
        tokens = tokens[1:-1] if word_class == HYPHEN else tokens
        if len(tokens) == 1 and tokens[0] != tokenizer.unk_token_id:
            classes[tokens[0]] = word_class
    return classes


def continues_compound(classes: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    is_hyphen = classes == HYPHEN
    return (is_hyphen | is_hyphen.roll(1)) & ~opens_sentence(lengths)


def compound_mean(values: torch.Tensor, classes: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """The parts of a compound share their mean. Its hyphens have no say."""
    compound = (~continues_compound(classes, lengths)).cumsum(0) - 1
    weights = torch.where(classes == HYPHEN, 1e-6, 1.0)
    sums = segment_mean(torch.stack([values * weights, weights], dim=1), compound.bincount())
    return (sums[:, 0] / sums[:, 1])[compound]


def needless_openers(continues: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
    """The function words with which spans open. In "a/c" and "i-pod", the letter is none."""
    is_needless = (classes == FUNCTION_WORD) & ~(continues & (classes >= HYPHEN)).roll(-1)
    span = (~continues).cumsum(0) - 1
    others_so_far = (~is_needless).cumsum(0)
    return is_needless & (others_so_far == (others_so_far - (~is_needless).long())[~continues][span])
