"""From an experiment to its results."""

import math
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from derivo import settings
from derivo.defaults import DEFAULTS
from derivo.engine.run import checked_seed
from derivo.engine.scheduler import available_cores
from derivo.engine.setup import Setup
from derivo.errors import SettingError, suggest
from derivo.experiments import folder, manifest
from derivo.experiments.coordinator import Coordinator, Progress
from derivo.experiments.executor import Payload, WorkerState
from derivo.experiments.known_programs import known_programs
from derivo.experiments.results import ExperimentInterrupted, Results
from derivo.experiments.resuming import as_it_was, continued, require_same_fitness
from derivo.experiments.store import Store
from derivo.registry.components import Spec, resolve
from derivo.signals import sigterm_as_interrupt

if TYPE_CHECKING:
    from derivo.experiments.definition import Experiment

MAX_JOBS = 1024


class RunsFailed(UserWarning):
    """Some runs ended in an error. `Results.failures` lists them."""


@attrs.frozen
class Options:
    """How an experiment is carried out. None of these changes a result."""

    jobs: int | None = settings.integer(None, "Local processes.", low=1, high=MAX_JOBS)
    executor: Spec = settings.anything(None, "Another place for the runs, such as dask.")
    spread: bool = settings.flag(False, "Share out each run's evaluations instead of the runs.")
    checkpoint_seconds: float = settings.number(30.0, "Between a run's checkpoints.", low=0)
    history: bool = settings.flag(True, "Keep the histories even without a folder.")
    progress: Progress | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        for key in given.keys() - (known := attrs.fields_dict(cls)).keys():
            raise SettingError(f"There is no option '{key}'. {suggest(key, known)}")
        options = cls(**given)
        if options.executor is None:
            return options
        if options.jobs is not None:
            raise SettingError(
                "Give jobs or an executor, not both: an executor has its own workers."
            )
        return attrs.evolve(options, executor=resolve("executor", options.executor))


@sigterm_as_interrupt()
def carry_out(
    experiment: "Experiment", out: Path | None, resume: bool, options: Options
) -> Results:
    if options.spread:
        from derivo.experiments.remote_evaluation import require_spreadable

        for setup in experiment.setups.values():
            require_spreadable(setup)
    old = folder.read_manifest(out) if out and resume and folder.holds_experiment(out) else None
    if old is not None:
        recorded = {entry["name"]: entry["resolved"] for entry in old["setups"]}
        arms = {
            name: attrs.evolve(arm, setup=as_it_was(arm.setup, recorded.get(name)))
            for name, arm in experiment.arms.items()
        }
        experiment = attrs.evolve(experiment, arms=arms)
    if out is None and resume:
        raise SettingError("resume needs out, the folder to go on with.")
    with _opened(experiment, out, old, options.history) as (record, store):
        runs = {setup["name"]: setup["runs"] for setup in record["setups"]}
        pause = math.inf if out is None else options.checkpoint_seconds
        coordinator = Coordinator(runs, store, pause, options.progress)
        try:
            if coordinator.remaining:
                tasks = MAX_JOBS if options.spread else coordinator.remaining
                payload = Payload(experiment.setups, record["seed"], tasks)
                _do_runs(payload, record, options, coordinator)
        except KeyboardInterrupt:
            results = Results(record, store, experiment.setups, coordinator.unfinished)
            raise ExperimentInterrupted(results) from None
    results = Results(record, store, experiment.setups)
    if results.failures:
        warnings.warn(results.failure_note(), RunsFailed, stacklevel=4)
    return results


@contextmanager
def _opened(
    experiment: "Experiment", out: Path | None, old: Mapping[str, Any] | None, history: bool
) -> Iterator[tuple[Mapping[str, Any], Store]]:
    seed = checked_seed(old["seed"] if old and experiment.seed is None else experiment.seed)
    record = manifest.new_manifest(experiment.title, seed, experiment.arms)
    if out is None:
        yield record, Store(history)
        return
    record = manifest.for_folder(record, experiment.setups, out)
    if old is None:
        folder.require_vacant(out)  # before the lock leaves a file among someone else's
    with folder.locked(out):
        store = folder.Folder(out)
        if old is None:
            folder.require_vacant(out)
        else:
            record = continued(folder.read_manifest(out), record, out)
            require_same_fitness(record, experiment.setups, store)
            if record["environments"] != old["environments"]:
                store.forget_checkpoints()
        _add_known_programs(record, experiment.setups)
        store.begin(record, manifest.grammar_files(experiment.setups.values()))
        yield record, store


def _add_known_programs(record: Mapping[str, Any], setups: Mapping[str, Setup]) -> None:
    lacking = {entry["name"]: entry for entry in record["setups"] if "known" not in entry}
    found = known_programs({name: setups[name] for name in lacking}, record["seed"])
    for name, known in found.items():
        lacking[name]["known"] = known


def _do_runs(
    payload: Payload, record: Mapping[str, Any], options: Options, coordinator: Coordinator
) -> None:
    def work_here(setups: Mapping[str, Setup]) -> None:
        report = coordinator.report if options.progress else None
        with closing(WorkerState(setups, payload.seed, report)) as state:
            coordinator.work(state)

    jobs = min(options.jobs or available_cores(), payload.tasks)
    if options.executor is None and jobs == 1:
        work_here(payload.setups)
        return
    _add_known_programs(record, payload.setups)
    payload = attrs.evolve(
        payload, known={each["name"]: each["known"] for each in record["setups"]}
    )
    executor = resolve("executor", options.executor, {"name": DEFAULTS["executor"], "jobs": jobs})
    with executor.start(payload) as workers:
        if options.spread:
            from derivo.experiments.remote_evaluation import spread_over

            work_here(dict(spread_over(workers, payload.setups)))
        else:
            coordinator.drive(workers)
