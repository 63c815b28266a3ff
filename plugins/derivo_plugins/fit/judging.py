"""What a formula costs: the logarithm of its error, plus penalties for its parts and its risks."""

import math
from typing import Any

import numpy as np

from derivo.native import Floats
from derivo_plugins.expressions import Programs
from derivo_plugins.fit.options import FitOptions
from derivo_plugins.fit.tasks import FitTask
from derivo_plugins.regression import Fitting, Tuner, optimism, penalties

_EXACT = 1e-20  # an error below this share of a constant's error is rounding
_MOST_EVIDENCE = 2000  # rows; with more, a part must still earn as much as with these
_WIDE_ODDS = 100  # stands for the range of a target of classes
_WILD = 0.04  # of each node's price; a small formula may well be a law that does grow
_WILD_EVIDENCE = 600  # rows; with fewer, that price would decide between fits that are not alike
_DISTRUST = 1.5  # a search favours the formulas whose optimism it has underrated


class FormulaJudge:
    """Tunes and scores programs on the first rows of a task."""

    def __init__(self, task: FitTask, rows: int, options: FitOptions) -> None:
        self.task, self.options = task, options
        inputs = {name: values[:rows] for name, values in task.inputs.items()}
        self.weights = weights = task.weights_of(rows)
        self.fitting = Fitting(inputs, task.target[:rows], "float64", task.primitives, weights)
        self.cases = self.fitting.cases
        self._metric, self._loss = ("log-loss", "log") if task.logistic else ("mse", "squared")
        self._range = _WIDE_ODDS if task.logistic else np.ptp(self.cases.target)
        self._knows_intervals = options.grammar is None and not task.primitives
        self.mean, self.variance = moments(self.cases.target, weights)
        self.least_error = _EXACT * self.variance + np.finfo(float).tiny
        varying = np.count_nonzero(task.bounds.lows < task.bounds.highs)
        shares = np.ones(self.fitting.rows) if task.weights is None else task.weights[:rows]
        evidence = min(shares.sum() ** 2 / (shares**2).sum(), _MOST_EVIDENCE)  # Kish's sample size
        self.prices = _prices(evidence, max(1, int(varying)), options.parsimony)
        self._price_of_wildness = _WILD * self.prices["node"] * min(1, evidence / _WILD_EVIDENCE)

    def tuner(self, **settings: Any) -> Tuner:
        settings.setdefault("scaling", self.options.scaled_by)
        settings.setdefault("tunes_numbers", self.options.tune_constants)
        return Tuner(
            cases=self.cases, logistic=self.task.logistic, row_weights=self.weights, **settings
        )

    def errors(self, programs: Programs) -> Floats:
        """Infinite for a formula that lacks a value on a row.

        The logarithm of an error is the deviance per row, up to a constant, for classes too.
        """
        errors: Floats = self.fitting.scores(programs, self._metric, self._loss) + self.least_error
        if self.task.logistic:
            with np.errstate(over="ignore"):
                errors = np.exp(2 * errors)
        errors[np.isnan(errors)] = math.inf
        return errors

    def measures(self, programs: Programs, in_full: bool = False) -> Floats:
        """A row for each: its cost, error and size."""
        errors = self.errors(programs)
        extra = self.full_penalties(programs) if in_full else self.penalties(programs)
        return np.column_stack((np.log(errors) + extra, errors, programs.sizes))

    def penalties(self, programs: Programs) -> Floats:
        """For their parts, and for what they may do between and near the rows."""
        totals = penalties(programs, self.prices)
        if self._knows_intervals:
            totals += self.task.bounds.risks(programs, self._range)
        if self.task.directions:
            totals += self.task.bounds.breaches(programs, self.task.directions)
        return totals

    def full_penalties(self, programs: Programs) -> Floats:
        """Also for numbers that rest on a few rows, which takes as long to find as tuning does."""
        excesses = np.fmax(0, optimism(programs, self.cases, self.task.logistic, self.weights))
        totals = self.penalties(programs) + np.log1p(_DISTRUST * excesses)
        if self._knows_intervals:
            wildness = self.task.bounds.wildness(programs, self._range)
            totals += self._price_of_wildness * programs.sizes * wildness
        return totals


def moments(values: Floats, weights: Floats | None) -> tuple[float, float]:
    """The mean, which is exact for a constant, and the variance."""
    mean = values[0] + np.average(values - values[0], weights=weights)
    return float(mean), float(np.average((values - mean) ** 2, weights=weights))


def _prices(rows: float, columns: int, parsimony: float) -> dict[str, float]:
    """The deviance per row that each part must save.

    A weighted column pays little more than under AIC, since many columns matter a little, unless
    the columns outnumber the rows. Anything else is the best of very many tries, and pays for the
    choice of its operators and columns too.
    """
    width = columns / rows
    deviances = {
        "node": 2.5,
        "number": 0.5 * math.log(rows),
        "input": 1.5 * math.log(columns),
        "weighted_input": 2 + math.log1p(10 * width) + 1.5 * math.log1p(width**2),
    }
    return {part: parsimony * deviance / rows for part, deviance in deviances.items()}
