"""A population of grammars, judged by the mutants that each makes of the run's programs."""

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
    SettingError,
    settings,
)
from derivo.data import RowsJoiner
from derivo.native import Rng
from derivo.registry import resolve
from derivo_plugins.bias import save_grammar, save_setting
from derivo_plugins.metagrammar import variation
from derivo_plugins.metagrammar.variation import Weights

MAX_LEARNT = 200  # productions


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

    def check(self, context: Context) -> None:
        if context.representation.genome != DERIVATION:
            raise SettingError("genomes must be trees. Use the representation 'cfg-gp'.")

    def start(self, context: RunContext, rng: Rng) -> "Coevolution":
        return Coevolution(self, context, rng)


class Coevolution:
    """The run's own grammar is always the latest winner."""

    remembers = ("rivals", "successes")

    def __init__(self, method: MetaGrammar, context: RunContext, rng: Rng) -> None:
        self._method, self._context, self._rng = method, context, rng
        self._first = variation.shares_of(context.setup.grammar)
        self._mutation = resolve("operator", {"name": "subtree-mutation", "probability": 1})
        self.rivals: list[Weights] = [self._first]
        self.successes = np.zeros(1, np.int64)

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
            save_grammar(run, self._method.save, finished, learnt_grammar(run))

    def _rival_contexts(self, context: Context) -> list[Context]:
        grammars = (variation.weighted(context.grammar, each) for each in self.rivals)
        return [Context(each, context.limits, context.representation) for each in grammars]

    def _try_rivals(self, population: Population) -> Population:
        """All mutate the same parents. A mutant that beats its parent replaces one of the worst."""
        context, mutants = self._context, RowsJoiner()
        parents = context.select(population, max(round(self._method.trials * len(population)), 1))
        for rival in context.cached(self._rival_contexts):
            made = self._mutation.apply(rival.derivations(parents.derivations), rival, self._rng)
            mutants.add(Derivations(context.grammar, made, context.limits))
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
        kept, shared = [self.rivals[at] for at in order], self._context.grammar
        teachers = self._context.select(run.population, self._method.grammars - len(kept))
        children = []
        for at in range(len(teachers)):
            shared, child = self._child(shared, kept[at % len(kept)], teachers.derivations, at)
            children.append(variation.floored(child, self._first))
        self.rivals, self.successes = kept + children, np.zeros(self._method.grammars, np.int64)
        run.change_grammar(variation.weighted(shared, kept[0]))

    def _child(
        self, shared: Grammar, parent: Weights, teachers: Derivations, index: int
    ) -> tuple[Grammar, Weights]:
        rng, tree = self._rng, list(teachers.nodes(index))
        change, places = rng.integers(4), list(variation.branchings(tree, parent))
        learnt = sum(len(shared.rules[n].productions) - len(own) for n, own in self._first.items())
        if change == 0:
            return shared, variation.shaken(parent, rng)
        if change == 1 or not places or learnt >= MAX_LEARNT:
            return shared, variation.moved_towards(parent, tree)
        place, openness = rng.choice(places), 0 if change == 2 else 0.3
        symbols = variation.fragment(shared, tree, place, openness, rng)
        return variation.with_production(shared, parent, str(tree[place].rule), symbols)


def learnt_grammar(run: Run) -> Grammar:
    """The winner so far, without the productions that only its rivals have."""
    return variation.without_absent(run.context.grammar, run.setup.grammar)
