"""The histories of a setup's runs, boiled down to curves.

A run that has ended keeps its last values. Dropping it would leave only the runs that fail, and
make a successful setup seem to get worse.
"""

import math
from functools import cached_property

import attrs
import numpy as np
import pandas as pd

from derivo.experiments.statistics import ROUNDING, Summary, success_interval
from derivo.native import Floats, Indices

POINTS = 200
DOTS = 600
Pair = tuple[int, int]
"""The places of two objectives."""


@attrs.frozen
class Curve:
    x: Floats
    y: Floats
    band: tuple[Floats, Floats] | None = None


@attrs.frozen(eq=False)
class Curves:
    summary: Summary
    history: pd.DataFrame
    """The setup's rows, ordered by run and generation."""

    @cached_property
    def _spans(self) -> tuple[Indices, Indices]:
        """Each run's first row, and the row after its last."""
        starts = np.flatnonzero(self.history["generation"].to_numpy() == 0)
        return starts, np.append(starts[1:], len(self.history))

    @cached_property
    def _generations(self) -> Floats:
        return _sampled(0, int(self.history["generation"].max()))

    def _by_generation(self, values: "Floats | pd.Series[float]") -> Floats:
        """A row for each run."""
        starts, stops = self._spans
        rows = np.minimum(starts[:, None] + self._generations.astype(int), stops[:, None] - 1)
        table: Floats = np.asarray(values, np.float64)[rows]
        return table

    def _clipped(self, fitness: Floats) -> Floats:
        """Rounding errors beyond the goal would take up most of a logarithmic axis."""
        goal = self.summary.goal
        if goal is None:
            return fitness
        return fitness.clip(max=goal) if self.summary.maximise else fitness.clip(min=goal)

    @cached_property
    def _best_so_far(self) -> Floats:
        runs = self.history.groupby("run")["best_fitness"]
        return self._clipped((runs.cummax() if self.summary.maximise else runs.cummin()).to_numpy())

    def success(self) -> Curve:
        runs, shares = self.summary.runs, self.summary.cumulative_success()
        generations = _sampled(0, len(shares) - 1)
        solved = (shares[generations.astype(int)] * runs).round().astype(np.int64)
        return self._shares(generations, solved)

    def success_by_evaluations(self) -> Curve:
        """A run counts from the end of the generation in which it was solved."""
        spent, (starts, stops) = self.history["evaluations"].to_numpy(), self._spans
        solved_at = {each.run: each.solved_at for each in self.summary.outcomes}
        runs = zip(self.history["run"].to_numpy()[starts], starts, stops, strict=True)
        solved = sorted(
            spent[min(start + at, stop - 1)]
            for run, start, stop in runs
            if (at := solved_at[run]) is not None
        )
        x = _sampled(0, spent.max())
        return self._shares(x, np.searchsorted(solved, x, "right"))

    def _shares(self, x: Floats, solved: Indices) -> Curve:
        runs = self.summary.runs
        counts, places = np.unique(solved, return_inverse=True)
        low, high = np.array([success_interval(each, runs) for each in counts.tolist()])[places].T
        return Curve(x, 100 * solved / runs, (100 * low, 100 * high))

    def best_by_generation(self) -> Curve:
        return _quartiles(self._generations, self._by_generation(self._best_so_far))

    def best_by_evaluations(self) -> Curve:
        """From the point at which every run has a first generation to show."""
        spent, (starts, stops) = self.history["evaluations"].to_numpy(), self._spans
        x = _sampled(spent[starts].max(), spent.max())
        rows = [
            start + np.searchsorted(spent[start:stop], x, "right") - 1
            for start, stop in zip(starts, stops, strict=True)
        ]
        return _quartiles(x, self._best_so_far[np.array(rows)])

    def test_by_generation(self) -> Curve:
        """Of the best so far. One that is not finite is the worst, and no gap in the record."""
        worst = -math.inf if self.summary.maximise else math.inf
        tests = np.nan_to_num(self.history["test_fitness"].to_numpy(), True, worst, worst, worst)
        if self.summary.solved:
            tests[np.abs(tests) < ROUNDING] = 0
        return _quartiles(self._generations, self._by_generation(tests))

    def final(self) -> Curve:
        """For each fitness, the share of the runs that ended at least that well."""
        sign = -1 if self.summary.maximise else 1
        costs, counts = np.unique(
            self._clipped(self.summary.costs * sign) * sign, return_counts=True
        )
        shares = 100 * np.append(0, counts.cumsum()) / self.summary.runs
        return Curve(np.append(costs[0], costs) * sign, shares)

    def _projected(self, costs: Floats, pair: Pair) -> Curve:
        return Curve(*(costs[:, each] * self.summary.signs[each] for each in pair))

    def middle_front(self, pair: Pair) -> Curve:
        """That of the run with the median hypervolume."""
        run = self.summary.hypervolumes.argsort(kind="stable")[self.summary.runs // 2]
        return self._projected(self.summary.fronts[run], pair)

    def all_fronts(self, pair: Pair) -> Curve:
        points = np.unique(np.concatenate(self.summary.fronts), axis=0)
        return self._projected(points[:: len(points) // DOTS + 1], pair)

    def attainment(self, pair: Pair) -> Curve:
        """What half of the runs reach or beat, between what a quarter and three quarters do."""
        import moocore

        summary = self.summary
        signs, corner = (
            summary.signs[[*pair]],
            (np.array(summary.reference) * summary.signs)[[*pair]],
        )
        # With the reference point in every front, a run that has found nothing counts too.
        fronts = [np.vstack((each[:, pair].clip(max=corner), corner)) for each in summary.fronts]
        runs = np.repeat(np.arange(len(fronts)), list(map(len, fronts)))
        points = moocore.eaf(np.concatenate(fronts), runs, percentiles=[25, 50, 75])
        x = np.unique(np.append(points[:, 0], corner[0]))

        def surface(percentile: int) -> Floats:
            own = points[points[:, 2] == percentile]
            own = own[own[:, 0].argsort()]
            heights: Floats = np.append(corner[1], own[:, 1])[
                np.searchsorted(own[:, 0], x, "right")
            ]
            return heights * float(signs[1])

        return Curve(x * signs[0], surface(50), (surface(25), surface(75)))

    def median(self, column: str) -> Curve:
        return _quartiles(self._generations, self._by_generation(self.history[column]))

    def mean(self, column: str) -> Curve:
        """Of a column that is never negative, with a 95% interval by the normal approximation."""
        table = self._by_generation(self.history[column])
        known = np.count_nonzero(~np.isnan(table), axis=0)
        with np.errstate(invalid="ignore", divide="ignore"):  # fewer than two runs have a value
            mean = np.nansum(table, axis=0) / known
            margin = 1.96 * np.sqrt(np.nansum((table - mean) ** 2, axis=0) / (known - 1) / known)
        return Curve(self._generations, mean, ((mean - margin).clip(0), mean + margin))


def _sampled(first: int, last: int) -> Floats:
    """Evenly, and closer at the start, in case the axis is logarithmic."""
    early = first - 1 + np.geomspace(1, last - first + 1, POINTS // 8)
    return np.unique(np.append(np.linspace(first, last, POINTS), early).round())


def _quartiles(x: Floats, table: Floats) -> Curve:
    """Unlike NumPy's, these are not spoilt by an infinite value beyond them."""
    ordered, known = np.sort(table, axis=0), np.count_nonzero(~np.isnan(table), axis=0)

    def quantile(share: float) -> Floats:
        place = (known - 1).clip(0) * share
        below, above = (
            ordered[f(place).astype(int), np.arange(len(x))] for f in (np.floor, np.ceil)
        )
        middle = below / 2 + above / 2
        return np.where(np.isfinite(middle), middle, math.nan)

    return Curve(x, quantile(0.5), (quantile(0.25), quantile(0.75)))
