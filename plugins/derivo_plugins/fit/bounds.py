"""Keeps the search from formulas that fit the rows but may blow up or turn round near them."""

from collections.abc import Iterable, Mapping

import attrs
import numpy as np

from derivo.native import Floats
from derivo_plugins.expressions import Programs
from derivo_plugins.regression import far_spreads, slopes, spreads

_MARGIN = 0.1  # of a column's range
_FAR = 5  # times a column's range
_WILDEST, _POLE = 30, 200  # times the target's range: the most that growth counts, and a pole
_WIDE, _WIDEST = 20, 1e4  # times the target's range
_PENALTY_FOR_WIDTH = 0.1  # for each factor of e past what is wide
_PENALTY_FOR_DOUBT = np.log(2)


@attrs.frozen(eq=False)
class ColumnBounds:
    lows: Floats
    highs: Floats
    """A little beyond each column's least and greatest value, but never across zero."""
    doubtful_lows: Floats
    """Below zero for a positive column that new rows might take there."""
    far_lows: Floats
    far_highs: Floats
    """Well beyond the data, but never across zero. Flags and cycles go no further."""

    @staticmethod
    def of(columns: Iterable[Floats]) -> "ColumnBounds":
        return ColumnBounds(*np.array([*zip(*map(_bounds, columns), strict=True)]))

    def padded(self, count: int) -> "ColumnBounds":
        """With further columns that are always 0."""
        return ColumnBounds(
            *(np.pad(each, (0, count)) for each in attrs.astuple(self, recurse=False))
        )

    def risks(self, programs: Programs, target_range: float) -> Floats:
        """Penalties for how far formulas may stray. One that needs a doubtful sign must halve the
        error, and one that may have a pole costs infinitely much."""
        target_range = max(target_range, 1e-150)
        with np.errstate(over="ignore"):
            widths = spreads(programs, self.lows, self.highs) / target_range
        risks = _PENALTY_FOR_WIDTH * np.log(np.maximum(1, widths / _WIDE))
        if (self.doubtful_lows < self.lows).any():
            doubtful = spreads(programs, self.doubtful_lows, self.highs) > _WIDEST * target_range
            risks[doubtful] += _PENALTY_FOR_DOUBT
        return np.where(widths > _WIDEST, np.inf, risks)

    def wildness(self, programs: Programs, target_range: float) -> Floats:
        """How much further formulas may stray where one input is far out, summed over inputs."""
        near = spreads(programs, self.lows, self.highs)[:, None]
        far = far_spreads(programs, self.lows, self.highs, self.far_lows, self.far_highs)
        with np.errstate(all="ignore"):
            growth = np.fmin((far - near) / target_range, _WILDEST).clip(min=1)
        return np.asarray(np.log(np.where(np.isinf(far), _POLE, growth)).sum(axis=1))

    def breaches(self, programs: Programs, directions: Mapping[int, int]) -> Floats:
        """Infinite unless a formula surely keeps to its direction, 1 or -1, along each input."""
        found = np.zeros(len(programs))
        for column, direction in directions.items():
            signed = direction * slopes(programs, self.lows, self.highs, column)
            found[~(signed >= 0).all(axis=0)] = np.inf
        return found


def _bounds(values: Floats) -> tuple[float, ...]:
    least, median, greatest = np.quantile(values, [0, 0.5, 1])
    margin = _MARGIN * (greatest - least)
    low = max(least - margin, least / 2) if least >= 0 else least - margin
    high = min(greatest + margin, greatest / 2) if greatest <= 0 else greatest + margin
    # Counts, and sizes with their long upper tail, are positive by nature.
    doubtful = 0 < least < median / 10 and median > 0.3 * greatest and (values % 1).any()
    is_cycle = least >= -1 and greatest <= 1 and greatest - least > 1.9
    is_free = not is_cycle and ((least < values) & (values < greatest)).any()
    reach = _FAR * (greatest - least) * is_free
    far = low - reach * (least < 0), high + reach * (greatest > 0)
    return low, high, least - margin if doubtful else low, *far
