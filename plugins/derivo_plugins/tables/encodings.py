"""How each kind of column becomes the inputs of formulas.

An encoding `read`s a column's cells, has `learnt` from the training rows what to do with empty and
rare ones, and `expand`s the cells into inputs. A saved model holds its encodings.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from derivo import DataError
from derivo.errors import suggest
from derivo.native import Floats
from derivo_plugins.tables import dates
from derivo_plugins.tables.cells import _category, _part, _text
from derivo_plugins.tables.columns import as_numbers, cell_fault

MAX_CATEGORIES = 100
"""In one column. Further ones fall to the rest."""
_COMMON = 5  # rows, that keep a category out of the rest in a table of 500 or more

DATE_PARTS = {
    "years": "the years since {origin}",
    "days": "the days since {origin}",
    "hours": "the hours since midnight",
    "weekend": "1 on Saturday and Sunday, else 0",
    **{
        f"{period} {wave}": f"{wave}(2 pi x the share of the {period} since {start})"
        for period, start in (("year", "1 January"), ("week", "Thursday"), ("day", "midnight"))
        for wave in ("sin", "cos")
    },
}


@attrs.frozen
class Input:
    """A column's numbers as they are, one `part` of them, or the indicator of one `category`."""

    column: str
    part: str = ""
    category: str | None = None

    def __str__(self) -> str:
        if self.category is not None:
            return f"{self.column}={self.category or 'empty'}"
        return f"{self.column} {self.part}" if self.part else self.column


Inputs = dict[Input, NDArray[Any]]


@attrs.frozen
class NumberColumn:
    kind: ClassVar[str] = "numbers"
    name: str
    fill: float | None = None
    """For an empty cell. Without one, that is an error."""
    parts: tuple[str, ...] = ("",)
    span: tuple[float, float] | None = None
    """The least and the greatest on the training rows."""

    @property
    def inputs(self) -> list[Input]:
        return [Input(self.name, part) for part in self.parts]

    def read(self, frame: pd.DataFrame, name: str) -> Floats:
        return as_numbers(frame, name, allow_empty=self.replaces)

    def learnt(self, cells: Floats) -> Self:
        empty = np.isnan(cells)
        filled = np.zeros(1) if empty.all() else cells[~empty]
        return attrs.evolve(
            self,
            fill=float(np.median(filled)),
            parts=(*self._parts_for(filled), *["empty"] * bool(empty.any())),
            span=(float(filled.min()), float(filled.max())),
        )

    def relearnt(self, cells: Floats) -> Self:
        """The same inputs, with the fill and the origin that other rows give."""
        return attrs.evolve(self.learnt(cells), parts=self.parts)

    def _parts_for(self, filled: Floats) -> list[str]:
        return [""]

    @property
    def _origin(self) -> float:
        return 0.0

    def expand(self, cells: Floats) -> Inputs:
        return {each: _part(cells, each.part, self.fill, self._origin) for each in self.inputs}

    def replaced(self, cells: Floats) -> NDArray[np.bool_]:
        """Where the fill stands in."""
        return np.isnan(cells)

    def outside(self, cells: Floats) -> NDArray[np.bool_]:
        low, high = self.span or (-np.inf, np.inf)
        return (cells < low) | (cells > high)

    def shown(self, value: float | None) -> str:
        return f"{value:.12g}"

    @property
    def replaces(self) -> bool:
        return self.fill is not None

    @property
    def replacement(self) -> str:
        return f"an empty cell counts as the median, {self.shown(self.fill)}"

    def meaning(self, source: Input) -> str:
        if source.part == "empty":
            return f"1 where {self.name!r} is empty, else 0"
        return f"the column {self.name!r}"

    def code(self, source: Input, cells: str) -> str:
        """Python for an input, in the functions of `cells.py`."""
        if self.fill is None:
            return f"_numbers({cells})"
        return f"_part(_numbers({cells}), {source.part!r}, {self.fill!r}, 0)"


@attrs.frozen
class DateColumn(NumberColumn):
    """Its numbers are days since 1970."""

    kind: ClassVar[str] = "dates"
    _year: ClassVar[int] = 1970
    formats: tuple[str, ...] = ()
    """As they were met, which settles the order of day and month in later tables."""

    def read(self, frame: pd.DataFrame, name: str) -> Floats:
        return self.with_formats(frame, name)[1]

    def with_formats(self, frame: pd.DataFrame, name: str) -> tuple[Self, Floats]:
        """With those that a column has, and what it reads there."""
        moments = self._moments(frame, name)
        lengths = moments.to_numpy(f"{moments.dtype.kind}8[us]")
        days = np.where(np.isnat(lengths), np.nan, lengths.astype(np.int64) / 86400e6)
        return attrs.evolve(self, formats=tuple(moments.attrs.get("formats", ()))), days

    def _moments(self, frame: pd.DataFrame, name: str) -> "pd.Series[Any]":
        return dates.as_dates(frame, name, self.formats)

    def _parts_for(self, filled: Floats) -> list[str]:
        """Elapsed time, and each cycle that the dates go round and are fine enough to show."""
        days, length = np.unique(np.floor(filled)), np.ptp(filled)
        months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12
        cycles = {
            "year": length >= 330 and len(np.unique(months)) > 2,
            "week": length >= 13 and np.median(np.diff(days)) < 7,
            "day": len(np.unique(np.round(filled % 1 * 24))) > 2,
        }
        waves = [f"{each} {wave}" for each in cycles if cycles[each] for wave in ("sin", "cos")]
        return ["years" if length > 730 else "days", *waves, *["weekend"] * bool(cycles["week"])]

    @property
    def _origin(self) -> float:
        return float(np.floor(self.span[0])) if self.span else 0.0

    def shown(self, value: float | None) -> str:
        moment = str(np.datetime64(round((value or 0) * 1440), "m"))
        return moment.replace("T", " ").removesuffix(" 00:00")

    def meaning(self, source: Input) -> str:
        if source.part not in DATE_PARTS:
            return super().meaning(source)
        return (
            f"{DATE_PARTS[source.part].format(origin=self.shown(self._origin))}, by {self.name!r}"
        )

    def code(self, source: Input, cells: str) -> str:
        days = f"_days({cells}, {self.formats!r}, {self._year})"
        return f"_part({days}, {source.part!r}, {self.fill!r}, {self._origin!r})"


@attrs.frozen
class TimeColumn(DateColumn):
    """Its numbers are shares of a day."""

    kind: ClassVar[str] = "times"
    _year: ClassVar[int] = 1900

    def _moments(self, frame: pd.DataFrame, name: str) -> "pd.Series[Any]":
        return dates.as_times(frame, name)

    def _parts_for(self, filled: Floats) -> list[str]:
        return ["hours", "day sin", "day cos"]

    def shown(self, value: float | None) -> str:
        return "{:02}:{:02}".format(*divmod(round((value or 0) * 1440), 60))


@attrs.frozen
class CategoryColumn:
    kind: ClassVar[str] = "categories"
    name: str
    known: tuple[str, ...] = ()
    """An empty cell is the category of no text."""
    rest: str | None = None
    """The known one that any other counts as. Without one, that is an error."""

    @property
    def inputs(self) -> list[Input]:
        return [Input(self.name, category=each) for each in self.known]

    def read(self, frame: pd.DataFrame, name: str) -> NDArray[Any]:
        cells = frame[name].to_numpy(object)
        if "source" in frame.attrs:  # in a file, an empty cell is known to be one
            codes, distinct = pd.factorize(cells)
            cells = np.array([*map(_text, distinct), ""], object)[codes]
        if self.rest is None and (unknown := self.replaced(cells)).any():
            advice = suggest(str(cells[unknown.argmax()]), self.known)
            raise DataError(
                f"{cell_fault(frame, name, unknown, 'is not a known category')} {advice}"
            )
        return cells

    def learnt(self, cells: NDArray[Any]) -> Self:
        """The rare ones form the rest. If there are none, the commonest stands in for new ones."""
        counts = category_counts(cells)
        common = counts[counts >= np.clip(len(cells) // 100, 2, _COMMON)]
        if len(common) == len(counts) <= MAX_CATEGORIES:
            return attrs.evolve(self, known=tuple(sorted(counts.index)), rest=counts.index[0])
        known, rest = sorted(common.index[: MAX_CATEGORIES - 1]), "other"
        while rest in map(str.casefold, known):
            rest += "_"
        return attrs.evolve(self, known=(*known, rest), rest=rest)

    def relearnt(self, cells: NDArray[Any]) -> Self:
        return self

    def expand(self, cells: NDArray[Any]) -> Inputs:
        places = category_places(self.name, cells, self.known)
        if self.rest is not None:
            places[places < 0] = self.known.index(self.rest)
        return {each: places == place for place, each in enumerate(self.inputs)}

    def replaced(self, cells: NDArray[Any]) -> NDArray[np.bool_]:
        """Where the rest stands in."""
        return category_places(self.name, cells, self.known) < 0

    def outside(self, cells: NDArray[Any]) -> NDArray[np.bool_]:
        return np.zeros(len(cells), bool)

    @property
    def replaces(self) -> bool:
        return self.rest is not None

    @property
    def replacement(self) -> str:
        return f"a rare or new value counts as {self.rest or 'empty'!r}"

    def meaning(self, source: Input) -> str:
        value = repr(source.category) if source.category else "empty"
        return f"1 where {self.name!r} is {value}, else 0"

    def code(self, source: Input, cells: str) -> str:
        return f"_indicator({cells}, {source.category!r}, {self.known!r}, {self.rest!r})"


Encoding = NumberColumn | CategoryColumn


def category_counts(cells: NDArray[Any]) -> "pd.Series[int]":
    """By text, the commonest first."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    counts = pd.Series(np.bincount(codes), list(map(_text, distinct))).groupby(level=0).sum()
    return counts.sort_values(ascending=False, kind="stable")


def category_places(name: str, cells: NDArray[Any], known: Sequence[str]) -> NDArray[np.int64]:
    """Each cell's place among the known categories, or -1."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    places = {each: place for place, each in enumerate(known)}
    try:
        return np.array([places.get(_category(cell, places), -1) for cell in distinct])[codes]
    except ValueError as error:
        raise DataError(f"In the column '{name}': {error}") from None
