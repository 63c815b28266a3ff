"""The method and representation `pge`: probabilistic GE (Megane, Lourenco and Machado 2021)."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_methods() -> Offers:
    return {"pge": f"{__name__}.representation:Pge"}


@hookimpl
def derivo_representations() -> Offers:
    return derivo_methods()
