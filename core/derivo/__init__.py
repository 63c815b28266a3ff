"""Grammar-based genetic programming. `evolve` is the front door; every method is a plugin.

Each name is imported when it is first used, so a command pays only for what it needs.
"""

from typing import TYPE_CHECKING

from lazy_loader import attach

_HOMES = {
    "data": ("Derivations", "Individual", "Limits", "Phenotypes", "Population", "Rows"),
    "engine": (
        "Crossover",
        "Interrupted",
        "Mutation",
        "Result",
        "Run",
        "RunContext",
        "Setup",
        "evolve",
        "vary_each",
    ),
    "errors": (
        "DataError",
        "DerivoError",
        "FitnessError",
        "GrammarError",
        "LimitError",
        "PluginError",
        "SettingError",
    ),
    "experiments": ("Experiment", "Results", "load_results", "resume"),
    "grammar": ("Grammar",),
    "hookspecs": ("Offers", "hookimpl"),
    "settings": (),
    "protocols": ("DERIVATION", "Candidates", "Context", "Objective"),
}

if TYPE_CHECKING:
    from derivo import settings as settings
    from derivo.data import Derivations as Derivations
    from derivo.data import Individual as Individual
    from derivo.data import Limits as Limits
    from derivo.data import Phenotypes as Phenotypes
    from derivo.data import Population as Population
    from derivo.data import Rows as Rows
    from derivo.engine import Crossover as Crossover
    from derivo.engine import Interrupted as Interrupted
    from derivo.engine import Mutation as Mutation
    from derivo.engine import Result as Result
    from derivo.engine import Run as Run
    from derivo.engine import RunContext as RunContext
    from derivo.engine import Setup as Setup
    from derivo.engine import evolve as evolve
    from derivo.engine import vary_each as vary_each
    from derivo.errors import DataError as DataError
    from derivo.errors import DerivoError as DerivoError
    from derivo.errors import FitnessError as FitnessError
    from derivo.errors import GrammarError as GrammarError
    from derivo.errors import LimitError as LimitError
    from derivo.errors import PluginError as PluginError
    from derivo.errors import SettingError as SettingError
    from derivo.experiments import Experiment as Experiment
    from derivo.experiments import Results as Results
    from derivo.experiments import load_results as load_results
    from derivo.experiments import resume as resume
    from derivo.grammar import Grammar as Grammar
    from derivo.hookspecs import Offers as Offers
    from derivo.hookspecs import hookimpl as hookimpl
    from derivo.protocols import DERIVATION as DERIVATION
    from derivo.protocols import Candidates as Candidates
    from derivo.protocols import Context as Context
    from derivo.protocols import Objective as Objective
else:
    __all__ = ["settings", *(name for names in _HOMES.values() for name in names)]
    __getattr__, _, _ = attach(__name__, _HOMES, _HOMES)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
