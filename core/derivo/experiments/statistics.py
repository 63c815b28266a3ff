"""Statistics of finished runs. SciPy is imported only by the functions that need it."""

import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import cached_property

import attrs
import numpy as np

from derivo.errors import SettingError
from derivo.experiments.hypervolume import hypervolume, reference_for
from derivo.experiments.outcomes import Outcome
from derivo.native import Floats

LEVEL = 0.05
ALL_PAIRS = 6
"""Among more setups than this, only the leader is compared with the others."""
MANY_INVALID = 0.1
"""From this share on, invalid individuals are worth a column or a plot."""
ROUNDING = 1e-6


class Measure(StrEnum):
    """What the runs of one problem are compared by."""

    FITNESS = "fitness"
    TEST = "test fitness"
    HYPERVOLUME = "hypervolume"
    FIRST_OBJECTIVE = "the first objective alone"
    """Of several, in runs that kept no front."""


def quantile(values: Floats, share: float) -> float:
    """NumPy's by default, but an infinite value beyond it does not spoil it. NaN for no values."""
    if not len(values):
        return math.nan
    ordered, place = np.sort(values), (len(values) - 1) * share
    below, above = ordered.item(math.floor(place)), ordered.item(math.ceil(place))
    return float(below if below == above else below * (1 - place % 1) + above * (place % 1))


def median(values: Floats) -> float:
    return quantile(values, 0.5)


def success_interval(solved: int, runs: int, confidence: float = 0.95) -> tuple[float, float]:
    """The exact interval of Clopper and Pearson."""
    from scipy.special import betaincinv  # scipy.stats takes a second to import

    tail = (1 - confidence) / 2
    low = betaincinv(solved, runs - solved + 1, tail) if solved else 0
    high = betaincinv(solved + 1, runs - solved, 1 - tail) if solved < runs else 1
    return float(low), float(high)


def proportions_test(solved: int, runs: int, other_solved: int, other_runs: int) -> float:
    """The p-value of equal proportions: chi-squared with Yates's correction, as R's prop.test."""
    if solved + other_solved in (0, runs + other_runs):
        return 1.0
    from scipy.stats import chi2_contingency

    table = [[solved, runs - solved], [other_solved, other_runs - other_solved]]
    return float(chi2_contingency(table, correction=True).pvalue)


def t_test(first: Floats, second: Floats) -> float:
    """Welch's two-sided p-value, as R's t.test. NaN for too few values, or infinite ones."""
    both = np.concatenate((first, second))
    if min(len(first), len(second)) < 2 or not np.isfinite(both).all():
        return math.nan
    if (both == both[0]).all():
        return 1.0
    from scipy.stats import ttest_ind

    scale = np.abs(both).max()  # or the squares of large errors would overflow
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a constant sample
        return float(ttest_ind(first / scale, second / scale, equal_var=False).pvalue)


def mann_whitney(first: Floats, second: Floats) -> tuple[float, float]:
    """The two-sided p-value, and Vargha and Delaney's A: the chance that a value of the first
    sample is below one of the second, counting ties as half.
    """
    if min(first.min(), second.min()) == max(first.max(), second.max()):
        return 1.0, 0.5
    from scipy.stats import mannwhitneyu

    test = mannwhitneyu(second, first)
    return float(test.pvalue), float(test.statistic) / (len(first) * len(second))


def holm(p_values: Sequence[float], family: int | None = None) -> list[float]:
    """Holm's adjustment. Tests of the family that were not made count as not significant."""
    adjusted, highest = list(p_values), 0.0
    made = sorted((p, place) for place, p in enumerate(p_values) if not math.isnan(p))
    for rank, (p, place) in enumerate(made):
        adjusted[place] = highest = max(highest, min(1.0, ((family or len(p_values)) - rank) * p))
    return adjusted


@attrs.frozen(eq=False)
class Summary:
    """The finished runs of one setup."""

    setup: str
    outcomes: Sequence[Outcome] = attrs.field(repr=False)
    population: int
    maximise: bool = False
    goal: float | None = None
    failed: int = 0
    measure: Measure = Measure.FITNESS
    reference: tuple[float, ...] | None = None
    """The point from which hypervolume is measured, in the objectives' own directions."""

    @property
    def runs(self) -> int:
        return len(self.outcomes)

    @cached_property
    def solved(self) -> int:
        return sum(outcome.solved for outcome in self.outcomes)

    @property
    def success(self) -> float:
        return self.solved / self.runs if self.runs else math.nan

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        return success_interval(self.solved, self.runs, confidence)

    @property
    def _sign(self) -> int:
        return -1 if self.maximise else 1

    def _as_costs(self, fitness: Iterable[float | None]) -> Floats:
        return np.array([math.inf if each is None else each * self._sign for each in fitness])

    @cached_property
    def costs(self) -> Floats:
        """Each run's best fitness such that lower is better; infinite if it has none."""
        return self._as_costs(outcome.fitness for outcome in self.outcomes)

    @cached_property
    def test_costs(self) -> Floats:
        """The same of their test fitness. Empty if the problem has no test."""
        tested = any(outcome.tested for outcome in self.outcomes)
        return self._as_costs(outcome.test_fitness for outcome in self.outcomes if tested)

    @cached_property
    def signs(self) -> Floats:
        """For each of several objectives, what turns it into a cost, and back."""
        return np.where(
            next((each.maximise for each in self.outcomes if each.maximise), ()), -1.0, 1.0
        )

    @cached_property
    def fronts(self) -> list[Floats]:
        """For each run, a row of costs for each point of its front."""
        points = ([point.objectives for point in each.front] for each in self.outcomes)
        return [np.reshape(each, (len(each), len(self.signs))) * self.signs for each in points]

    @cached_property
    def hypervolumes(self) -> Floats:
        """Each run's. Empty without a `reference`."""
        if self.reference is None or not len(self.signs):
            return np.zeros(self.runs if self.reference else 0)
        return np.array([hypervolume(each, self.reference * self.signs) for each in self.fronts])

    @property
    def values(self) -> Floats:
        """Each run's value of the `measure`."""
        if self.measure is Measure.HYPERVOLUME:
            return self.hypervolumes
        tested = self.measure is Measure.TEST and len(self.test_costs)
        return (self.test_costs if tested else self.costs) * self._sign

    @property
    def direction(self) -> int:
        """1 if lower `values` are better, and -1 if higher ones are."""
        return -1 if self.measure is Measure.HYPERVOLUME else self._sign

    @cached_property
    def standings(self) -> Floats:
        """The `values` as they are compared: lower is better, and rounding errors beyond the goal
        decide nothing. A test may have another scale than the goal, so it ties only near zero.
        """
        costs = self.values * self.direction
        if self.goal is None or self.measure is Measure.HYPERVOLUME:
            return costs
        if self.measure is Measure.TEST:
            return self.without_rounding(costs)
        return costs.clip(self.goal * self._sign)

    def without_rounding(self, values: Floats) -> Floats:
        """Given a value for each run, with zero for what is next to it in those that are solved."""
        solved = np.array([outcome.solved for outcome in self.outcomes], bool)
        return np.where(solved & (np.abs(values) < ROUNDING), 0.0, values)

    @cached_property
    def metrics(self) -> dict[str, Floats]:
        """Each metric's last values, in the runs where it has one."""
        found: dict[str, list[float]] = {}
        for outcome in self.outcomes:
            for name, value in outcome.metrics.items():
                found.setdefault(name, []).extend(() if value is None else (value,))
        return {name: np.array(values) for name, values in found.items()}

    @property
    def best(self) -> Outcome | None:
        """The first run that reached the best fitness."""
        valid = (place for place, each in enumerate(self.outcomes) if each.phenotype is not None)
        place = min(valid, key=lambda place: self.costs[place], default=None)
        return None if place is None else self.outcomes[place]

    @property
    def median(self) -> float:
        return median(self.costs) * self._sign

    @property
    def median_test(self) -> float:
        return median(self.test_costs) * self._sign

    @property
    def mean(self) -> float:
        return float((self.costs / self.runs).sum()) * self._sign if self.runs else math.nan

    @property
    def individuals(self) -> float:
        """The mean over the runs, as are `evaluations` and `invalid`."""
        return _mean([outcome.individuals for outcome in self.outcomes])

    @property
    def evaluations(self) -> float:
        return _mean([outcome.evaluations for outcome in self.outcomes])

    @property
    def invalid(self) -> float:
        """The share of the last population."""
        return _mean([each.invalid for each in self.outcomes if each.invalid is not None])

    @property
    def early_stops(self) -> str:
        """A sentence on the runs that had nothing new left to try, or nothing."""
        count = sum(each.stopped_by in ("converged", "exhausted") for each in self.outcomes)
        words = f"{count:,} run(s) of {self.setup} converged, and left their budget unspent."
        return words if count else ""

    @property
    def speed(self) -> float:
        """Individuals a second in one job."""
        seconds = sum(outcome.seconds for outcome in self.outcomes)
        return sum(each.individuals for each in self.outcomes) / seconds if seconds else math.nan

    def cumulative_success(self) -> Floats:
        """For each generation from 0, the share of the runs that were solved by then."""
        length = max((max(o.generations, (o.solved_at or 0) + 1) for o in self.outcomes), default=0)
        solved_at = np.array([o.solved_at for o in self.outcomes if o.solved], np.int64)
        solved: Floats = np.bincount(solved_at, minlength=length).cumsum(dtype=np.float64)
        return solved / max(self.runs, 1)

    def effort(self, probability: float = 0.99) -> float:
        """Koza's (1992) computational effort: the fewest individuals, over independent runs of
        the best length, that solve the problem with this probability. Infinite if none did.
        """

        def runs_needed(share: float) -> int:
            # Rounding keeps an exact quotient, as at a share of 0.9, from being raised by one.
            needed = math.log1p(-probability) / math.log1p(-share) if share < 1 else 1
            return math.ceil(round(needed, 9))

        spent = sorted(
            each.solved_after or self.population * (each.solved_at + 1)
            for each in self.outcomes
            if each.solved_at is not None
        )
        efforts = (n * runs_needed(solved / self.runs) for solved, n in enumerate(spent, 1))
        return min(efforts, default=math.inf)


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else math.nan


def measured_alike(
    summaries: Sequence[Summary], reference: Sequence[float] | None = None
) -> list[Summary]:
    """With the most telling measure that all their runs have, and one reference point."""
    valid = [o for each in summaries for o in each.outcomes if o.phenotype is not None]
    measure, point = Measure.FITNESS, None
    if all(each.maximise for each in valid) and any(each.front for each in valid):
        measure, point = Measure.HYPERVOLUME, _reference(summaries, reference)
    elif valid and all(each.tested for each in valid):
        measure = Measure.TEST
    elif any(each.objectives for each in valid):
        measure = Measure.FIRST_OBJECTIVE
    return [attrs.evolve(each, measure=measure, reference=point) for each in summaries]


def _reference(summaries: Sequence[Summary], given: Sequence[float] | None) -> tuple[float, ...]:
    signs = max((each.signs for each in summaries), key=len)
    if given is None:
        fronts = [front for each in summaries for front in each.fronts if len(front)]
        return tuple((reference_for(fronts) * signs).tolist())
    if len(given) != len(signs) or not all(map(math.isfinite, given)):
        raise SettingError(
            f"The reference point is {list(given)}, but must have a finite number for each of "
            f"the {len(signs)} objectives of '{summaries[0].setup}'."
        )
    return tuple(map(float, given))


@attrs.frozen
class Comparison:
    """Two setups on one problem. A p-value is NaN where its test does not apply."""

    first: str
    second: str
    success_difference: float
    p_proportions: float
    p_t_test: float
    p_mann_whitney: float
    effect: float
    """The chance that a run of the first ends better than a run of the second."""
    measure: Measure = Measure.FITNESS

    def verdicts(self) -> Iterator[str]:
        """A plain sentence on success, if the problem has a goal, and one on the measure."""
        if not math.isnan(p := self.p_proportions):
            leader = self.first if self.success_difference > 0 else self.second
            yield _verdict("success", p, f"{leader} solves it more often", "")
        leader = self.first if self.effect > 0.5 else self.second
        effect = f", A = {max(self.effect, 1 - self.effect):.2f}"
        if self.p_mann_whitney >= LEVEL and self.effect != 0.5:
            effect += f" for {leader}"
        respect = "" if self.measure is Measure.FITNESS else f" in {self.measure}"
        yield _verdict(self.measure, self.p_mann_whitney, f"{leader} ends better{respect}", effect)


def _verdict(measure: str, p: float, finding: str, effect: str) -> str:
    figures = f"({'p < 0.0001' if p < 1e-4 else f'p = {p:.2g}'}{effect})"
    if p < LEVEL:
        return f"{finding}, significantly {figures}"
    return f"the difference in {measure} is not significant {figures}"


def compare(first: Summary, second: Summary) -> Comparison:
    """The tests, with no adjustment for other comparisons."""
    for empty in (each for each in (first, second) if not each.runs):
        raise SettingError(f"The setup '{empty.setup}' has no finished run to compare.")
    if (first.measure, first.reference) != (second.measure, second.reference):
        first, second = measured_alike((first, second))
    costs = first.standings, second.standings
    counts = first.solved, first.runs, second.solved, second.runs
    return Comparison(
        first.setup,
        second.setup,
        first.success - second.success,
        math.nan if first.goal is None else proportions_test(*counts),
        t_test(*costs),
        *mann_whitney(*costs),
        first.measure,
    )


def _pairs(summaries: Sequence[Summary]) -> tuple[list[tuple[Summary, Summary]], int]:
    """Those to test, and the number of all."""
    summaries = [summary for summary in summaries if summary.runs > 1]
    family = math.comb(len(summaries), 2)
    if len(summaries) <= ALL_PAIRS:
        return list(itertools.combinations(summaries, 2)), family

    def standing(each: Summary) -> tuple[float, float]:
        by_success = each.measure is Measure.FITNESS
        return -each.success if by_success else 0, median(each.standings)

    leader = min(summaries, key=standing)
    return [(leader, other) for other in summaries if other is not leader], family


def compare_all(summaries: Sequence[Summary]) -> list[Comparison]:
    """Setups of one problem, with each test's p-values adjusted over all their pairs."""
    pairs, family = _pairs(summaries)
    made = [compare(*pair) for pair in pairs]
    for test in ("p_proportions", "p_t_test", "p_mann_whitney"):
        adjusted = holm([getattr(each, test) for each in made], family)
        made = [attrs.evolve(each, **{test: p}) for each, p in zip(made, adjusted, strict=True)]  # type: ignore[arg-type]
    return made


@attrs.frozen
class MetricComparison:
    """The last values of one metric in two setups. Neither direction counts as better."""

    metric: str
    first: str
    second: str
    p_mann_whitney: float
    effect: float
    """The chance that a run of the first has the higher value."""


def compare_metrics(summaries: Sequence[Summary]) -> Iterator[MetricComparison]:
    """Setups of one problem, with each metric's p-values adjusted over the pairs that have it."""
    for name in dict.fromkeys(name for each in summaries for name in each.metrics):
        pairs, family = _pairs([each for each in summaries if len(each.metrics.get(name, ())) > 1])
        tests = [mann_whitney(second.metrics[name], first.metrics[name]) for first, second in pairs]
        adjusted = holm([p for p, _ in tests], family)
        for (first, second), p, (_, effect) in zip(pairs, adjusted, tests, strict=True):
            yield MetricComparison(name, first.setup, second.setup, p, effect)
