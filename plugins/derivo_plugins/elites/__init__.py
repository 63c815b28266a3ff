"""MAP-Elites (Mouret and Clune 2015), as an algorithm and a method."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_algorithms() -> Offers:
    return {"map-elites": f"{__name__}.archive:MapElites"}


@hookimpl
def derivo_methods() -> Offers:
    return derivo_algorithms()
