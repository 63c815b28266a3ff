"""The method and representation `pi-ge`: position-independent GE (O'Neill et al. 2004)."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_methods() -> Offers:
    return {"pi-ge": f"{__name__}.representation:PiGe"}


@hookimpl
def derivo_representations() -> Offers:
    return derivo_methods()
