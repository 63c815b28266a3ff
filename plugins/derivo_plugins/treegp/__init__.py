"""The method `tree-gp`: tree-based GP (Koza 1992) with strong types (Montana 1994), as grammars."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_methods() -> Offers:
    return {"tree-gp": f"{__name__}.method:TreeGp"}
