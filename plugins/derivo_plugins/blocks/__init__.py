"""Crossover at useful blocks, for GE (Nicolau 2004, section 6)."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_operators() -> Offers:
    return {"block-crossover": f"{__name__}.crossover:BlockCrossover"}
