"""The method and observer `meta-grammar`: grammars evolve beside the programs (Nohejl 2011)."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_methods() -> Offers:
    return {"meta-grammar": f"{__name__}.coevolution:MetaGrammar"}


@hookimpl
def derivo_observers() -> Offers:
    return derivo_methods()
