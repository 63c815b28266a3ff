"""What a newcomer gets wrong, and what they are told."""

import json
import math
import statistics
import sys

import attrs
import numpy as np
import pandas as pd
import pytest

import derivo
from derivo.experiments import NoCheckpoints
from derivo_plugins.ant import trails

SMALL = {"population": 10, "generations": 4, "seed": 1}
LETTERS = "<s> ::= a | b<s>"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("[setup.a]", "line 2: There is no setting 'setup'. Did you mean 'setups'?"),
        ("run = 5", "Did you mean 'runs'?"),
        ('method = ["ge", "cfg-gp"]', "line 2: 'method' takes one value"),
        ('dialect = "ponyge2"', "line 2: 'dialect' belongs to the grammar"),
        ("jobs = 2", "Give it as --jobs"),
        ("[selection]\nsize = 3\nruns = 9", "move it above [selection]"),
        ("elite = 1\n[grid]\nelite = 2", "line 4: In the grid, elite is 2"),
        ("[grid]\nseed = [1, 2]", "For several seeds, set runs"),
        ("[setups.rate0.5]", "A name with a dot needs quotes"),
        ("problem.bits = 3", 'write problem.name = "..."'),
        ("[problem]\nbits = 3\n", 'write problem.name = "..."'),
        ("elite =\u00a01\n", "U+00A0"),
        ("<e> ::= a | b\n", "--grammar"),
        ("POPULATION_SIZE: 500\n", "PonyGE2"),
        ('[setups.a]\n[setups.b]\nproblem = "santa-fe"\nselection = "lexicase"', "setup 'b'"),
    ],
)
def test_a_slip_gets_its_own_cure(cli, tmp_path, text, told):
    (tmp_path / "a.toml").write_text(f'problem = "parity"\n{text}', encoding="utf-8")
    result = cli("run", tmp_path / "a.toml")
    assert result.exit_code == 2
    assert told in result.stderr


def test_a_file_without_its_function_is_explained(cli):
    assert "score.py:FUNCTION" in cli("run", "--problem", "score.py").stderr


@attrs.frozen
class Hoarder:
    def observe(self, run):
        run.context.state.setdefault("seen", set()).add(run.generations)


def test_state_that_cannot_be_saved_is_named_once_and_changes_nothing(tmp_path, assert_same):
    experiment = derivo.Experiment.of("santa-fe", observers=[Hoarder()], runs=3, **SMALL)
    with pytest.warns(NoCheckpoints, match=r"context\.state\['seen'\] .* type set") as caught:
        results = experiment.run(tmp_path / "out", jobs=1, checkpoint_seconds=0)
    assert len(caught) == 1
    assert_same(results, experiment.run(jobs=1))


@pytest.mark.filterwarnings("default::derivo.experiments.NoCheckpoints")
def test_the_command_prints_that_warning_plainly(cli, install, tmp_path):
    class Plugin:
        @derivo.hookimpl
        def derivo_observers(self):
            return {"hoarder": Hoarder}

    install(Plugin())
    settings = ["--set=observers=hoarder", "--set=population=10", "--set=generations=3"]
    result = cli(
        "run", "--problem=santa-fe", *settings, "--out", tmp_path, "--checkpoint-seconds=0"
    )
    assert result.exit_code == 0
    assert result.stderr.startswith("Warning: The runs of 'cfg-gp' cannot take checkpoints")


def test_an_error_in_a_library_is_traced_to_the_fitness_function():
    with pytest.raises(
        derivo.FitnessError, match=r"decoder\.py.*called from .*test_diagnostics\.py"
    ):
        derivo.evolve(lambda text: json.loads(text) + 1, grammar=LETTERS, **SMALL)


def test_a_wrong_signature_is_not_blamed_on_a_line_of_derivo():
    with pytest.raises(derivo.FitnessError, match=r"argument: 'other'\"\)\.\n"):
        derivo.evolve(lambda text, other: 1, grammar=LETTERS, **SMALL)


def test_a_fitness_function_that_exits_does_not_end_the_process():
    with pytest.raises(derivo.FitnessError, match=r"SystemExit\(0\)"):
        derivo.evolve(lambda text: sys.exit(0), grammar=LETTERS, **SMALL)


def test_the_ant_starts_where_the_trail_says(tmp_path):
    (tmp_path / "trail").write_text("#...\n.S#.\n....\n")
    assert trails.read_trail(tmp_path / "trail").astype(int).tolist() == [
        [0, 1, 0, 0],
        [0, 0, 0, 0],
        [0, 0, 0, 1],
    ]
    (tmp_path / "trail").write_text("S#\n#S\n")
    with pytest.raises(derivo.DataError, match="line 2: a second S"):
        trails.read_trail(tmp_path / "trail")


def test_one_component_is_listed_with_its_preset(cli):
    listing = " ".join(cli("list", "ge").stdout.split())
    assert "operators = [one-point-crossover (within_used = true" in listing
    assert "cfg-gp" not in listing
    assert "Did you mean 'tournament'?" in cli("list", "turnament").stderr


@pytest.mark.parametrize("runs", [1, 4, 5])
def test_the_median_is_the_usual_one(runs):
    summary = derivo.Experiment.of("quartic", runs=runs, **SMALL).run(jobs=1).summaries["cfg-gp"]
    assert math.isclose(summary.median, statistics.median(o.fitness for o in summary.outcomes))


@pytest.mark.parametrize("name", ["selection", "selection.name"])
def test_the_order_of_a_grid_loses_no_setting(name):
    grid = {"selection.size": [3, 4], name: ["tournament"]}
    experiment = derivo.Experiment.of("quartic", selection="roulette", grid=grid)
    assert [setup.selection.size for setup in experiment.setups.values()] == [3, 4]


def test_none_in_a_grid_lifts_a_shared_limit():
    experiment = derivo.Experiment.of("quartic", max_height=9, grid={"max_height": [None, 5]})
    assert [setup.max_height for setup in experiment.setups.values()] == [None, 5]


def test_only_takes_one_name(tmp_path):
    (tmp_path / "a.toml").write_text('problem = "quartic"\n[setups.ge2]\n[setups.ge]')
    assert list(derivo.Experiment.from_file(tmp_path / "a.toml", only="ge2").setups) == ["ge2"]


def distance_from(wanted):
    calls = 0

    def fitness(text):
        nonlocal calls
        calls += 1
        return sum(abs(len(text) - np.sum(wanted)) for _ in "x")

    return fitness


@pytest.mark.parametrize("kind", [int, np.array, lambda number: pd.Series([number])])
def test_resuming_notices_other_data_in_a_closure_but_not_its_counter(tmp_path, kind):
    def run(fitness, runs):
        experiment = derivo.Experiment.of(fitness, grammar=LETTERS, runs=runs, **SMALL)
        return experiment.run(tmp_path, jobs=1, resume=True)

    fitness = distance_from(kind(3))
    run(fitness, 1)
    assert len(run(fitness, 2).outcomes) == 2
    with pytest.raises(derivo.DataError, match="function or its data has changed"):
        run(distance_from(kind(9)), 3)


def test_resuming_notices_a_notebooks_changed_variable(tmp_path):
    notebook = {"__name__": "__main__", "WANTED": 3}
    exec("def fitness(text): return min(abs(len(t) - WANTED) for t in [text])", notebook)
    experiment = derivo.Experiment.of(notebook["fitness"], grammar=LETTERS, **SMALL)
    experiment.run(tmp_path)
    notebook["WANTED"] = 4
    with pytest.raises(derivo.DataError, match="function or its data has changed"):
        experiment.run(tmp_path, resume=True)


@pytest.mark.parametrize("score", [np.complex128(9j), np.complex64(9j), [np.complex128(9j)]])
def test_a_complex_fitness_is_not_cut_to_its_real_part(score):
    with pytest.raises(derivo.FitnessError, match="not a number"):
        derivo.evolve(lambda text: score, grammar=LETTERS, **SMALL)
