"""Runs a Python fitness function as a guarded job."""

import importlib
import random
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from derivo_plugins.programs.functions import Named, described
from derivo_plugins.programs.jobs import ProgramFailure, Score, ScriptError


def make_portable(function: object) -> None:
    """Have its code pickled if no other process could import its module, as with a test's."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    if module and module.__name__ != "__main__":
        top = module.__name__.partition(".")[0]
        if not any(finder.find_spec(top, None) for finder in sys.meta_path):
            import cloudpickle

            cloudpickle.register_pickle_by_value(module)


class PythonJob(NamedTuple):
    """An exception is the program's fault if it came through text given to `exec` or `eval`."""

    function: Callable[..., Any] | Named

    def start(self, scratch: Path) -> Score:
        function = self.function.load() if isinstance(self.function, Named) else self.function
        if "numpy" in sys.modules:
            importlib.import_module("numpy.random")  # NumPy would only at its first use
        executed: dict[int, CodeType] = {}
        warnings.simplefilter("ignore", SyntaxWarning)  # evolved code earns thousands

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "exec":
                executed[id(arguments[0])] = arguments[0]

        def score(phenotype: str, seed: int) -> Any:
            executed.clear()
            random.seed(seed)
            if numpy_random := sys.modules.get("numpy.random"):
                numpy_random.seed(seed)
            try:
                result = function(phenotype)
            except MemoryError:
                return ProgramFailure("memory", "MemoryError")
            except BaseException as error:
                if _is_programs_fault(error, list(executed.values())):
                    return ProgramFailure("crash", f"{type(error).__name__}: {error}"[:500])
                raise ScriptError(f"The fitness function raised {described(error)}.") from None
            if not numpy_random and "numpy.random" in sys.modules:
                return score(phenotype, seed)  # imported during the call, so not seeded for it
            return result

        sys.addaudithook(audit)
        return score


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
