"""Lays settings over settings: the user's over a preset's, and `--set` over a file's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from derivo.errors import SettingError

_GRAMMAR_SOURCES = ("name", "file", "text")


def over_default(default: Any, given: Any) -> Any:
    """A mapping without a name amends the default. Anything else takes its place."""
    if isinstance(given, Mapping) and "name" not in given and default is not None:
        return {**(default if isinstance(default, Mapping) else {"name": default}), **given}
    return default if given is None else given


def over_defaults(
    key: str, defaults: Sequence[Any], given: Any, name_of: Callable[[Any], object]
) -> list[Any]:
    """For a list of components. A mapping from their names to settings amends them."""
    if given is None or isinstance(given, list | tuple):
        return list(defaults if given is None else given)
    if not isinstance(given, Mapping) or "name" in given:
        return [given]
    specs, names = list(defaults), list(map(name_of, defaults))
    for name, changes in given.items():
        if name not in names or not isinstance(changes, Mapping):
            raise SettingError(
                f"Write {key}.NAME.SETTING, where NAME is not '{name}' but one of these {key}: "
                f"{', '.join(map(str, names)) or 'there are none'}.",
                key=name,
            )
        specs[names.index(name)] = overlay(specs[names.index(name)], changes)
    return specs


def name_in(spec: Any) -> object:
    return spec.get("name") if isinstance(spec, Mapping) else spec


def overlay(under: Any, over: Any, key: str = "") -> Any:
    """`over` wins. A mapping amends what is under it, unless it names another component."""
    if not isinstance(over, Mapping):
        same = isinstance(under, Mapping) and isinstance(over, str) and under.get("name") == over
        return under if same else over
    if isinstance(under, list | tuple):
        return over if "name" in over else over_defaults(key, under, over, name_in)
    if under is not None and not isinstance(under, Mapping):
        under = {"name": under}
    if under is None or ("name" in under and over.get("name", under["name"]) != under["name"]):
        under = {}
    merged = dict(under)
    for inner, value in over.items():
        merged[inner] = overlay(merged.get(inner), value, inner)
    return merged


def with_settings(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with changes laid over them. A dotted key reaches into a component, and None
    brings a setting's default back.
    """
    merged = dict(settings)
    # Components come before their settings, which another name would otherwise sweep away.
    for key in sorted(changes, key=lambda key: key.removesuffix(".name").count(".")):
        value, (first, *rest) = changes[key], key.split(".")
        for part in reversed(rest):
            value = {part: value}
        if value is None:
            merged.pop(first, None)
        elif first == "grammar":
            merged[first] = _overlay_grammar(merged.get(first), value)
        else:
            merged[first] = _overlay_component(merged.get(first), value, first)
    return merged


def _overlay_component(under: Any, over: Any, key: str = "") -> Any:
    """Settings that were given without a name go to the component that is named later."""
    awaits_name = isinstance(under, Mapping) and "name" not in under
    return overlay(under, {"name": over} if awaits_name and isinstance(over, str) else over, key)


def _overlay_grammar(under: Any, over: Any) -> Any:
    """A grammar has one source, under any of three keys. A bare one replaces the options too."""
    if not isinstance(over, Mapping):
        return over if _has_source(under) else _overlay_component(under, over)
    if _has_source(over) and _has_source(under):
        options = under.items() if isinstance(under, Mapping) else ()
        under = {key: value for key, value in options if key not in _GRAMMAR_SOURCES}
    return overlay(under, over)


def _has_source(grammar: Any) -> bool:
    return not isinstance(grammar, Mapping) or any(key in grammar for key in _GRAMMAR_SOURCES)


def leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The values of nested tables, under dotted keys."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
