"""Checked calls to this plugin's kernels."""

from derivo import Derivations, Grammar, Limits, Rows
from derivo.native import Kernel, Rng, check, seed_from
from derivo_plugins.ge import Mapper
from derivo_plugins.pige._kernels import ffi, lib

PAIR_BITS = 32


class PairMapper(Mapper):
    """Maps codons that are pairs. GE's operators treat a pair as one codon, so no cut splits it."""

    def __init__(
        self,
        grammar: Grammar,
        limits: Limits,
        rule_bits: int,
        wraps: int,
        max_length: int,
        shuffled: bool,
    ) -> None:
        super().__init__(grammar, limits, rule_bits, wraps, max_length)
        self.codon_bits, self.width = PAIR_BITS, PAIR_BITS // 8
        self._pairs = ffi.new(
            "dv_pair_mapper *",
            (grammar.tables.pointer, limits.struct, rule_bits, wraps, max_length, shuffled),
        )
        self.decoder = Kernel(ffi.addressof(lib, "dv_map_pairs"), self._pairs, grammar)

    def complete_genomes(self) -> None:
        super().complete_genomes()
        self._pairs.endings = self._endings

    def unmap(self, derivations: Derivations, tail: float, rng: Rng) -> Rows:
        out, trees = Rows.blank(self.width), self.pointer_of(derivations)
        check(lib.dv_unmap_pairs(out.pointer, self._pairs, trees, tail, seed_from(rng)))
        return out
