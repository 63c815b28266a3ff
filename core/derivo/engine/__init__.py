"""One run: its setup, its loop, and what it evaluates, counts, records and saves."""

from derivo.engine.adapters import Crossover, Mutation, vary_each
from derivo.engine.breeding import Breeder
from derivo.engine.budget import BUDGETS, Budget, Halted
from derivo.engine.context import RunContext
from derivo.engine.noise import race
from derivo.engine.part import Part, as_trees
from derivo.engine.result import Interrupted, Result
from derivo.engine.run import Callback, Run, checked_seed, evolve
from derivo.engine.scheduler import Scheduler, available_cores, check_cancelled, seconds_left
from derivo.engine.setup import DEFAULT_GENERATIONS, Setup, preset_of

__all__ = [
    "BUDGETS",
    "DEFAULT_GENERATIONS",
    "Breeder",
    "Budget",
    "Callback",
    "Crossover",
    "Halted",
    "Interrupted",
    "Mutation",
    "Part",
    "Result",
    "Run",
    "RunContext",
    "Scheduler",
    "Setup",
    "as_trees",
    "available_cores",
    "check_cancelled",
    "checked_seed",
    "evolve",
    "preset_of",
    "race",
    "seconds_left",
    "vary_each",
]
