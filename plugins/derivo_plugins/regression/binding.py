"""Checked calls to this plugin's kernels."""

from collections.abc import Mapping

import attrs
import numpy as np

from derivo import SettingError, native
from derivo.native import Floats, Pointer, check, doubles
from derivo_plugins.expressions import Programs, RealCases
from derivo_plugins.regression._kernels import ffi, lib

MAX_UNKNOWNS: int = lib.DV_MAX_CONSTANTS
SCALINGS: Mapping[str, int] = {
    "none": lib.DV_UNSCALED,
    "linear": lib.DV_SCALE_WHOLE,
    "terms": lib.DV_SCALE_TERMS,
}


@attrs.frozen(kw_only=True)
class Tuner:
    """Fits the numbers in programs to float64 cases. `dv_tuning` describes the fields."""

    cases: RealCases
    scaling: str = "none"
    logistic: bool = False
    tunes_numbers: bool = True
    resumes: bool = False
    iterations: int = 10
    tolerance: float = 1e-6
    rows: int = 2**62
    max_size: int = 2**32 - 1
    row_weights: Floats | None = None

    def __attrs_post_init__(self) -> None:
        if self.rows < 1 or self.iterations > 1_000_000:
            raise ValueError("tuning needs a row, and takes at most 1,000,000 iterations")

    def __call__(self, programs: Programs) -> Programs:
        """The programs, scaled and tuned. Inputs past those of the cases are the unknowns c[i]."""
        table = _table(self.cases, programs, MAX_UNKNOWNS)
        settings = attrs.asdict(self, recurse=False, filter=attrs.filters.exclude("cases"))
        settings["scaling"], settings["inputs"] = SCALINGS[self.scaling], self.cases.inputs
        settings["row_weights"] = _weights(self.cases, self.row_weights)
        settings["unknowns"] = max(0, programs.inputs - self.cases.inputs)
        tuned = Programs(programs.language, self.cases.inputs)
        status = lib.dv_tune(
            tuned.pointer, programs.pointer, table, ffi.new("dv_tuning *", settings)
        )
        if status == native.REFUSED:
            raise SettingError(
                "Phenotypes that define functions or fold vectors cannot be scaled or tuned. "
                "Use the problem `regression` without scaling and tune_constants."
            )
        self.cases.check(status)
        return tuned


def spreads(programs: Programs, lows: Floats, highs: Floats) -> Floats:
    """How far each program's value can vary while the inputs keep within their bounds."""
    widths = np.empty(len(programs))
    check(lib.dv_spreads(programs.pointer, *_bounds(programs, lows, highs), doubles(widths)))
    return widths


def far_spreads(
    programs: Programs, lows: Floats, highs: Floats, far_lows: Floats, far_highs: Floats
) -> Floats:
    """A row for each program: its spread where one input alone has far bounds, or 0 if unread."""
    widths = np.zeros((len(programs), programs.inputs))
    bounds = *_bounds(programs, lows, highs), *_bounds(programs, far_lows, far_highs)
    check(lib.dv_far_spreads(programs.pointer, *bounds, programs.inputs, doubles(widths)))
    return widths


def slopes(programs: Programs, lows: Floats, highs: Floats, column: int) -> Floats:
    """Two rows: the least and the greatest slope along one input, within the same bounds."""
    if not 0 <= column < programs.inputs:
        raise ValueError("there is no such input")
    found = np.empty((2, len(programs)))
    bounds = _bounds(programs, lows, highs)
    check(lib.dv_slopes(programs.pointer, *bounds, column, *map(doubles, found)))
    return found


def _bounds(programs: Programs, lows: Floats, highs: Floats) -> tuple[Pointer, Pointer]:
    if min(len(lows), len(highs)) < programs.inputs:
        raise ValueError("each input needs its bounds")
    return doubles(lows), doubles(highs)


def penalties(programs: Programs, prices: Mapping[str, float]) -> Floats:
    """The price of each program's parts. `dv_prices` describes the keys."""
    totals = np.empty(len(programs))
    lib.dv_penalties(programs.pointer, ffi.new("dv_prices *", prices), doubles(totals))
    return totals


def optimism(
    programs: Programs, cases: RealCases, logistic: bool, row_weights: Floats | None = None
) -> Floats:
    """How much worse each tuned program does on rows that it was not tuned on: `dv_optimism`."""
    excesses = np.empty(len(programs))
    table, weights = _table(cases, programs), _weights(cases, row_weights)
    cases.check(lib.dv_optimism(programs.pointer, table, logistic, weights, doubles(excesses)))
    return excesses


def _weights(cases: RealCases, row_weights: Floats | None) -> Pointer:
    if row_weights is not None and len(row_weights) != len(cases.target):
        raise ValueError("each row needs its weight")
    return ffi.NULL if row_weights is None else doubles(row_weights)


def _table(cases: RealCases, programs: Programs, unknowns: int = 0) -> Pointer:
    if cases.target.dtype != np.float64:
        raise TypeError("tuning needs cases of float64")
    return cases.table_for(programs, unknowns)
