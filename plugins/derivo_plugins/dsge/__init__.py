"""Dynamic structured grammatical evolution (Assuncao, Lourenco, Machado and Ribeiro 2017).

The method and representation `dsge`, and the operators `gene-crossover` and `gene-mutation`.
"""

from derivo import Offers, hookimpl


@hookimpl
def derivo_methods() -> Offers:
    return {"dsge": f"{__name__}.representation:Dsge"}


@hookimpl
def derivo_representations() -> Offers:
    return derivo_methods()


@hookimpl
def derivo_operators() -> Offers:
    return {
        "gene-crossover": f"{__name__}.operators:GeneCrossover",
        "gene-mutation": f"{__name__}.operators:GeneMutation",
    }
