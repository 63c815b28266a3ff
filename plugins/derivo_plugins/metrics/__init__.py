"""Further columns of the history: diversity, used codons, operators' merit, and the user's own."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_metrics() -> Offers:
    return {
        "diversity": f"{__name__}.diversity:PhenotypeDiversity",
        "tree-diversity": f"{__name__}.diversity:TreeDiversity",
        "fitness-diversity": f"{__name__}.diversity:FitnessDiversity",
        "used-codons": f"{__name__}.codons:UsedCodons",
        "improvements": f"{__name__}.improvements:Improvements",
        "function": f"{__name__}.function:FunctionMetric",
    }
