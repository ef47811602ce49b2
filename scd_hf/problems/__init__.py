"""From statements to a codebook, and from a codebook to each statement's topic and problem."""

from scd_hf.problems.codebook import OTHER, PRODUCT, Category, Codebook
from scd_hf.problems.codebook_file import codebook_text, read_codebook
from scd_hf.problems.counting import apply_codebook
from scd_hf.problems.encoder import SentenceEncoder, choose_encoder
from scd_hf.problems.finding import find_codebook

__all__ = [
    "OTHER",
    "PRODUCT",
    "Category",
    "Codebook",
    "SentenceEncoder",
    "apply_codebook",
    "choose_encoder",
    "codebook_text",
    "find_codebook",
    "read_codebook",
]
