import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scd_hf.text.contacts import MASK, mask_contacts

SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace() and chr(code) != "\r"]
DASHES = "-‐‑‒–—―−－"


@pytest.mark.parametrize(
    "contact",
    [
        *("5500 - 0000 - 0000 - 0004", "(303) - 555 - 0188", "0 89 / 12 34 56", "040 / 654321", "+1 (303)  555.0188"),
        *("0161\n4960123", "\u0660\u0667\u0669\u0661 \u0662\u0663\u0664\u0665", "０３－１２３４－５６７８"),
        *("2014 1987", "21.08.45.67", "20-11-31-12", "GB33 BUKB 2020 1555 5555 55", "NL91ABNA0417164300", "QT‑55120"),
        *("ann @ mail.example.org", "ann@ example.org", "ann\u00a0@example.org", "ann＠example.org", "ann@work"),
        *("ann (at) example.org", "ann[AT]example[dot]org", "ann.lee at example dot co dot uk", "ann77001234@x.de"),
        *("ann at hotmail.co.uk", "ann.lee at example.org", "ann @ example . com", "ann@example. org", "ann @ gmail"),
        *("ann ( at ) example.org", "ann -at- example.org", "ann@@example.org", "ann@example dot org", "ann﹫x.de"),
        *("jose\u0301.lee@example.org", "an\u00adn@exam\u200bple.org", "o’lee.ann@example.org", "ann&bo@example.org"),
        *("090ー1234ー5678", "０９０．１２３４．５６７８", "03・1234・5678", "303⁃555⁃0188", "079'123'45'67"),
        *("3782, 822463, 10005", "303, 555, 0188", "0161 | 496 | 0123", "07700      900123"),
    ],
)
def test_a_contact_is_masked_whole(contact):
    assert mask_contacts(f"Try {contact}, please") == f"Try {MASK * len(contact)}, please"


@given(st.lists(st.sampled_from(["", "/", ".", *DASHES, *SPACES, " - ", " / ", "\u200e "]), min_size=3, max_size=3))
@settings(max_examples=200, derandomize=True, deadline=None, database=None)
def test_no_separator_lets_a_digit_through(gaps):
    text = "Ring 0161{}496{}01{}23 now".format(*gaps)
    assert mask_contacts(text) == f"Ring {MASK * (len(text) - 9)} now"


@pytest.mark.parametrize("gap", [",", ", ", " | ", "*", ":", "~", " • ", "\\", "+", "  --  ", "] [", " " * 12])
def test_a_card_is_known_by_its_shape_whatever_parts_it(gap):
    card = gap.join(["5500", "0000", "1234", "0004"])
    assert mask_contacts(f"Card {card}, please") == f"Card {MASK * len(card)}, please"


@pytest.mark.parametrize(
    "text",
    [
        *("From 2019 - 2023", "It was 2019. 2020 was worse", "On 05/01/2024 – 19/01/2024", "At 2024‑01‑05 10:30"),
        *("On 31.12.2023. 3 days later", "From 10.30 - 11.45", "Between 1000 - 2000 a month", "It cost 1,250,000"),
        *("Dinner @ 7.30", "We met @ the bar. Fine", "At the dot of nine", "Room 1204\n\n350 a night", "4/5 - 8/10"),
        *(
            "In 2019, 2020, 2021 & 2022",
            "From 1000, 2000, 3000, 4000",
            "Rooms 101, 102, 103",
            "At 10:30:15",
            "1920*1080",
        ),
        *("£1200, £1350, £1475, £1620", "1200×600×450", "Bought at amazon.com", "Paid 19.99 at shop.com", "12,500,000"),
    ],
)
def test_dates_amounts_and_prose_stay(text):
    assert mask_contacts(text) == text


@pytest.mark.parametrize("piece", ["a @ ", "a.", "1 ", "1 - x", "a dot ", " at a", "12*", "2019, ", "a_", "a\u200b"])
def test_a_text_at_the_length_limit_is_masked(piece):
    """A pattern that backtracks would take hours here."""
    text = "a @ " + piece * 20_000 + " 0161 4960123"
    assert mask_contacts(text).endswith(MASK * 12)
