"""Says where a mistake in an experiment is, and how the common ones are cured."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from derivo.engine.setup import Setup
from derivo.errors import DerivoError, FitnessError, SettingError, UnknownSetting, within

_SETTINGS = {field.alias for field in attrs.fields(Setup)}
_EXPERIMENT_KEYS = ("grid", "runs", "seed", "setups", "title")
_ELSEWHERE = {
    "dialect": 'belongs to the grammar: grammar = {file = "mine.bnf", dialect = "ponyge2"}.',
    "start": 'belongs to the grammar: grammar = {file = "mine.bnf", start = "program"}.',
    **{
        key: f"is not a setting. Give it as --{key.replace('_', '-')}, or to run() in Python."
        for key in ("checkpoint_seconds", "executor", "jobs", "out", "spread")
    },
}
_WORD = re.compile(r"""["']([^"']*)["']|([\w-]+)""")
_SINGLE = ("problem", "method", "grammar", "population", "generations", "selection", "initialiser")


def refuse_mistakes(settings: Mapping[str, Any]) -> None:
    """Look over one setup's settings. What is not recognised here is left to `Setup.of`."""
    for key, value in settings.items():
        if key == "runs":
            continue
        with within(key):
            _refuse_misuse(key, value)
    problem = settings.get("problem")
    if problem is None:
        raise SettingError('Name a problem, as in --problem santa-fe or problem = "santa-fe".')
    if isinstance(problem, str) and problem.endswith(".py"):
        raise SettingError(
            f"Name the fitness function in '{problem}' too: {problem}:FUNCTION.", key="problem"
        )


def _refuse_misuse(key: str, value: Any) -> None:
    if key in _EXPERIMENT_KEYS:
        raise SettingError(
            f"'{key}' belongs to the whole experiment. Move it to the top."
            + (" For several seeds, set runs." if key == "seed" else "")
        )
    if key in _ELSEWHERE:
        raise SettingError(f"'{key}' {_ELSEWHERE[key]}")
    if key in _SINGLE and isinstance(value, list):
        raise SettingError(f"'{key}' takes one value. To compare several, put it under [grid].")
    if key not in _SETTINGS:
        _refuse_unknown(key)


def _refuse_unknown(key: str) -> None:
    import difflib

    if key[:1].isdigit():
        raise SettingError(
            f"There is no setting '{key}'. A name with a dot needs quotes: [setups.\"rate 0.5\"]."
        )
    for name in difflib.get_close_matches(key.lower(), [*_SETTINGS, *_EXPERIMENT_KEYS], 1, 0.75):
        if name in _EXPERIMENT_KEYS:
            raise SettingError(f"There is no setting '{key}'. Did you mean '{name}'?")


@contextmanager
def placed(
    setup: str | None, table: str | None = None, file: Path | None = None, text: str = ""
) -> Iterator[None]:
    """Adds the file, the line and the setup to an error. `table` is the setup's in the file."""
    try:
        yield
    except FitnessError:
        raise
    except DerivoError as error:
        line = _line_of(error.key, text, table)
        parts = (file, line and f"line {line}", setup and f"setup '{setup}'")
        if place := ", ".join(str(part) for part in parts if part):
            error.args = (f"{place}: {error}{_misplaced(error, text)}",)
        raise


def _misplaced(error: DerivoError, text: str) -> str:
    """A sentence for a run's setting that TOML has put in the component's table above it."""
    table, _, name = error.key.rpartition(".")
    is_the_runs = isinstance(error, UnknownSetting) and name in (*_SETTINGS, *_EXPERIMENT_KEYS)
    if is_the_runs and f"[{table}]" in text:
        return f" If it is meant for the run, move it above [{table}]."
    return ""


def _line_of(key: str, text: str, setup: str | None) -> int | None:
    """The line that names most of a dotted key, counting its table. The setup's own comes first."""
    wanted, table, found = key.split("."), list[str](), []
    for number, line in enumerate(text.splitlines(), 1):
        words = [quoted or bare for quoted, bare in _WORD.findall(line.partition("#")[0])]
        if line.lstrip().startswith("[") and "=" not in line:
            table = words
        is_own = table[:2] == ["setups", setup]
        if wanted[0] in (*table, *words) and (is_own or table[:1] != ["setups"] or not setup):
            depth = sum(each in (*table, *words) for each in wanted)
            found.append((-depth, not is_own, number))
    return min(found)[2] if found else None
