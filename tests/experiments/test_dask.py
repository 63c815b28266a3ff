"""A real scheduler and real workers, each in a process of its own."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import warnings
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from derivo import Experiment
from derivo.experiments import ExperimentInterrupted, Payload

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow


@pytest.fixture
def start(study):
    """Starts a scheduler, or given its address a worker. Each has its `address`."""
    with ExitStack() as stack:

        def start(*scheduler):
            line = [sys.executable, "-P", Path(__file__).with_name("dask_node.py"), *scheduler]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            node = stack.enter_context(subprocess.Popen(line, **pipes))
            stack.callback(node.kill)
            node.address = node.stdout.readline().strip()
            assert node.address.startswith("tcp://127.0.0.1:")
            return node

        yield start


@pytest.fixture
def nodes(start):
    scheduler = start()
    return scheduler, start(scheduler.address), start(scheduler.address)


class WithoutSharedDisk:
    """An executor whose workers find the study's folder gone."""

    def __init__(self, executor, folder):
        self.executor, self.folder = executor, folder

    @contextmanager
    def start(self, payload: Payload):
        with self.executor.start(payload) as workers:
            hidden = self.folder.rename(self.folder.with_name("hidden"))
            yield workers
            hidden.rename(self.folder)


def test_dask_gives_the_results_of_one_job(study, nodes, tmp_path, sabotage, cli, assert_same):
    from derivo_plugins.executors.dask import Dask

    scheduler, *workers = nodes
    experiment = Experiment.from_file(study, generations=6)
    expected = experiment.run(jobs=1)

    ant = ["--setup", "ant", "--set", "generations=6", "--spread", "--runs", 1, "--json"]
    spread = cli("run", study, *ant, "--executor", f"dask={scheduler.address}")
    assert json.loads(spread.stdout)["runs"] == [expected.summaries["ant"].outcomes[0].to_json()]

    script = tmp_path / "edited.py"
    script.write_text("from edited_helper import score")
    for fitness in (1, 20):
        script.with_stem("edited_helper").write_text(f"def score(phenotype): return {fitness}")
        edited = Experiment.of(f"{script}:score", grammar="<s> ::= a", generations=1, runs=4)
        results = edited.run(executor={"name": "dask", "address": scheduler.address})
        assert set(results.runs.fitness) == {fitness}

    orders = sabotage(1, 4, "self", "SIGKILL")
    with distributed.Client(scheduler.address, set_as_default=False) as client:
        executor = WithoutSharedDisk(Dask(client=client), study.parent)
        results = experiment.run(tmp_path / "out", executor=executor, checkpoint_seconds=0)
        plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert_same(results, expected)
    assert not orders.exists()
    assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}
    assert "derivo" not in str(plugins)


def test_ctrl_c_gets_the_best_so_far_from_the_middle_of_a_generation(nodes, tmp_path, monkeypatch):
    monkeypatch.setattr("derivo.experiments.known_programs.PROGRAMS", 0)

    def fitness(phenotype):
        marks = tmp_path / f"{os.getpid()}.marks"
        with marks.open("a") as file:
            file.write(".")
        while marks.stat().st_size > 15:  # the second generation never ends
            time.sleep(0.01)
        return len(phenotype)

    def press_ctrl_c(done, total):
        if [file.stat().st_size for file in tmp_path.glob("*.marks")] == [16, 16]:
            raise KeyboardInterrupt

    executor = {"name": "dask", "address": nodes[0].address}
    settings = {"grammar": "<s> ::= a | b<s>", "population": 10, "runs": 4, "seed": 1}
    with pytest.raises(ExperimentInterrupted) as stop:
        Experiment.of(fitness, **settings).run(executor=executor, progress=press_ctrl_c)
    results = stop.value.results
    assert (results.outcomes, results.failures) == ([], [])
    reached = [(each.stopped_by, each.generations, each.fitness) for each in results.unfinished]
    assert reached == [("interrupt", 1, 1)] * 2
    assert len(Experiment.of(len, **settings).run(executor=executor).outcomes) == 4


def test_a_scheduler_that_does_not_answer_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ValueError, match=f"No Dask scheduler answers at {address}"):
            Experiment.of("quartic").run(
                executor={"name": "dask", "address": address, "timeout": 0.2}
            )


def test_a_crashing_run_fails_alone_and_kills_no_more_workers_than_it_may(start, monkeypatch):
    """Each worker has two threads, and one is started only when the cluster says it has none."""

    class Crash:
        def observe(self, run):
            time.sleep(0.1)
            if run.number == 1:
                os._exit(7)

    monkeypatch.setattr("derivo_plugins.executors.dask.PATIENCE_SECONDS", 0.1)
    scheduler, workers = start(), []
    experiment = Experiment.of(len, grammar="<s> ::= a", generations=2, observers=[Crash], runs=4)
    with warnings.catch_warnings(record=True, action="always") as said:

        def replace_workers(done, total):
            if sum("has no workers" in str(each.message) for each in said) > len(workers):
                workers.append(start(scheduler.address, "2"))

        executor = {"name": "dask", "address": scheduler.address}
        results = experiment.run(executor=executor, progress=replace_workers)
    assert [each.run for each in results.outcomes] == [0, 2, 3]
    assert [each.run for each in results.failures] == [1]
    assert [worker.poll() for worker in workers] == [7, 7, 7, None]
