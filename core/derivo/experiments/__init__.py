"""Many runs of several setups: their files, their results folders and their statistics.

An `Experiment` (definition) is read (reading) and expanded into setups (building, diagnostics).
To run it (running), a coordinator hands batches to an executor's workers, and files their outcomes,
histories and checkpoints in a store or a folder. The manifest (description, known_programs)
records what was run, so that workers and resuming can refuse a change. `Results` has the figures.
"""

from derivo.experiments.coordinator import NoCheckpoints
from derivo.experiments.definition import Experiment, resume
from derivo.experiments.description import is_plain, revive
from derivo.experiments.executor import (
    Executor,
    Payload,
    Suspect,
    Task,
    WorkerLost,
    Workers,
    WorkerState,
)
from derivo.experiments.keeping import kept
from derivo.experiments.manifest import file_digest, relocated
from derivo.experiments.outcomes import Outcome, RunFailure, strict_json
from derivo.experiments.paths import files_of, moved
from derivo.experiments.ranking import Ranking
from derivo.experiments.results import ExperimentInterrupted, Results, load_results
from derivo.experiments.running import RunsFailed

__all__ = [
    "Executor",
    "Experiment",
    "ExperimentInterrupted",
    "NoCheckpoints",
    "Outcome",
    "Payload",
    "Ranking",
    "Results",
    "RunFailure",
    "RunsFailed",
    "Suspect",
    "Task",
    "WorkerLost",
    "WorkerState",
    "Workers",
    "file_digest",
    "files_of",
    "is_plain",
    "kept",
    "load_results",
    "moved",
    "relocated",
    "resume",
    "revive",
    "strict_json",
]
