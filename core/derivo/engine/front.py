"""The best trade-offs between several objectives."""

import numpy as np

from derivo.data import Individual, Population


def front_of(population: Population | None, best: Individual | None) -> list[Individual]:
    """One individual for each point that no other dominates, best first objective first.

    The run's `best` takes part, as the population may have lost it. One objective has no front.
    """
    if population is None or best is None or len(population.signs) == 1:
        return []
    import moocore

    costs = np.vstack((population.scores, np.multiply(best.objectives, population.signs)))
    finite = np.flatnonzero(np.isfinite(costs).all(axis=1))
    _, firsts = np.unique(costs[finite], axis=0, return_index=True)
    distinct = finite[firsts]
    members = distinct[moocore.is_nondominated(costs[distinct])] if len(distinct) else distinct
    return [population[index] if index < len(population) else best for index in members.tolist()]
