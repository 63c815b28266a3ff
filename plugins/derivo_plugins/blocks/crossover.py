"""The operator, and its calls to this plugin's kernels."""

from typing import Any, ClassVar, cast

import attrs
import numpy as np

from derivo import Context, Rows, SettingError, native, settings
from derivo.native import Floats, Pointer, Rng
from derivo_plugins.blocks._kernels import ffi, lib
from derivo_plugins.ge import GrammaticalEvolution

MERITS = "block-crossover.merits"


@attrs.frozen(kw_only=True)
class BlockCrossover:
    """Cuts two genomes where both expand the same nonterminal, so that what moves keeps its
    meaning. A block is the run of codons that derives a subtree.
    """

    genome: ClassVar[str] = "codons"
    pairs: ClassVar[bool] = True

    probability: float = settings.probability(0.9, "Of crossing each pair.")
    moves: str = settings.choice(
        "block", "A block alone, or with the rest of its genome.", ("block", "tail")
    )
    weighted: bool = settings.flag(True, "Prefer blocks that have been in the fitter parents.")

    def check(self, context: Context) -> None:
        representation: Any = context.representation
        if type(representation) is not GrammaticalEvolution or representation.mapper(context).eager:
            raise SettingError("each choice must take the next codon. Use 'ge', with eager=false.")

    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Rows:
        crossing, parents = context.cached(self._crossing), context.parents
        if self.weighted and parents is not None:
            if MERITS not in context.state:
                context.state[MERITS] = np.zeros(lib.DV_MERITS)
            crossing.merits = native.doubles(context.state[MERITS])
            standings = native.doubles(_standings(parents.costs))
            native.check(lib.dv_weigh_blocks(crossing, parents.derivations.pointer, standings))
        out, trees, seed = genomes.blank_like(), context.decode(genomes), native.seed_from(rng)
        native.check(
            lib.dv_cross_blocks(out.pointer, crossing, genomes.pointer, trees.pointer, seed)
        )
        return out

    def _crossing(self, context: Context) -> Pointer:
        longest = cast(GrammaticalEvolution, context.representation).mapper(context).max_length
        fields = (context.grammar.tables.pointer, self.probability, self.moves == "tail", longest)
        return ffi.new("dv_block_crossing *", fields)


def _standings(costs: Floats) -> Floats:
    """The share of the parents that each beats, less the share that beat it."""
    ranked = np.sort(costs)
    ahead, level = ranked.searchsorted(costs), ranked.searchsorted(costs, "right")
    return np.asarray(1 - (ahead + level) / len(costs))
