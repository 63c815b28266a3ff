"""Local worker processes."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import closing

import attrs
import numpy as np
import pytest

import derivo
from derivo import Experiment, SettingError
from derivo.engine import scheduler
from derivo.engine.scheduler import available_cores
from derivo.experiments import Payload, RunsFailed
from derivo.experiments.batches import Batch

GRAMMAR = "<s> ::= a | b<s> | <s>c<s>"
TINY = {"grammar": GRAMMAR, "population": 10, "generations": 4, "seed": 1}
slow = pytest.mark.slow


def test_two_jobs_give_the_results_of_one(study, tmp_path, assert_same):
    experiment = Experiment.from_file(study)
    two = experiment.run(tmp_path / "out", jobs=2, checkpoint_seconds=0)
    assert_same(two, experiment.run(jobs=1))


@slow
def test_a_notebooks_function_needs_no_guard_and_may_print(tmp_path):
    script = f"""
import derivo, os, sys
home, target = os.getpid(), 12
def fitness(phenotype):
    print("noise", file=None if os.getpid() != home else sys.stderr)
    return abs(len(phenotype) - target)
results = derivo.Experiment.of(fitness, runs=4, **{TINY!r}).run(jobs=2)
print([outcome.fitness == abs(len(outcome.phenotype) - 12) for outcome in results.outcomes])
"""
    done = subprocess.run([sys.executable, "-"], input=script, capture_output=True, text=True)
    assert done.stdout == "[True, True, True, True]\n"


@slow
def test_a_worker_that_dies_is_replaced(study, sabotage, assert_same):
    expected = Experiment.from_file(study).run(jobs=1)
    orders = sabotage(2, 3, "self", "SIGKILL")
    assert_same(Experiment.from_file(study).run(jobs=2), expected)
    assert not orders.exists()


@slow
def test_a_run_that_always_crashes_fails_alone():
    class Crash:
        def observe(self, run):
            if run.number == 13:
                os._exit(7)

    with pytest.warns(RunsFailed, match="Run 13 .*exit status 7"):
        results = Experiment.of(len, runs=30, observers=[Crash], **TINY).run(jobs=2)
    assert [outcome.run for outcome in results.outcomes] == [*range(13), *range(14, 30)]


@slow
def test_jobs_share_the_cores_out():
    class Threads:
        def observe(self, run):
            run.stop(f"{run.setup.threads} threads")

    setups = {"default": {}, "given": {"threads": 5}}
    results = Experiment.of(len, setups=setups, observers=[Threads], **TINY).run(jobs=2)
    share = max(1, available_cores() // 2)
    assert results.runs.stopped_by.tolist() == [f"{share} threads", "5 threads"]


@slow
def test_evaluations_spread_over_workers_give_the_same_runs(tmp_path, assert_same):
    @attrs.frozen
    class Noisy:
        def prepare(self, grammar, rng):
            target = rng.integers(50)

            def evaluate(phenotypes, seed):
                (tmp_path / str(os.getpid())).touch()
                noise = (np.random.default_rng(seed + i).random() for i in range(len(phenotypes)))
                return [abs(len(text) - target) + next(noise) for text in phenotypes]

            return derivo.Objective(evaluate)

    experiment = Experiment.of(Noisy(), runs=2, **TINY)
    spread = experiment.run(jobs=2, spread=True)
    evaluators = {int(path.name) for path in tmp_path.iterdir()}
    assert len(evaluators - {os.getpid()}) == 2
    assert_same(spread, experiment.run(jobs=1))


@slow
def test_a_spread_problem_still_counts_its_failed_programs(assert_same):
    problem = {
        "name": "function",
        "function": lambda text: text.count("b") or np.nan,
        "timeout": 60,
    }
    experiment = Experiment.of(problem, **TINY)
    spread = experiment.run(jobs=2, spread=True)
    assert sum(spread.outcomes[0].details["failures"].values()) > 0
    assert_same(spread, experiment.run(jobs=1))


def test_what_cannot_be_shared_out_is_refused(study):
    with pytest.raises(SettingError, match="keeps state"):
        Experiment.from_file(study).run(jobs=2, spread=True)
    lock = threading.Lock()
    with pytest.raises(SettingError, match="jobs=1"):
        Experiment.of(lambda phenotype: lock.locked(), runs=2, **TINY).run(jobs=2)


def test_a_parcel_brings_its_files_to_a_machine_that_lacks_them(tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    (folder / "a.csv").write_text("x,y\n1,2\n2,5\n3,9\n")
    (folder / "shipped.py").write_text("from shipped_helper import score")
    (folder / "shipped_helper.py").write_text("def score(phenotype): return -len(phenotype)")
    (folder / "a.toml").write_text(f"""
        setups.table.problem = {{ name = "regression", data = "a.csv" }}
        setups.script = {{ problem = "shipped.py:score", grammar = "{GRAMMAR}" }}
    """)
    experiment = Experiment.from_file(folder / "a.toml", population=10, generations=2, seed=1)
    packed = Payload(experiment.setups, 1, 2).pack(with_files=True)
    expected = experiment.run(jobs=1).outcomes
    shutil.rmtree(folder)
    del sys.modules["shipped"], sys.modules["shipped_helper"]
    with closing(Payload.open(packed, threads=1)) as state:
        assert [Batch(name, [0], False)(state).finished[0] for name in state.setups] == expected


@pytest.mark.parametrize(
    ("membership", "files", "quota"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 1.5),
        ("0::/job/step", {"job/cpu.max": "200000 100000", "job/step/cpu.max": "max 100000"}, 2),
        ("4:cpu:/docker/a", {"cpu/cpu.cfs_quota_us": "50", "cpu/cpu.cfs_period_us": "100"}, 0.5),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, np.inf),
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, membership, files, quota):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert scheduler._quota(tmp_path) == quota
    monkeypatch.setattr(scheduler, "_quota", lambda: 0.5)
    assert available_cores() == 1
