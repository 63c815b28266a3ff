"""Selection on the error of each fitness case."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from derivo import Population, RunContext, settings
from derivo.native import Floats, Indices, Rng
from derivo_plugins.standard import binding


@attrs.frozen(kw_only=True)
class Lexicase:
    """Takes the cases in random order, and keeps only the best on each (La Cava et al. 2019)."""

    ranks_by: ClassVar[str] = "errors"

    sample: float = settings.probability(1.0, "The share of the cases used in each generation.")
    parsimony: bool = settings.flag(False, "Of those with the same errors, take a smallest tree.")
    drift: float = settings.number(
        0,
        "With parsimony, add up to so many nodes to each size at random, so that code can drift.",
        low=0,
    )

    @property
    def case_share(self) -> float:
        return self.sample

    def start(self, context: RunContext, rng: Rng) -> "_OnPopulation":
        """Where the problem can evaluate a sample alone, the errors are of that sample already."""
        is_sampled = self.sample < 1 and context.objective.samples
        return _OnPopulation(attrs.evolve(self, sample=1) if is_sampled else self, self.sample)

    def select(self, fitness: Floats, count: int, rng: Rng, sizes: Any = None) -> Indices:
        errors, cases = fitness, fitness.shape[1]
        if self.sample < 1:
            errors = errors[:, rng.choice(cases, max(1, round(self.sample * cases)), replace=False)]
        if np.count_nonzero(unknown := np.isnan(errors)):
            errors = np.where(unknown, np.inf, errors)
        errors, epsilons = self._bars(errors)
        errors = np.ascontiguousarray(errors, np.float64)

        def winners(kinds: Indices, copies: Indices) -> Indices:
            return binding.lexicase(errors.take(kinds, 0).T.copy(), epsilons, copies, count, rng)

        return _by_kinds(errors, winners, sizes, rng)

    def _bars(self, errors: Floats) -> tuple[Floats, Floats]:
        """The errors to filter on, and how far above the best each case lets one be."""
        return errors, np.zeros(errors.shape[1])


@attrs.frozen
class _OnPopulation:
    """Takes errors that are only passes and failures as the bits in which they are kept."""

    ranks_by: ClassVar[str] = "population"

    method: Lexicase
    case_share: float

    def select(self, fitness: Population, count: int, rng: Rng) -> Indices:
        columns, method = fitness.columns, self.method
        sizes: Any = fitness.derivations.choice_nodes if method.parsimony else None
        if method.parsimony and method.drift:
            sizes = sizes + method.drift * rng.random(len(sizes))
        in_bits = type(method) is Lexicase and method.sample == 1 and "failures" in columns
        if not (in_bits and (valid := fitness.derivations.valid.nonzero()[0]).size):
            return method.select(fitness.errors, count, rng, *(() if sizes is None else (sizes,)))

        failures, cases = columns["failures"], int(columns["cases"][0])
        if len(valid) < len(failures):
            failures, sizes = failures.take(valid, 0), None if sizes is None else sizes[valid]
        winners = partial(binding.lexicase_of_bits, failures, cases, count=count, rng=rng)
        return valid.take(_by_kinds(failures, winners, sizes, rng))


def _by_kinds(
    rows: NDArray[Any], winners: Callable[[Indices, Indices], Indices], sizes: Any, rng: Rng
) -> Indices:
    """Individuals with the same errors pass or fail together, so each kind is filtered once."""
    order, edges = binding.kinds_of(rows)
    starts, copies = edges[:-1], edges[1:] - edges[:-1]
    kinds = winners(order.take(starts), copies)
    if sizes is not None:
        smallest = np.minimum.reduceat(sizes := sizes.take(order), starts)
        is_smallest = sizes == smallest.repeat(copies)
        order, copies = order[is_smallest], np.add.reduceat(is_smallest, starts)
        starts = copies.cumsum() - copies
    return order.take(starts[kinds] + rng.integers(copies[kinds]))


@attrs.frozen(kw_only=True)
class EpsilonLexicase(Lexicase):
    """Lexicase for real errors: it keeps those near the best on each case (La Cava et al. 2019).

    By default it is the paper's semi-dynamic form: epsilon comes from the whole population, and the
    best from those that are left.
    """

    epsilon: float | None = settings.number(
        None, "Default: the median absolute deviation of each case's errors.", low=0
    )
    static: bool = settings.flag(False, "Measure from the best of the whole population.")

    def _bars(self, errors: Floats) -> tuple[Floats, Floats]:
        given = self.epsilon
        epsilons = _deviations(errors) if given is None else np.full(errors.shape[1], given)
        if not self.static:
            return errors, epsilons
        with np.errstate(over="ignore"):
            failed = errors > errors.min(axis=0) + epsilons
        return super()._bars(failed.astype(np.float64))


def _deviations(errors: Floats) -> Floats:
    """Each case's median absolute deviation, among the individuals whose errors are all finite."""
    by_case = errors.T.compress(np.isfinite(errors).all(axis=1), axis=1)
    if not by_case.size:
        return np.zeros(len(by_case))
    with np.errstate(over="ignore"):
        by_case -= _medians(by_case)[:, None]
        return _medians(np.abs(by_case, out=by_case))


def _medians(rows: Floats) -> Floats:
    """Sorts the rows, which NumPy does several times faster than `np.median` partitions them."""
    rows.sort(axis=1)
    size = rows.shape[1]
    medians: Floats = rows[:, (size - 1) // 2] / 2 + rows[:, size // 2] / 2
    return medians
