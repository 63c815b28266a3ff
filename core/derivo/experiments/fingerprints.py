"""Hashes of the user's code in a setup, by which resuming notices that it has changed.

Code in a module is known by the module's file and those that it imports. Code in the main script,
a notebook or a closure has no file to itself, so it is followed through what it reads.
"""

import dis
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from derivo.engine.setup import Setup
from derivo.experiments.description import describe, digest
from derivo.experiments.imports import own_files, with_imports
from derivo.experiments.paths import files_of, is_component, settings_of

_FUNCTION_NAME = re.compile(r"([\w.]+):[\w.]+")


def fingerprints(setup: Setup) -> dict[str, str]:
    """Each hash under the words that go before "has changed"."""
    tracer = _Tracer()
    tracer.setting(setup, "")
    for file in with_imports([*files_of(setup), *tracer.files]):
        name = f"{file.parent.name}/{file.name}" if file.stem == "__init__" else file.name
        tracer.note(f"the module {name}", file.read_bytes())
    return tracer.hashes


class _Tracer:
    def __init__(self) -> None:
        self.hashes: dict[str, str] = {}
        self.files: list[Path] = []
        self._seen: dict[int, object] = {}
        self._assigned: set[str] = set()  # by the code itself: counters and caches, not data

    def note(self, label: str, content: bytes) -> None:
        """Namesakes share a hash."""
        self.hashes[label] = digest(self.hashes.get(label, "").encode() + content)

    def setting(self, value: Any, key: str) -> None:
        if is_component(value):
            self._follow(type(value), key)
            value = settings_of(value)
        if isinstance(value, Mapping | list | tuple):
            for name, part in value.items() if isinstance(value, Mapping) else enumerate(value):
                self.setting(part, f"{key}.{name}".lstrip("."))
        elif isinstance(value, str) and (named := _FUNCTION_NAME.fullmatch(value)):
            self.files += own_files(named[1])
        elif not _is_data(value):
            self._follow(value, key)

    def _follow(self, start: Any, key: str) -> None:
        def label(name: str) -> str:
            return f"'{name}', which {key} uses," if name else key

        reached = [("", start)]
        for name, value in reached:
            if not _is_data(value) and id(value) not in self._seen:
                self._seen[id(value)] = value
                reached += [(own or name, part) for own, part in self._parts(value, label(name))]
        for name, value in reached:
            if _is_data(value) and name not in self._assigned:
                self.note(label(name), repr(describe(value)).encode())

    def _parts(self, value: Any, label: str) -> Iterator[tuple[str, Any]]:
        """What a value depends on, each part with its name if it has one."""
        if inspect.ismodule(value):
            self.files += own_files(value.__name__)
        elif inspect.ismethod(value):
            yield from (("", value.__func__), ("", value.__self__))
        elif isinstance(value, partial):
            yield from (("", part) for part in (value.func, *value.args))
            yield from value.keywords.items()
        elif isinstance(value, list | tuple | dict):  # may be a log or a cache, so only its code
            items = value.values() if isinstance(value, dict) else value
            yield from (("", part) for part in items if callable(part))
        elif inspect.isfunction(value):
            yield from self._function_parts(value, label)
        elif inspect.isclass(value):
            self.files += own_files(value.__module__)
            if _in_session(value):
                yield from (("", base) for base in value.__bases__)
                yield from _attributes(value, value)
        else:
            yield "", type(value)
            if _in_session(type(value)) or own_files(type(value).__module__):
                yield from _attributes(value, type(value))
            for wrapped in ("__wrapped__", "fget", "func"):  # caches, compilers and properties
                with suppress(AttributeError):
                    inspect.getattr_static(value, wrapped)
                    yield "", getattr(value, wrapped)

    def _function_parts(self, function: FunctionType, label: str) -> Iterator[tuple[str, Any]]:
        files = own_files(function.__globals__.get("__name__", ""))
        self.files += files
        code, steps = function.__code__, list(_instructions(function.__code__))
        read = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not bound yet
                read[name] = cell.cell_contents
        if _in_session(function):
            self.note(label, _source(function))
            names = _operands(steps, "LOAD_GLOBAL")
            read |= {name: each for name, each in function.__globals__.items() if name in names}
            self.files += [f for name in _imported(steps) for f in own_files(name)]
        elif not files:  # a library's wrapper: only the code that it wraps matters
            yield from (("", each) for each in read.values() if callable(each))
            return
        defaults = inspect.signature(function, follow_wrapped=False).parameters.items()
        read |= {name: each.default for name, each in defaults}
        self._assigned |= _operands(steps, "STORE_GLOBAL")
        self._assigned |= _operands(steps, "STORE_DEREF").intersection(code.co_freevars)
        yield from ((name, read[name]) for name in sorted(read.keys() - self._assigned))


def _in_session(code: Any) -> bool:
    """Whether a function or class belongs to the main script or a notebook."""
    name = code.__globals__.get("__name__") if inspect.isfunction(code) else code.__module__
    return name == "__main__" or name not in sys.modules


@cache
def _assigned_by_methods(kind: type) -> set[str]:
    members = (each for base in kind.__mro__ for each in vars(base).values())
    methods = (each for each in members if inspect.isfunction(each) and "init" not in each.__name__)
    return _operands([s for each in methods for s in _instructions(each.__code__)], "STORE_ATTR")


def _attributes(holder: object, kind: type) -> Iterator[tuple[str, Any]]:
    """Those of a class or an instance, but for what methods assign after construction."""
    assigned = _assigned_by_methods(kind)
    held = settings_of(holder) if is_component(holder) else getattr(holder, "__dict__", {})
    for name, value in held.items():
        # Other special members are generated, and may differ from process to process.
        if name not in assigned and (not name.startswith("__") or "init" in name or "call" in name):
            yield name, value


def _source(function: FunctionType) -> bytes:
    with suppress(OSError):
        return inspect.getsource(function.__code__).encode()
    # It was typed at a prompt.
    steps = [s for s in _instructions(function.__code__) if not isinstance(s.argval, frozenset)]
    return repr([(step.opname, step.argval) for step in steps]).encode()


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Those of its inner functions and comprehensions too."""
    for step in dis.get_instructions(code):
        yield from _instructions(step.argval) if inspect.iscode(step.argval) else [step]


def _operands(steps: list[dis.Instruction], *operations: str) -> set[str]:
    return {step.argval for step in steps if step.opname in operations}


def _imported(steps: list[dis.Instruction]) -> Iterator[str]:
    module = ""
    for step in steps:
        if step.opname == "IMPORT_NAME":
            yield (module := step.argval)
        elif step.opname == "IMPORT_FROM":
            yield f"{module}.{step.argval}"


def _is_data(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_data, value))
    is_frame = hasattr(type(value), "__array__") and hasattr(type(value), "to_numpy")
    return is_frame or isinstance(value, int | float | str | np.ndarray | np.generic)
