"""`derivo list`."""

import inspect
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import click

from derivo.engine.setup import Setup
from derivo.entries import KINDS, Entry, registry
from derivo.errors import DerivoError, PluginError, SettingError, suggest
from derivo.registry.components import docs_of, name_of, parameters_of

_LISTED = [kind for kind in KINDS if kind != "command"]


@click.command("list")
@click.argument("kind", required=False)
def list_components(kind: str | None) -> None:
    """Show the components, their settings and their packages.

    KIND narrows it to one kind, such as problems or operators, to the run's own settings, or to
    the components of one name, such as ge.
    """
    kinds, name = [*_LISTED, "setting"], None
    if kind is not None and kind.lower().removesuffix("s") in kinds:
        kinds = [kind.lower().removesuffix("s")]
    elif kind is not None:
        names = {name for each in _LISTED for name in registry().entries(each)}
        if kind not in names:
            plurals = [f"{each}s" for each in kinds]
            hint = suggest(kind, [*plurals, *names])
            hint = hint if hint.endswith("?") else suggest(kind, plurals)
            raise SettingError(f"There is no kind or component '{kind}'. {hint}")
        kinds, name = _LISTED, kind
    for each in kinds:
        if lines := list(_settings(Setup) if each == "setting" else _components(each, name)):
            click.secho(f"{each.capitalize()}s", bold=True, underline=True)
            click.echo("\n".join(lines) + "\n")
    for plugin, reason in registry().failures.items():
        click.echo(f"The plugin {plugin} failed to load: {reason}", err=True)


def _components(kind: str, only: str | None) -> Iterator[str]:
    for name, entries in registry().entries(kind).items():
        for entry in entries if only in (None, name) else ():
            yield from _component(entry)


def _component(entry: Entry) -> Iterator[str]:
    yield f"  {click.style(entry.name, bold=True)}  ({entry.package})"
    try:
        factory = entry.load()
    except PluginError as error:
        yield _wrapped(str(error), 4)
        return
    if summary := (inspect.getdoc(factory) or "").partition("\n\n")[0]:
        yield _wrapped(summary, 4)
    if inspect.isclass(factory):
        yield from _settings(factory)
    if entry.kind == "method" and (preset := _preset(factory)):
        yield _wrapped(f"Preset: {preset}", 4, 6)


def _preset(factory: Any) -> str:
    """The run's settings that a method gives, apart from itself as the representation."""
    try:
        method = factory()
        preset = method.preset()
    except (TypeError, DerivoError):  # it depends on settings that have no default
        return ""
    given = ((key, each) for key, each in preset.items() if each is not method and each is not None)
    return "; ".join(f"{key} = {_shown(each)}" for key, each in given)


def _shown(value: Any) -> str:
    if isinstance(value, Mapping):
        settings = ", ".join(f"{k} = {_shown(v)}" for k, v in value.items() if k != "name")
        return " ".join(filter(None, (value.get("name"), settings and f"({settings})")))
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    if attrs.has(type(value)):
        return next(filter(None, (_name(kind, value) for kind in _LISTED)), type(value).__name__)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _name(kind: str, component: object) -> str | None:
    name = name_of(kind, component)
    return name if name in registry().entries(kind) else None


def _settings(factory: Any) -> Iterator[str]:
    docs = docs_of(factory)
    for name, parameter in parameters_of(factory).items():
        if factory is Setup and name == "parts":  # not the user's to give
            continue
        default = parameter.default
        label = f"{name} (required)" if default is parameter.empty else name
        if default is not parameter.empty and default not in (None, ()):
            label += f" = {_shown(default)}"
        yield _wrapped(f"{label:<22}  {docs.get(name, '')}", 6, 30)


def _wrapped(text: str, indent: int, hanging: int | None = None) -> str:
    first, rest = " " * indent, " " * (hanging or indent)
    return textwrap.fill(
        text, 100, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
