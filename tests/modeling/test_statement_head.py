from itertools import product

import pytest
import torch
from transformers import AutoTokenizer

from scd_hf.modeling.statement_head import SENTENCE_LABELS, TAGS, decide_statements, given_polarities
from scd_hf.modeling.tokenization import adapt_tokenizer, with_emoji_as_words
from scd_hf.text.spans import tag_runs


def is_allowed(tags, polarities):
    """Well-formed, and with statements of just these polarities."""
    runs = list(tag_runs(tags))
    return (
        all(tags[first][0] == "B" for first, _, _ in runs) and {run[2] for run in runs} & {"NEG", "POS"} == polarities
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_decision_is_the_likeliest_tagging_that_fits_the_sentence(seed):
    lengths = torch.tensor([3, 0, 2, 4, 2, 3])
    generator = torch.Generator().manual_seed(seed)
    log_odds = torch.randn(len(lengths), len(SENTENCE_LABELS), generator=generator).repeat_interleave(lengths, 0)
    logits = 2 * torch.randn(len(log_odds), len(TAGS), generator=generator)
    decided = decide_statements(torch.cat([logits, log_odds], dim=1), lengths)
    assert decided[:, 1:].equal(log_odds)
    for rows in filter(len, torch.arange(len(logits)).split(lengths.tolist())):
        scores = given_polarities(logits[rows], log_odds[rows, :2] > 0).tolist()
        polarities = {label for label, odds in zip(("NEG", "POS"), log_odds[rows[0]], strict=False) if odds > 0}
        paths = product(range(len(TAGS)), repeat=len(rows))
        allowed = [path for path in paths if is_allowed([TAGS[tag] for tag in path], polarities)]
        best = max(allowed, key=lambda path: sum(word[tag] for word, tag in zip(scores, path, strict=True)))
        assert tuple(decided[rows, 0].tolist()) == best


def test_an_emoji_that_judges_is_read_as_a_word_in_its_place():
    tokenizer = with_emoji_as_words(
        adapt_tokenizer(AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2"), 64)
    )
    encoding = tokenizer("Battery👍🏽 fan 👎", add_special_tokens=False).encodings[0]
    assert encoding.tokens == ["battery", "great", "fan", "terrible"]
    assert encoding.offsets[2:] == [(10, 13), (14, 15)] and 7 <= encoding.offsets[1][0] < encoding.offsets[1][1] == 9
