"""Finds a user's Python function by name, and says where it failed."""

import importlib.util
import os
import sys
import traceback
import zlib
from collections.abc import Callable
from functools import reduce
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any, NamedTuple

from derivo_plugins.programs import folders
from derivo_plugins.programs.jobs import ScriptError

_MACHINERY = (f"{Path(__file__).parents[1]}{os.sep}", importlib.__file__, "<frozen importlib")
_imported: dict[Path, dict[str, tuple[str, int | None]]] = {}
"""The modules that were loaded from each folder, each with its file and that file's time."""


class Named(NamedTuple):
    """A function's name. Its module is looked for in `folder`, and then among those installed."""

    folder: Path
    module: str
    attribute: str

    @classmethod
    def of(cls, name: str, folder: Path) -> "Named":
        """From `module:function` or `path/to/file.py:function`."""
        module, _, attribute = name.rpartition(":")
        if module.endswith(".py"):
            folder, module = (folder / module).parent, Path(module).stem
        return cls(folder.resolve(), module, attribute)

    def files(self) -> list[Path]:
        """The module's source, if it is in the folder."""
        stem = self.folder.joinpath(*self.module.split("."))
        return [file for file in (stem / "__init__.py", Path(f"{stem}.py")) if file.is_file()]

    @property
    def is_loaded(self) -> bool:
        """Whether this process has the module, perhaps in a state that its file does not tell."""
        if not (files := self.files()):
            return self.module in sys.modules
        top, dot, rest = self.module.partition(".")
        local = PathFinder.find_spec(top, [str(self.folder)])
        names = self.module, *([_alias(local) + dot + rest] if local else [])
        loaded = (getattr(sys.modules.get(name), "__file__", None) for name in names)
        return any(file and Path(file).resolve() == files[0].resolve() for file in loaded)

    def forget_if_edited(self) -> None:
        """So that a notebook goes on with the new code. Only what `load` imported is forgotten."""
        modules = _imported.get(self.folder, {})
        if any(_stamp(file) != stamp for file, stamp in modules.values()):
            for name, (file, _) in _imported.pop(self.folder).items():
                if getattr(sys.modules.get(name), "__file__", None) == file:
                    del sys.modules[name]

    def load(self) -> Callable[..., Any]:
        try:
            module = self._import()
        except (Exception, SystemExit) as error:
            missing = error.name if isinstance(error, ModuleNotFoundError) else None
            if missing and f"{self.module}.".startswith(f"{missing}."):
                raise ScriptError(
                    f"There is no module '{self.module}' in {self.folder}, and none is installed."
                ) from None
            raise ScriptError(f"Importing '{self.module}' raised {described(error)}.") from error
        try:
            function: Callable[..., Any] = reduce(getattr, self.attribute.split("."), module)
        except AttributeError:
            from derivo.errors import suggest

            known = [name for name, value in vars(module).items() if callable(value)]
            raise ScriptError(
                f"{getattr(module, '__file__', None) or self.module} has no function "
                f"'{self.attribute}'. {suggest(self.attribute, known)}"
            ) from None
        if not callable(function):
            raise ScriptError(f"{self.module}:{self.attribute} is not a function.")
        return function

    def _import(self) -> Any:
        importlib.invalidate_caches()
        folders.enter(self.folder)
        top, dot, rest = self.module.partition(".")
        local = PathFinder.find_spec(top, [str(self.folder)])
        before = len(sys.modules)
        if local and local.origin and _origin(top) != local.origin:
            top = _import_aside(local)
        module = importlib.import_module(top + dot + rest)
        for name in list(sys.modules)[before:] if len(sys.modules) > before else ():
            file = str(getattr(sys.modules.get(name), "__file__", ""))
            if file.startswith(f"{self.folder}{os.sep}") and "site-packages" not in file:
                _imported.setdefault(self.folder, {})[name] = file, _stamp(file)
        return module


def _stamp(file: str) -> int | None:
    return Path(file).stat().st_mtime_ns if Path(file).is_file() else None


def _alias(local: ModuleSpec) -> str:
    return f"{local.name}_{zlib.crc32(os.fsencode(str(local.origin))):08x}"


def _origin(name: str) -> str | None:
    """The file that a plain import of this name would give."""
    if name in sys.modules:
        file = getattr(sys.modules[name], "__file__", None)
    else:
        file = getattr(importlib.util.find_spec(name), "origin", None)
    return file and str(Path(file).absolute())


def _import_aside(local: ModuleSpec) -> str:
    """Import a module whose name is taken, as by an installed one, under one of its own."""
    if (name := _alias(local)) not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, local.origin)
        assert spec is not None
        assert spec.loader is not None
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return name


def described(error: BaseException) -> str:
    """An exception, the place that raised it and, if that is in a library, the caller's line."""
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}({error.msg!r}) at {error.filename}, line {error.lineno}"
    frames = traceback.extract_tb(error.__traceback__)
    frames[:] = [frame for frame in frames if not frame.filename.startswith(_MACHINERY)]
    if not frames:  # the call itself failed
        return repr(error)
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    places = dict.fromkeys(f"{each.filename}, line {each.lineno}" for each in (frames[-1], own[-1]))
    return f"{error!r} at {', called from '.join(places)}"
