"""The baseline that every method must beat."""

from typing import Any

import attrs
import numpy as np

from derivo import Rows, RunContext, settings
from derivo.native import Rng


@attrs.frozen(kw_only=True)
class Resample:
    """Replaces individuals by new ones from the run's initialiser."""

    probability: float = settings.probability(0.05, "Of replacing each individual.")

    def apply(self, genomes: Rows, context: RunContext, rng: Rng) -> Rows:
        chosen = np.flatnonzero(rng.random(len(genomes)) < self.probability)
        if not chosen.size:
            return genomes
        # A ramp starts from its lowest trees, so a few alone would always be the smallest.
        fresh = context.initialise(len(genomes))
        return genomes.replace(chosen, fresh.take(chosen))


@attrs.frozen
class RandomSearch:
    """Every generation is drawn afresh from the initialiser."""

    def preset(self) -> dict[str, Any]:
        return {
            "representation": "cfg-gp",
            "initialiser": "ramped-half-and-half",
            "operators": [Resample(probability=1)],
            "selection": {"name": "tournament", "size": 1},
            "replacement": "generational",
        }
