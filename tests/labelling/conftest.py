import pytest

from scd_hf import build_report

COMPLAINTS = ("The wifi kept dropping", "The coffee was cold and bitter", "The seats were hard")


@pytest.fixture(scope="session")
def lounge_reviews():
    """Each has a complaint that the model found, one that it missed, and praise."""
    records = []
    for number in range(60):
        found, praise = f"{COMPLAINTS[number % 3]} on day {number}", "the staff were kind"
        text = f"{found}, but {praise}. Nobody cleaned <b>table</b> {number} &amp; it stank. Call 020 7946 0958."
        spans = [
            {"start": text.index(words), "end": text.index(words) + len(words), "label": label}
            for words, label in ((found, "NEG"), (praise, "POS"))
        ]
        records.append({"text": text, "targets": [], "statements": spans})
    return records


@pytest.fixture
def report_page(lounge_reviews, tmp_path):
    build_report(lounge_reviews, topic_model="none").save(tmp_path / "r.html")
    return tmp_path / "r.html"
