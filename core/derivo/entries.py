"""Finds what the installed plugins offer."""

import pkgutil
import sys
from collections import defaultdict
from collections.abc import Callable, Sized
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, NamedTuple

import pluggy

from derivo import hookspecs
from derivo.errors import PluginError, SettingError, suggest

_imported = cache(pkgutil.resolve_name)

KINDS = tuple(
    name.removeprefix("derivo_").removesuffix("s")
    for name in vars(hookspecs)
    if name.startswith("derivo_")
)


class Entry(NamedTuple):
    """One name that a package offers."""

    kind: str
    name: str
    origin: EntryPoint | str
    target: Callable[..., Any] | str

    @property
    def package(self) -> str:
        return _package_of(self.origin)

    def load(self) -> Any:
        if callable(self.target):
            return self.target
        try:
            if not isinstance(self.target, str):
                raise TypeError("a hook must offer a class, and not an instance")
            return _imported(self.target)
        except Exception as error:
            raise PluginError(
                f"The {self.kind} '{self.name}' of {self.package} failed to load: {error!r}"
            ) from error


class Registry:
    """A plugin that fails is noted in `failures`, and blocks only the names it would offer."""

    def __init__(self) -> None:
        self.failures: dict[str, str] = {}
        self._manager = pluggy.PluginManager("derivo")
        self._manager.add_hookspecs(hookspecs)
        self._origins: dict[object, EntryPoint | str] = {}
        self._entries: dict[str, dict[str, list[Entry]]] = {}
        self._unfinished: dict[EntryPoint, tuple[Sized, int]] = {}
        installed = entry_points()
        self._problems = [
            Entry("problem", point.name, point, point.value)
            for point in installed.select(group="derivo.problems")
        ]
        for point in installed.select(group="derivo"):
            self._load(point)

    def _load(self, point: EntryPoint) -> None:
        if module := sys.modules.get(point.module):
            self._unfinished[point] = vars(module), len(vars(module))
        try:
            self.register(point.load(), point)
        except Exception as error:
            self.failures[_title(point)] = repr(error)

    def _catch_up(self) -> None:
        """A plugin that reads a grammar as it is imported comes here before it has its hooks."""
        for point, (names, count) in [*self._unfinished.items()]:
            if len(names) != count:
                for plugin in [each for each, at in self._origins.items() if at is point]:
                    self.unregister(plugin)
                self.failures.pop(_title(point), None)
                self._load(point)

    def register(self, plugin: object, package: EntryPoint | str = "__main__") -> None:
        """Add a module or object that implements hooks, without installing it."""
        try:
            self._manager.register(plugin, f"{getattr(package, 'name', package)}:{id(plugin)}")
            self._manager.check_pending()  # a misspelt hook would otherwise do nothing
        except pluggy.PluginValidationError as error:
            self._manager.unregister(plugin)
            raise PluginError(str(error)) from None
        self._origins[plugin] = package
        self._entries.clear()

    def unregister(self, plugin: object) -> None:
        self._manager.unregister(plugin)
        self._origins.pop(plugin, None)
        self._entries.clear()

    def entries(self, kind: str) -> dict[str, list[Entry]]:
        """Everything of one kind, by name. Several entries under one name are a clash."""
        self._catch_up()
        if kind not in self._entries:
            found = list(self._problems) if kind == "problem" else []
            # Each plugin is called alone, to learn whose names are whose and to contain a failure.
            for hook in getattr(self._manager.hook, f"derivo_{kind}s").get_hookimpls():
                origin = self._origins[hook.plugin]
                try:
                    found += [Entry(kind, name, origin, to) for name, to in hook.function().items()]
                except Exception as error:
                    self.failures[f"derivo_{kind}s of {_package_of(origin)}"] = repr(error)
            by_name = defaultdict(list)
            for entry in sorted(found, key=lambda entry: entry.name):
                by_name[entry.name].append(entry)
            self._entries[kind] = dict(by_name)
        return self._entries[kind]

    def find(self, kind: str, name: str) -> Entry:
        entries = self.entries(kind)
        if name not in entries:
            failed = "".join(
                f"\nThe plugin {plugin} failed to load: {reason}"
                for plugin, reason in self.failures.items()
            )
            others = (each for each in KINDS if name in self.entries(each))
            hints = (f"It is among the {each}s." for each in others)
            hint = next(hints, None) or suggest(name, entries)
            raise SettingError(f"There is no {kind} '{name}'. {hint}{failed}{self._idle()}")
        if len(entries[name]) > 1:
            packages = " and ".join(entry.package for entry in entries[name])
            raise PluginError(f"The {kind} '{name}' is offered by {packages}. Uninstall one.")
        return entries[name][0]

    def _idle(self) -> str:
        return "".join(
            f"\nThe plugin {_title(origin)} offers nothing. Each hook needs @derivo.hookimpl."
            for plugin, origin in self._origins.items()
            if not isinstance(origin, str) and not self._manager.get_hookcallers(plugin)
        )


def _title(point: EntryPoint) -> str:
    return f"'{point.name}' of {_package_of(point)}"


def _package_of(origin: EntryPoint | str) -> str:
    """Asked only when a name is shown or recorded, as it parses the package's metadata."""
    if isinstance(origin, str):
        return origin
    return origin.dist.name if origin.dist else origin.module


@cache
def registry() -> Registry:
    """The registry of this process."""
    return Registry()
