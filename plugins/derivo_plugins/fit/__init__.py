"""Finds a formula for a column of a table.

The commands `fit`, `predict` and `export`; in Python, `fit_table`, the `Model` that it gives, and
two estimators for scikit-learn.
"""

from typing import TYPE_CHECKING

from lazy_loader import attach

from derivo import Offers, hookimpl

if TYPE_CHECKING:
    from derivo_plugins.fit.estimators import GrammarClassifier as GrammarClassifier
    from derivo_plugins.fit.estimators import GrammarRegressor as GrammarRegressor
    from derivo_plugins.fit.holdout import FitReport as FitReport
    from derivo_plugins.fit.holdout import fit_table as fit_table
    from derivo_plugins.fit.model import Model as Model
else:  # pandas and scikit-learn take longer to load than a small run takes
    __getattr__, _, _ = attach(
        __name__,
        submod_attrs={
            "holdout": ["fit_table", "FitReport"],
            "model": ["Model"],
            "estimators": ["GrammarRegressor", "GrammarClassifier"],
        },
    )


@hookimpl
def derivo_commands() -> Offers:
    return {name: f"{__name__}.commands:{name}" for name in ("fit", "predict", "export")}
