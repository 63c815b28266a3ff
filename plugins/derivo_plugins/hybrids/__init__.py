"""Algorithms that are made of other searches. Each is a method too."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_algorithms() -> Offers:
    return {
        "stages": f"{__name__}.stages:Stages",
        "islands": f"{__name__}.islands:Islands",
        "restarts": f"{__name__}.restarts:Restarts",
    }


@hookimpl
def derivo_methods() -> Offers:
    return derivo_algorithms()
