"""Settings that give a function, or its name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from derivo import SettingError
from derivo_plugins.programs.chance import Generators, seed_all
from derivo_plugins.programs.functions import Named
from derivo_plugins.programs.jobs import LOADING_SEED, ScriptError


def loaded(function: Callable[..., Any] | str, folder: Path | None) -> Callable[..., Any]:
    """Call it only as a run starts, so that reading saved settings runs none of their code."""
    if not isinstance(function, str):
        return function
    try:
        if (named := Named.of(function, folder or Path())).is_loaded:
            return named.load()
        with Generators().borrowed():
            seed_all(LOADING_SEED)
            return named.load()
    except ScriptError as error:
        raise SettingError(str(error)) from error.__cause__


def sources_of(function: object, folder: Path | None) -> list[Path]:
    """The files of a named function, if they are in the folder."""
    return Named.of(function, folder or Path()).files() if isinstance(function, str) else []
