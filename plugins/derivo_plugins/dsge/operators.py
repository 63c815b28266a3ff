"""Variation of the lists. Where a list runs out, or a gene would pass the run's max_height, a new
gene is drawn. A child with too many nodes gives way to its parent."""

from typing import ClassVar

import attrs

from derivo import Context, Rows, settings
from derivo.native import Kernel, Rng
from derivo_plugins.dsge.representation import GENES, checked_genes, mapper_of


@attrs.frozen(kw_only=True)
class GeneCrossover:
    """Swaps each nonterminal's whole list with even chance."""

    genome: ClassVar[str] = GENES
    pairs: ClassVar[bool] = True

    probability: float = settings.probability(0.9, "Of crossing each pair.")

    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Rows:
        with checked_genes(context):
            return context.cached(self.kernel).vary(genomes, rng)

    def kernel(self, context: Context) -> Kernel:
        return mapper_of(context).crossover(self.probability)


@attrs.frozen(kw_only=True)
class GeneMutation:
    """Changes genes that the mapping reads to another production, drawn by weight."""

    genome: ClassVar[str] = GENES

    rate: float = settings.probability(0.05, "Of changing each gene that is read.")
    probability: float = settings.probability(1.0, "Of exposing each individual to that.")

    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Rows:
        with checked_genes(context):
            return context.cached(self.kernel).vary(genomes, rng)

    def kernel(self, context: Context) -> Kernel:
        return mapper_of(context).mutation(self.probability, self.rate)
