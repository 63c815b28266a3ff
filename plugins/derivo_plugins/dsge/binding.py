"""Checked calls to this plugin's kernels."""

from derivo import Grammar, Limits
from derivo.native import Kernel
from derivo_plugins.dsge._kernels import ffi, lib


class GeneMapper:
    """Reads and varies the genomes of one grammar. Each refuses a gene that is no production."""

    def __init__(self, grammar: Grammar, limits: Limits, height: int) -> None:
        self._tables = tables = grammar.tables
        ample = max(grammar.min_heights.values()) + 1
        self._pointer = ffi.new(
            "dv_gene_mapper *", (tables.pointer, limits.struct, len(tables.counts), height, ample)
        )
        self.decoder = Kernel(ffi.addressof(lib, "dv_map_genes"), self._pointer, tables)

    def crossover(self, probability: float) -> Kernel:
        return self._operator("dv_cross_genes", probability, 0)

    def mutation(self, probability: float, rate: float) -> Kernel:
        return self._operator("dv_mutate_genes", probability, rate)

    def _operator(self, name: str, probability: float, rate: float) -> Kernel:
        settings = ffi.new("dv_gene_variation *", (self._pointer, probability, rate))
        return Kernel(ffi.addressof(lib, name), settings, self, width=self._tables.width)
