"""Cells and formats that Excel writes, and openpyxl does not."""

import io
import zipfile

import openpyxl
import pytest

from scd_hf import InputError


def workbook(*replacements):
    book = openpyxl.Workbook()
    for row in (["text", "id"], [12345, 1], ["Fine.", 2]):
        book.active.append(row)
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            content = old.read(name).decode()
            for replacement in replacements:
                content = content.replace(*replacement)
            new.writestr(name, content)
    return changed.getvalue()


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('t="str"><f>IF(C2="","",C2)</f><v></v>', ""),
        ('t="str"><f>IF(C2="","",C2)</f><v/>', ""),
        ('t="str"><f>C2</f><v>Cold</v>', "Cold"),
        ('t="str"><f t="array" ref="A2">C2</f><v>Cold</v>', "Cold"),
        ('t="str"><f t="array" ref="A2">C2</f><v></v>', ""),
        ('><f t="array" ref="A2">C2</f><v/>', ""),
        ('><f t="dataTable" ref="A2" r1="C2"/><v/>', ""),
        ("><f>) good</f><v/>", "=) good"),
        ('t="e"><f>- too loud</f><v>#NAME?</v>', "=- too loud"),
    ],
)
def test_a_formula_gives_what_the_sheet_shows_unless_it_is_a_typed_review(read, cell, text):
    content = workbook(('t="n"><v>12345</v>', cell))
    assert read("a.xlsx", content) == [{"text": text, "id": 1}, {"text": "Fine.", "id": 2}]


@pytest.mark.parametrize(
    "cell",
    [
        *('><f>IF(C2="","",C2)</f><v/>', "><f>$C$2</f><v/>", "><f>'Raw data'!C2</f><v/>", '><f>""</f><v/>'),
        't="e"><f>_xlfn.TEXTJOIN(" ",1,C2:D2)</f><v>#NAME?</v>',
    ],
)
def test_a_real_formula_without_a_result_is_no_review(read, cell, caplog):
    content = workbook(('t="n"><v>12345</v>', cell))
    assert read("a.xlsx", content) == [{"text": "", "id": 1}, {"text": "Fine.", "id": 2}]
    assert caplog.text.count("read as empty (1, the first in A2)") == 1


def test_a_chart_sheet_that_cannot_be_read_ends_in_a_message(read):
    book = openpyxl.Workbook()
    book.create_chartsheet("Chart")
    book.save(saved := io.BytesIO())
    with pytest.raises(InputError, match=r"a\.xlsx"):
        read("a.xlsx", saved.getvalue())


def test_strict_open_xml_is_named(read):
    content = workbook(
        ("schemas.openxmlformats.org/spreadsheetml/2006", "purl.oclc.org/ooxml/spreadsheetml"),
        ("schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument"),
    )
    with pytest.raises(InputError, match="Strict Open XML; save it as an Excel Workbook"):
        read("a.xlsx", content)
