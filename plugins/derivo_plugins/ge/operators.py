"""Initialisation and variation that know nothing of the grammar."""

import math
from typing import ClassVar

import attrs

from derivo import Context, Rows, SettingError, settings
from derivo.native import Kernel, Rng
from derivo_plugins.ge.representation import CODONS, MAX_LENGTH, mapper_of


@attrs.frozen(kw_only=True)
class RandomCodons:
    """Genomes of random codons, of one length or of lengths drawn evenly from a range."""

    genome: ClassVar[str] = CODONS

    length: int = settings.integer(200, "Codons in each genome.", low=1, high=MAX_LENGTH)
    min_length: int | None = settings.integer(None, "Draw lengths from this up to length.", low=1)

    def check(self, context: Context) -> None:
        if (self.min_length or 0) > self.length:
            raise SettingError(f"min_length is {self.min_length}, above length ({self.length}).")
        if self.length > (limit := mapper_of(context).max_length):
            raise SettingError(
                f"length is {self.length}, above the representation's max_length of {limit}."
            )

    def create(self, count: int, context: Context, rng: Rng) -> Rows:
        shortest = self.min_length or self.length
        return mapper_of(context).random_genomes(count, shortest, self.length, rng)


@attrs.frozen(kw_only=True)
class OnePointCrossover:
    """Swaps the ends of two genomes. The parents are kept if a child would be too long."""

    genome: ClassVar[str] = CODONS
    pairs: ClassVar[bool] = True

    probability: float = settings.probability(0.9, "Of crossing each pair.")
    fixed: bool = settings.flag(False, "Cut both parents at one position, which keeps the lengths.")
    within_used: bool = settings.flag(False, "Cut only among the codons that the mapping reads.")
    max_tail: float | None = settings.number(
        None,
        "With within_used and not fixed, a parent passes on at most this many unused codons for "
        "each used one, and 8 more.",
        low=0,
    )

    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Rows:
        parents = context.parents
        trees = parents.derivations if parents is not None and parents.genomes is genomes else None
        return context.cached(self.kernel).vary(genomes, rng, trees)

    def kernel(self, context: Context) -> Kernel:
        max_tail = math.inf if self.max_tail is None or self.fixed else self.max_tail
        return mapper_of(context).crossover(
            self.probability, self.fixed, self.within_used, max_tail
        )


@attrs.frozen(kw_only=True)
class CodonMutation:
    """Redraws codons."""

    genome: ClassVar[str] = CODONS

    rate: float = settings.probability(0.02, "Of redrawing each codon.")
    probability: float = settings.probability(1.0, "Of exposing each individual to that.")
    events: float | None = settings.number(
        None, "In place of rate: the codons to redraw in each genome, on average.", low=0
    )
    within_used: bool = settings.flag(False, "Redraw only codons that the mapping reads.")

    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Rows:
        return context.cached(self.kernel).vary(genomes, rng)

    def kernel(self, context: Context) -> Kernel:
        if self.events is None and not self.within_used:
            return mapper_of(context).mutation(self.probability, self.rate, False)
        rate, events = (self.rate, 0) if self.events is None else (0, self.events)
        return mapper_of(context).redrawing(self.probability, rate, events, self.within_used)


@attrs.frozen(kw_only=True)
class BitMutation:
    """Flips bits."""

    genome: ClassVar[str] = CODONS

    rate: float = settings.probability(0.002, "Of flipping each bit.")
    probability: float = settings.probability(1.0, "Of exposing each individual to that.")

    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Rows:
        return context.cached(self.kernel).vary(genomes, rng)

    def kernel(self, context: Context) -> Kernel:
        return mapper_of(context).mutation(self.probability, self.rate, True)
