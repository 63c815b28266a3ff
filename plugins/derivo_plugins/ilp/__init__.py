"""Inductive logic programming: the problem `ilp`, and the method `grendel` (Cohen 1994)."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_problems() -> Offers:
    return {"ilp": f"{__name__}.problem:Ilp"}


@hookimpl
def derivo_algorithms() -> Offers:
    return {"grendel": f"{__name__}.grendel:Grendel"}


@hookimpl
def derivo_methods() -> Offers:
    return derivo_algorithms()
