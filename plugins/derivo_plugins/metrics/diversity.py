"""The share of a population's valid individuals that differ: 1 if no two are alike."""

import math
from collections.abc import Hashable, Iterable

import attrs
import numpy as np

from derivo import Population, Run
from derivo.native import Indices


class _Diversity:
    def traits(self, population: Population, valid: Indices) -> Iterable[Hashable]:
        raise NotImplementedError

    def measure(self, run: Run) -> float:
        population = run.population
        assert population is not None
        valid = np.flatnonzero(population.derivations.valid)
        return len(set(self.traits(population, valid))) / len(valid) if len(valid) else math.nan


@attrs.frozen
class PhenotypeDiversity(_Diversity):
    """Distinct phenotypes, as a share of the valid individuals."""

    def traits(self, population: Population, valid: Indices) -> Iterable[Hashable]:
        return population.derivations.phenotypes(valid)


@attrs.frozen
class TreeDiversity(_Diversity):
    """Distinct derivation trees, as a share of the valid individuals."""

    def traits(self, population: Population, valid: Indices) -> Iterable[Hashable]:
        trees = population.derivations
        content, ends = trees.values.tobytes(), trees.offsets * trees.width
        return map(content.__getitem__, map(slice, ends[valid].tolist(), ends[valid + 1].tolist()))


@attrs.frozen
class FitnessDiversity(_Diversity):
    """Distinct values of fitness, or of all the objectives, as a share of the valid individuals."""

    def traits(self, population: Population, valid: Indices) -> Iterable[Hashable]:
        return zip(*population.scores[valid].T.tolist(), strict=True)
