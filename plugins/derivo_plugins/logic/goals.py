"""Goals written in Python."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from derivo import SettingError
from derivo.native import Rng
from derivo_plugins.logic import terms
from derivo_plugins.logic.terms import Term
from derivo_plugins.programs import Named, ScriptError

Goal: TypeAlias = Callable[..., Any]
"""`goal(rng, *arguments)` gives True, False or None, or else the value of its last argument."""


def checked_goals(goals: Any, folder: Path) -> dict[str, Goal | Named]:
    """Each goal is a function, or a module:function to look for in the folder."""
    if not isinstance(goals, Mapping):
        raise SettingError(f"goals is {goals!r}, but must map names to functions.")
    checked: dict[str, Goal | Named] = {}
    for name, given in goals.items():
        if isinstance(given, str) and all(given.rpartition(":")):
            checked[name] = Named.of(given, folder)
        elif callable(given):
            checked[name] = given
        else:
            raise SettingError(
                f"The goal {name} must be a function, or its name as module:function."
            )
    return checked


def imported(goals: Mapping[str, Goal | Named]) -> dict[str, Goal]:
    try:
        return {
            name: each.load() if isinstance(each, Named) else each for name, each in goals.items()
        }
    except ScriptError as error:
        raise SettingError(f"A goal cannot be loaded. {error}") from error.__cause__


def prove(goal: Goal, question: Term, rng: Rng) -> Term | None:
    """The question as it came out true, if it did."""
    arguments = getattr(terms.to_value(question), "arguments", ())
    answer = goal(rng, *arguments)
    if answer is None or isinstance(answer, bool | np.bool_):
        return question if answer else None
    if not arguments:
        raise ValueError(f"it has no argument to take the value {answer!r}")
    return terms.without_last_argument(question) + terms.from_value(answer)
