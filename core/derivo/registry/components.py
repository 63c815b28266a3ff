"""Turns a name, a mapping or an instance into a component."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeAlias

import attrs

from derivo import protocols
from derivo.defaults import FUNCTION
from derivo.entries import registry
from derivo.errors import PluginError, SettingError, UnknownSetting, suggest, within
from derivo.registry.overrides import over_default

Spec: TypeAlias = Any
"""A name; a mapping of `name` and settings; or a component."""

_OF_FUNCTIONS = ("problem", "metric")
"""The kinds for which a plain function will do."""


def resolve(kind: str, spec: Spec, default: Spec = None) -> Any:
    """The component that a spec stands for. A mapping without a name amends the default."""
    spec = over_default(default, spec)
    if isinstance(spec, str):
        spec = {"name": spec}
    elif inspect.isclass(spec) and _fits(kind, spec):
        spec = _create(kind, spec.__name__, spec, {})
    if not isinstance(spec, Mapping):
        return _conforming(kind, spec)
    settings = dict(spec)
    name = settings.pop("name", None)
    if name is not None and not isinstance(name, str):
        return amend(kind, resolve(kind, name), settings)
    if name is None:
        raise SettingError(f"The {kind} needs a name. {suggest('', registry().entries(kind))}")
    if kind in _OF_FUNCTIONS and ":" in name:
        return resolve(kind, {"name": FUNCTION, FUNCTION: name, **settings})
    if kind in _OF_FUNCTIONS and "." in name and name not in registry().entries(kind):
        raise SettingError(f"There is no {kind} '{name}'. Name a function as module:function.")
    factory = registry().find(kind, name).load()
    if kind == "problem" and not inspect.isclass(factory):
        return amend(kind, _conforming(kind, factory), settings)
    return _conforming(kind, _create(kind, name, factory, settings))


def amend(kind: str, component: Any, settings: Mapping[str, Any]) -> Any:
    """A copy of a component with some settings changed."""
    if not settings:
        return component
    factory: Any = type(component)
    current = {name: getattr(component, name) for name in parameters_of(factory)}
    return _create(kind, name_of(kind, component), factory, {**current, **settings})


def name_of(kind: str, component: object) -> str:
    """The name under which a component's class is registered, or else the class's own."""
    factory = type(component)
    for name, entries in registry().entries(kind).items():
        for entry in entries:
            # Comparing the class's name first spares importing every other plugin.
            if entry.target is factory or (
                isinstance(entry.target, str)
                and entry.target.endswith(f":{factory.__name__}")
                and entry.load() is factory
            ):
                return name
    return factory.__name__


def blame(kind: str, component: object, fault: object) -> PluginError:
    """The error for a component that broke its protocol."""
    return PluginError(f"The {kind} '{name_of(kind, component)}' is at fault: {fault}.")


@cache
def parameters_of(factory: Any) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(factory).parameters


def docs_of(factory: Any) -> dict[str, str]:
    """The line that describes each setting."""
    fields = attrs.fields(factory) if attrs.has(factory) else ()
    return {field.alias: field.metadata.get("doc", "") for field in fields}


def _create(kind: str, name: str, factory: Callable[..., Any], settings: dict[str, Any]) -> Any:
    known = parameters_of(factory)
    for key in settings:
        if key not in known:
            raise UnknownSetting(
                f"The {kind} '{name}' has no setting '{key}'. {suggest(key, known)}", key=key
            )
    for key, parameter in known.items():
        if key not in settings and parameter.default is parameter.empty:
            doc = docs_of(factory).get(key, "")
            raise SettingError(f"The {kind} '{name}' needs the setting '{key}'. {doc}".strip())
    with within("", f"In the {kind} '{name}', "):
        return factory(**settings)


@cache
def _members(kind: str) -> list[str]:
    protocol = getattr(protocols, kind.capitalize(), None)
    return sorted(protocol.__abstractmethods__) if protocol else []


def _fits(kind: str, component: object) -> bool:
    """A component that is started leaves its steps to the object that it gives."""
    is_started = kind not in ("problem", "method") and protocols.defines(component, "start")
    return is_started or all(hasattr(component, name) for name in _members(kind))


def _conforming(kind: str, component: Any) -> Any:
    if _fits(kind, component):
        return component
    if kind in _OF_FUNCTIONS and callable(component):
        return resolve(kind, {"name": FUNCTION, FUNCTION: component})
    raise SettingError(
        f"{component!r} cannot be the {kind}. Give a name, a mapping with a name and settings, "
        f"or an object that has: {', '.join(_members(kind))}."
    )
