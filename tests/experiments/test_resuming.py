"""However an experiment is stopped, resuming ends with the results of one that never was."""

import json
import shutil
import signal

import numpy as np
import pytest

import derivo
from derivo import DerivoError, Experiment, Run, Setup
from derivo.engine import checkpoints
from derivo.experiments import ExperimentInterrupted, RunsFailed
from derivo.registry import registry

GRAMMAR = "<s> ::= a | b<s> | <s>c<s>"
TINY = {"population": 10, "generations": 4, "seed": 1}


@pytest.fixture
def expected(study):
    return Experiment.from_file(study).run(jobs=1)


def length(phenotype):
    return abs(len(phenotype) - 30)


@pytest.mark.parametrize("method", registry().entries("method"))
def test_every_method_survives_a_checkpoint_after_each_generation(method):
    settings = {"population": 40, "generations": 8, "stop_when_solved": False}
    try:
        setup = Setup.of("quartic", method=method, **settings)
    except derivo.SettingError as error:
        pytest.skip(f"it needs more than a name: {error}")
    whole, run = Run(setup, 3).finish(), Run(setup, 3)
    while run.stopped_by is None:
        run.step()
        run = Run(setup, 3, checkpoint=run.checkpoint())
    np.testing.assert_equal(run.result().history, whole.history)
    assert run.best.phenotype == whole.best.phenotype


def test_a_checkpoint_keeps_types_and_refuses_objects():
    state = {"a": {1: (2, [3.0, np.float32(4)])}, "dict": [None, True, 2**100, float("inf")]}
    assert repr(checkpoints.unpack(checkpoints.pack(state, None), None)) == repr(state)
    for value in (object(), np.array([object()])):
        with pytest.raises(TypeError):
            checkpoints.pack({"a": value}, None)


def test_ctrl_c_shows_the_best_so_far_and_resumes_from_the_checkpoint(
    study, expected, tmp_path, sabotage, cli, assert_same, monkeypatch
):
    out = tmp_path / "out"
    sabotage(1, 7, "self", "SIGINT")
    result = cli("run", study, "--out", out, "--jobs", 1, "--checkpoint-seconds", 0, "--json")
    assert (result.exit_code, f"derivo resume {out}" in result.stderr) == (130, True)
    last = json.loads(result.stdout)["runs"][-1]
    assert (last["stopped_by"], last["generations"], bool(last["best"])) == ("interrupt", 7, True)
    monkeypatch.setenv("STEPS", str(tmp_path / "steps"))
    assert_same(derivo.resume(out, jobs=1), expected)
    assert (tmp_path / "steps").read_text().startswith("1 7\n")
    assert not list(out.glob("checkpoints/*"))


def test_a_damaged_checkpoint_costs_only_time(study, expected, tmp_path, sabotage, assert_same):
    sabotage(0, 5, "self", "SIGINT")
    with pytest.raises(ExperimentInterrupted):
        Experiment.from_file(study).run(tmp_path / "out", jobs=1, checkpoint_seconds=0)
    (checkpoint,) = (tmp_path / "out" / "checkpoints").iterdir()
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    assert_same(derivo.resume(tmp_path / "out", jobs=1), expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("jobs", "whom", "name", "status"),
    [
        (1, "self", "SIGKILL", -signal.SIGKILL),
        (2, "parent", "SIGKILL", -signal.SIGKILL),
        (2, "parent", "SIGINT", 130),
        (2, "parent", "SIGTERM", 130),
    ],
)
def test_a_killed_process_is_resumed_by_another(
    study, expected, tmp_path, sabotage, command, assert_same, jobs, whom, name, status
):
    """The command returns only when every worker has let go of its standard error."""
    out = tmp_path / "out"
    sabotage(1, 6, whom, name)
    killed = command("run", study, "--out", out, "--jobs", jobs, "--checkpoint-seconds", 0)
    assert (killed.returncode, "Traceback" in killed.stderr) == (status, False)
    assert derivo.load_results(out).missing
    resumed = command("resume", out, "--jobs", 1, "--json")
    assert json.loads(resumed.stdout)["runs"] == [each.to_json() for each in expected.outcomes]
    assert_same(derivo.load_results(out), expected)


@pytest.mark.slow
def test_a_full_disk_loses_nothing(study, tmp_path, command, assert_same):
    resource = pytest.importorskip("resource")
    study.write_text(study.read_text().replace("generations = 12", "generations = 40"))
    expected = Experiment.from_file(study).run(jobs=1)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))

    full = command("run", study, "--out", tmp_path / "out", "--jobs", 1, preexec_fn=limit)
    assert (full.returncode, "derivo resume" in full.stderr) == (2, True)
    assert 0 < derivo.load_results(tmp_path / "out").missing < 8
    assert_same(derivo.resume(tmp_path / "out", jobs=1), expected)


def test_a_write_may_be_cut_anywhere(tmp_path, rng, assert_same):
    whole = Experiment.of("quartic", runs=3, **TINY).run(tmp_path / "whole", jobs=1)
    runs, history = ((whole.folder / name).read_bytes() for name in ("runs.jsonl", "history.csv"))
    cuts = [(cut, len(history)) for cut in (*rng.integers(len(runs), size=6), len(runs) - 1)]
    cuts += [(0, cut) for cut in (0, 5, len(history) // 2)]
    for place, (runs_cut, history_cut) in enumerate(cuts):
        out = shutil.copytree(whole.folder, tmp_path / str(place))
        (out / "runs.jsonl").write_bytes(runs[:runs_cut])
        (out / "history.csv").write_bytes(history[:history_cut])
        partial = derivo.load_results(out)
        assert partial.outcomes == whole.outcomes[: runs[:runs_cut].count(b"\n")]
        assert set(partial.history.run) == {outcome.run for outcome in partial.outcomes}
        assert_same(derivo.resume(out, jobs=1), whole)
        assert (out / "history.csv").read_bytes() == history


def test_runs_can_be_added_after_the_project_has_moved(study, expected, cli, assert_same):
    cli("run", study, "--runs", 2, "--jobs", 1, "--out", study.parent / "out")
    out = study.parent.rename(study.parent.with_name("moved")) / "out"
    assert cli("resume", out, "--runs", 1).exit_code == 2
    assert cli("resume", out, "--runs", 4, "--jobs", 1).exit_code == 0
    assert_same(derivo.load_results(out), expected)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("target.txt", "21", "target.txt has changed"),
        ("letters.bnf", "<s> ::= a | b<s>", "grammar has changed"),
        ("target.txt", None, "file that exists"),
    ],
)
def test_changed_inputs_are_refused(study, tmp_path, cli, name, content, reason):
    Experiment.from_file(study, runs=1).run(tmp_path / "out", jobs=1)
    path = study.with_name(name)
    path.unlink() if content is None else path.write_text(content)
    result = cli("resume", tmp_path / "out", "--runs", 2)
    assert (result.exit_code, reason in result.stderr) == (2, True)
    assert derivo.load_results(tmp_path / "out").missing == 0


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": 2}, "its seed is 1"),
        ({"selection": {"size": 1}}, "selection.size was"),
        ({"problem": {"data": {"x": np.arange(3.0), "y": np.ones(3)}}}, "data.y has changed"),
    ],
)
def test_another_experiment_cannot_join_a_folder(tmp_path, change, reason):
    problem = {"name": "regression", "data": {"x": np.arange(3.0), "y": np.zeros(3)}}
    Experiment.of(problem, **TINY).run(tmp_path)
    other = Experiment.of(**{**TINY, **change, "problem": problem | change.get("problem", {})})
    with pytest.raises(DerivoError, match=reason):
        other.run(tmp_path, resume=True)


def test_an_importable_function_resumes_from_the_folder_alone(tmp_path, assert_same):
    grammar = derivo.Grammar.from_text(GRAMMAR)
    Experiment.of(len, grammar=grammar, **TINY).run(tmp_path)
    expected = Experiment.of(len, grammar=grammar, runs=3, **TINY).run(jobs=1)
    assert_same(derivo.resume(tmp_path, runs=3, jobs=1), expected)


def test_a_failed_run_loses_no_other_and_is_tried_again(tmp_path, cli, assert_same):
    calls = iter(range(10**6))

    def flaky(phenotype):
        return 1 / 0 if next(calls) == 75 else length(phenotype)

    experiment = Experiment.of(flaky, grammar=GRAMMAR, runs=3, **TINY)
    with pytest.warns(RunsFailed, match="Run 1 .*ZeroDivisionError"):
        experiment.run(tmp_path, jobs=1)
    saved = derivo.load_results(tmp_path)
    assert ([o.run for o in saved.outcomes], [f.run for f in saved.failures]) == ([0, 2], [1])
    assert "resume=True" in cli("resume", tmp_path).stderr
    expected = Experiment.of(length, grammar=GRAMMAR, runs=3, **TINY).run(jobs=1)
    assert_same(experiment.run(tmp_path, resume=True, jobs=1), expected)
    assert_same(derivo.load_results(tmp_path), expected)
