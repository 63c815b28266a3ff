"""Notations for grammars: BNF with checks for slips, EBNF, NLTK's, and four tools' BNF."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_notations() -> Offers:
    return {
        "bnf": f"{__name__}.unnamed:CautiousBnf",
        "ebnf": f"{__name__}.standards:Ebnf",
        "nltk": f"{__name__}.standards:Nltk",
        "grape": f"{__name__}.tools:Grape",
        "libge": f"{__name__}.tools:LibGe",
        "ponyge2": f"{__name__}.tools:PonyGe2",
        "sge": f"{__name__}.tools:Sge",
    }
