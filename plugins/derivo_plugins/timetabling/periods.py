"""Finds the slots that people mean by `3-5`, `2027-06-01 to 2027-06-04` or `1 June 2027 14:00`."""

import re
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from derivo import DataError
from derivo_plugins.timetabling.instance import Instance
from derivo_plugins.timetabling.sheets import HOURS, Sheet, located, whole_number

Cover: TypeAlias = Literal["start", "part", "whole"]

_RANGE = r"\s*(?:\.\.+|\sto\s|\s-\s|\N{EN DASH})\s*"
_SLOTS = re.compile(rf"(-?\d{{1,5}}(?:[.,]0)?)(?:(?:{_RANGE}|-)(\d{{1,5}}))?")


def slots_in(
    table: Sheet, periods: "pd.Series[str]", instance: Instance, cover: Cover = "start"
) -> list[range]:
    """For each period, the sittings of which it covers the start, a part or the whole."""
    found, dated = {}, []
    for place, (row, period) in enumerate(periods.items()):
        with located(table.place(row)):
            if match := _SLOTS.fullmatch(period):
                ends = (instance.checked_slot(whole_number(match[n] or match[1])) for n in (1, 2))
                found[place] = range(next(ends), next(ends) + 1)
            elif instance.calendar is None:
                raise DataError(f"'{period}' is not a whole number, and dates need --calendar.")
            else:
                dated.append(place)
    if dated:
        found.update(zip(dated, _dated(table, periods.iloc[dated], instance, cover), strict=True))
    for place, (row, period) in enumerate(periods.items()):
        if not found[place]:
            raise DataError(f"{table.place(row)}: no sitting falls in '{period}'.")
    return [found[place] for place in range(len(periods))]


def _bounds(period: str) -> tuple[str, str]:
    if (hours := HOURS.search(period)) and hours["end"]:
        day = period[: hours.start()]
        return day + hours["start"], day + hours["end"]
    bounds = re.split(_RANGE, period, maxsplit=1)
    return bounds[0], bounds[-1]


def _dated(table: Sheet, periods: "pd.Series[str]", instance: Any, cover: Cover) -> list[range]:
    # In one column, so that any of the dates may settle the order of day and month.
    bounds = [bound for period in periods for bound in _bounds(period)]
    moments = table.moments(pd.Series(bounds, periods.index.repeat(2), name=periods.name), None)
    firsts, lasts = moments.to_numpy("datetime64[m]").reshape(-1, 2).T
    sittings = instance.calendar.sittings
    starts, ends = np.array([(each.start, each.end) for each in sittings], "datetime64[m]").T
    lows = ends.searchsorted(firsts, "right") if cover == "part" else starts.searchsorted(firsts)
    highs = {
        "start": starts.searchsorted(lasts, "right"),
        "part": starts.searchsorted(lasts),
        "whole": ends.searchsorted(lasts, "right"),
    }
    days = lasts.astype("datetime64[D]")
    whole_days = starts.astype("datetime64[D]").searchsorted(days, "right")
    stops = np.select([lasts == days, lasts == firsts], [whole_days, highs["start"]], highs[cover])
    return list(map(range, lows.tolist(), stops.tolist()))
