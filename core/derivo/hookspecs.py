"""The hooks. A plugin is a module in the entry-point group `derivo` that implements some of them.

Each returns a mapping from names to classes. A class may be given as the string "module:Class",
which is imported only when its name is used.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import pluggy

hookspec = pluggy.HookspecMarker("derivo")
hookimpl = pluggy.HookimplMarker("derivo")

Offers: TypeAlias = Mapping[str, Callable[..., Any] | str]


@hookspec
def derivo_methods() -> Offers:
    """Named presets of settings."""


@hookspec
def derivo_algorithms() -> Offers:
    """Shapes of search: what to try next, and what to keep."""


@hookspec
def derivo_representations() -> Offers:
    """Kinds of genome, and their mappings to derivations."""


@hookspec
def derivo_initialisers() -> Offers:
    """Ways to make the first population."""


@hookspec
def derivo_operators() -> Offers:
    """Crossovers and mutations."""


@hookspec
def derivo_selections() -> Offers:
    """Ways to pick parents."""


@hookspec
def derivo_replacements() -> Offers:
    """Ways to pick survivors."""


@hookspec
def derivo_problems() -> Offers:
    """Problems or fitness functions. The entry-point group `derivo.problems` needs no hook."""


@hookspec
def derivo_notations() -> Offers:
    """Ways to write a grammar, which `dialect` or a file's extension chooses."""


@hookspec
def derivo_transforms() -> Offers:
    """Rewritings of the grammar before a run."""


@hookspec
def derivo_observers() -> Offers:
    """Steps that follow each generation."""


@hookspec
def derivo_metrics() -> Offers:
    """Further columns of the history."""


@hookspec
def derivo_executors() -> Offers:
    """Places to do the runs of an experiment."""


@hookspec
def derivo_commands() -> Offers:
    """Click commands, to run as `derivo NAME`."""
