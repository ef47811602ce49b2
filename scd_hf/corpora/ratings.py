"""One cell of a column of ratings, as people export it."""

import re
from typing import NamedTuple

MAX_CHARACTERS = 60
NUMBER = re.compile(r"(?:^-)?\d+(?:[.,]\d+)?")
EXPONENT_FORM = re.compile(r"\d(?:[.,]\d+)?e[+-]\d\d")
NUMBER_WORDS = ("one", "two", "three", "four", "five")  # Google's interface writes FIVE.
STARS = re.compile(r"([★⭐]+)(½?)☆*")
MONTH = r"(?:jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])\.?"
# An error, a formula, the code for "not applicable", or the date that a spreadsheet has made of "4/5".
NO_RATING = re.compile(rf"#\D.*|err(?:or)?\W*\d+|=.*|n/?a\W*\d+\W*|\d\d?[-. ]+{MONTH}|{MONTH}[-. ]+\d\d?")
# Neither a rating nor its scale, as in "none (0 votes)" or "3 stars, 5 votes". But "4.5 rating" is one.
COUNT = re.compile(r"\d ?(?:votes?|reviews|ratings|bewertungen|stimmen|avis|votos|opiniones|voti)\b")
# As in "4 stars (2 votes)" or "4.5 (1,203)", but not "4 (out of 5)" or "Good (4/5)".
VOTES = re.compile(rf"[(\[（](?:\s*\d[\d.,' ]*[^\d()/]*|[^\d()]*[\d.,]*{COUNT.pattern})[)\]）]")
RANGE = re.compile(r"\d ?[-–] ?\d")
# Turkish, Japanese, Korean, Hindi and Chinese name the scale before the rating.
SCALE_FIRST = re.compile("üzerinden|のうち|만점|중|में से|满分|滿分")
TOPS = (*range(2, 11), 20, 100)


class Rating(NamedTuple):
    value: float
    top: float | None = None  # of the scale, if the cell names it


def parse_rating(cell: str) -> Rating | None:
    """Read `4`, `4,5`, `4½`, `4/5`, `4,0 von 5 Sternen`, `★★★★☆`, `FOUR` or `10 - Extremely likely`.

    Returns:
        None if the cell holds no rating, or if it is unclear which of its numbers is the rating.
    """
    text = cell.replace("\ufe0f", "").strip().casefold()
    if len(text) > MAX_CHARACTERS or NO_RATING.fullmatch(text):
        return None
    without_votes = VOTES.sub("", text).strip()
    return _parse(without_votes) or _parse(text)


def _parse(text: str) -> Rating | None:
    if COUNT.search(text):
        return None
    if stars := STARS.fullmatch(text):
        return Rating(len(stars[1]) + 0.5 * len(stars[2]))
    if EXPONENT_FORM.fullmatch(text):
        return Rating(float(text.replace(",", ".")))
    word = re.sub("[ _]stars?$", "", text)
    if word in NUMBER_WORDS:
        return Rating(NUMBER_WORDS.index(word) + 1)

    with_decimals = re.sub(r" ?½| 1/2(?!\d)", ".5", re.sub("^½", "0½", text))
    found = NUMBER.findall(with_decimals)
    if any(len(number) >= 10 for number in found):
        return None
    numbers = [float(number.replace(",", ".")) for number in found]
    if len(numbers) == 1:
        return Rating(numbers[0])
    if len(numbers) == 2 and not RANGE.search(text):
        value, top = sorted(numbers) if SCALE_FIRST.search(text) else numbers
        if top in TOPS and value <= top:
            return Rating(value, top)
    return None
