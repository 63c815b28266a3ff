"""Symbolic regression: the problems `regression` and `quartic`.

`fit` builds on the rest: `Fitting` scores formulas, `Tuner` fits their numbers, and a `Formula`
prints and computes one outside the search.
"""

from lazy_loader import attach

from derivo_plugins.regression.binding import (
    SCALINGS,
    Tuner,
    far_spreads,
    optimism,
    penalties,
    slopes,
    spreads,
)
from derivo_plugins.regression.fitting import Fitting
from derivo_plugins.regression.formulas import (
    OPERATIONS,
    OWN_FUNCTIONS,
    Formula,
    FormulaNode,
    Nodes,
    applied,
    number,
)
from derivo_plugins.regression.naming import checked_primitives, identifiers
from derivo_plugins.regression.quartic import Quartic

__getattr__, _, _ = attach(__name__, submod_attrs={"problems": ["Regression"]})

__all__ = [
    "OPERATIONS",
    "OWN_FUNCTIONS",
    "SCALINGS",
    "Fitting",
    "Formula",
    "FormulaNode",
    "Nodes",
    "Quartic",
    "Regression",
    "Tuner",
    "applied",
    "checked_primitives",
    "far_spreads",
    "identifiers",
    "number",
    "optimism",
    "penalties",
    "slopes",
    "spreads",
]
