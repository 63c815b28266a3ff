"""The algorithm `evolution`: select, vary and replace. The method `es` is a preset of it."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_algorithms() -> Offers:
    return {"evolution": f"{__name__}.algorithm:Evolution"}


@hookimpl
def derivo_methods() -> Offers:
    return {"es": f"{__name__}.strategy:EvolutionStrategy"}
