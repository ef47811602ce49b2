"""A sentence, `####` and its tags: the benchmark's lines, ASTE V1's with their opinion words, or tags alone.

The keys stick.####The=O keys=T-NEG stick=O .=O
The keys stick.####The=O keys=T-NEG stick=O .=O####The=O keys=O stick=S .=O
The keys stick .####O T-NEG O O
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby

from scd_hf.corpora.files.input_file import InputFile
from scd_hf.corpora.public.annotations import Annotation, Range, annotated_record
from scd_hf.corpora.public.notes import ReadingNotes
from scd_hf.errors import InputError
from scd_hf.records import Record

# In ASTE V1, the opinion words `SS` belong to the target `TT`.
TARGET_TAG = re.compile(r"O|T+(?:-(?:POS|NEG|NEU))?")
OPINION_TAG = re.compile(r"O|S+")
# A lookahead, so that every way to take four out of a longer run of `#` is found.
SEPARATOR = re.compile(r"(?=####(\S{0,200})=(?:O|T+|T+-[A-Z]+)(?:\s|$|####))")
TAG_LIST = re.compile(r"####\s*+((?:(?:O|T(?:-[A-Z]+)?)(?:\s++|$))++)$")


def looks_like_word_tag(file: InputFile) -> bool:
    return 3 * sum(bool(SEPARATOR.search(line) or TAG_LIST.search(line)) for line in file.sample) >= len(file.sample)


def read_word_tag(file: InputFile) -> Iterator[Record]:
    notes = ReadingNotes(file)
    for place, line in file.filled_lines():
        target_part, opinion_part = _parts(line, place)
        words, tags = _words_and_tags(target_part, TARGET_TAG, place)
        annotations = []
        if opinion_part:
            opinion_words, opinion_tags = _words_and_tags(opinion_part, OPINION_TAG, place)
            if len(opinion_words) != len(words):
                raise InputError(f"{place}: the targets' and the opinions' words differ in number; tag each word twice")
            opinions = list(_runs(words, opinion_tags, key=str))
            for target, (tag, *_) in _runs(words, tags, key=str):
                letters, _, polarity = tag.partition("-")
                own = [opinion for opinion, run in opinions if len(run[0]) == len(letters)]
                annotations += [Annotation(target, polarity, opinion) for opinion in own]
                annotations.append(Annotation(target, polarity))  # It may have no opinion words.
        else:
            for target, run in _runs(words, tags, key=lambda tag: tag != "O"):
                if file.polarity and len(set(run)) > 1:
                    notes.polarity_chosen["from the first word of a run that changes midway"] += 1
                annotations.append(Annotation(target, run[0].partition("-")[2]))
        yield annotated_record(" ".join(words), annotations, notes, has_opinions=bool(opinion_part))
    notes.report()


def _parts(line: str, place: str) -> tuple[list[str], list[str]]:
    """The `word=tag` items for the targets, and any for the opinions."""
    if tag_list := TAG_LIST.search(line):
        words, tags = line[: tag_list.start()].split(), tag_list[1].split()
        if len(words) != len(tags):
            raise InputError(f"{place}: has {len(words)} words and {len(tags)} tags; give one tag a word")
        return [f"{word}={tag}" for word, tag in zip(words, tags, strict=True)], []
    # The sentence may hold `#` too. Then the right separator is the one followed by the sentence's first word.
    separator = max(SEPARATOR.finditer(line), key=lambda match: line.lstrip().startswith(match[1]), default=None)
    tagged = line[separator.start() + 4 :] if separator else line.partition("####")[2]
    targets, *opinions = re.split(r"(?:(?<==O)|(?<=-POS)|(?<=-NEG)|(?<=-NEU))####", tagged, maxsplit=1)
    if not targets.split():
        raise InputError(f"{place}: no tagged words; write the line as 'sentence####word=O word=T-POS'")
    return targets.split(), "".join(opinions).split()


def _words_and_tags(items: list[str], known: re.Pattern[str], place: str) -> tuple[list[str], list[str]]:
    words, tags = [], []
    for item in [*items[:-1], ".=O"] if items[-1] == "." else items:  # One line of the published benchmark ends so.
        word, equals, tag = item.rpartition("=")
        if not equals or not known.fullmatch(tag):
            raise InputError(f"{place}: {item[:40]!r} is not word=tag; use the tags O, T-POS, T-NEG and T-NEU")
        if word:  # The published benchmark has a few empty words.
            words.append(word)
            tags.append(tag)
    return words, tags


def _runs(words: Sequence[str], tags: list[str], key: Callable[[str], object]) -> Iterator[tuple[Range, list[str]]]:
    """The characters and the tags of each run of tagged words that are alike by `key`."""
    starts = [0, *accumulate(len(word) + 1 for word in words)]
    first = 0
    for _, group in groupby(tags, key):
        run = list(group)
        if run[0] != "O":
            yield (starts[first], starts[first + len(run)] - 1), run
        first += len(run)
