"""The user's own function of the run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs

from derivo import Run, RunContext, settings
from derivo.errors import within
from derivo.native import Rng
from derivo_plugins.programs import folder_setting, function_setting, loaded, sources_of


@attrs.frozen
class FunctionMetric:
    """A Python function from the run to a number, or to a mapping of columns' names to numbers."""

    function: Callable[[Run], Any] | str = function_setting()
    needs: tuple[str, ...] = settings.names((), "Columns that it reads, such as age or errors.")
    folder: Path | None = folder_setting("Where the module is looked for first.")

    def files(self) -> list[Path]:
        return sources_of(self.function, self.folder)

    def start(self, context: RunContext, rng: Rng) -> "FunctionMetric":
        with within("metrics"):
            return attrs.evolve(self, function=loaded(self.function, self.folder))

    def measure(self, run: Run) -> Any:
        assert callable(self.function)
        return self.function(run)
