"""Initialisers, selections and replacements that suit every representation."""

from typing import TYPE_CHECKING

from lazy_loader import attach

from derivo import Offers, hookimpl

if TYPE_CHECKING:
    from derivo_plugins.standard.initialisation import ramp_for
else:
    __getattr__, _, _ = attach(__name__, submod_attrs={"initialisation": ["ramp_for"]})

__all__ = ["ramp_for"]


@hookimpl
def derivo_initialisers() -> Offers:
    return {
        "grow": f"{__name__}.initialisation:Grow",
        "full": f"{__name__}.initialisation:Full",
        "ramped-half-and-half": f"{__name__}.initialisation:RampedHalfAndHalf",
        "sensible": f"{__name__}.initialisation:Sensible",
        "pi-grow": f"{__name__}.initialisation:PiGrow",
        "ptc2": f"{__name__}.initialisation:Ptc2",
    }


@hookimpl
def derivo_operators() -> Offers:
    return {"resample": f"{__name__}.random_search:Resample"}


@hookimpl
def derivo_methods() -> Offers:
    return {
        "nsga2": f"{__name__}.nsga2:Nsga2",
        "random-search": f"{__name__}.random_search:RandomSearch",
    }


@hookimpl
def derivo_selections() -> Offers:
    return {
        "tournament": f"{__name__}.selection:Tournament",
        "roulette": f"{__name__}.selection:Roulette",
        "greedy-over-selection": f"{__name__}.selection:GreedyOverSelection",
        "lexicase": f"{__name__}.lexicase:Lexicase",
        "epsilon-lexicase": f"{__name__}.lexicase:EpsilonLexicase",
        "nsga2": f"{__name__}.nsga2:CrowdedTournament",
    }


@hookimpl
def derivo_replacements() -> Offers:
    return {
        "generational": f"{__name__}.replacement:Generational",
        "steady-state": f"{__name__}.replacement:SteadyState",
        "nsga2": f"{__name__}.nsga2:CrowdedSurvival",
    }
