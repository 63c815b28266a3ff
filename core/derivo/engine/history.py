"""The statistics of each generation."""

import math
from array import array
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from derivo._kernels import ffi, lib
from derivo.engine.budget import Budget
from derivo.errors import SettingError
from derivo.native import Floats, Pointer

_COUNTERS = ("generation", "individuals", "evaluations")
COLUMNS = (
    *_COUNTERS,
    "best_fitness",
    "mean_fitness",
    "cv_fitness",
    "invalid",
    "mean_height",
    "cv_height",
    "mean_choice_nodes",
    "var_choice_nodes",
    "mean_bushiness",
    "cv_bushiness",
)
MAX_FURTHER = 200
_PLACES = {name: place for place, name in enumerate(COLUMNS)}


class History(Mapping[str, list[float]]):
    """Maps each column's name to one value for each generation (Nohejl 2011, 3.1 and 3.3).

    Invalid individuals are left out of the statistics, and non-finite fitness out of its own.
    """

    remembers = ("table", "further")

    def __init__(self, sign: float = 1.0) -> None:
        self.sign, self._values = sign, array("d")
        self.further: dict[str, list[float]] = {}
        """The test fitness and the metrics. A value that was not measured is NaN."""
        self._row = ffi.new("double[]", len(COLUMNS))
        self._row_bytes = ffi.buffer(self._row)

    @property
    def table(self) -> Floats:
        """A row of `COLUMNS` for each generation, with fitness as a cost."""
        return np.array(self._values).reshape(-1, len(COLUMNS))

    @table.setter
    def table(self, rows: Floats) -> None:
        self._values = array("d", rows.tobytes())

    def record(
        self, budget: Budget, derivations: Pointer, homes: Pointer, costs: Pointer, size: int
    ) -> None:
        counts = budget.generations - 1, budget.individuals, budget.evaluations
        lib.dv_summarise(derivations, homes, costs, size, *counts, self._row)
        self._values.frombytes(self._row_bytes)

    def extend(self, rows: Floats) -> None:
        self._values.frombytes(rows.tobytes())

    def add(self, pairs: Iterable[tuple[str, float]]) -> None:
        """Complete the latest row with values by name."""
        earlier, measured = len(self._values) // len(COLUMNS) - 1, dict[str, float]()
        for name, value in pairs:
            if name not in self.further or name in measured:
                self._check(name, measured)
                self.further[name] = [math.nan] * earlier
            measured[name] = value
        for name, column in self.further.items():
            column.append(measured.get(name, math.nan))

    def _check(self, name: object, measured: Mapping[str, float]) -> None:
        # A spreadsheet would take these signs for the start of a formula.
        is_word = isinstance(name, str) and name.isprintable() and name.lstrip()[:1] not in "=+-@"
        if not is_word or name in (*COLUMNS, "setup", "run", *measured):
            fault = "is taken" if is_word else "must be one line that starts with none of = + - @"
            raise SettingError(f"The name {name!r} of a metric {fault}. Rename it.", key="metrics")
        if len(self.further) >= MAX_FURTHER:
            raise SettingError(f"Metrics give at most {MAX_FURTHER} columns.", key="metrics")

    def _column(self, name: str, start: int = 0) -> list[float]:
        column = self._values[start + _PLACES[name] :: len(COLUMNS)].tolist()
        if name in _COUNTERS or name == "invalid":
            return list(map(int, column))
        flipped = self.sign < 0 and name in ("best_fitness", "mean_fitness")
        return [-value for value in column] if flipped else column

    def latest(self) -> dict[str, float]:
        """The row of the last generation."""
        own = {name: self._column(name, -len(COLUMNS))[0] for name in COLUMNS}
        return own | {name: column[-1] for name, column in self.further.items()}

    def __getitem__(self, name: str) -> list[float]:
        return self.further[name][:] if name in self.further else self._column(name)

    def __iter__(self) -> Iterator[str]:
        return iter((*COLUMNS, *self.further))

    def __len__(self) -> int:
        return len(COLUMNS) + len(self.further)
