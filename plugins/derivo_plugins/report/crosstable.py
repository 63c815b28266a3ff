"""The table of problems by methods, as journals print it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import attrs

from derivo.experiments import Ranking
from derivo.experiments.statistics import Summary, median, quantile
from derivo_plugins.report import latex
from derivo_plugins.report.tables import Row

_WORDS = {1: "better", 0: "no difference", -1: "worse"}
_LATEX_MARKS = {1: r"$^{+}$", 0: r"$^{\approx}$", -1: r"$^{-}$", None: ""}


@attrs.frozen
class Cell:
    median: str
    """Empty if it is not finite, as is `spread`."""
    spread: str
    is_best: bool
    mark: int | None


@attrs.frozen(eq=False)
class Crosstable:
    ranking: Ranking
    control: str | None
    marks: Mapping[str, Mapping[str, int]]

    @classmethod
    def of(cls, ranking: Ranking, control: str | None) -> "Crosstable | None":
        """None where there is nothing to set side by side."""
        marks = {} if control is None else ranking.marks(control)
        worthwhile = len(ranking.cells) > 1 or control is not None
        return cls(ranking, control, marks) if worthwhile else None

    @cached_property
    def cells(self) -> dict[str, list[Cell | None]]:
        return {problem: list(self._row(problem)) for problem in self.ranking.cells}

    def _row(self, problem: str) -> Iterator[Cell | None]:
        row, best = self.ranking.cells[problem], self.ranking.best(problem)
        digits, marks = _digits(list(row.values())), self.marks.get(problem, {})
        for method in self.ranking.methods:
            if (summary := row.get(method)) is None:
                yield None
                continue
            values = summary.without_rounding(summary.values)
            low, high = quantile(values, 0.25), quantile(values, 0.75)
            spread = 0 if math.isclose(low, high) and math.isfinite(low) else high - low
            figures = _written(median(values), digits), _written(spread, digits and 2)
            yield Cell(*figures, method in best, marks.get(method))

    @cached_property
    def measures(self) -> dict[str, tuple[str, bool]]:
        """For each problem, what its figures are, and whether higher ones are better."""
        firsts = {name: next(iter(row.values())) for name, row in self.ranking.cells.items()}
        return {name: (each.measure, each.direction < 0) for name, each in firsts.items()}

    @property
    def tallies(self) -> list[str]:
        """For each method, on how many problems it is better than the control, alike and worse."""
        counts = Counter(pair for row in self.marks.values() for pair in row.items())
        return [
            "control" if name == self.control else "/".join(f"{counts[name, m]}" for m in _WORDS)
            for name in (self.ranking.methods if self.marks else ())
        ]

    def records(self) -> Iterator[Row]:
        """A row for each cell, with every digit."""
        for problem, row in self.ranking.cells.items():
            best, marks = self.ranking.best(problem), self.marks.get(problem, {})
            for method, summary in row.items():
                yield {
                    "problem": problem,
                    "method": method,
                    "measure": summary.measure,
                    "median": median(summary.values),
                    "first_quartile": quantile(summary.values, 0.25),
                    "third_quartile": quantile(summary.values, 0.75),
                    "best": method in best,
                    "against_control": _WORDS[marks[method]] if method in marks else None,
                    "mean_rank": self.ranking.ranks.get(method),
                }

    def latex(self) -> str:
        methods, is_mixed = self.ranking.methods, len(set(self.measures.values())) > 1
        head = [["Problem", *(latex.heading(name) for name in methods)]]
        body = []
        for problem, cells in self.cells.items():
            measure, rises = self.measures[problem]
            arrow = r"$\uparrow$" if rises else r"$\downarrow$"
            suffix = f" ({measure} {arrow})" if is_mixed else ""
            body.append([latex.text(problem) + suffix, *map(_latex_cell, cells)])
        foot = [[r"$+$/$\approx$/$-$", *self.tallies]] if self.marks else []
        if ranks := self.ranking.ranks:
            foot.append(["Mean rank", *(f"{ranks[name]:.2f}" for name in methods)])
        return latex.tabular("l" + "r" * len(methods), head, body, foot)


def _latex_cell(cell: Cell | None) -> str:
    if cell is None:
        return ""
    middle = latex.number(cell.median) if cell.median else "none"
    middle = rf"{{\boldmath{middle}}}" if cell.is_best else middle
    spread = latex.number(cell.spread or r"\infty")
    return f"{middle} ({spread}){_LATEX_MARKS[cell.mark]}"


def _digits(row: Sequence[Summary]) -> int:
    """The significant digits that tell its medians apart. 0 for counts, which need no rounding."""
    values = (value for each in row for value in each.values.tolist() if math.isfinite(value))
    if all(value.is_integer() and abs(value) < 1e6 for value in values):
        return 0
    medians = {median(each.standings) for each in row}
    enough = (n for n in range(3, 7) if len({_written(m, n) for m in medians}) == len(medians))
    return next(enough, 3)


def _written(value: float, digits: int) -> str:
    if not math.isfinite(value):
        return ""
    if not value or not digits:
        return f"{value + 0.0:,.9g}"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if not -3 <= int(exponent) < 6:
        return f"{mantissa}e{int(exponent)}"
    return f"{value:,.{max(digits - 1 - int(exponent), 0)}f}"
