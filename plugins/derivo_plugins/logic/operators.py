"""Wong and Leung's (2000) operators, whose children always satisfy the grammar."""

from typing import ClassVar

import attrs

from derivo import Context, Derivations, Rows, settings
from derivo.native import Rng
from derivo_plugins.cfggp import headroom_setting, headroom_under
from derivo_plugins.logic.binding import LOGIC
from derivo_plugins.logic.grammar import logic_grammar_of


@attrs.frozen(kw_only=True)
class LogicCrossover:
    """Gives each of two parents a subtree of the other, trying pairs of subtrees until one fits."""

    genome: ClassVar[str] = LOGIC

    pairs: ClassVar[bool] = True

    probability: float = settings.probability(0.9, "Of crossing each pair.")

    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Derivations:
        parents = context.derivations(genomes)
        return logic_grammar_of(context).kernels.cross(
            parents, self.probability, context.limits, rng
        )


@attrs.frozen(kw_only=True)
class LogicMutation:
    """Regrows a subtree and runs its goals, so that it unifies with the rest of the tree."""

    genome: ClassVar[str] = LOGIC

    probability: float = settings.probability(0.1, "Of mutating each individual.")
    headroom: int | None = headroom_setting()

    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Derivations:
        parents, limits = context.derivations(genomes), context.limits
        headroom = headroom_under(limits, self.headroom)
        return logic_grammar_of(context).kernels.mutate(
            parents, self.probability, headroom, limits, rng
        )
