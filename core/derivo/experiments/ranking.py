"""Methods across problems: mean ranks, with Friedman's test and Nemenyi's."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cached_property

import attrs
import numpy as np

from derivo.errors import SettingError, suggest
from derivo.experiments.statistics import LEVEL, Summary, holm, mann_whitney, median
from derivo.native import Floats


@attrs.frozen(eq=False)
class Ranking:
    """A table of problems by methods. Its figures are of each problem's `measure`."""

    cells: Mapping[str, Mapping[str, Summary]]
    """By problem and then by method. A method that was not run on a problem is absent."""

    @classmethod
    def of(cls, cells: Mapping[str, Mapping[str, Summary]]) -> "Ranking":
        """Of the methods that were run on more than half of the problems."""
        counts = Counter(method for row in cells.values() for method in row)
        rows = {
            problem: {m: each for m, each in row.items() if 2 * counts[m] > len(cells)}
            for problem, row in cells.items()
        }
        return cls({problem: row for problem, row in rows.items() if row})

    @cached_property
    def methods(self) -> list[str]:
        rows = sorted(self.cells.values(), key=len, reverse=True)
        return list(dict.fromkeys(method for row in rows for method in row))

    def best(self, problem: str) -> list[str]:
        """The methods that have the best median."""
        medians = {name: median(each.standings) for name, each in self.cells[problem].items()}
        lowest = min(medians.values())
        return [name for name, value in medians.items() if value == lowest < math.inf]

    def marks(self, control: str) -> dict[str, dict[str, int]]:
        """For each cell, 1 if it is significantly better than the control, -1 if worse, or else 0.
        The tests are Mann-Whitney's, with Holm's correction over each problem's methods.
        """
        if control not in self.methods:
            hint = suggest(control, self.methods)
            raise SettingError(f"There is no method '{control}' to be the control. {hint}")
        return {name: _marks(row, control) for name, row in self.cells.items()}

    @cached_property
    def _medians(self) -> Floats:
        """A row for each problem that has every method."""
        rows = (row for row in self.cells.values() if len(row) == len(self.methods))
        return np.array([[median(row[name].standings) for name in self.methods] for row in rows])

    @property
    def problems(self) -> int:
        """Those that have every method. Only they are ranked."""
        return len(self._medians)

    @cached_property
    def ranks(self) -> dict[str, float]:
        """Each method's mean rank, from 1 for the best. Empty below two problems or methods."""
        if min(self.problems, len(self.methods)) < 2:
            return {}
        from scipy.stats import rankdata

        return dict(
            zip(self.methods, rankdata(self._medians, axis=1).mean(0).tolist(), strict=True)
        )

    @cached_property
    def p_friedman(self) -> float:
        """Of equal ranks. For two methods it is the sign test's, to which Friedman's comes down."""
        if not self.ranks:
            return math.nan
        medians = self._medians
        if not (differing := int((medians != medians[:, :1]).any(axis=1).sum())):
            return 1.0
        from scipy.stats import binomtest, friedmanchisquare, rankdata

        if len(self.methods) == 2:
            return float(binomtest(int((medians[:, 0] < medians[:, 1]).sum()), differing).pvalue)
        return float(friedmanchisquare(*rankdata(medians, axis=1).T).pvalue)

    @cached_property
    def critical_difference(self) -> float:
        """Nemenyi's: mean ranks that are further apart differ significantly."""
        if not self.ranks:
            return math.nan
        from scipy.stats import studentized_range

        count = len(self.methods)
        quantile = float(studentized_range.ppf(1 - LEVEL, count, math.inf))
        return quantile * math.sqrt(count * (count + 1) / (12 * self.problems))

    def cliques(self) -> list[list[str]]:
        """The largest sets of methods that are not told apart, each in the order of rank."""
        order = sorted(self.ranks, key=self.ranks.__getitem__)
        if self.p_friedman >= LEVEL:
            return [order]
        ranks = np.array([self.ranks[name] for name in order])
        ends = np.searchsorted(ranks, ranks + self.critical_difference, "right").tolist()
        spans = enumerate(zip([0, *ends], ends, strict=False))
        return [order[start:end] for start, (last, end) in spans if end > max(last, start + 1)]

    def verdict(self) -> str:
        test = "Friedman's test" if len(self.methods) > 2 else "the sign test"
        if self.p_friedman >= LEVEL:
            return f"The ranks do not differ significantly by {test} (p = {self.p_friedman:.2g})."
        return (
            f"The ranks differ significantly by {test} (p = {self.p_friedman:.2g}). "
            f"Nemenyi's critical difference is {self.critical_difference:.2f}."
        )


def _marks(row: Mapping[str, Summary], control: str) -> dict[str, int]:
    if control not in row or row[control].runs < 2:
        return {}
    others = [name for name in row if name != control and row[name].runs > 1]
    tests = [mann_whitney(row[name].standings, row[control].standings) for name in others]
    findings = zip(others, holm([p for p, _ in tests]), tests, strict=True)
    return {name: int(np.sign(effect - 0.5)) * (p < LEVEL) for name, p, (_, effect) in findings}
