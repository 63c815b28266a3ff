"""Where the rows of the problem `regression` come from: a table, or a formula."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import attrs
import numpy as np

from derivo import FitnessError, SettingError
from derivo.native import Indices, Rng
from derivo_plugins.regression.fitting import Fitting

if TYPE_CHECKING:
    from derivo_plugins.tables import Encoding, PreparedRows, PreparedTable


class RunRows(NamedTuple):
    """What one run trains on, and any rows that it is tested on."""

    training: Fitting
    test: Fitting | None = None
    notes: Sequence[str] = ()
    """What was done with a table's columns."""


def _split(count: int, share: float, rng: Rng) -> tuple[Indices, Indices]:
    """The rows to train on, and those held back."""
    held = min(math.ceil(share * count), count - 1)
    kept, held_back = np.split(rng.permutation(count), [count - held])
    return np.sort(kept), np.sort(held_back)


def _parts(fitting: Fitting, kept: Indices, held: Indices, notes: Sequence[str] = ()) -> RunRows:
    return RunRows(fitting.with_rows(kept), fitting.with_rows(held) if len(held) else None, notes)


class TableSource:
    def __init__(self, table: "PreparedTable", precision: str, share: float | None) -> None:
        self._precision, self._share, self._encodings = precision, share, table.encodings()
        self._table = None if share is None else table
        self.whole = RunRows(
            self._fitting(table.rows, self._encodings),
            self._fitting(table.test, self._encodings) if table.test else None,
            table.notes(self._encodings),
        )

    def for_run(self, rng: Rng) -> RunRows:
        """All runs share a grammar, and so the inputs' names. Their values owe nothing to the rows
        that a run holds back.
        """
        if (table := self._table) is None or self._share is None:
            return self.whole
        kept, held = _split(self.whole.training.rows, self._share, rng)
        encodings = [each.relearnt(table.rows.cells[each.name][kept]) for each in self._encodings]
        return _parts(self._fitting(table.rows, encodings), kept, held, table.notes(encodings))

    def _fitting(self, rows: "PreparedRows", encodings: "Sequence[Encoding]") -> Fitting:
        inputs = {str(each): values for each, values in rows.inputs(encodings).items()}
        return Fitting(inputs, rows.target, self._precision, weights=rows.weights)


@attrs.frozen(kw_only=True, eq=False)
class FormulaSource:
    formula: str
    variables: Sequence[str]
    range: tuple[float, float]
    points: int
    is_drawn: bool
    precision: str
    share: float | None
    whole: RunRows = attrs.field(init=False)

    @whole.default
    def _first_sample(self) -> RunRows:
        return RunRows(self._sample(np.random.default_rng(0)))

    def for_run(self, rng: Rng) -> RunRows:
        fitting = self._sample(rng) if self.is_drawn else self.whole.training
        if self.share is None:
            return RunRows(fitting)
        return _parts(fitting, *_split(fitting.rows, self.share, rng))

    def _sample(self, rng: Rng) -> Fitting:
        count, formula = len(self.variables), self.formula
        if self.is_drawn:
            values = rng.uniform(*self.range, (count, self.points))
        else:
            axes = [np.linspace(*self.range, self.points)] * count
            values = np.reshape(np.meshgrid(*axes), (count, -1))
        inputs = dict(zip(self.variables, values, strict=True))
        try:
            target = Fitting(inputs, values[0]).outputs(formula, None)
        except FitnessError as error:
            reason = error.reason.partition(": ")[2]
            raise SettingError(f"The formula {formula} cannot be read: {reason}") from None
        if not (finite := np.isfinite(target)).all():
            place = ", ".join(f"{name} = {x[finite.argmin()]:g}" for name, x in inputs.items())
            raise SettingError(f"The formula {formula} has no value at {place}. Change the range.")
        return Fitting(inputs, target, self.precision)
