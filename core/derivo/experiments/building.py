"""Turns what an experiment file holds into checked setups: one for each table and grid point."""

import itertools
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial, reduce
from pathlib import Path, PurePath
from typing import Any

import attrs

from derivo import settings as setting
from derivo.engine.run import checked_seed
from derivo.engine.setup import Setup
from derivo.errors import SettingError, suggest, within
from derivo.experiments.diagnostics import placed, refuse_mistakes
from derivo.experiments.paths import move_settings
from derivo.registry.components import name_of, resolve
from derivo.registry.overrides import leaves, with_settings

MAX_RUNS = 10_000_000
MAX_SETUPS = 10_000
MAX_NAME = 500


@attrs.frozen(kw_only=True)
class Arm:
    """One setup of an experiment."""

    given: Mapping[str, Any]
    """The settings as the user gave them, with absolute paths."""
    setup: Setup
    runs: int = setting.integer(1, "Independent runs.", low=1, high=MAX_RUNS)
    placed: Callable[[str | None], AbstractContextManager[None]] = attrs.field(
        default=placed, eq=False, repr=False
    )
    """Adds its place in the file to an error that shows only when a run starts."""

    @classmethod
    def of(cls, given: Mapping[str, Any], runs: int, problems: dict[str, Any]) -> "Arm":
        """Setups share equal problems through `problems`, so that a grid loads its data once."""
        parts = leaves({"problem": given["problem"]})
        key = repr([(name, p if isinstance(p, str | int | float) else id(p)) for name, p in parts])
        if key not in problems:
            with within("problem"):
                problems[key] = resolve("problem", given["problem"])
        return cls(given=given, setup=Setup.of(**{**given, "problem": problems[key]}), runs=runs)


class Builder:
    """Files are looked for in `folders`. Errors name their line in the `file` with this `text`."""

    def __init__(self, folders: list[Path], file: Path | None = None, text: str = "") -> None:
        self._folders, self._placed = folders, partial(placed, file=file, text=text)
        self._problems: dict[str, Any] = {}

    def build(
        self, document: Mapping[str, Any], changes: Mapping[str, Any], only: Sequence[str] | None
    ) -> tuple[dict[str, Arm], int | None, str]:
        """The setups, the seed and the title."""
        shared = dict(document)
        changes = {key: value for key, value in changes.items() if value is not None}
        with self._placed(None):
            title, seed = (changes.pop(key, shared.pop(key, None)) for key in ("title", "seed"))
            seed = None if seed is None else checked_seed(seed)
            tables = _tables(shared.pop("setups", None), only)
            grid = _axes_of(shared.pop("grid", None) or {})
            forced = _axes_of(changes.pop("grid", None) or {})
        arms: dict[str, Arm] = {}
        for label, table in tables.items():
            own = dict(table)
            with self._placed(label, label):
                if "method" in own and (
                    "method" in forced or isinstance(changes.get("method"), str)
                ):
                    raise SettingError(
                        "It names its own 'method'. Pick setups with --setup instead.", key="method"
                    )
                # What a setup or a change fixes is no longer varied.
                axes = _without(grid, own) | _axes_of(own.pop("grid", {}))
                spread = list(_points(_without(axes, changes) | forced))
            for words, point in spread:
                name = " ".join(filter(None, (label, *words)))
                with self._placed(name, label):
                    arm = self._arm([shared, own, point], changes, {k: point[k] for k in forced})
                    name = name or name_of("method", arm.setup.method)
                    _check_name(name, arms)
                arms[name] = attrs.evolve(arm, placed=partial(self._placed, table=label))
        return arms, seed, str(title or "")

    def _arm(self, own: list[Mapping[str, Any]], *changes: Mapping[str, Any]) -> Arm:
        settings = reduce(with_settings, own, dict[str, Any]())
        refuse_mistakes(reduce(with_settings, changes, settings))
        if self._folders:
            settings = move_settings(settings, self._beside_file)
        settings = reduce(with_settings, changes, settings)
        runs = settings.pop("runs", 1)
        settings = move_settings(settings, lambda path: path.absolute() if _exists(path) else path)
        return Arm.of(settings, runs, self._problems)

    def _beside_file(self, path: Path) -> Path:
        candidates = [(folder / path).absolute() for folder in self._folders]
        # A namesake in the working directory must not stand in for a missing file.
        return next(filter(_exists, candidates), candidates[0] if _exists(path) else path)


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises on text that is no file name)


def _without(axes: Mapping[str, list[Any]], fixed: Mapping[str, Any]) -> dict[str, list[Any]]:
    keys = {key.removesuffix(".name") for key, _ in leaves(fixed)}
    return {key: values for key, values in axes.items() if key not in keys}


def _tables(setups: object, only: Sequence[str] | None) -> Mapping[str, Mapping[str, Any]]:
    if setups is None:
        setups = {"": {}}
    if not (
        isinstance(setups, Mapping)
        and setups
        and all(isinstance(k, str) and isinstance(v, Mapping) for k, v in setups.items())
    ):
        raise SettingError(
            "'setups' must hold a table of settings for each name: [setups.NAME].", key="setups"
        )
    for name in only or ():
        if name not in setups:
            raise SettingError(f"There is no setup '{name}'. {suggest(name, setups)}")
    return {name: table for name, table in setups.items() if not only or name in only}


def _check_name(name: str, taken: Mapping[str, Arm]) -> None:
    if name in taken:
        raise SettingError(f"Two setups are called '{name}'. Rename or remove one.")
    if len(taken) >= MAX_SETUPS:
        raise SettingError(f"An experiment has at most {MAX_SETUPS:,} setups.")
    # A spreadsheet would take these for the start of a formula.
    if name.lstrip().startswith(tuple("=+-@")) or not name.isprintable() or len(name) > MAX_NAME:
        raise SettingError(
            f"A setup's name is one line of up to {MAX_NAME} characters, and does not start with "
            "=, +, - or @. Rename it."
        )


def _axes_of(grid: object) -> dict[str, list[Any]]:
    """Each varied setting's values."""
    if not isinstance(grid, Mapping):
        raise SettingError(
            "grid must be a table of lists, such as population = [100, 500].", key="grid"
        )
    axes = {}
    for key, values in leaves(grid):
        values = values.tolist() if hasattr(values, "tolist") else values
        if not isinstance(values, list | tuple | range) or not values:
            raise SettingError(
                f"In the grid, {key} is {values!r}, but must be a list of values. A setting that "
                "does not vary goes above [grid].",
                key=f"grid.{key}",
            )
        axes[key] = list(values)
    return axes


def _points(axes: Mapping[str, list[Any]]) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """Every combination of values, with the words that tell it from the others."""
    if (count := math.prod(map(len, axes.values()))) > MAX_SETUPS:
        raise SettingError(f"The grid has {count:,} points, but the limit is {MAX_SETUPS:,}.")
    labelled = [zip(_labels(key, values), values, strict=True) for key, values in axes.items()]
    for point in itertools.product(*labelled):
        values = (value for _, value in point)
        yield [label for label, _ in point if label], dict(zip(axes, values, strict=True))


def _labels(key: str, values: list[Any]) -> list[str]:
    if len(values) == 1:
        return [""]
    words = list(map(_word, values))
    if len(set(words)) < len(words):
        return [f"{key}=#{place}" for place in range(1, len(words) + 1)]
    return words if key in ("method", "problem") else [f"{key}={word}" for word in words]


def _word(value: Any) -> str:
    if isinstance(value, Mapping):
        parts = (_word(v) if k == "name" else f"{k}={_word(v)}" for k, v in value.items())
        return ",".join(parts)
    if isinstance(value, list | tuple):
        return "+".join(map(_word, value)) or "none"
    if isinstance(value, str | os.PathLike):
        return "text" if "\n" in str(value) else PurePath(value).name
    if value is None or isinstance(value, int | float):
        return str(value).lower()
    return getattr(value, "__name__", type(value).__name__)
