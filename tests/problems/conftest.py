import re
from itertools import product

import pandas as pd
import pytest

from scd_hf.problems import choose_encoder
from scd_hf.problems.encoder import ENGLISH

# Complaints and praise of a gym, each in several wordings, with their targets in brackets.
POINTS = {
    "cold showers": ["The [showers] are cold", "No hot water in the [showers]", "The [showers] only run cold"],
    "dirty showers": ["The [showers] are dirty", "The [showers] are filthy", "Nobody cleans the [showers]"],
    "rude staff": ["The [staff] are rude", "The [staff] were unfriendly", "Very rude [staff] at the desk"],
    "broken machines": ["The [machines] are broken", "Half the [machines] do not work", "Broken [machines] everywhere"],
    "price": ["The [fee] is too high", "The monthly [fee] is too expensive", "The [fee] is far too high"],
    "verdict": ["Awful", "I would not recommend it", "They are shady"],
    "kind trainers": ["The [trainers] are friendly", "Very kind [trainers]", "The [trainers] were really helpful"],
}
ENDINGS = ["", " today", " again", " as always", " this week"]


@pytest.fixture(scope="session")
def encoder():
    return choose_encoder(ENGLISH)


@pytest.fixture(scope="session")
def table_of():
    def make(*texts, label="NEG", first_review=1):
        """A review for each text."""
        rows = [(re.sub(r"[][]", "", text), label, re.findall(r"\[(.*?)]", text)) for text in texts]
        reviews = range(first_review, first_review + len(rows))
        table = pd.DataFrame(rows, columns=["text", "label", "targets"])
        return table.assign(review=reviews).set_axis([100 + review for review in reviews])

    return make


@pytest.fixture(scope="session")
def statements(table_of):
    """15 of each point."""
    tables = []
    for number, (point, texts) in enumerate(POINTS.items()):
        wordings = [text + ("" if point == "verdict" else end) for text, end in product(texts, ENDINGS)]
        label = "POS" if point == "kind trainers" else "NEG"
        tables.append(table_of(*wordings, label=label, first_review=1 + 15 * number).assign(point=point))
    return pd.concat(tables)
