"""How much of a genome the mapping reads."""

import math

import attrs

from derivo import Derivations, Run
from derivo_plugins.ge import GrammaticalEvolution


@attrs.frozen
class UsedCodons:
    """The mean number of codons read for a valid individual, those of every wrap included.
    Where genomes are not codons it is empty, so one experiment can hold setups of both kinds.
    """

    def measure(self, run: Run) -> float:
        context, population = run.context, run.population
        assert population is not None
        trees: Derivations = population.derivations
        if not isinstance(context.representation, GrammaticalEvolution) or not trees.valid.any():
            return math.nan
        return float(context.representation.mapper(context).used_codons(trees)[trees.valid].mean())
