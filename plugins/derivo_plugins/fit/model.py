"""A fitted model: formulas over named columns."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from derivo import DataError
from derivo.files import write_atomically
from derivo.native import Floats
from derivo_plugins import tables
from derivo_plugins.expressions import Primitive
from derivo_plugins.fit import exports, storage
from derivo_plugins.regression import Formula, checked_primitives, identifiers

_BLOCK = 1 << 14  # rows, so that intermediate values stay in the cache


@attrs.frozen(kw_only=True, repr=False)
class Model:
    """One formula for a number. For two classes it gives the second's log odds; for more, each
    class has a formula for its log odds against the rest."""

    encodings: tuple[tables.Encoding, ...]
    """How it reads each column of a table."""
    target: str
    formulas: tuple[Formula, ...]
    classes: tuple[Any, ...] = ()
    primitives: tuple[Primitive, ...] = ()

    @property
    def columns(self) -> list[tables.Input]:
        """Its inputs, which the formulas number from 0."""
        return [source for each in self.encodings for source in each.inputs]

    @property
    def size(self) -> int:
        """The nodes in its formulas: numbers, columns, operators and functions."""
        return sum(formula.size for formula in self.formulas)

    @property
    def spellings(self) -> list[str]:
        """The columns' names as the formulas write them."""
        return identifiers(map(str, self.columns), [each.name for each in self.primitives])

    @property
    def used(self) -> list[int]:
        """The numbers of the columns that it reads."""
        return sorted({index for each in self.formulas for index in each.values_of("input")})

    @property
    def needs(self) -> dict[str, tables.Encoding]:
        """The columns that a table must have."""
        columns = self.columns
        names = {columns[index].column for index in self.used}
        return {each.name: each for each in self.encodings if each.name in names}

    @property
    def categories(self) -> dict[str, list[str]]:
        """Those of each column that has any."""
        coded = (each for each in self.encodings if isinstance(each, tables.CategoryColumn))
        return {each.name: list(each.known) for each in coded}

    @property
    def texts(self) -> list[str]:
        return [formula.text(self.spellings) for formula in self.formulas]

    @property
    def formula(self) -> str:
        """As Python with NumPy; a list if there are several."""
        return self.texts[0] if len(self.formulas) == 1 else f"[{', '.join(self.texts)}]"

    def __repr__(self) -> str:
        return f"<Model of {self.target!r}: {self.formula}>"

    def outputs(self, cells: tables.Cells, rows: int) -> Floats:
        """A column of values for each formula, from the cells of the columns that it needs."""
        expanded = (each.expand(cells[name]) for name, each in self.needs.items())
        inputs = {source: values for each in expanded for source, values in each.items()}
        outputs, columns = np.empty((rows, len(self.formulas))), self.columns
        used = {index: inputs[columns[index]] for index in self.used}
        for start in range(0, rows, _BLOCK):
            out = outputs[start : start + _BLOCK]
            block = {i: np.asarray(each[start : start + _BLOCK], float) for i, each in used.items()}
            for place, formula in enumerate(self.formulas):
                out[:, place] = formula(block, len(out), self.primitives)
        return outputs

    def table(self, data: Any, sheet: str | None = None) -> pd.DataFrame:
        """A table or its file. A matrix must have all the model's columns, in their order."""
        if not isinstance(data, np.ndarray | list | tuple):
            return tables.load_table(data, self.needs, tables.text_columns(self.encodings), sheet)
        frame, names = tables.load_table(data), [each.name for each in self.encodings]
        if frame.shape[1] != len(names):
            raise DataError(f"The model needs {len(names)} columns: {names}.")
        return frame.set_axis(names, axis=1)

    def cells(self, frame: pd.DataFrame) -> tables.Cells:
        """Those of the columns that it needs."""
        faults = tables.DataFaults()
        cells = tables.read_cells(frame, self.needs.values(), faults)
        faults.raise_any()
        return cells

    def outputs_on(self, frame: pd.DataFrame) -> Floats:
        return self.outputs(self.cells(frame), len(frame))

    def outside(self, data: Any) -> NDArray[np.bool_]:
        """For each row, whether a column that it needs passes the range that it was fitted on."""
        frame = self.table(data)
        passed = (self.needs[name].outside(each) for name, each in self.cells(frame).items())
        return np.asarray(np.any([np.zeros(len(frame), bool), *passed], axis=0))

    def choices(self, outputs: Floats) -> NDArray[np.int64]:
        """The number of the likeliest class on each row."""
        return (outputs[:, 0] > 0).astype(np.int64) if outputs.shape[1] == 1 else outputs.argmax(1)

    def log_chances(self, outputs: Floats) -> Floats:
        """The logarithm of each class's probability on each row."""
        odds = np.hstack((-outputs, outputs)) if outputs.shape[1] == 1 else outputs
        with np.errstate(all="ignore"):
            logs = -np.logaddexp(0, -odds)
            return np.asarray(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))

    def predictions(self, outputs: Floats) -> NDArray[Any]:
        if not self.classes:
            return outputs[:, 0]
        if (undefined := np.isnan(outputs).any(1)).any():
            raise DataError(
                f"The model has no value on data row {undefined.argmax() + 1}, counting from 1, "
                "which lies outside the range that it was fitted on."
            )
        return np.array(self.classes)[self.choices(outputs)]

    def predict(self, data: Any) -> NDArray[Any]:
        """A number or a class for each row of a table, its file, or a matrix."""
        return self.predictions(self.outputs_on(self.table(data)))

    def to_numpy(self) -> str:
        """The source of a module whose `predict(table)` needs only NumPy."""
        return exports.numpy_source(self)

    def to_sympy(self) -> Any:
        """An expression in symbols named as the columns; a list if there are several."""
        expressions = exports.sympy_expressions(self)
        return expressions[0] if len(expressions) == 1 else expressions

    def to_latex(self) -> str:
        return exports.latex(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, storage.to_json(self))

    @staticmethod
    def load(path: str | os.PathLike[str], primitives: Mapping[str, Any] | None = None) -> "Model":
        """The file holds no code, so a model's own primitives must be given again."""
        return Model(**storage.read(Path(path), checked_primitives(primitives)))
