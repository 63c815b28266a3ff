"""For those who want an answer: the method `auto`, and the observer `shrink`."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_observers() -> Offers:
    return {"shrink": f"{__name__}.shrinking:Shrink"}
