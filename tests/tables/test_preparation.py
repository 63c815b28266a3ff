"""What becomes of each kind of column."""

import numpy as np
import pandas as pd
import pytest

from derivo import DataError
from derivo_plugins.tables import ColumnRoles, prepare_table

ROWS = 60


def prepared(name, cells, **roles):
    cells = (cells * ROWS)[:ROWS] if isinstance(cells, list) else cells
    table = {name: cells, "x": np.sin(np.arange(ROWS)), "y": np.arange(ROWS) / 2}
    return prepare_table(table, ColumnRoles(**roles))


def inputs(table, rows=None):
    found = table.rows.inputs(table.encodings() if rows is None else table.encodings(rows))
    return {str(each): values for each, values in found.items() if each.column != "x"}


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("a", ["1", "2.5", "?"], "a|a empty"),
        ("a", [True, False, None], "a|a empty"),
        ("a", ["< 0 DM", "1 - 200 DM", "unknown"], "a=1 - 200 DM|a=< 0 DM|a=unknown"),
        ("a", ["18-25", "26-35", "65+"], "a=18-25|a=26-35|a=65+"),
        ("a", ["0", "1", "2", "3+"], "a=0|a=1|a=2|a=3+"),
        ("a", ["36 months", "60 months"], "a=36 months|a=60 months"),
        ("a", ["NA", "EU", None], "a=empty|a=EU|a=NA"),
        ("a", pd.Categorical([10, 20] * 30), "a=10|a=20"),
        ("store_id", [7, 3], "store_id=3|store_id=7"),
        ("a", ["9:30", "17:00"], "a hours|a day sin|a day cos"),
        ("a", pd.date_range("2001", periods=ROWS, freq="MS"), "a years|a year sin|a year cos"),
        ("a", pd.date_range("2001", periods=ROWS), "a days|a week sin|a week cos|a weekend"),
        ("a", pd.date_range("2001", periods=ROWS, freq="h"), "a days|a day sin|a day cos"),
        ("a", [f"Ms {number}" for number in range(ROWS)], ""),
        ("a", [None], ""),
        *[(name, range(1000, 1060), "") for name in ("id", "PassengerId", "Unnamed: 0", "Row")],
        ("id", [str(number) for number in range(ROWS)], ""),
        *[(name, range(ROWS), name) for name in ("n", "year", "acid")],
        ("ID", np.linspace(1, 2, ROWS), "ID"),
    ],
)
def test_each_kind_gives_its_inputs_and_is_named(name, cells, expected):
    table = prepared(name, cells)
    assert "|".join(inputs(table)) == expected
    assert any(repr(name) in note for note in table.notes(table.encodings())) == (expected != name)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "l"], "row 2: the column 'a' holds 'l'.*See also rows 5, 8"),
        (["none", "none", "2.5"], "row 0: the column 'a' holds 'none'"),
        ([f"{number} kg" for number in range(ROWS)], "holds '0 kg'"),
        (["1,200", "13,500"], "holds '1,200'"),
        ([*range(20), "<0.5"], "holds '<0.5'"),
        (["true", "false", "ture"], "holds 'ture'"),
        (["red", "Red", "blue"], "both 'Red' and 'red'"),
        (["01/02/2024", "01/03/2024"], "may be 1 February or 2 January"),
    ],
)
def test_what_is_doubtful_is_refused(cells, message):
    with pytest.raises(DataError, match=message):
        prepared("a", cells)


def test_fills_and_categories_come_from_the_training_rows():
    first = np.arange(5)
    assert inputs(prepared("a", [1, 2, None, 4, 90, *[50] * 55]), first)["a"][2] == 3
    assert [*inputs(prepared("a", list("ppqqqrr")), first)] == ["a=p", "a=q"]


def test_dates_become_elapsed_time_and_season():
    days = pd.date_range("2021-01-01", periods=ROWS, freq="17D")
    found = inputs(prepared("a", days.strftime("%d.%m.%Y")))
    assert found["a years"] == pytest.approx((days - days[0]).days / 365.2425)
    assert found["a year cos"] == pytest.approx(np.cos((days.day_of_year - 1) / 58.13), abs=0.02)
    days = pd.date_range("1969-12-01", periods=ROWS)
    assert inputs(prepared("a", days))["a weekend"].tolist() == (days.day_of_week >= 5).tolist()


def test_the_user_has_the_last_word():
    assert [*inputs(prepared("id", range(ROWS), keep="ID"))] == ["id"]
    assert [*inputs(prepared("a", ["Aa", "AA"], categories="a"))] == ["a=AA", "a=Aa"]


@pytest.mark.parametrize(
    ("cells", "classes", "rows"),
    [
        (["1", "2.0", "", "1"], (1, 2), 3),
        (["10", "02", "01"], ("01", "02", "10"), 3),
        (["cat", "dog", "NA"], ("cat", "dog"), 2),
        (["EU", "NA", ""], ("EU", "NA"), 2),
    ],
)
def test_classes(tmp_path, cells, classes, rows):
    (tmp_path / "t.csv").write_text("x,y\n" + "".join(f"1,{cell}\n" for cell in cells))
    table = prepare_table(tmp_path / "t.csv", ColumnRoles(classify=True))
    assert (table.classes, len(table.rows.target)) == (classes, rows)
    assert table.notes([]) == ["Left out: 1 row with no 'y'."] * (rows < len(cells))


def test_all_faults_come_at_once():
    table = {"a": [1, "x", 3], "b": [1, 2, "y"], "c": 1, "w": [1, -1, 1], "y": [1, 2, "z"]}
    test = {"a": [1], "b": [2], "y": ["q"]}
    with pytest.raises(DataError) as caught:
        prepare_table(table, ColumnRoles(weight="w"), test)
    for fault in ("holds 'x'", "holds 'y'", "holds 'z'", "negative", "no column 'c'", "holds 'q'"):
        assert fault in str(caught.value)
