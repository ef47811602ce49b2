"""Random text of every kind of space, mark, script and markup, from the reader to the spans.

For a long run: FUZZ_TEXTS=200000 FUZZ_SEED=1 pytest tests/text/test_fuzz.py
"""

import json
import os
import random
import sys
import unicodedata
from collections import defaultdict
from functools import cache
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

from scd_hf.corpora import record_from_row
from scd_hf.inference.decoding import SPAN_KEYS, annotated
from scd_hf.inference.statements import statement_columns
from scd_hf.inference.windows import windows_of
from scd_hf.modeling import tokenization
from scd_hf.modeling.opinion_head import LINK_SIZE
from scd_hf.modeling.statement_head import STATEMENT_COLUMNS, TAGS
from scd_hf.records import POLARITIES
from scd_hf.text import sentences
from scd_hf.text.contacts import mask_contacts
from scd_hf.text.language import tell_languages
from scd_hf.text.language_names import LANGUAGE_NAMES
from scd_hf.text.markup import mask_markup, shown_text
from scd_hf.text.spans import tag_names

TEXTS = int(os.environ.get("FUZZ_TEXTS", "400"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))
TEXTS_AT_ONCE = 200
MAX_TOKENS = 48

SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace()] + ["\r\n", "\n\n", "\u200b", "\u200d", "\ufeff"]
MARKS = [*".!?…。！？؟।;:,-–'’\"«»()[]<>&@#*~\\/", "...", ". ", "! ", " .", "\u0301", "\ufe0f", "\x00"]
WORDS = """the Battery was not good C I A ok No Dr Mr e.g z.B т.е Sra isn't 3 2.5 1999 0161 4960123 İ ß ǅ ﬁ É Ω Я
    está très Gerät плохо καλό 电池 很好 とても バッテリー 좋아요 ดีมาก جيد טוב अच्छा bahut hai 👍 👎🏽 👨‍👩‍👧 🇩🇪 1️⃣
    Pros: Cons: READ MORE XXXX @shop ann@example.org amazon.com ☐ ☑ ✔ █""".split()  # noqa: SIM905
MARKUP = [
    *("<br>", "<br />", "<p>", "</p>", "<b>", "</b>", "<s>", "</s>", "<del>", "</del>", "~~", '<a href="x">', "> "),
    *("<!-- x -->", "<script>", "</script>", "&amp;", "&nbsp;", "&eacute;", "&#39;", "&#x1F600;", "&#769;", "&#0;"),
    *("&#55357;", "&#9999999;", "&amp;amp;", "&fjlig;", "&lt;br&gt;", "[b]", "[/b]", "[s]", "[/s]", "[quote=a]"),
    *("[x]", "[ ]", "\\n", "[redacted]", "[SEP]"),
]


@cache
def characters_by_category():
    found = defaultdict(list)
    for character in map(chr, range(sys.maxunicode // 8)):
        found[unicodedata.category(character)].append(character)
    del found["Cs"]  # The reader refuses half a character.
    return list(found.values())


def random_text(rng):
    """Each text draws on a few pieces only, so that they meet in every order."""
    kinds = [SPACES, MARKS, MARKS, WORDS, WORDS, MARKUP, *rng.choices(characters_by_category(), k=2)]
    pieces = [" ", " ", ".", *(rng.choice(rng.choice(kinds)) for _ in range(rng.choice([3, 8, 30])))]
    length = 700 if rng.random() < 0.01 else rng.randrange(40)
    return "".join(rng.choices(pieces, k=length))


def random_decisions(words, rng):
    """As a model with all heads lays them out."""
    width = 2 * len(tag_names(POLARITIES)) + 2 * LINK_SIZE + statement_columns(has_voices=True)
    decisions = rng.normal(scale=3, size=(words, width)).astype(np.float32)
    decisions[:, -STATEMENT_COLUMNS] = rng.integers(len(TAGS), size=words)
    decisions[:, -statement_columns(has_voices=True)] += 4  # Most words are the customer's.
    return torch.from_numpy(decisions)


def check_text(text):
    masked = mask_markup(text)
    assert len(masked) == len(mask_contacts(text)) == len(text)
    shown, origins = shown_text(text)
    assert len(shown) == len(origins)
    ranges = sentences.split_sentences(text)
    assert all(start < end for start, end in ranges) and all(a[1] <= b[0] for a, b in pairwise(ranges))
    assert "".join("".join(masked[start:end] for start, end in ranges).split()) == "".join(masked.split())


def check_spans(record):
    text = record["text"]
    for key in SPAN_KEYS:
        assert all(span["text"] == text[span["start"] : span["end"]] == span["text"].strip() for span in record[key])
        assert all(span["text"] for span in record[key])
        if key != "signals":  # One sentence may speak of several.
            assert all(first["end"] <= second["start"] for first, second in pairwise(record[key])), key
    written = json.dumps(record, ensure_ascii=False, allow_nan=False).encode()
    assert record_from_row(json.loads(written), "the row")["text"] == text


@pytest.fixture(params=["WordPiece", "FacebookAI/roberta-base", "google-t5/t5-small"])
def tokenizer(request, tiny_encoder):
    name = tiny_encoder if request.param == "WordPiece" else request.param
    adapted = tokenization.adapt_tokenizer(AutoTokenizer.from_pretrained(name), MAX_TOKENS)
    if "t5" in name:  # As the multilingual model has it.
        adapted = tokenization.with_tokens_as_words(adapted)
    return tokenization.with_dashes_apart(tokenization.with_emoji_as_words(adapted))


def test_any_text_gets_sound_sentences_and_spans(tokenizer, monkeypatch):
    rng, numbers = random.Random(f"{SEED} {len(tokenizer)}"), np.random.default_rng(SEED)
    kinds = tokenization.piece_kinds(tokenizer, len(tokenizer), tokens_as_words=True).numpy()
    config = SimpleNamespace(opinion_head=True, statement_head=True, voices=True)
    config.id2label = dict(enumerate(tag_names(POLARITIES)))
    # Random text is seldom clearly in a language, and sentencex has other rules for each.
    languages = ["en"] * 30 + list(LANGUAGE_NAMES)
    monkeypatch.setattr(sentences, "detect_language", lambda text: languages[sum(map(ord, text)) % len(languages)])

    for _ in range(TEXTS // TEXTS_AT_ONCE):
        rows = [{"text": random_text(rng), "is_sentence": rng.random() < 0.1} for _ in range(TEXTS_AT_ONCE)]
        records = [record_from_row(row, "the row") for row in rows]
        assert set(tell_languages(records)) <= LANGUAGE_NAMES.keys()
        windows = windows_of(records, lambda texts: tokenizer(texts, verbose=False).encodings, kinds, MAX_TOKENS)
        assert all(len(window.input_ids) <= MAX_TOKENS for window in windows)
        decisions = random_decisions(sum(len(window.words) for window in windows), numbers)
        for record in annotated(records, windows, decisions, config):
            try:
                check_text(record["text"])
                check_spans(record)
            except Exception as error:
                error.add_note(f"The text: {record['text']!a}")
                raise
