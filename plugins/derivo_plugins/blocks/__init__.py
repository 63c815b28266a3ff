"""The operator `block-crossover`, which cuts GE's genomes at useful blocks (Nicolau 2004)."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_operators() -> Offers:
    return {"block-crossover": f"{__name__}.crossover:BlockCrossover"}
