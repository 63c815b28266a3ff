"""The user's own function of the run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs

from derivo import Run, RunContext, SettingError, settings
from derivo.native import Rng
from derivo_plugins.programs import Named, ScriptError, folder_setting, function_setting


@attrs.frozen
class FunctionMetric:
    """A Python function from the run to a number, or to a mapping of columns' names to numbers."""

    function: Callable[[Run], Any] | str = function_setting()
    needs: tuple[str, ...] = settings.names((), "Columns that it reads, such as age or errors.")
    folder: Path | None = folder_setting("Where the module is looked for first.")

    def files(self) -> list[Path]:
        function = self.function
        return (
            Named.of(function, self.folder or Path()).files() if isinstance(function, str) else []
        )

    def start(self, context: RunContext, rng: Rng) -> "FunctionMetric":
        """Only here is a module imported, so reading saved settings runs none of their code."""
        if not isinstance(self.function, str):
            return self
        try:
            return attrs.evolve(
                self, function=Named.of(self.function, self.folder or Path()).load()
            )
        except ScriptError as error:
            raise SettingError(str(error), key="metrics") from error.__cause__

    def measure(self, run: Run) -> Any:
        assert callable(self.function)
        return self.function(run)
