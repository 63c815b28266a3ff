"""The experiment files say what the papers say, and small seeded runs of them notice a fault."""

import tomllib

import attrs
import numpy as np
import pytest

import derivo
from derivo_plugins.studies.catalogue import studies

WITHOUT_DATA = [name for name, study in studies().items() if not study.instances]


def setup_of(study, name, **changes):
    return derivo.Experiment.from_file(studies()[study].file, only=[name], **changes).setups[name]


@pytest.mark.parametrize("name", studies())
def test_no_setting_is_left_to_a_preset(name):
    shared = tomllib.loads(studies()[name].file.read_text())
    for own in shared.pop("setups").values():
        given = shared | own
        assert given.keys() >= {"initialiser", "operators", "selection", "replacement"}
        assert "grammar" in given or given["method"]["terminals"]
        assert given.keys() >= {"population", "generations"}
        assert given.keys() & {"max_height", "max_nodes"}
        assert given["replacement"].keys() & {"elite", "step"}
        assert all(each.keys() & {"probability", "rate"} for each in given["operators"])
        assert not any(each.get("within_used") for each in given["operators"])
        if isinstance(method := given["method"], dict) and method["name"] == "ge":
            encodes_trees = given["initialiser"]["name"] != "random-codons"
            assert method["codon_bits"] == 8
            assert "wraps" in method
            assert method.get("tail") == 0 or not encodes_trees
        assert given.get("stop_when_solved") is False or not studies()[name].trees


@pytest.mark.parametrize("name", [name for name in WITHOUT_DATA if name != "reduction"])
def test_each_setup_has_a_published_rate_and_as_many_runs(name):
    study = studies()[name]
    runs = {setup: arm.runs for setup, arm in study.experiment().arms.items()}
    runs.pop("tree-gp 6 bits with ADFs", None)  # for which Koza gives no rate
    assert runs == {setup: total for setup, (_, total) in study.solved.items()}
    assert all(any(setup.startswith(start) for setup in runs) for start in study.notes)


@pytest.mark.parametrize(
    ("problem", "productions"),
    [("ant", 36), ("regression-1", 8), ("regression-2", 36), ("multiplexer", 19)],
)
def test_reduced_grammars_have_nicolau_s_sizes(problem, productions):
    rules = setup_of("reduction", f"reduced {problem}").grammar.rules.values()
    assert sum(len(rule.productions) for rule in rules) == productions


@pytest.mark.parametrize(
    ("problem", "solution"),
    [
        ("regression-1", "mult(X,add(1.0,mult(X,add(1.0,mult(X,add(1.0,X))))))"),
        ("regression-2", "add(add(mult(X,X),X),add(1.0,cos(X)))"),
        ("multiplexer", "output = ( ( input0 and input2 ) or ( not ( input0 ) and input1 ) ) ;"),
    ],
)
def test_nicolau_s_targets(problem, solution):
    run = derivo.Run(setup_of("reduction", f"original {problem}"), 1)
    wrong = solution.replace("add", "sub").replace("input2", "input1")
    errors = run.objective.evaluate(derivo.Phenotypes([solution, wrong]), 0)
    assert errors[0] < 1e-5 < errors[1]


def unsolved(result):
    return not result.solved


def error(result):
    return result.best.fitness


def mean_of(measure, setup, runs):
    return np.mean([measure(derivo.Run(setup, 42, run).finish()) for run in range(runs)])


# Each limit lies about midway between the mean of sound runs and that of runs without the operator.
@pytest.mark.parametrize(
    ("study", "name", "runs", "measure", "limit", "operator"),
    [
        ("regression", "cfg-gp 1", 80, unsolved, 0.08, "SubtreeCrossover"),
        ("regression", "ge 1", 30, unsolved, 0.6, "CodonMutation"),
        ("ant", "cfg-gp 1b", 30, error, 24, "SubtreeCrossover"),
        ("dot-product", "cfg-gp", 120, error, 9.3, "SubtreeMutation"),
        ("dot-product", "ge variable", 50, error, 12.5, "OnePointCrossover"),
        ("dot-product", "ge fixed", 120, error, 20, "BitMutation"),
        ("adf", "ge variable with ADFs", 80, error, 16.5, "OnePointCrossover"),
        ("adf", "logenpro with ADFs", 60, error, 16, "LogicCrossover"),
        ("parity", "cfg-gp 3 bits", 3, unsolved, 0.5, "GpLikeCrossover"),
        ("reduction", "original regression-1", 14, unsolved, 0.3, "OnePointCrossover"),
    ],
)
def test_a_small_version_needs_its_operator(study, name, runs, measure, limit, operator):
    setup = setup_of(study, name, stop_when_solved=True)
    others = tuple(each for each in setup.operators if type(each).__name__ != operator)
    sound, broken = (
        mean_of(measure, each, runs) for each in (setup, attrs.evolve(setup, operators=others))
    )
    assert sound < limit < broken


def test_a_small_version_of_timetabling_needs_its_operators(shared):
    setups = studies()["timetabling"].experiment(shared / "data").setups
    setup = next(each for name, each in setups.items() if "hec-s-92" in name)

    def median_cost(setup):
        results = [derivo.Run(setup, 42, run).finish() for run in range(5)]
        return np.median([each.best.fitness / each.details["students"] for each in results])

    assert median_cost(setup) < 15.3 < median_cost(attrs.evolve(setup, operators=()))
