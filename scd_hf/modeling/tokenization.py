"""The checkpoint's tokenizer, which also decides what a word is.

Every encoder gets the same words, in lower case and with punctuation apart, so raw and pre-split text take one path.
"""

import copy
import json
from collections.abc import Iterable

import torch
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

from .windows import CONTINUES_WORD, NOT_TEXT, STARTS_WORD

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = "|".join(
    [
        r"\p{Katakana}[\p{Katakana}ー\p{M}]*",
        rf"[\p{{L}}\p{{Nd}}&&[^{_UNSPACED}\p{{Katakana}}]][\p{{L}}\p{{M}}\p{{Nd}}&&[^{_UNSPACED}\p{{Katakana}}]]*",
        # Any other character is a word of its own: punctuation, an emoji, a sign of a script without spaces.
        r"[^\s\p{Cf}\p{Cc}]\p{M}*",
    ]
)
_UNSPACED_RUN = rf"[{_UNSPACED}\p{{Katakana}}ー&&[\p{{L}}\p{{M}}]]+"
# Arabic joins "and" to the next word. Before the article it is almost never part of that word.
_ARABIC_AND = r"\x{0648}(?=\x{0627}\x{0644}\p{L}{3})"
_SENTENCE_ENDS = ".!?。！？؟।"
_EMOJI = {
    "great": "👍👌👏🙌💪🤩😍🥰😘😊☺😀😃😄😁🙂😋😎🥳🎉✅✔💯🏆🔥❤♥💕💖💗💙💚💛💜🧡",
    "terrible": "👎😡😠🤬😤😞😔😟😕🙁☹😣😖😫😩😢😭😒🙄😑🤦🤢🤮💩💔❌🚫🗑",
}
_LOOSE_HYPHEN = r"(?<![\p{L}\p{M}\p{Nd}])-|-(?![\p{L}\p{Nd}])"
_BYTE_LEVEL_SPACE, _METASPACE = "Ġ", "▁"
_LONGEST_INPUT = 512


def _word_splitter() -> pre_tokenizers.PreTokenizer:
    return pre_tokenizers.Split(Regex(_WORD), behavior="removed", invert=True)


def split_words(texts: Iterable[str]) -> list[list[str]]:
    splitter = _word_splitter()
    return [[word for word, _ in splitter.pre_tokenize_str(text.lower())] for text in texts]


def _wrap(backend: Tokenizer, max_length: int, **special_tokens: str) -> PreTrainedTokenizerFast:
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        model_max_length=min(max_length, _LONGEST_INPUT),
        model_input_names=["input_ids", "attention_mask"],
        split_special_tokens=True,  # a review that holds "</s>" is still just text
        **special_tokens,
    )


def adapt_tokenizer(pretrained: PreTrainedTokenizerFast, max_length: float) -> PreTrainedTokenizerFast:
    """A pretrained encoder's tokenizer, changed to split text into our words before it splits them into tokens."""
    backend = Tokenizer.from_str(pretrained.backend_tokenizer.to_str())
    backend.no_truncation()
    backend.no_padding()
    backend.normalizer = normalizers.Sequence([*filter(None, [backend.normalizer]), normalizers.Lowercase()])
    splits_with = json.dumps(json.loads(backend.to_str())["pre_tokenizer"])
    if isinstance(backend.model, models.WordPiece):
        backend.pre_tokenizer = _word_splitter()
    elif "ByteLevel" in splits_with:
        mark_words = pre_tokenizers.ByteLevel(add_prefix_space=True, use_regex=False)
        backend.pre_tokenizer = pre_tokenizers.Sequence([_word_splitter(), mark_words])
        backend.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Strip(" ", left=1)])
    elif "Metaspace" in splits_with:
        backend.pre_tokenizer = pre_tokenizers.Sequence([_word_splitter(), pre_tokenizers.Metaspace(_METASPACE)])
    else:
        raise ValueError("its tokenizer does not mark where words start, as WordPiece, BPE and SentencePiece do")
    # The same special tokens around a text, but without RoBERTa's trimming, which would cost each word a letter.
    probe = pretrained("a", return_special_tokens_mask=True)
    frame = pretrained.convert_ids_to_tokens(probe["input_ids"])
    is_special = probe["special_tokens_mask"]
    in_text = [position for position, flag in enumerate(is_special) if not flag]
    before, after = frame[: in_text[0]], frame[in_text[-1] + 1 :]
    backend.post_processor = processors.TemplateProcessing(
        single=[*before, "$A", *after], special_tokens=[(name, backend.token_to_id(name)) for name in before + after]
    )
    special_tokens = {"pad_token": pretrained.eos_token, **pretrained.special_tokens_map}
    return _wrap(backend, int(min(max_length, pretrained.model_max_length)), **special_tokens)


def with_dashes_apart(tokenizer: PreTrainedTokenizerFast) -> PreTrainedTokenizerFast:
    """A copy in which "-" only ever joins two words. The model sees no blanks, so it could not tell that otherwise."""
    tokenizer = copy.deepcopy(tokenizer)
    backend, dashes = tokenizer.backend_tokenizer, normalizers.Replace(Regex(_LOOSE_HYPHEN), "–")
    backend.normalizer = normalizers.Sequence([backend.normalizer, dashes])
    return tokenizer


def with_emoji_as_words(tokenizer: PreTrainedTokenizerFast) -> PreTrainedTokenizerFast:
    """A copy that reads an emoji which judges as a word that does. To most vocabularies, 👍 and 👎 are one unknown."""
    tokenizer = copy.deepcopy(tokenizer)
    backend = tokenizer.backend_tokenizer
    words = [normalizers.Replace(Regex(rf"[{emoji}][🏻-🏿\x{{FE0F}}]?"), f" {word} ") for word, emoji in _EMOJI.items()]
    backend.normalizer = normalizers.Sequence([*words, backend.normalizer])
    return tokenizer


def with_tokens_as_words(tokenizer: PreTrainedTokenizerFast) -> PreTrainedTokenizerFast:
    """A copy in which SentencePiece splits a run of Chinese, Japanese or Thai as it did in pretraining.

    The Arabic "and" becomes a word of its own, so that a target can start after it.
    """
    tokenizer = copy.deepcopy(tokenizer)
    runs = pre_tokenizers.Split(Regex(f"{_UNSPACED_RUN}|{_ARABIC_AND}|{_WORD}"), behavior="removed", invert=True)
    tokenizer.backend_tokenizer.pre_tokenizer = pre_tokenizers.Sequence([runs, pre_tokenizers.Metaspace(_METASPACE)])
    return tokenizer


def sentence_end_ids(tokenizer: PreTrainedTokenizerFast) -> list[int]:
    """The last token of each mark that ends a sentence, unless other words may end in it too."""
    last_ids = {ids[-1] for ids in tokenizer(list(_SENTENCE_ENDS), add_special_tokens=False)["input_ids"] if ids}
    return sorted(index for index in last_ids if tokenizer.decode([index]).strip() in tuple(_SENTENCE_ENDS))


def whole_word_tokenizer(words: Iterable[str]) -> PreTrainedTokenizerFast:
    """A tokenizer for fixed word vectors. Ids 0 and 1 are padding and the unknown word."""
    vocabulary = {word: index for index, word in enumerate(["[PAD]", "[UNK]", *words])}
    backend = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    backend.normalizer = normalizers.Lowercase()
    backend.pre_tokenizer = _word_splitter()
    return _wrap(backend, _LONGEST_INPUT, pad_token="[PAD]", unk_token="[UNK]")


def piece_kinds(tokenizer: PreTrainedTokenizerFast, vocab_size: int, tokens_as_words: bool = False) -> torch.Tensor:
    """For each vocabulary entry: does it start a word, continue one, or stand outside the text?"""
    unspaced = pre_tokenizers.Split(Regex(_UNSPACED_RUN), behavior="removed")
    backend = tokenizer.backend_tokenizer
    is_word_piece = isinstance(backend.model, models.WordPiece)
    kinds = [NOT_TEXT] * vocab_size
    for token, index in backend.get_vocab().items():
        starts = not token.startswith("##") if is_word_piece else token.startswith((_BYTE_LEVEL_SPACE, _METASPACE))
        starts = starts or (tokens_as_words and not unspaced.pre_tokenize_str(token))
        kinds[index] = STARTS_WORD if starts else CONTINUES_WORD
    for index in tokenizer.all_special_ids:
        kinds[index] = NOT_TEXT
    if tokenizer.unk_token_id is not None:  # Outside WordPiece, the mark of a word's start comes before it.
        kinds[tokenizer.unk_token_id] = STARTS_WORD if is_word_piece else CONTINUES_WORD
    return torch.tensor(kinds, dtype=torch.int8)
