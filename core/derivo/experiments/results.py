"""The results of an experiment, fresh or from its folder."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from derivo.engine.setup import Setup
from derivo.errors import DataError, SettingError
from derivo.experiments import histories
from derivo.experiments.folder import HISTORY, Folder, read_manifest
from derivo.experiments.labels import labelled
from derivo.experiments.outcomes import Outcome
from derivo.experiments.ranking import Ranking
from derivo.experiments.statistics import (
    Comparison,
    MetricComparison,
    Summary,
    compare_all,
    compare_metrics,
    measured_alike,
)
from derivo.experiments.store import Store
from derivo.experiments.synopsis import as_html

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
        reference: Sequence[float] | None = None,
    ) -> None:
        self.manifest, self._store, self._reference = manifest, store, reference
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

    def with_reference(self, point: Sequence[float]) -> "Results":
        """The same, with hypervolume measured from this point."""
        results = Results(self.manifest, self._store, self.setups, self.unfinished, point)
        if not any(summary.reference for summary in results.summaries.values()):
            raise SettingError("These runs have no fronts, so a reference point has no use.")
        return results

    @cached_property
    def runs(self) -> "pd.DataFrame":
        """A row for each run."""
        import pandas as pd

        outcomes, hidden = self.outcomes, ("tested", "maximise", "metrics")
        names = dict.fromkeys(("setup", "run", "solved", *attrs.fields_dict(Outcome)))
        columns = {key: [getattr(o, key) for o in outcomes] for key in names if key not in hidden}
        metrics = sorted({name for outcome in outcomes for name in outcome.metrics})
        columns |= {f"metrics.{key}": [o.metrics.get(key) for o in outcomes] for key in metrics}
        columns["hypervolume"] = [
            volume
            for each in self.summaries.values()
            for volume in (each.hypervolumes if each.reference else [None] * each.runs)
        ]
        floats = ["fitness", "test_fitness", "invalid", "hypervolume"]
        types: dict[str, Any] = dict.fromkeys([*floats, *(f"metrics.{m}" for m in metrics)], float)
        types |= dict.fromkeys(("solved_at", "solved_after"), "Int64")
        setup = pd.CategoricalDtype(list(self.entries))
        return pd.DataFrame(columns).astype({"setup": setup, **types})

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
        alone = {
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
        groups = ([alone[name] for name in group] for group in self.groups)
        return alone | {s.setup: s for g in groups for s in measured_alike(g, self._reference)}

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

    @cached_property
    def metric_comparisons(self) -> list[MetricComparison]:
        groups = ([self.summaries[name] for name in group] for group in self.groups)
        return [comparison for group in groups for comparison in compare_metrics(group)]

    @cached_property
    def labels(self) -> dict[str, dict[str, str]]:
        """The `groups` again: each setup's name, by its problem and then by its method."""
        return labelled(self.entries, self.groups)

    @cached_property
    def ranking(self) -> Ranking:
        """The methods across the problems."""
        rows = {
            problem: {
                m: self.summaries[name] for m, name in row.items() if self.summaries[name].runs
            }
            for problem, row in self.labels.items()
        }
        return Ranking.of({problem: row for problem, row in rows.items() if row})

    def failure_note(self) -> str:
        """The first failure in full, and the count of the others."""
        others = len(self.failures) - 1
        return f"{self.failures[0]}" + (f"\n{others:,} more run(s) failed." if others else "")

    def __repr__(self) -> str:
        return f"<Results of {len(self.outcomes):,} runs of {len(self.entries)} setup(s)>"

    def _repr_html_(self) -> str:
        return as_html(self)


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
