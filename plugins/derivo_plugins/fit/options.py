"""The settings of a fit, alike for the command, the function and the estimators."""

from typing import Any

import attrs

from derivo import SettingError, settings
from derivo.errors import suggest
from derivo_plugins.fit.grammars import DEFAULT_FUNCTIONS, FUNCTIONS
from derivo_plugins.regression import SCALINGS

GENERATIONS = 300
MAX_SIZE = 400


@attrs.frozen(kw_only=True, eq=False)
class FitOptions:
    grammar: Any = settings.anything(None, "A grammar or its file. Default: from the columns.")
    functions: tuple[str, ...] = settings.names(DEFAULT_FUNCTIONS, "Of the default grammar.")
    primitives: Any = settings.anything(None, "Your own NumPy functions, by name.")
    scaling: str | None = settings.choice(
        None, "Default: terms, or linear with a grammar of your own.", SCALINGS
    )
    tune_constants: bool = settings.flag(True, "Fit each formula's numbers by least squares.")
    iterations: int = settings.integer(5, "Steps of each tuning in the search.", low=1, high=1000)
    max_size: int = settings.integer(100, "Nodes in a formula.", low=5, high=MAX_SIZE)
    parsimony: float = settings.number(1.0, "How much each part must earn.", low=0, high=1000)
    rises: tuple[str, ...] = settings.names((), "The target never falls as these columns rise.")
    falls: tuple[str, ...] = settings.names((), "The target never rises as these columns rise.")
    relative: bool | None = settings.flag(
        None, "Fit relative errors. Default: if that suits a target of many orders of magnitude."
    )
    search_rows: int = settings.integer(2000, "Rows that the search sees, at most.", low=10)
    tuning_rows: int = settings.integer(256, "Of those, the rows that tune constants.", low=10)
    edits: int = settings.integer(
        400, "Tried on the best formulas of the default grammar in each generation.", high=10**6
    )
    population: int | None = settings.integer(None, "Default: 60 with edits, else 300.", low=2)
    generations: int | None = settings.integer(
        None, f"Default: {GENERATIONS}, unless seconds is given.", low=1
    )
    seconds: float | None = settings.number(None, "For the search.", low=0)
    threads: int | None = settings.integer(None, "Default: the cores available.", low=1)
    search: Any = settings.anything(None, "Further settings of `derivo.evolve`, such as method.")

    def __attrs_post_init__(self) -> None:
        for name in self.functions:
            if name not in FUNCTIONS:
                raise SettingError(f"There is no function '{name}'. {suggest(name, FUNCTIONS)}")
        if not isinstance(self.search, dict | None):
            raise SettingError("search must map settings to values, as in search.method=ge.")

    @property
    def scaled_by(self) -> str:
        return self.scaling or ("terms" if self.grammar is None else "linear")

    @property
    def refines(self) -> bool:
        """Edits work on sums of the default grammar whose weights and numbers are all tuned."""
        tuned = self.scaled_by == "terms" and self.tune_constants
        return self.grammar is None and tuned and self.edits > 0

    @staticmethod
    def of(**given: Any) -> "FitOptions":
        known = attrs.fields_dict(FitOptions)
        for key in given.keys() - known.keys():
            raise SettingError(f"A fit has no setting '{key}'. {suggest(key, known)}")
        return FitOptions(**{key: value for key, value in given.items() if value is not None})
