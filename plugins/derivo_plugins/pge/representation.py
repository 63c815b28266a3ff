"""Genomes of real numbers, read through probabilities that the run learns."""

from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from derivo import Context, Grammar, Limits, Run, settings
from derivo.protocols import Search, declared
from derivo_plugins.ge import GrammaticalEvolution
from derivo_plugins.pge.binding import CODON_BITS, ProbabilisticMapper

STATE = "pge"


@attrs.frozen(kw_only=True)
class Pge(GrammaticalEvolution):
    """GE by probabilities that move towards the best individual's choices (Megane et al. 2021).

    They start from the grammar's weights. After each generation they learn, by turns, from the
    best individual of the run and the best of the latest offspring.
    """

    needs: ClassVar[tuple[str, ...]] = ("offspring",)

    codon_bits: int = attrs.field(default=CODON_BITS, init=False)
    eager: bool = attrs.field(default=False, init=False)
    learning_rate: float = settings.probability(0.01, "How far each generation moves them.")

    def mapper_for(self, grammar: Grammar, limits: Limits) -> ProbabilisticMapper:
        max_length = self.max_length_for(limits.nodes)
        return ProbabilisticMapper(grammar, limits, self.wraps, max_length)

    def mapper(self, context: Context) -> ProbabilisticMapper:
        mapper = super().mapper(context)
        assert isinstance(mapper, ProbabilisticMapper)
        learnt = context.state.get(STATE, mapper.probabilities)
        # A grammar that has gained productions starts again from its weights.
        if learnt is not mapper.probabilities and len(learnt) == len(mapper.probabilities):
            mapper.use(learnt)
        return mapper

    def observe(self, run: Run) -> None:
        _map_survivors_again(run)
        if (teacher := _teacher(run)) is not None:
            mapper = self.mapper(run.context)
            mapper.use(mapper.learnt_from(teacher, self.learning_rate))
            run.context.state[STATE] = mapper.probabilities


def _map_survivors_again(run: Run) -> None:
    """Parents that survived were mapped under older probabilities than their offspring."""
    population, context = run.population, run.context
    assert population is not None
    elders = declared(run.search, Search).elders
    elders = np.arange(len(population)) if elders is None else elders
    trees = context.decode(population.genomes.take(elders))
    stale = elders[trees.differences(population.derivations.take(elders))]
    if stale.size and run.stopped_by is None:
        old = population.take(stale)
        remapped = attrs.evolve(old, derivations=context.decode(old.genomes))
        run.population = population.replace(stale, context.score(remapped))


def _teacher(run: Run) -> NDArray[Any] | None:
    """The derivation to learn from."""
    # The run's best may be numbered by a grammar that has since been changed.
    is_the_bests_turn = run.context.generation % 2 == 0 and run.context.grammar is run.setup.grammar
    if is_the_bests_turn or (brood := run.offspring) is None:
        return None if run.best is None else run.best.derivation
    return brood.derivations[int(brood.costs.argmin())]


def probabilities(run: Run) -> dict[str, list[float]]:
    """What a run of PGE has learnt so far, as `Grammar.with_weights` takes it."""
    representation: Any = run.context.representation
    mapper: ProbabilisticMapper = representation.mapper(run.context)
    shares = np.split(
        mapper.probabilities, mapper.grammar.tables.firsts[1 : len(mapper.grammar.rules)]
    )
    return {name: each.tolist() for name, each in zip(mapper.grammar.rules, shares, strict=True)}
