"""Runs a Python fitness function as a guarded job."""

import importlib
import random
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType
from typing import TYPE_CHECKING, Any, NamedTuple

from derivo_plugins.programs.draws import DrawMarker
from derivo_plugins.programs.functions import Named, described
from derivo_plugins.programs.jobs import LOADING_SEED, ProgramFailure, Score, ScriptError

if TYPE_CHECKING:
    from derivo.modules import Shipment


class PythonJob(NamedTuple):
    """An exception is the program's fault if it came through text given to `exec` or `eval`."""

    function: Callable[..., Any] | Named | None = None
    shipment: "Shipment | None" = None
    """The function instead, or the state of its module, from a process that has it."""

    def _load(self) -> Callable[..., Any]:
        function = self.function or self.shipment.open()  # type: ignore[union-attr]
        function = function.load() if isinstance(function, Named) else function
        if self.shipment:
            self.shipment.restore()
        return function

    def start(self, scratch: Path) -> Score:
        with _seeded_loading():
            function = self._load()
        if "numpy" in sys.modules:
            importlib.import_module("numpy.random")  # NumPy would only at its first use
        warnings.simplefilter("ignore", SyntaxWarning)  # evolved code earns thousands
        return _SeededFunction(function)


class _SeededFunction:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._marker = function, DrawMarker()
        self._undrawn: object = None
        """The generators' mark after the last seeding."""
        self._draws = False
        self._has_numpy = "numpy.random" in sys.modules
        executed = self._executed = dict[int, CodeType]()

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "exec":
                executed[id(arguments[0])] = arguments[0]

        sys.addaudithook(audit)

    def __call__(self, phenotype: str, seed: int, **told: Any) -> Any:
        random.seed(seed)
        if self._has_numpy:
            sys.modules["numpy.random"].seed(seed)
        self._undrawn = self._draws or self._marker.mark()
        result = self._call(phenotype, told)
        if not self._has_numpy and "numpy.random" in sys.modules:  # too late for this call's seed
            self._has_numpy, self._marker = True, DrawMarker()
            return self(phenotype, seed, **told)
        self._draws = self._draws or self._marker.mark() != self._undrawn
        return result

    def hurried(self, phenotype: str, seed: int, **told: Any) -> Any:
        """Without seeding, until a call draws. That one is made again with its seed."""
        if not self._draws:
            try:
                result = self._call(phenotype, told)
            except ScriptError:
                if not self._has_drawn():
                    raise
            else:
                if not self._has_drawn():
                    return result
            self._draws = True
        return self(phenotype, seed, **told)

    def _has_drawn(self) -> bool:
        is_unseen = not self._has_numpy and "numpy.random" in sys.modules
        return is_unseen or self._marker.mark() != self._undrawn

    def _call(self, phenotype: str, told: dict[str, Any]) -> Any:
        self._executed.clear()
        try:
            return self._function(phenotype, **told)
        except MemoryError:
            return ProgramFailure("memory", "MemoryError")
        except BaseException as error:
            if _is_programs_fault(error, list(self._executed.values())):
                return ProgramFailure("crash", f"{type(error).__name__}: {error}"[:500])
            raise ScriptError(f"The fitness function raised {described(error)}.") from None


@contextmanager
def _seeded_loading() -> Iterator[None]:
    """A script that draws its data as it loads gets the same in every process."""
    awaits_numpy = True

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal awaits_numpy
        if awaits_numpy and event == "import" and arguments[0].partition(".")[0] == "numpy":
            awaits_numpy = False
            importlib.import_module("numpy.random").seed(LOADING_SEED)

    random.seed(LOADING_SEED)
    if "numpy" not in sys.modules:  # importing it for every script would double the start-up
        sys.addaudithook(audit)
    yield
    awaits_numpy = False


def _is_programs_fault(error: BaseException, executed: list[CodeType]) -> bool:
    if isinstance(error, SyntaxError):
        return not Path(error.filename or "").is_file()
    if isinstance(error, RecursionError) and "compilation" in str(error):
        return True
    # Importing executes code too, but from a file or frozen into Python.
    texts = (
        code
        for code in executed
        if not code.co_filename.startswith("<frozen") and not Path(code.co_filename).is_file()
    )
    evolved = {code for text in texts for code in _with_nested(text)}
    return any(frame.f_code in evolved for frame, _ in traceback.walk_tb(error.__traceback__))


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)
