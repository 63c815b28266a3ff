"""A mutation that builds on a program where subtree mutation would replace it."""

from typing import ClassVar

import attrs

from derivo import DERIVATION, Context, Derivations, Rows, settings
from derivo.native import Kernel, Rng
from derivo_plugins.synthesis._kernels import ffi, lib


@attrs.frozen(kw_only=True)
class EditMutation:
    """Wraps a subtree in a new one, gives it another root, hoists a part of it, or regrows it."""

    genome: ClassVar[str] = DERIVATION

    probability: float = settings.probability(0.9, "Of mutating each individual.")
    headroom: int = settings.integer(
        3, "How much higher than its nonterminal's lowest tree a new one may be.", high=1000
    )

    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Derivations:
        return context.cached(self.kernel).vary(context.derivations(genomes), rng)

    def kernel(self, context: Context) -> Kernel:
        tables = context.grammar.tables
        fields = tables.pointer, context.limits.struct, self.probability, self.headroom
        return Kernel(ffi.addressof(lib, "dv_edit_trees"), ffi.new("dv_editing *", fields), tables)
