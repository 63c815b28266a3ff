import datetime
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

from derivo import DataError
from derivo_plugins.tables import (
    as_numbers,
    find_column,
    load_table,
    read_table,
    reading,
)

CLEAN = {"body mass": [1.5, -20.25, 3.0], "größe": [4.0, 0.1, 6e-7]}
ROWS = "1.5,4\n-20.25,0.1\n3,6e-7\n"
HEADER = "body mass,größe\n"
SPELLINGS = {
    "commas": HEADER + ROWS,
    "byte-order mark": "\ufeff" + HEADER + ROWS,
    "Windows line ends": (HEADER + ROWS).replace("\n", "\r\n"),
    "old Mac line ends": (HEADER + ROWS).replace("\n", "\r"),
    "semicolons": (HEADER + ROWS).replace(",", ";"),
    "decimal commas": (HEADER + ROWS).replace(",", ";").replace(".", ","),
    "tabs": (HEADER + ROWS).replace(",", "\t"),
    "tabs and decimal commas": (HEADER + ROWS).replace(",", "\t").replace(".", ","),
    "quoted decimal commas": HEADER + '"1,5",4\n"-20,25","0,1"\n3,6e-7\n',
    "spaces": '"body mass"  größe\n' + ROWS.replace(",", "   "),
    "aligned": '  "body mass" größe\n    1.5   4 \n -20.25 0.1\n      3  6e-7\n',
    "comment mark": "# " + HEADER + ROWS,
    "blanks around cells": (HEADER + ROWS).replace(",", " , "),
    "empty rows": "\n" + HEADER + "\n" + ROWS.replace("\n", "\n,\n\n  \n"),
    "title": "Birds\n" + HEADER + ROWS,
    "padded title": "Birds,\n,\n" + HEADER + ROWS,
    "title with a comma": "Birds, by weight\n\n" + HEADER + ROWS,
    "Excel's separator line": "sep=;\n" + (HEADER + ROWS).replace(",", ";"),
    "trailing separators": (HEADER + ROWS).replace("\n", ",\n"),
    "row numbers": "," + HEADER + "0,1.5,4\n1,-20.25,0.1\n2,3,6e-7\n",
    "R's write.table": '"body mass" "größe"\n"1" 1.5 4\n"4" -20.25 0.1\n"7" 3 6e-7\n',
    "R's write.table, unquoted": "body mass\tgröße\n1\t1.5\t4\n2\t-20.25\t0.1\n3\t3\t6e-7\n",
    "R's write.csv": '"","body mass","größe"\n"tit",1.5,4\n"owl",-20.25,0.1\n"jay",3,6e-7\n',
    "decomposed accents": (HEADER + ROWS).replace("ö", "o\N{COMBINING DIAERESIS}"),
    "typographic minus": HEADER + ROWS.replace("-2", "\N{MINUS SIGN}2"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "table.XLSX")
        return tmp_path / "table.XLSX"

    return save


def numbers(path, **options):
    frame = read_table(path, **options)
    return {name: as_numbers(frame, name).tolist() for name in frame}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_table(saved, spelling):
    assert numbers(saved(SPELLINGS[spelling])) == CLEAN


def test_numbers_are_read_to_the_last_bit(saved, rng):
    values = (rng.normal(size=300) * 10.0 ** rng.integers(-30, 30, 300)).tolist()
    text = "a;b\n" + "".join(f"{value!r};1\n" for value in values)
    assert numbers(saved(text))["a"] == numbers(saved(text.replace(".", ",")))["a"] == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\na,b\n1,2\n\n3,\n5,6\n", "row 6: the column 'b' is empty"),
        ("a,b\n1,2\n3\n5,6\n", "row 3: the column 'b' is empty"),
        ("a,b\n1,2\nn/a,4\n", "row 3: the column 'a' holds 'n/a'"),
        ("a,b\n1,2\ninf,4\n", "row 3: the column 'a' holds 'inf'"),
        ("a,b\n1,2\n1_0,4\n", "row 3: the column 'a' holds '1_0'"),
        ("a,b\nkg,m\n1,2\n3,4\n", "row 2: the column 'a' holds 'kg'"),
        ('a,b\n"1,234",2\n5,6\n', "row 2: the column 'a' holds '1,234'"),
        ("a;b\n1.234;2\n5;6\n", "row 2: the column 'a' holds '1.234'.*decimal comma"),
        ("a;b\n1,5;2\n2,5;3\n1.000;4\n", "row 4: the column 'a' holds '1.000'"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3 has a value in column 3"),
        ("a,b\n" + "1,2\n" * 300 + "3,4,5\n", "line 302"),
        ("a,b\n1,5,2\n2,5,3\n", "column names"),
        ("1,2\n3,4\n5,6\n", "column names"),
        ("a,a\n1,2\n", "several columns 'a'"),
        ("a,b\n1,2\na,b\n3,4\n", "row 3 repeats the header"),
        ("a,b\n", "rows below"),
        ("", "needs a header"),
        ("größe,b\n1,2\n".encode("cp1252"), "UTF-8"),
        ("a,b\n1,2\n".encode("utf-16-le"), "UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_fault_is_named(saved, text, message):
    with pytest.raises(DataError, match=message):
        numbers(saved(text))


def test_a_fault_far_into_a_large_file_is_named(saved):
    with pytest.raises(DataError, match="row 300002: the column 'a' holds 'x'"):
        numbers(saved("a;b\n" + "1,5;2\n" * 300_000 + "x;2\n"))


def test_a_single_column_is_a_table(saved):
    assert numbers(saved("body mass\n1.5\n2\n")) == {"body mass": [1.5, 2]}


def test_expected_names_pin_the_header(saved):
    path = saved("Birds, by weight\n" + HEADER + ROWS)
    assert numbers(path, expected=["GRÖSSE"]) == CLEAN


def test_text_stays_as_typed(saved):
    text = 'Enrolments, May\n\nStudent,Exam,Slot\n007,"Law, Roman ",1\nNA,1.50,\nTRUE,1e3,\n'
    frame = read_table(saved(text), as_text=True).fillna("-")
    assert frame.to_dict("index") == {
        4: {"Student": "007", "Exam": "Law, Roman", "Slot": "1"},
        5: {"Student": "NA", "Exam": "1.50", "Slot": "-"},
        6: {"Student": "TRUE", "Exam": "1e3", "Slot": "-"},
    }


def test_texts_that_look_alike_are_equal(saved):
    text = "a,b\n1,Café au lait\n2,Cafe\N{COMBINING ACUTE ACCENT}\N{NO-BREAK SPACE}au  lait\n"
    assert read_table(saved(text), as_text=True)["b"].tolist() == ["Café au lait"] * 2


def test_a_workbook_gives_the_clean_table(workbook):
    rows = [[None, *row] for row in (CLEAN, *zip(*CLEAN.values(), strict=True))]
    path = workbook(notes=[["Weighed in May"]], birds=[["Birds"], [], *rows], empty=[])
    assert numbers(path) == CLEAN
    assert read_table(path, as_text=True)["größe"].to_dict() == {4: "4", 5: "0.1", 6: "6e-07"}


@pytest.mark.parametrize("cell", [datetime.date(2024, 2, 1), "#DIV/0!", "many", None])
def test_a_workbook_cell_that_is_no_number_is_named(workbook, cell):
    with pytest.raises(DataError, match="row 3: the column 'b'"):
        numbers(workbook(data=[["a", "b"], [1, 2], [3, cell], [5, 6]]))


def test_two_sheets_of_data_are_ambiguous(workbook):
    path = workbook(may=[["a", "b"], [1, 2]], june=[["a", "c"], [3, 4]])
    with pytest.raises(DataError, match=r"'may', 'june'"):
        read_table(path)
    assert numbers(path, expected=["c"]) == {"a": [3], "c": [4]}


def test_a_sheet_is_named_and_a_hidden_one_is_passed_over(workbook, saved):
    path = workbook(may=[["a", "b"], [1, 2]], june=[["a", "b"], [3, 4]])
    assert numbers(path, sheet="June") == {"a": [3], "b": [4]}
    book = openpyxl.load_workbook(path)
    book["june"].sheet_state = "hidden"
    book.save(path)
    assert numbers(path) == {"a": [1], "b": [2]}
    assert numbers(path, sheet="june") == {"a": [3], "b": [4]}
    with pytest.raises(DataError, match=r"no sheet 'jane'.*'june'"):
        read_table(path, sheet="jane")
    with pytest.raises(DataError, match="no workbook"):
        read_table(saved(HEADER + ROWS), sheet="may")


@pytest.mark.parametrize("ending", ["csv.gz", "csv.bz2", "csv.xz", "zip", "parquet"])
def test_packed_files_give_the_clean_table(tmp_path, ending):
    path, frame = tmp_path / f"t.{ending}", pd.DataFrame(CLEAN)
    (frame.to_parquet if ending == "parquet" else frame.to_csv)(path, index=False)
    assert numbers(path) == CLEAN
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(DataError, match="Cannot read"):
        read_table(path)


def test_codes_keep_their_spelling_however_long_the_file(saved):
    frame = read_table(saved("a;b\n1.10;1,5\n1.1;2\n1.2;3\n"), as_text=["A"])
    assert (frame["a"].tolist(), frame["b"].tolist()) == (["1.10", "1.1", "1.2"], [1.5, 2, 3])
    long = read_table(saved("a,b\n" + "01,2\n" * 270_000 + "x,2\n"))
    assert set(long["a"]) == {"01", "x"}


def test_files_that_cannot_be_read(saved, workbook, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_UNPACKED_BYTES", 100)
    monkeypatch.setattr(reading, "MAX_COLUMNS", 2)
    for path, message in [
        (saved("a,b\n1,2\n", "text.xlsx"), "not an Excel workbook"),
        (saved("", "old.xls"), "save it as .xlsx"),
        (tmp_path / "absent.csv", "No such file"),
        (workbook(data=[["a", "b"], [1, 2]]), "unpacks to over"),
        (saved(gzip.compress(b"a,b\n" * 99), "t.gz"), "unpacks to over"),
        (saved("a,b,c\n1,2,3\n"), "more than the limit"),
    ]:
        with pytest.raises(DataError, match=message):
            read_table(path)


def test_columns_are_found_whatever_their_case():
    frame = load_table({"Body mass": [1], "t": [2], "T": [3]})
    assert [find_column(frame, name) for name in ("body_MASS", "T")] == ["Body mass", "T"]
    with pytest.raises(DataError, match="Did you mean 'Body mass'"):
        find_column(frame, "Body mas")


def test_dates_in_a_data_frame_are_not_taken_for_numbers():
    frame = load_table(pd.DataFrame({"day": pd.date_range("2024-01-01", periods=2)}))
    with pytest.raises(DataError, match="the column 'day'"):
        as_numbers(frame, "day")


def test_the_shared_tables_match_numpy(shared):
    for path in (shared / "data" / "regression").glob("*/*"):
        assert np.array_equal(read_table(path).to_numpy(), np.loadtxt(path, skiprows=1))


def test_a_row_of_totals_is_not_taken_for_data(tmp_path):
    path, rows = tmp_path / "t.csv", "kind,a,b\nx,1,0.5\ny,2,1.5\nx,4,1\n"
    for last in ("Total,7,3", "Summe,7,"):
        path.write_text(rows + last)
        with pytest.raises(DataError, match="row 5 holds the totals"):
            read_table(path)
    path.write_text(rows + "y,,\nTotal,7,3")
    with pytest.raises(DataError, match="row 6 holds the totals"):
        read_table(path)
    for last in ("x,7,3", "z,7,2"):
        path.write_text(rows + last)
        assert len(read_table(path)) == 4
