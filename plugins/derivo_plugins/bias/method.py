"""The method, and its two parts, which also suit other representations."""

from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np

from derivo import DERIVATION, Grammar, Rows, Run, RunContext, settings
from derivo.native import Rng
from derivo_plugins.bias import learning
from derivo_plugins.bias.saving import save_grammar, save_setting


@attrs.frozen(kw_only=True)
class BiasLearning:
    """CFG-GP whose grammar gains productions and weights from the best trees (Whigham 1995)."""

    save: Path | None = save_setting()

    def preset(self) -> dict[str, Any]:
        return {
            "representation": "cfg-gp",
            "initialiser": "ramped-half-and-half",
            "operators": [
                "subtree-crossover",
                {"name": "subtree-mutation", "probability": 0.5},
                "random-replacement",
            ],
            "selection": "tournament",
            "replacement": "generational",
            "observers": [LearnBias(save=self.save)],
        }


@attrs.frozen(kw_only=True)
class LearnBias:
    """After each generation, rewards the production of a deepest part of the best tree."""

    genome: ClassVar[str] = DERIVATION
    changes_grammar: ClassVar[bool] = True

    save: Path | None = save_setting()

    def observe(self, run: Run) -> None:
        assert run.population is not None
        grammar, best = run.context.grammar, learning.fittest(run.population, run.rng)
        if best is not None:
            tree = list(run.population.derivations.nodes(best))
            name, text = learning.lesson(grammar, tree, run.rng)
            learnt = learning.reinforced(grammar, name, text)
            if len(grammar.rules[name].productions) > 1 or _still_fit(run, learnt):
                run.change_grammar(learnt)
        if self.save is not None:
            save_grammar(run, self.save)

    def conclude(self, run: Run) -> None:
        if self.save is not None:
            save_grammar(run, self.save, finished=True)


def _still_fit(run: Run, learnt: Grammar) -> bool:
    """A rule's second production makes choice nodes of its nodes, which may pass max_nodes."""
    assert run.population is not None
    trees = run.population.derivations
    trees = trees.take(np.flatnonzero(trees.valid))
    return bool(trees.under(learnt, run.context.limits).valid.all())


@attrs.frozen
class RandomReplacement:
    """Replaces offspring with new individuals from the run's initialiser (Whigham 1995)."""

    probability: float = settings.probability(0.1, "The share of the offspring to replace.")

    def apply(self, genomes: Rows, context: RunContext, rng: Rng) -> Rows:
        # Rounding at random keeps the share right in small broods.
        count = min(int(self.probability * len(genomes) + rng.random()), len(genomes))
        if not count:
            return genomes
        places = np.sort(rng.permutation(len(genomes))[:count])
        return genomes.replace(places, context.initialise(count))
