"""Fixed word vectors, from a file or trained on the text at hand."""

import logging
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedTokenizerFast

from scd_hf.errors import InputError, require_extra
from scd_hf.modeling.encoders import WordVectors
from scd_hf.modeling.tokenization import split_words, whole_word_tokenizer

logger = logging.getLogger(__name__)

VECTOR_SIZE = 100


def train_vectors(texts: Iterable[str], seed: int) -> Any:
    """Skip-gram vectors as gensim's `KeyedVectors`. One worker and a fixed hash make them repeatable."""
    require_extra("vectors", "gensim")
    from gensim.models import Word2Vec

    sentences = split_words(texts)
    epochs = min(max(5_000_000 // max(sum(map(len, sentences)), 1), 5), 30)
    logger.info("Training word vectors on %d texts for %d epochs", len(sentences), epochs)
    model = Word2Vec(vector_size=VECTOR_SIZE, sg=1, min_count=2, workers=1, seed=seed, hashfxn=_hash)
    model.build_vocab(sentences)
    if not len(model.wv):
        raise InputError("No word occurs twice, so no vectors can be trained; give more text, or another --encoder")
    model.train(sentences, total_examples=len(sentences), epochs=epochs)
    return model.wv


def read_vectors(path: Path) -> Any:
    """word2vec's text or binary (`.bin`) format, or GloVe's, which lacks the line of counts."""
    require_extra("vectors", "gensim")
    from gensim.models import KeyedVectors

    try:
        with path.open("rb") as file:
            has_header = len(file.readline(100).split()) == 2
        return KeyedVectors.load_word2vec_format(
            path, binary=path.suffix.lower() == ".bin", no_header=not has_header, encoding="utf-8-sig"
        )
    except (OSError, ValueError, EOFError, TypeError) as error:
        raise InputError(
            f"{path}: cannot be read as word vectors ({error}); give a word2vec or GloVe file, or a model's folder"
        ) from error


def vector_encoder(keyed_vectors: Any) -> tuple[WordVectors, PreTrainedTokenizerFast]:
    """Text is read in lower case, so of a word's spellings the first, which is the commonest, gives its vector."""
    rows: dict[str, int] = {}
    for row, word in enumerate(keyed_vectors.index_to_key):
        if word and not word.startswith("##"):
            rows.setdefault(word.lower(), row)
    vectors = torch.from_numpy(keyed_vectors.vectors[list(rows.values())])
    padding_and_unknown = torch.stack([torch.zeros_like(vectors[0]), vectors.mean(0)])
    return WordVectors(torch.cat([padding_and_unknown, vectors])), whole_word_tokenizer(rows)


def _hash(text: str) -> int:
    return zlib.crc32(text.encode())
