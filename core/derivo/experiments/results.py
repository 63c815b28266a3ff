"""The results of an experiment, fresh or from its folder."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from derivo.engine.setup import Setup
from derivo.errors import DataError
from derivo.experiments import histories
from derivo.experiments.folder import HISTORY, Folder, read_manifest
from derivo.experiments.outcomes import Outcome
from derivo.experiments.statistics import Comparison, Summary, compare_all
from derivo.experiments.store import Store

if TYPE_CHECKING:
    import pandas as pd


class Results:
    """Finished runs, in the order of the setups and then by number."""

    def __init__(
        self,
        manifest: Mapping[str, Any],
        store: Store,
        setups: Mapping[str, Setup] | None = None,
        unfinished: Sequence[Outcome] = (),
    ) -> None:
        self.manifest, self._store = manifest, store
        self.title: str = manifest["title"]
        self.seed: int = manifest["seed"]
        self.folder = store.path if isinstance(store, Folder) else None
        self.setups = setups or {}
        """The live setups. Results that were loaded have none."""
        self.entries: dict[str, Mapping[str, Any]] = {s["name"]: s for s in manifest["setups"]}
        """Each setup as experiment.json describes it."""
        places = {name: place for place, name in enumerate(self.entries)}

        def order(each: Any) -> tuple[int, int]:
            return places[each.setup], each.run

        self.outcomes = sorted(store.outcomes, key=order)
        self.failures = sorted(store.failures, key=order)
        self.unfinished = sorted(unfinished, key=order)
        """What the runs that Ctrl-C cut short had reached. No statistic counts them."""

    @property
    def missing(self) -> int:
        """The runs that resuming would do."""
        return int(sum(entry["runs"] for entry in self.entries.values())) - len(self.outcomes)

    @cached_property
    def runs(self) -> "pd.DataFrame":
        """A row for each run."""
        import pandas as pd

        columns = ["setup", "run", "solved"]
        columns += [name for name in attrs.fields_dict(Outcome) if name not in columns]
        frame = pd.DataFrame({name: [getattr(o, name) for o in self.outcomes] for name in columns})
        setup = pd.CategoricalDtype(list(self.entries))
        return frame.astype({"setup": setup, "fitness": "float64", "solved_at": "Int64"})

    @cached_property
    def history(self) -> "pd.DataFrame":
        """A row for each generation of each run."""
        rows = sum(outcome.generations for outcome in self.outcomes)
        try:
            with self._store.open_history() as file:
                frame = histories.read_frame(file, rows, list(self.entries))
        except (OSError, ValueError, KeyError) as error:
            if self.folder is None:
                raise
            raise DataError(f"Cannot read {self.folder / HISTORY}: {error}") from None
        if len(frame) < rows:
            raise DataError(f"{self.folder}: {HISTORY} lacks rows of finished runs.")
        return frame

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        finished = defaultdict(list)
        for outcome in self.outcomes:
            finished[outcome.setup].append(outcome)
        failed = Counter(failure.setup for failure in self.failures)
        return {
            name: Summary(
                name,
                finished[name],
                entry["resolved"]["population"],
                entry["maximise"],
                entry["goal"] if isinstance(entry["goal"], int | float) else None,
                failed[name],
            )
            for name, entry in self.entries.items()
        }

    @cached_property
    def groups(self) -> list[list[str]]:
        """The setups that share a problem and a goal. Only their fitness is comparable."""
        groups = defaultdict(list)
        for name, entry in self.entries.items():
            groups[entry["group"]].append(name)
        return list(groups.values())

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Within each group, with Holm's correction."""
        groups = ([self.summaries[name] for name in group] for group in self.groups)
        return [comparison for group in groups for comparison in compare_all(group)]

    def failure_note(self) -> str:
        """The first failure in full, and the count of the others."""
        others = len(self.failures) - 1
        return f"{self.failures[0]}" + (f"\n{others:,} more run(s) failed." if others else "")

    def __repr__(self) -> str:
        return f"<Results of {len(self.outcomes):,} runs of {len(self.entries)} setup(s)>"


class ExperimentInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped an experiment. `results` holds what it had reached."""

    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self.results = results


def load_results(folder: str | os.PathLike[str]) -> Results:
    """Read a results folder, even one that is being written. Nothing in it is executed."""
    path = Path(folder)
    store = Folder(path)  # first, as a writer adds a setup to the manifest before its runs
    manifest = read_manifest(path)
    try:
        return Results(manifest, store)
    except (KeyError, TypeError) as error:
        raise DataError(f"The files of {path} do not belong together: {error!r}.") from None
