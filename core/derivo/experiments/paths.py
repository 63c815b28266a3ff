"""Finds the files that settings name, however deeply the components nest."""

import operator
import os
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from derivo.defaults import DEFAULTS, FUNCTION
from derivo.entries import KINDS, registry
from derivo.errors import PluginError, within
from derivo.grammar import is_text
from derivo.protocols import Problem, declared
from derivo.registry.components import resolve
from derivo.registry.overrides import name_in

Move = Callable[[Path], Path]
COMPONENT_KINDS = [kind for kind in KINDS if kind != "command"]


def move_settings(settings: Mapping[str, Any], move: Move) -> dict[str, Any]:
    """Unresolved settings, with `move` applied to each path."""
    with within("method"):
        preset = resolve("method", settings.get("method"), DEFAULTS["method"]).preset()
    if isinstance(problem := settings.get("problem"), str) and _path_settings(problem):
        settings = {**settings, "problem": {"name": problem}}  # it may get a folder
    if "metrics" in settings:
        settings = {**settings, "metrics": _spelt_out(settings["metrics"])}
    return {
        key: _grammar(value, move)
        if key == "grammar"
        else moved(value, move, name_in(preset.get(key)))
        for key, value in settings.items()
    }


def _spelt_out(metrics: Any) -> Any:
    """With each module:function as a table, so that it may get a folder."""
    if isinstance(metrics, str):
        return {"name": metrics} if ":" in metrics else metrics
    if isinstance(metrics, Mapping) and not {"name", FUNCTION} & metrics.keys():
        return {column: _spelt_out(spec) for column, spec in metrics.items()}
    return list(map(_spelt_out, metrics)) if isinstance(metrics, list | tuple) else metrics


def moved(value: Any, move: Move, default_name: object = None) -> Any:
    """A spec, a component or a `Setup`, with `move` applied to each path. Itself if it has none."""
    if type(value) in (list, tuple):
        return _each(value, lambda part: moved(part, move))
    if isinstance(value, Mapping):
        name = value.get("name", default_name)
        named = _path_settings(name) if isinstance(name, str) else _path_fields(type(name))
        folders = {key: "." for key, kind in named.items() if kind == "folder"}
        changes = _changes({**folders, **value}, named, move)
        return {**value, **changes} if changes else value
    if is_component(value):
        changes = _changes(settings_of(value), _path_fields(type(value)), move)
        return attrs.evolve(value, **changes) if changes else value
    return value


def files_of(setup: object) -> list[Path]:
    """The data files that a setup or component names in settings, or lists in `files()`.

    The grammar is in memory, and is not among them.
    """
    found: list[Path] = []

    def note(path: Path) -> Path:
        found.append(path)
        return path

    moved(setup, note)
    for component in components_in(setup):
        found += declared(component, Problem).files()
    return list(dict.fromkeys(path.absolute() for path in found if path.is_file()))


def components_in(value: Any) -> Iterator[Any]:
    """A component and all that it holds."""
    if is_component(value):
        yield value
        value = settings_of(value)
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for part in value:
            yield from components_in(part)


def settings_of(component: Any) -> dict[str, Any]:
    fields = attrs.fields(type(component))
    return {field.alias: getattr(component, field.name) for field in fields if field.init}


def is_component(value: object) -> bool:
    return attrs.has(type(value)) and not hasattr(value, "to_text")


def _changes(settings: Mapping[str, Any], paths: Container[str], move: Move) -> dict[str, Any]:
    def after(key: str, value: Any) -> Any:
        if key == "grammar":
            return _grammar(value, move)
        # The key stands in for a missing name, as in operators.NAME.SETTING.
        return _paths(value, move) if key in paths else moved(value, move, key)

    changed = {key: after(key, value) for key, value in settings.items()}
    return {key: value for key, value in changed.items() if value is not settings[key]}


def _grammar(value: Any, move: Move) -> Any:
    if isinstance(value, Mapping):
        changes = _changes(value, ("file", "name"), move)
        return {**value, **changes} if changes else value
    return _paths(value, move)


def _paths(value: Any, move: Move) -> Any:
    if isinstance(value, list | tuple):
        return _each(value, lambda part: _paths(part, move))
    if not isinstance(value, str | os.PathLike) or (isinstance(value, str) and is_text(value)):
        return value
    path = move(Path(value))
    return value if path == Path(value) else str(path)


def _each(values: Any, change: Callable[[Any], Any]) -> Any:
    parts = list(map(change, values))
    return values if all(map(operator.is_, parts, values)) else type(values)(parts)


def _path_fields(factory: Any) -> dict[str, str]:
    """A `path` is a file or several. A `folder` is by default the experiment file's."""
    fields = attrs.fields(factory) if isinstance(factory, type) and attrs.has(factory) else ()
    return {f.alias: kind for f in fields for kind in ("path", "folder") if f.metadata.get(kind)}


def _path_settings(name: str) -> dict[str, str]:
    """A nested spec does not say its kind, so every component of that name is asked."""
    found: dict[str, str] = {}
    for kind in COMPONENT_KINDS:
        for entry in registry().entries(kind).get(FUNCTION if ":" in name else name, ()):
            with suppress(PluginError):  # resolving the name reports it
                found |= _path_fields(entry.load())
    return found
