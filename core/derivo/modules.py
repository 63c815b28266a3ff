"""Takes the user's code to another process in the state that it has here.

That process imports the user's modules afresh, so whatever was assigned or loaded since they were
imported here is laid over them. Nothing here imports NumPy, as a guard starts without it.
"""

import importlib
import importlib.util
import io
import os
import pickle
import re
import sys
import sysconfig
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

__all__ = ["Shipment", "ship"]

MAX_VALUE_BYTES = 256 << 20
_IMPORT = re.compile(rb"\b(?:from|import|require)\b(?:[^\n(]|\([^)]*\))*")
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


class Variables(NamedTuple):
    """Those of one module."""

    module: str
    file: Path
    pickled: dict[str, bytes]
    left_behind: dict[str, str]
    """The type of each that cannot travel, such as a lock or a connection."""

    def lay_over(self, module: ModuleType, copies: Path | None) -> None:
        """A path that the module has found among the `copies` of the user's files stays."""
        held = vars(module)

        def is_copy(value: object) -> bool:
            return isinstance(value, str | Path) and str(value).startswith(str(copies or "\0"))

        # A flag that says "connected" must not arrive without its connection.
        if any(type(held.get(name)).__name__ != kind for name, kind in self.left_behind.items()):
            return
        for name, content in self.pickled.items():
            if name not in held or (_dump(held[name]) != content and not is_copy(held[name])):
                with suppress(Exception):  # if it matters, the scores will differ
                    held[name] = pickle.loads(content)


class Shipment(NamedTuple):
    """An object, and the state of the user's modules behind it."""

    content: bytes
    variables: list[Variables]
    sources: list[Path]
    """The files of those modules, and of any that they may import later."""
    roots: list[Path]
    """The folders from which `content` imports them."""

    def open(self) -> Any:
        unpickler = pickle.Unpickler(io.BytesIO(self.content))
        cargo = unpickler.load()
        for function, names in unpickler.load():
            function.__globals__.update(names)
        return cargo

    def restore(self, copies: Path | None = None) -> None:
        """Give each module that can be found by now its variables, once."""
        for variables in list(self.variables):
            with suppress(ImportError, ValueError):
                spec = importlib.util.find_spec(variables.module)
                file = Path(spec.origin).resolve() if spec and spec.origin else None
                if file and file in (variables.file, copies and below(copies, variables.file)):
                    self.variables.remove(variables)
                    variables.lay_over(importlib.import_module(variables.module), copies)


def below(copies: Path, path: Path) -> Path:
    """Where a file goes in a folder of copies."""
    return copies.joinpath(*Path(os.path.normpath(path)).parts[1:])


def ship(cargo: object, scripts: Iterable[Path] = (), vocabulary: str = "") -> Shipment:
    """`scripts` are files that it names. A function that is sent whole and calls `eval` takes
    along the global variables that occur in `vocabulary`, the text of which programs are made.
    """
    pickler = _Pickler(stream := io.BytesIO())
    pickler.dump(cargo)
    words = set(re.findall(r"\w+", vocabulary)) if pickler.evaluators else set()
    pickler.dump([(each, _among(each.__globals__, words)) for each in pickler.evaluators])
    imported = sorted(filter(None, map(_own_file, pickler.modules)))
    sources = with_neighbours([*imported, *(script.resolve() for script in scripts)])
    names = {file.parent.name if file.stem == "__init__" else file.stem for file in sources}
    variables = [
        _variables(name, file)
        for name in list(sys.modules)
        if name.rpartition(".")[2] in names and (file := _own_file(name)) and file in sources
    ]
    roots = dict.fromkeys(
        file.parents[name.count(".") + (file.stem == "__init__")]
        for name in sorted(pickler.modules)
        if (file := _own_file(name))
    )
    return Shipment(stream.getvalue(), variables, sources, list(roots))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()
        """Those that the other process will have to import."""
        self.evaluators: list[FunctionType] = []

    def reducer_override(self, value: Any) -> Any:
        reduced = super().reducer_override(value)
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif reduced is NotImplemented and callable(value):
            self.modules.add(str(getattr(value, "__module__", "")))
        elif isinstance(value, FunctionType) and _evaluates(value.__code__):
            self.evaluators.append(value)
        return reduced


def _evaluates(code: CodeType) -> bool:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return not {"eval", "exec"}.isdisjoint(code.co_names) or any(map(_evaluates, inner))


def _among(names: dict[str, Any], words: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in names.items() if name in words and _dump(value)}


def _own_file(module: str) -> Path | None:
    """Its source, unless it is Python's, derivo's, an installed package's or the main script."""
    name = getattr(sys.modules.get(module), "__file__", None)
    if not isinstance(name, str) or module.split(".")[0] in (
        "__main__",
        "derivo",
        "derivo_plugins",
    ):
        return None
    file = Path(name)
    if file.is_relative_to(_STANDARD_LIBRARY) or {"site-packages", "dist-packages"} & {*file.parts}:
        return None
    return file.resolve() if file.suffix == ".py" and file.is_file() else None


def _variables(module: str, file: Path) -> Variables:
    variables = Variables(module, file, {}, {})
    for name, value in list(vars(sys.modules[module]).items()):
        if name.isidentifier() and not name.startswith("__"):
            if not _is_scratch(value) and (content := _dump(value)):
                variables.pickled[name] = content
            else:
                variables.left_behind[name] = type(value).__name__
    return variables


class _Bounded(io.BytesIO):
    def write(self, content: Any) -> int:
        if self.tell() + memoryview(content).nbytes > MAX_VALUE_BYTES:
            raise OverflowError
        return super().write(content)


def _dump(value: object) -> bytes | None:
    if isinstance(value, io.IOBase):  # cloudpickle would read a file, and send its text instead
        return None
    try:
        cloudpickle.dump(value, stream := _Bounded())
    except Exception:
        return None
    return stream.getvalue()


def _is_scratch(value: object) -> bool:
    """A temporary file, or a name that is meant for one process. Sharing it would mix programs."""
    if isinstance(value, str | Path):
        is_temporary = os.path.dirname(value) == tempfile.gettempdir()  # noqa: PTH120
        return is_temporary or bool(re.search(rf"(?<!\d){os.getpid()}(?!\d)", str(value)))
    is_pid = type(value) is int and value == os.getpid()
    return is_pid or isinstance(value, tempfile.TemporaryDirectory)


def with_neighbours(scripts: Iterable[Path]) -> list[Path]:
    """The Python and Lua files among these, and those beside them that their imports name."""
    homes = {file: _home(file) for file in scripts if file.suffix in (".py", ".lua")}
    found = list(homes)
    for file in found:
        statements = b" ".join(_IMPORT.findall(file.read_bytes())).decode(errors="replace")
        words = {"__init__", *re.findall(r"\w+", statements)}
        for folder in file.parents:
            if folder.is_relative_to(homes[file]):
                for other in _named(folder, words, file.suffix):
                    if other not in homes:
                        homes[other] = homes[file]
                        found.append(other)
    return found


def _home(script: Path) -> Path:
    """The folder that its absolute imports start from."""
    outside = (folder for folder in script.parents if not (folder / "__init__.py").is_file())
    return next(outside, script.parent)


def _named(folder: Path, words: set[str], suffix: str) -> Iterator[Path]:
    for word in sorted(words):
        with suppress(OSError):
            if (folder / f"{word}{suffix}").is_file():
                yield folder / f"{word}{suffix}"
            elif (folder / word).is_dir():
                yield from _named(folder / word, words, suffix)
