"""Genomes that hold a list of choices for each nonterminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, cast

import attrs
import numpy as np
from numpy.typing import ArrayLike

from derivo import (
    DERIVATION,
    Context,
    Derivations,
    Grammar,
    PluginError,
    Rows,
    RunContext,
    settings,
)
from derivo.data import MAX_HEIGHT
from derivo.native import Kernel, Rng
from derivo.protocols import Operator, declared
from derivo.registry import name_of
from derivo_plugins.dsge.binding import GeneMapper

GENES = "genes"
DEFAULT_HEADROOM = 8


@attrs.frozen(kw_only=True)
class Dsge:
    """Each nonterminal reads its choices from a list of its own (Assuncao et al. 2017).

    A genome is a row of production numbers, and a nonterminal's list is its own productions in the
    order in which they stand. The paper lengthens a list while mapping. Here the operators do it,
    so that one genome always has one phenotype.
    """

    genome: ClassVar[str] = GENES

    height: int | None = settings.integer(
        None,
        "New genes end the tree within this height. Default: the run's max_height, or else "
        f"{DEFAULT_HEADROOM} above what the grammar needs.",
        low=1,
        high=MAX_HEIGHT,
    )

    def preset(self) -> dict[str, Any]:
        return {
            "representation": self,
            "initialiser": "ramped-half-and-half",
            "operators": ["gene-crossover", "gene-mutation"],
            "selection": "tournament",
            "replacement": "generational",
        }

    def check(self, context: Context) -> None:
        context.grammar.require_height(self.height, "height")

    def decode(self, genomes: Rows, context: Context) -> Derivations:
        with checked_genes(context):
            return self.kernel(context).decode(genomes, Derivations.blank_for(context.grammar))

    def kernel(self, context: Context) -> Kernel:
        return mapper_of(context).decoder

    def encode(self, derivations: Derivations, context: Context, rng: Rng) -> Rows:
        """A derivation has each nonterminal's choices in order already."""
        return Rows(derivations.values, derivations.offsets, derivations.width)


def mapper_of(context: Context) -> GeneMapper:
    return context.cached(_new_mapper)


def _new_mapper(context: Context) -> GeneMapper:
    given, limit = cast(Dsge, context.representation).height, context.limits.height
    needed = max(context.grammar.min_heights.values())
    height = min(given or limit or needed + DEFAULT_HEADROOM, limit or MAX_HEIGHT)
    return GeneMapper(context.grammar, context.limits, height)


@contextmanager
def checked_genes(context: Context) -> Iterator[None]:
    try:
        yield
    except PluginError:
        suspects = _suspects(context)
        raise PluginError(f"it met a gene that is no production, made by {suspects}") from None


def _suspects(context: Context) -> str:
    """The components from elsewhere that write genes themselves."""
    if not isinstance(context, RunContext):
        return "the caller"
    setup = context.setup
    makers = [("initialiser", setup.initialiser), *(("operator", op) for op in setup.operators)]
    names = [
        f"the {kind} '{name_of(kind, maker)}'"
        for kind, maker in makers
        if declared(maker, Operator).genome != DERIVATION
        and not type(maker).__module__.startswith(f"{__package__}.")
    ]
    return " or ".join(names) or "an observer"


def lists_of(genome: ArrayLike, grammar: Grammar) -> dict[Any, list[int]]:
    """A genome as the paper writes it: each nonterminal's choices, counted from 0."""
    numbers, tables = np.asarray(genome, np.int64), grammar.tables
    spans = zip(tables.rule_numbers, tables.firsts, tables.counts, strict=True)
    return {
        rule: (numbers[(first <= numbers) & (numbers < first + count)] - first).tolist()
        for rule, first, count in spans
        if count > 1
    }
