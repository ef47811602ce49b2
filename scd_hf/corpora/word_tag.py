"""The benchmark's lines: `The keys stick.####The=O keys=T-NEG stick=O .=O`."""

import re
from collections.abc import Iterator
from itertools import groupby

from scd_hf.corpora.records import DEFAULT_LABEL, Record, Span, token_record
from scd_hf.corpora.source import Source
from scd_hf.corpora.tally import Tally
from scd_hf.errors import InputError

TAGS = {"O", "T", "T-POS", "T-NEG", "T-NEU"}
# A lookahead, so that every way to take four out of a longer run of `#` is found.
SEPARATOR = re.compile(r"(?=####(\S{0,200})=(?:O|T|T-[A-Z]+)(?:\s|$))")


def looks_like_word_tag(source: Source) -> bool:
    return 3 * sum(bool(SEPARATOR.search(line)) for line in source.sample) >= len(source.sample)


def read_word_tag(source: Source) -> Iterator[Record]:
    tally = Tally(source)
    for place, line in source.filled_lines():
        tagged = list(_tagged_words(line, place))
        words, tags = [word for word, _ in tagged], [tag for _, tag in tagged]
        spans = []
        for in_target, positions in groupby(range(len(tags)), key=lambda position: tags[position] != "O"):
            if in_target:
                run = list(positions)
                spans.append(Span(run[0], run[-1] + 1, _label([tags[position] for position in run], tally)))
        yield token_record(words, spans)
    tally.report()


def _tagged_words(line: str, place: str) -> Iterator[tuple[str, str]]:
    # The sentence may hold `#` too. Then the right separator is the one followed by the sentence's first word.
    separator = max(SEPARATOR.finditer(line), key=lambda match: line.lstrip().startswith(match[1]), default=None)
    items = (line[separator.start() + 4 :] if separator else line.partition("####")[2]).split()
    if not items:
        raise InputError(f"{place}: no tagged words; write the line as 'sentence####word=O word=T-POS'")
    if items[-1] == ".":  # One line of the published benchmark ends so.
        items[-1] = ".=O"
    for item in items:
        word, equals, tag = item.rpartition("=")
        if not equals or tag not in TAGS:
            raise InputError(f"{place}: {item[:40]!r} is not word=tag; use the tags O, T-POS, T-NEG and T-NEU")
        if word:  # The published benchmark has a few empty words.
            yield word, tag


def _label(tags: list[str], tally: Tally) -> str:
    if not tally.source.polarity:
        return DEFAULT_LABEL
    if len(set(tags)) > 1:
        tally.polarity_chosen["from the first word of a run that changes midway"] += 1
    return tags[0].partition("-")[2] or tally.label([])
