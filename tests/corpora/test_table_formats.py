import datetime
import decimal

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from scd_hf.corpora import read_records
from scd_hf.errors import InputError

RECORDS = [{"text": "Hot, fast", "id": "007"}, {"text": "", "id": "NA"}]


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n007,"Hot, fast"\nNA,\n',
        "id;Text\n007;Hot, fast\nNA;",
        "id\tTEXT \n007\tHot, fast\nNA\t\n",
        'id, text\n007, "Hot, fast"\nNA, \n',
        "sep=;\nid;text\n007;Hot, fast\n;\n\nNA;\n",
        'Shop export,\n\nid,text,\n007,"Hot, fast",\nNA,,\n',
        'id,text\n007,"Hot, fast"\nid,text\nNA,\n',
    ],
)
def test_csv_as_people_save_it(read, content):
    assert read("a.CSV", content) == RECORDS


def test_multi_line_and_long_cells(read):
    text = 'A "fine"\r\n\nkettle. ' * 20_000
    assert read("a.csv", 'text,id\n"{}",1'.format(text.replace('"', '""'))) == [{"text": text, "id": "1"}]


def test_tsv_without_quoting(read):
    texts = ['"Best" kettle', '"Never closed', "Fine", 'A 5" lid']
    assert read("a.tsv", "id\ttext\n" + "".join(f"1\t{text}\n" for text in texts)) == [
        {"text": text, "id": "1"} for text in texts
    ]


def test_only_column_is_the_text(read):
    assert read("a.csv", 'review\nHot, fast\n""\n\nFine\n') == [{"text": "Hot, fast"}, {"text": ""}, {"text": "Fine"}]


def test_repeated_and_missing_names_lose_nothing(read):
    assert read("a.csv", ",body,text,text\n0,a,b,c\n", text_column="Body") == [
        {"text": "a", "column_1": "0", "text.2": "b", "text.1": "c"}
    ]


def test_a_typed_list_may_have_short_rows(read):
    assert read("a.csv", "text,id\nHot\n", is_sheet=True) == [{"text": "Hot", "id": ""}]


def test_targets_in_a_cell(read, marked):
    assert marked(read("a.csv", 'text,targets\nThe lid,"[{""start"": 4, ""end"": 7}]"')) == [[("lid", "ASP")]]


@pytest.mark.parametrize(
    ("content", "text_column", "cause"),
    [
        ("id,body\n1,a\n", None, "'id', 'body'.*--text_column"),
        ("id,body\n1,text\n2,b\n", None, "'id', 'body'"),
        ("Export\nid,body\n1,a\n", None, "'id', 'body'"),
        ("id,text\n1,a\n", "body", "no column is named 'body'"),
        ("The lid leaks.\nFine\n", None, "is the header"),
        ("id,text\n1,Hot, fast\n", None, "line 2: has 3 cells"),
        ('id,text\n1,"Hot\n2,Fine\n', None, "line 2: a quoted cell"),
        ("id,text\n", None, "no records"),
    ],
)
def test_ambiguous_or_broken_csv(read, content, text_column, cause):
    with pytest.raises(InputError, match=cause):
        read("a.csv", content, text_column=text_column)


def test_xlsx(tmp_path, caplog):
    workbook = openpyxl.Workbook()
    workbook.active.append(["About this export"])
    sheet = workbook.create_sheet("Reviews")
    day = datetime.datetime(2024, 1, 2)
    for row in [["Reviews"], [], ["id", "Text", "day"], ["007", "=) a_x000D_\nb", day], [], [8, None], [9, 10]]:
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert list(read_records(tmp_path / "a.xlsx")) == [
        {"text": "=) a\r\nb", "id": "007", "day": "2024-01-02T00:00:00"},
        {"text": "", "id": 8, "day": None},
        {"text": "10", "id": 9, "day": None},
    ]
    assert "without the text column: 'Sheet'" in caplog.text


def test_parquet_values_become_json(tmp_path):
    columns = {
        "body": ["Hot", None],
        "day": [datetime.date(2024, 1, 2), None],
        "stars": [4.5, float("nan")],
        "price": [decimal.Decimal("1.50"), None],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    assert list(read_records(tmp_path / "a.parquet", text_column="body")) == [
        {"text": "Hot", "day": "2024-01-02", "stars": 4.5, "price": "1.50"},
        {"text": "", "day": None, "stars": None, "price": None},
    ]
    with pytest.raises(InputError, match="no column is named 'text'"):
        list(read_records(tmp_path / "a.parquet"))


def test_stray_quotes_join_no_rows_of_a_tsv_file(tmp_path):
    path = tmp_path / "reviews.tsv"
    path.write_text('id\ttext\n1\t"Best, she said\n2\tbad\n3\tit is 5"\n4\t"two\nlines"\n')
    assert [record["text"] for record in read_records(path)] == ['"Best, she said', "bad", 'it is 5"', "two\nlines"]


@pytest.mark.parametrize(("name", "header"), [("piped", "Text"), ("survey.csv", "What did you think of it?")])
def test_a_table_of_one_column_needs_no_flag(name, header, tmp_path):
    (tmp_path / name).write_text(f'{header}\n"Good soup,\nbad wine"\nNice\n')
    assert [record["text"] for record in read_records(tmp_path / name)] == ["Good soup,\nbad wine", "Nice"]


@pytest.mark.parametrize(
    ("content", "text_column"),
    [
        ("Made on,2031-05-06\nid,text\n1,Hot\n", None),
        ("\ufeffid,text\n\ufeffid,text\n1,Hot\n", None),
        ("Comment\nid,Comment\n1,Hot\n", "comment"),
    ],
)
def test_rows_around_the_header(read, content, text_column):
    assert read("a.csv", content, text_column=text_column) == [{"text": "Hot", "id": "1"}]


def test_a_quoted_cell_may_hold_tabs_and_lines(read):
    assert read("a.tsv", 'id\ttext\n1\t"Cons:\nfan\tloud"\n') == [{"text": "Cons:\nfan\tloud", "id": "1"}]


@pytest.mark.parametrize("header", ["text,text", "Text,TEXT"])
def test_two_text_columns(read, header):
    with pytest.raises(InputError, match="line 1: 2 columns are named"):
        read("a.csv", f"{header}\nTitle,Hot\n")


def test_thousands_of_columns_of_one_name(read):
    [record] = read("a.csv", "text" + ",x" * 20_000 + "\nHot" + ",1" * 20_000)
    assert len(record) == 20_001 and record["x.19999"] == "1"


def test_cells_merged_downwards(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["Export"], ["text", "shop"], ["Hot", "A"], ["Cold"], [], ["Warm"], ["Wet"]]:
        workbook.active.append(row)
    for cells in ("A1:B1", "B3:B6"):
        workbook.active.merge_cells(cells)
    workbook.save(tmp_path / "a.xlsx")
    assert [record["shop"] for record in read_records(tmp_path / "a.xlsx")] == ["A", "A", "A", None]


def test_an_unknown_time_zone_in_parquet_is_named(tmp_path):
    dates = pyarrow.array([0], pyarrow.timestamp("s", "Mars/Base"))
    pyarrow.parquet.write_table(pyarrow.table({"text": ["Cold soup"], "date": dates}), tmp_path / "reviews.parquet")
    with pytest.raises(InputError, match=r"reviews\.parquet: not a sound Parquet file"):
        list(read_records(tmp_path / "reviews.parquet"))
