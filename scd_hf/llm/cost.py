"""About how many tokens a run takes, told before the tagger has found any statement."""

from collections.abc import Iterable

# As measured on English reviews. A statement's tokens include its share of the list, and its answer.
BYTES_PER_STATEMENT = 65
TOKENS_PER_STATEMENT = 40
# A statement that is read without the rest of its review brings words of its own around it.
TOKENS_OF_CONTEXT = 30
TOKENS_OF_INSTRUCTIONS = 3000
# For writing the codebook.
SAMPLED_STATEMENTS = 400
TOKENS_PER_SAMPLED_STATEMENT = 17


def estimate_tokens(review_bytes: Iterable[int], limit: int) -> int:
    """Those sent and those received, to two digits."""
    statements = sum(max(1, size / BYTES_PER_STATEMENT) for size in review_bytes)
    read = min(statements, limit)
    tokens = TOKENS_OF_INSTRUCTIONS + TOKENS_PER_SAMPLED_STATEMENT * min(read, SAMPLED_STATEMENTS)
    tokens += TOKENS_PER_STATEMENT * read
    if statements > limit:
        tokens += TOKENS_OF_CONTEXT * limit / 2
    return int(float(f"{tokens:.2g}"))
