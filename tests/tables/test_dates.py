import datetime as dt

import pandas as pd
import pytest

from derivo import DataError
from derivo_plugins.tables import as_dates, as_times, holds_dates, holds_times, load_table

DAYS = [dt.datetime(2024, 5, 2), dt.datetime(2023, 1, 31), dt.datetime(1999, 12, 1)]
MOMENTS = [day.replace(hour=hour, minute=5) for day, hour in zip(DAYS, (0, 14, 9), strict=True)]
OF_DAYS = "%Y-%m-%d|%Y/%m/%d|%d/%m/%Y|%m/%d/%Y|%d.%m.%Y|%d.%m.%y|%-m/%-d/%y|%d-%b-%y|%d %B %Y"
OF_DAYS += "|%B %-d, %Y|%a %d %b %Y|%A, %d/%m/%Y|%d%b%Y|%Y%m%d"
OF_MOMENTS = "%Y-%m-%dT%H:%M:%SZ|%Y-%m-%d %H:%M:%S.%f|%m/%d/%Y %-I:%M %p|%d.%m.%Y, %H:%M"


def column(cells):
    return load_table({"a": cells}), "a"


@pytest.mark.parametrize(
    ("dates", "spelling"),
    [(DAYS, each) for each in OF_DAYS.split("|")] + [(MOMENTS, f) for f in OF_MOMENTS.split("|")],
)
def test_every_spelling_gives_the_dates(dates, spelling):
    cells = column([*(each.strftime(spelling) for each in dates), "n/a"])
    assert holds_dates(*cells)
    assert as_dates(*cells).tolist() == [*dates, pd.NaT]


@pytest.mark.parametrize(
    "cells",
    [
        ["2nd May 2024", "31/01/2023", "1999-12-01T01:00+01:00"],
        [each.date() for each in DAYS],
        pd.to_datetime(DAYS).tz_localize("UTC").tz_convert("Asia/Tokyo"),
        [20240502, 20230131, 19991201],
    ],
)
def test_mixed_spellings_and_other_types(cells):
    assert holds_dates(*column(cells))
    assert as_dates(*column(cells)).tolist() == DAYS


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2024", "01/02/2024"], "row 1.*may be 1 February or 2 January"),
        (["13/01/2024", "01/13/2024"], "row 1.*month first, unlike '13/01/2024'"),
        (["2024-01-31", "2024-02-31"], "row 1.*not a date"),
        (["2024-01-31", "today"], "row 1.*not a date"),
    ],
)
def test_doubt_is_an_error(cells, message):
    with pytest.raises(DataError, match=message):
        as_dates(*column(cells))


def test_known_formats_settle_the_order():
    for seen, month in (("13/01/2024", 2), ("01/13/2024", 1)):
        known = as_dates(*column([seen])).attrs["formats"]
        assert as_dates(*column(["01/02/2024"]), known)[0].month == month


@pytest.mark.parametrize("cells", [["18-25"], ["May"], ["1.10"], [2024], [20241399], ["1-2-3"]])
def test_other_columns_are_no_dates(cells):
    assert not holds_dates(*column(cells))
    assert not holds_times(*column(cells))


def test_times():
    cells = ["14:30", "14:30:00", "2:30 PM", "2.30pm", "14.30", "1430", "14h30", dt.time(14, 30)]
    assert set(as_times(*column(cells))) == {pd.Timedelta(hours=14.5)}
    hours = as_times(*column(["9am", "12 a.m.", None])) / pd.Timedelta(hours=1)
    assert hours.fillna(-1).tolist() == [9, 0, -1]
    with pytest.raises(DataError, match=r"row 1.*'25:00'"):
        as_times(*column(["9:00", "25:00"]))
