"""An experiment: named setups, each to be run many times."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import attrs

from derivo.engine.setup import Setup
from derivo.errors import DerivoError, SettingError
from derivo.experiments.building import MAX_RUNS, Arm, Builder
from derivo.experiments.description import revive
from derivo.experiments.folder import read_manifest
from derivo.experiments.manifest import relocated
from derivo.experiments.paths import move_settings
from derivo.experiments.reading import read_document
from derivo.experiments.results import Results
from derivo.experiments.running import Options, carry_out
from derivo.registry.components import Spec

Location: TypeAlias = str | os.PathLike[str]


@attrs.frozen(eq=False)
class Experiment:
    """Checked setups. `Experiment.of` and `Experiment.from_file` make one."""

    arms: Mapping[str, Arm]
    seed: int | None = None
    """None for a fresh one, or for that of the folder that is resumed."""
    title: str = ""

    def __attrs_post_init__(self) -> None:
        if (runs := sum(arm.runs for arm in self.arms.values())) > MAX_RUNS:
            raise SettingError(f"The experiment has {runs:,} runs, but the limit is {MAX_RUNS:,}.")

    @classmethod
    def of(cls, problem: Spec = None, **document: Any) -> "Experiment":
        """Takes what an experiment file holds: shared settings, `setups`, `grid`, `runs`, `seed`
        and `title`.
        """
        return cls(*Builder([]).build({"problem": problem, **document}, {}, None))

    @classmethod
    def from_file(
        cls,
        path: Location,
        /,
        *,
        data: Location | None = None,
        only: Sequence[str] | None = None,
        **changes: Any,
    ) -> "Experiment":
        """Read TOML. `changes`, such as runs=10, win over all that the file says.

        Files are looked for beside it, and then in the folder `data`. `only` picks named setups.
        """
        path = Path(path)
        only = [only] if isinstance(only, str) else only
        document, text = read_document(path)
        folders = [path.parent, *([] if data is None else [Path(data)])]
        builder = Builder(folders, path, text)
        return cls(*builder.build({"title": path.stem, **document}, changes, only))

    @property
    def setups(self) -> dict[str, Setup]:
        return {name: arm.setup for name, arm in self.arms.items()}

    def run(self, out: Location | None = None, *, resume: bool = False, **options: Any) -> Results:
        """Do the runs, saving them in the new folder `out` if one is given.

        With `resume`, the folder may hold this experiment already, and only what it lacks is done.
        The `options` are jobs, executor, spread, checkpoint_seconds, history and progress.
        Ctrl-C raises `ExperimentInterrupted`, which holds the results so far.
        """
        return carry_out(self, None if out is None else Path(out), resume, Options.of(options))


def resume(folder: Location, *, runs: int | None = None, **options: Any) -> Results:
    """Finish a stopped experiment. `runs` raises the number of runs of each setup.

    Unlike loading, this runs the problem and the components that the folder names.
    """
    path = Path(folder)
    manifest = read_manifest(path)
    if runs is not None and runs < (least := min(setup["runs"] for setup in manifest["setups"])):
        raise SettingError(f"{path} is set to {least:,} runs. runs is the new total: give more.")
    arms, problems = {}, dict[str, Any]()
    try:
        for entry in manifest["setups"]:
            given = move_settings(revive(entry["given"]), partial(relocated, manifest, path))
            arms[entry["name"]] = Arm.of(given, runs or entry["runs"], problems)
    except DerivoError as error:
        raise SettingError(f"Cannot resume {path}: {error}") from None
    return Experiment(arms, manifest["seed"], manifest["title"]).run(path, resume=True, **options)
