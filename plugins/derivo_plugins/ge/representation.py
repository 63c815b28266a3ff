"""Genomes of codons."""

from functools import lru_cache
from typing import Any, ClassVar, cast

import attrs
import numpy as np

from derivo import Context, Derivations, Grammar, Limits, Rows, SettingError, settings
from derivo.grammar import analysis
from derivo.native import Kernel, Rng
from derivo_plugins.ge.binding import Mapper

CODONS = "codons"
MAX_LENGTH = 1_000_000
TRIAL_TREES, TRIAL_NODES = 200, 10_000
TOLERABLE_LOSS = 2 / 3  # with fewer invalid children, completion mostly adds bloat


def mapper_of(context: Context) -> Mapper:
    return cast(GrammaticalEvolution, context.representation).mapper(context)


def _new_mapper(context: Context) -> Mapper:
    representation = cast(GrammaticalEvolution, context.representation)
    mapper, complete = (
        representation.mapper_for(context.grammar, context.limits),
        representation.complete,
    )
    if complete is None:
        complete = not representation.wraps and lost_to_crossover(context.grammar) > TOLERABLE_LOSS
    if complete:
        mapper.complete_genomes()
    return mapper


@lru_cache(maxsize=8)  # every run asks again
def lost_to_crossover(grammar: Grammar) -> float:
    """The share of children that run out of codons, in a trial on random trees."""
    rng, height = np.random.default_rng(0), max(grammar.min_heights.values()) + 4
    trees = Derivations.random(grammar, TRIAL_TREES, Limits(height, TRIAL_NODES), rng)
    # The smallest trees come up again and again, but a first population has each only once.
    larger = np.flatnonzero(trees.lengths > grammar.min_choice_nodes)
    if not larger.size:
        return 0.0 if trees.valid.all() else 1.0
    mapper = Mapper(grammar, Limits(None, 2 * TRIAL_NODES), 32, 0, MAX_LENGTH)
    parents = mapper.unmap(trees.take(larger), 0.5, rng)
    children = mapper.crossover(1, False, True, 2).vary(parents, rng)
    return 1 - float(mapper.map(children).valid.mean())


@attrs.frozen(kw_only=True)
class GrammaticalEvolution:
    """Codons choose productions in leftmost order, by remainder (O'Neill and Ryan 2003).

    A rule with unequal weights divides the codon's range among its productions in proportion.
    """

    genome: ClassVar[str] = CODONS

    codon_bits: int | None = settings.integer(
        None,
        "Default: 8 (16 with weights), or 16 or 32 if that would bias a choice by over 1%.",
        low=1,
        high=32,
    )
    wraps: int = settings.integer(0, "Times that the genome may be read again.", high=1_000_000)
    complete: bool | None = settings.flag(
        None,
        "Finish a genome that runs out or passes a limit by the lowest trees, rather than call it "
        "invalid. Default: without wraps, where crossover would spoil two children in three.",
        formerly=False,
    )
    eager: bool | None = settings.flag(
        None, "A rule with one production uses a codon too. Default: only in the ponyge2 dialect."
    )
    max_length: int | None = settings.integer(
        None,
        "Codons in a valid genome. Default: ten times what max_nodes can use.",
        low=1,
        high=MAX_LENGTH,
    )
    tail: float = settings.number(
        0.5, "Unused codons that follow an encoded tree, for each used one.", low=0, high=100
    )

    def preset(self) -> dict[str, Any]:
        return {
            "representation": self,
            "initialiser": "ramped-half-and-half",
            "operators": [
                {"name": "one-point-crossover", "within_used": True, "max_tail": 2},
                "codon-mutation",
            ],
            "selection": "tournament",
            "replacement": "generational",
        }

    def mapper(self, context: Context) -> Mapper:
        return context.cached(_new_mapper)

    def mapper_for(self, grammar: Grammar, limits: Limits) -> Mapper:
        eager = grammar.eager if self.eager is None else self.eager
        idle = (limits.nodes + 1) * grammar.tables.most_folded if eager else 0
        max_length = self.max_length_for(limits.nodes + idle)
        return Mapper(grammar, limits, self.codon_bits, self.wraps, max_length, eager)

    def max_length_for(self, most_used: int) -> int:
        """Given the codons that the largest valid tree may use."""
        return self.max_length or min(10 * most_used, MAX_LENGTH)

    def check(self, context: Context) -> None:
        mapper, grammar = self.mapper(context), context.grammar
        needed = grammar.min_choice_nodes
        if mapper.eager:
            needed = analysis.min_choice_nodes(grammar.rules, eager=True)[grammar.start]
        if mapper.max_length * (self.wraps + 1) < needed:
            raise SettingError(
                f"max_length is {mapper.max_length}, but the smallest tree takes {needed} codons."
            )

    def decode(self, genomes: Rows, context: Context) -> Derivations:
        return self.mapper(context).map(genomes)

    def kernel(self, context: Context) -> Kernel:
        return self.mapper(context).decoder

    def encode(self, derivations: Derivations, context: Context, rng: Rng) -> Rows:
        """Each codon is drawn from all those that make its choice."""
        return self.mapper(context).unmap(derivations, self.tail, rng)
