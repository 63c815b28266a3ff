"""Operators written for one individual at a time, in plain Python."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.typing import ArrayLike

from derivo import settings
from derivo.data.derivations import Derivations
from derivo.data.rows import Rows
from derivo.errors import PluginError
from derivo.native import Indices, Rng
from derivo.protocols import Context


def vary_each(
    genomes: Rows,
    vary: Callable[..., Sequence[ArrayLike]],
    parents: int,
    probability: float,
    rng: Rng,
) -> Rows:
    """Call `vary` on copies of each chosen group of parents. It returns as many children."""
    chosen = rng.random(len(genomes) // parents) < probability
    if isinstance(genomes, Derivations):
        chosen &= genomes.valid[: len(chosen) * parents].reshape(-1, parents).all(axis=1)
    if not np.count_nonzero(chosen):
        return genomes
    values, offsets = genomes.values.astype(np.int64), genomes.offsets.tolist()
    rows: list[Any] = list(map(values.__getitem__, map(slice, offsets, offsets[1:])))
    for first in (chosen.nonzero()[0] * parents).tolist():
        children = vary(*rows[first : first + parents])
        if not isinstance(children, Sequence) or len(children) != parents:
            raise PluginError(f"it must return {parents} children")
        rows[first : first + parents] = children
    return Rows.of(rows, genomes.width)


@attrs.frozen
class Mutation:
    """Makes an operator of `function(genome, rng) -> genome`. A genome is an array of integers."""

    function: Callable[[Indices, Rng], ArrayLike]
    probability: float = settings.probability(1.0, "Of mutating each individual.")

    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Rows:
        return vary_each(genomes, lambda one: [self.function(one, rng)], 1, self.probability, rng)


@attrs.frozen
class Crossover:
    """Makes an operator of `function(mother, father, rng) -> (child, child)`."""

    pairs: ClassVar[bool] = True

    function: Callable[[Indices, Indices, Rng], Sequence[ArrayLike]]
    probability: float = settings.probability(1.0, "Of crossing each pair.")

    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Rows:
        return vary_each(
            genomes, lambda *pair: self.function(pair[0], pair[1], rng), 2, self.probability, rng
        )
