"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002), for several objectives."""

from typing import Any, ClassVar

import attrs
import numpy as np

from derivo import Individual, Population, settings
from derivo.native import Floats, Indices, Rng
from derivo.registry import Spec
from derivo_plugins.standard import binding

_PARSIMONY = "Also minimise the choice nodes. Default: if the problem has only one objective."


@attrs.frozen(kw_only=True)
class _Crowded:
    ranks_by: ClassVar[str] = "population"

    parsimony: bool | None = settings.flag(None, _PARSIMONY)
    demote_copies: bool = settings.flag(
        True,
        "Put each repeat of the same objectives a front further back. The paper does not, and "
        "then copies of the smallest programs crowd out the rest.",
    )

    def _ranked(self, objectives: Floats) -> tuple[Indices, Floats]:
        """Each individual's front and crowding distance."""
        fronts = binding.fronts(objectives, self.demote_copies)
        return fronts, binding.crowding(objectives, fronts)


def _objectives(population: Population, parsimony: bool | None) -> Floats:
    """One that is not finite spoils all, or invalid individuals would pass for the smallest."""
    objectives = population.scores
    if parsimony or (parsimony is None and len(population.signs) == 1):
        objectives = np.concatenate((objectives, population.derivations.choice_nodes[:, None]), 1)
    if not np.count_nonzero(np.isinf(population.scores)):
        return objectives
    return np.where(np.isfinite(objectives).all(axis=1, keepdims=True), objectives, np.inf)


@attrs.frozen(kw_only=True)
class CrowdedTournament(_Crowded):
    """The better front wins, and within a front the less crowded (Deb et al. 2002)."""

    size: int = settings.integer(2, "Individuals in each tournament.", low=1, high=1000)

    def select(self, fitness: Population, count: int, rng: Rng) -> Indices:
        fronts, distances = self._ranked(_objectives(fitness, self.parsimony))
        return binding.tournament(self.size).select(fronts + 0.5 / (1 + distances), count, rng)


@attrs.frozen(kw_only=True)
class CrowdedSurvival(_Crowded):
    """Keeps the best fronts of parents and offspring, and the least crowded of the last one."""

    def brood(self, population: int) -> int:
        return population

    def survivors(self, parents: Population, offspring: Population, rng: Rng) -> Indices:
        both = np.concatenate([_objectives(each, self.parsimony) for each in (parents, offspring)])
        fronts, distances = self._ranked(both)
        return np.lexsort((-distances, fronts))[: len(parents)]


@attrs.frozen(kw_only=True)
class Nsga2:
    """Another method under NSGA-II. A problem with one objective gets size as its second."""

    base: Spec = settings.anything("cfg-gp", "The method that gives the genomes and operators.")
    parsimony: bool | None = settings.flag(None, _PARSIMONY)

    def preset(self) -> dict[str, Any]:
        return {
            "method": self.base,
            "elite": None,
            "selection": CrowdedTournament(parsimony=self.parsimony),
            "replacement": CrowdedSurvival(parsimony=self.parsimony),
        }


def pareto_front(population: Population, parsimony: bool | None = None) -> list[Individual]:
    """One individual for each point that no other dominates, best first objective first."""
    objectives = _objectives(population, parsimony)
    members = np.flatnonzero((binding.fronts(objectives, True) == 0) & (objectives[:, 0] < np.inf))
    return [population[index] for index in members[objectives[members, 0].argsort()].tolist()]
