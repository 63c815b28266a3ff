"""A population of grammars, judged by the mutants that each makes of the run's programs."""

from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np

from derivo import (
    DERIVATION,
    Context,
    Derivations,
    Grammar,
    Population,
    Run,
    RunContext,
    settings,
)
from derivo.data import RowsJoiner, TreeNode
from derivo.native import Rng
from derivo.registry import resolve
from derivo_plugins.bias import save_grammar, save_setting
from derivo_plugins.metagrammar import productions, weights
from derivo_plugins.metagrammar.weights import Weights

MAX_LEARNT = 200  # productions
OPENNESS = 0.3
"""The chance that a node stays open where productions are inlined."""


@attrs.frozen(kw_only=True)
class MetaGrammar:
    """CFG-GP beside grammars that evolve their weights and productions, within one language."""

    genome: ClassVar[str] = DERIVATION
    changes_grammar: ClassVar[bool] = True

    grammars: int = settings.integer(6, "That compete.", low=2, high=100)
    period: int = settings.integer(3, "Generations of programs in one of grammars.", low=1)
    trials: float = settings.number(
        0.05, "Each grammar's mutants in a generation, as a share of the population.", low=0, high=1
    )
    save: Path | None = save_setting()

    def preset(self) -> dict[str, Any]:
        return {**resolve("method", "cfg-gp").preset(), "observers": [self]}

    def start(self, context: RunContext, rng: Rng) -> "Coevolution":
        return Coevolution(self, context, rng)


class Coevolution:
    """The run's trees stay in the user's productions, which take the latest winner's weights."""

    remembers = ("rivals", "successes", "shared", "twin")

    def __init__(self, method: MetaGrammar, context: RunContext, rng: Rng) -> None:
        self._method, self._context, self._rng = method, context, rng
        self._mutation = resolve("operator", {"name": "subtree-mutation", "probability": 1})
        self.shared = context.setup.grammar
        self.twin = self._first_twin = productions.numbered(self.shared)
        self._first = weights.shares_of(self.shared)
        self.rivals: list[Weights] = [self._first]
        self.successes = np.zeros(1, np.int64)

    @property
    def winner(self) -> Grammar:
        return weights.for_people(self.shared, self.rivals[0])

    def observe(self, run: Run) -> None:
        population = run.population
        if run.stopped_by is None and population is not None:
            if len(self.rivals) > 1:
                run.population = self._try_rivals(population)
            if self._context.generation % self._method.period == 0:
                self._breed_rivals(run)
        self._save(run, finished=False)

    def conclude(self, run: Run) -> None:
        self._save(run, finished=True)

    def _save(self, run: Run, finished: bool) -> None:
        if self._method.save is not None:
            save_grammar(run, self._method.save, finished, self.winner)

    def _rival_contexts(self, context: Context) -> list[Context]:
        grammars = (weights.weighted(self.twin, each) for each in self.rivals)
        return [Context(each, context.limits, context.representation) for each in grammars]

    def _try_rivals(self, population: Population) -> Population:
        """All mutate the same parents. A mutant that beats its parent replaces one of the worst."""
        context, mutants = self._context, RowsJoiner()
        parents = context.select(population, max(round(self._method.trials * len(population)), 1))
        trees = Derivations(self._first_twin, parents.derivations).under(self.twin, context.limits)
        for rival in context.cached(self._rival_contexts):
            made = self._mutation.apply(trees, rival, self._rng)
            mutants.add(productions.spelt_out(made, context.grammar, context.limits))
        scored = context.score(mutants.finish())
        better = scored.costs.reshape(len(self.rivals), -1) < parents.costs
        self.successes = self.successes + better.sum(axis=1)
        winners = np.flatnonzero(better)[: len(population) // 2]
        worst = population.costs.argsort(kind="stable")[::-1][: len(winners)]
        return population.replace(worst, scored.take(winners))

    def _breed_rivals(self, run: Run) -> None:
        """The better half stay, and the rest are their children. A tie goes to the newer."""
        assert run.population is not None
        order = self.successes.argsort(kind="stable")[::-1][: self._method.grammars // 2]
        kept = [self.rivals[at] for at in order]
        teachers = self._context.select(run.population, self._method.grammars - len(kept))
        children = [
            self._child(kept[at % len(kept)], productions.choices_of(teachers.derivations, at))
            for at in range(len(teachers))
        ]
        self.rivals = kept + [weights.floored(each, self._first) for each in children]
        self.successes = np.zeros(len(self.rivals), np.int64)
        run.change_grammar(weights.weighted(self._context.setup.grammar, kept[0]))

    def _child(self, parent: Weights, tree: list[TreeNode]) -> Weights:
        rng, rules = self._rng, self.shared.rules
        learnt = sum(len(rules[name].productions) - len(own) for name, own in self._first.items())
        places = [
            place
            for place, (node, following) in enumerate(pairwise(tree))
            if node.rule in parent and following.depth > node.depth
        ]
        if (change := rng.integers(4)) == 0:
            return weights.shaken(parent, rng)
        if change == 1 or not places or learnt >= MAX_LEARNT:
            return weights.moved_towards(parent, tree)
        subtree = tree[rng.choice(places) :]
        left_open = (rng.random(len(subtree)) < (0 if change == 2 else OPENNESS)).tolist()
        return weights.favouring(parent, str(subtree[0].rule), self._share(subtree, left_open))

    def _share(self, subtree: list[TreeNode], left_open: list[bool]) -> int:
        """The place of a fragment within its rule, where it is added if it is new."""
        name = str(subtree[0].rule)
        text, numbers = (
            productions.fragment(each, subtree, left_open) for each in (self.shared, self.twin)
        )
        if (place := productions.place_of(text, self.shared, name)) is not None:
            return place
        self.shared = productions.extended(self.shared, name, text)
        self.twin = productions.extended(self.twin, name, numbers)
        return len(self.shared.rules[name].productions) - 1


def learnt_grammar(run: Run) -> Grammar:
    """The winning grammar so far of a run of meta-grammar."""
    return next(each.winner for each in run.context.started if isinstance(each, Coevolution))
