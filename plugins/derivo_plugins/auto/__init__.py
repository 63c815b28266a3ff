"""For those who want an answer: the method `auto`, and the observer `shrink`."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_methods() -> Offers:
    return {"auto": f"{__name__}.method:Auto"}


@hookimpl
def derivo_selections() -> Offers:
    return {"auto": f"{__name__}.method:AutoSelection"}


@hookimpl
def derivo_replacements() -> Offers:
    return {"auto": f"{__name__}.method:AutoReplacement"}


@hookimpl
def derivo_observers() -> Offers:
    return {"shrink": f"{__name__}.shrinking:Shrink"}
