"""Grammatical evolution (O'Neill and Ryan 2003)."""

from typing import TYPE_CHECKING

from lazy_loader import attach

from derivo import Offers, hookimpl

if TYPE_CHECKING:
    from derivo_plugins.ge.binding import Mapper, codon_biases, default_codon_bits
    from derivo_plugins.ge.representation import MAX_LENGTH, GrammaticalEvolution
else:
    __getattr__, _, _ = attach(
        __name__,
        submod_attrs={
            "binding": ("Mapper", "codon_biases", "default_codon_bits"),
            "representation": ("GrammaticalEvolution", "MAX_LENGTH"),
        },
    )

__all__ = ["MAX_LENGTH", "GrammaticalEvolution", "Mapper", "codon_biases", "default_codon_bits"]


@hookimpl
def derivo_methods() -> Offers:
    return {"ge": f"{__name__}.representation:GrammaticalEvolution"}


@hookimpl
def derivo_representations() -> Offers:
    return derivo_methods()


@hookimpl
def derivo_initialisers() -> Offers:
    return {"random-codons": f"{__name__}.operators:RandomCodons"}


@hookimpl
def derivo_operators() -> Offers:
    return {
        "one-point-crossover": f"{__name__}.operators:OnePointCrossover",
        "codon-mutation": f"{__name__}.operators:CodonMutation",
        "bit-mutation": f"{__name__}.operators:BitMutation",
    }
