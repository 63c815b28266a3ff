"""A user's Python function as a problem."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from derivo import Grammar, Objective, SettingError, settings
from derivo.native import Rng
from derivo_plugins.programs.direct import Direct
from derivo_plugins.programs.functions import Named
from derivo_plugins.programs.loading import loaded, sources_of
from derivo_plugins.programs.scoring import (
    Scored,
    folder_setting,
    function_setting,
    memory_setting,
    timeout_setting,
)

if TYPE_CHECKING:
    from derivo_plugins.programs.guard import Guard

Target = Callable[..., Any] | Named

DEFAULT_TIMEOUT = 10
DEFAULT_MEMORY = 1024


@attrs.frozen
class Function(Scored):
    """A Python function from a phenotype to its fitness. With a timeout or a memory limit it is
    guarded: it runs in other processes, and a program that loops, crashes or eats memory gets the
    worst fitness.
    """

    function: Callable[..., Any] | str = function_setting()
    batch: bool = settings.flag(
        False, "It takes a list of phenotypes and gives a fitness for each.", same_fitness=True
    )
    timeout: float | None = timeout_setting(None, f" Default, if guarded: {DEFAULT_TIMEOUT}.")
    memory: int | None = memory_setting(None, f" Default, if guarded: {DEFAULT_MEMORY}.")
    folder: Path | None = folder_setting("Where the module is looked for first.")
    test: Callable[..., Any] | str | None = function_setting(
        None,
        "Another, which gives the best program's fitness on cases that never steer the search.",
    )

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.batch and (self.timeout or self.memory):
            raise SettingError("timeout and memory apply to one program, so batch must be false.")
        for target in self._targets():
            if isinstance(target, Named):
                target.forget_if_edited()

    def files(self) -> list[Path]:
        """The sources of named functions, if they are in the folder."""
        return sources_of(self.function, self.folder) + sources_of(self.test, self.folder)

    def _targets(self) -> list[Target]:
        """The function, and then any test."""
        return [
            Named.of(each, self.folder or Path()) if isinstance(each, str) else each
            for each in (self.function, self.test)
            if each is not None
        ]

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        """Only here is a module imported, so reading saved settings runs none of their code."""
        if self.timeout or self.memory:
            return self.under(*(self._guard(target, grammar) for target in self._targets()))
        direct = Direct(loaded(self.function, self.folder), self, self.batch)
        test = None if self.test is None else loaded(self.test, self.folder)
        return self.objective(
            direct.evaluate,
            test=Direct(test, self.testing, self.batch).evaluate if test else None,
            whole_batches=self.batch,
            details=direct.details,
        )

    def _guard(self, target: Target, grammar: Grammar) -> "Guard":
        from derivo.modules import ship  # an unguarded run starts without these
        from derivo_plugins.programs.guard import CheckedGuard
        from derivo_plugins.programs.python import PythonJob

        limits = self.timeout or DEFAULT_TIMEOUT, self.memory or DEFAULT_MEMORY
        if isinstance(target, Named) and not target.is_loaded:
            return CheckedGuard(PythonJob(target), *limits, None)
        _make_portable(target)
        try:
            shipment = ship(
                target, target.files() if isinstance(target, Named) else (), grammar.to_text()
            )
        except Exception as error:
            raise SettingError(
                f"The fitness function cannot be sent to another process ({error}). "
                "Put it in a file, and name it as module:function."
            ) from error
        return CheckedGuard(PythonJob(shipment=shipment), *limits, PythonJob(target))


def _make_portable(function: object) -> None:
    """Have its code pickled if no other process could import its module, as with a test's."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    if module and module.__name__ != "__main__":
        top = module.__name__.partition(".")[0]
        if not any(finder.find_spec(top, None) for finder in sys.meta_path):
            import cloudpickle

            cloudpickle.register_pickle_by_value(module)
