"""Lexicase selection that keeps programs small."""

from typing import ClassVar

import attrs
import numpy as np

from derivo import Population, settings
from derivo.native import Indices, Rng
from derivo.protocols import Selection
from derivo.registry import resolve

_LARGEST_KEYED = 1e6


@attrs.frozen(kw_only=True)
class LeanLexicase:
    """Lexicase in which, of programs with the same errors, only a small one takes part.

    Small programs run faster and generalise better.
    """

    ranks_by: ClassVar[str] = "population"
    needs: ClassVar[tuple[str, ...]] = ("errors",)

    sample: float = settings.probability(
        1.0, "The share of the cases in each generation, if the problem can score a sample."
    )
    blur: float = settings.number(
        12, "Up to so many nodes are added to each size at random, so that code can drift.", low=0
    )

    @property
    def case_share(self) -> float:
        return self.sample

    def select(self, fitness: Population, count: int, rng: Rng) -> Indices:
        errors = fitness.errors
        sizes = fitness.derivations.choice_nodes + self.blur * rng.random(len(errors))
        keys = (np.minimum(errors, _LARGEST_KEYED) * rng.random(errors.shape[1])).sum(axis=1)
        order = np.lexsort((sizes, keys))
        leanest: Indices = order[np.append(True, keys[order[1:]] != keys[order[:-1]])]
        lexicase: Selection = resolve("selection", "lexicase")
        return leanest.take(lexicase.select(errors[leanest], count, rng))
