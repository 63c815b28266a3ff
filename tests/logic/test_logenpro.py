import json
import pickle

import numpy as np
import pytest

import derivo
from derivo import Derivations, SettingError
from derivo_plugins.logic import LogicGrammar
from derivo_plugins.vectors import DotProduct, TwoDotProducts
from logic.test_solver import ABC
from vectors import oracles
from vectors.test_vectors import assert_agrees

LISTINGS = [
    DotProduct(variant="logic"),
    DotProduct(variant="logic-integers"),
    TwoDotProducts(variant="logic"),
]


@pytest.mark.parametrize("problem", LISTINGS)
def test_errors_are_those_of_a_lisp(problem):
    assert_agrees(problem, oracles.lisp_value)


@pytest.mark.parametrize("problem", LISTINGS)
def test_the_listings_are_solved(problem):
    result = derivo.evolve(problem, method="logenpro", population=1000, seed=2)
    assert result.solved
    assert sum(oracles.case_errors(oracles.lisp_value, result.best.phenotype, problem, 77)) < 1e-5


@pytest.mark.parametrize("problem", ["quartic", "santa-fe", "parity", "multiplexer", "dot-product"])
@pytest.mark.parametrize("method", ["logenpro", "tree-gp", "bias-learning"])
def test_the_thesis_methods_run_by_name_and_repeat(problem, method):
    settings = {"method": method, "population": 51, "generations": 5, "stop_when_solved": False}
    first, second = (derivo.evolve(problem, seed=1, cache=cache, **settings) for cache in (1, 0))
    assert first.history["mean_choice_nodes"] == second.history["mean_choice_nodes"]
    assert first.best.phenotype == second.best.phenotype
    assert first.history["invalid"] == [0] * 5


@pytest.mark.slow
@pytest.mark.parametrize(("problem", "budget"), [("quartic", 2500), ("santa-fe", 10_000)])
def test_the_thesis_methods_solve_more_often_than_random_search(problem, budget):
    from scipy.stats import fisher_exact

    def outcomes(method):
        setup = derivo.Setup.of(problem, method=method, individuals=budget, threads=1)
        solved = sum(derivo.Run(setup, 1, number).finish().solved for number in range(30))
        return solved, 30 - solved

    blind = outcomes("random-search")
    for method in ("logenpro", "tree-gp", "bias-learning"):
        assert fisher_exact([outcomes(method), blind], "greater").pvalue < 0.05, method


def test_a_restored_run_goes_on_alike():
    setup = derivo.Setup.of(LISTINGS[2], method="logenpro", population=40, generations=8)
    setup = pickle.loads(pickle.dumps(setup))
    whole = derivo.Run(setup, 3)
    for _ in range(4):
        whole.step()
    resumed = derivo.Run(whole.setup, whole.seed, checkpoint=whole.checkpoint())
    first, second = whole.finish(), resumed.finish()
    assert first.history == second.history
    assert list(first.population.derivations.phenotypes()) == list(
        pickle.loads(pickle.dumps(second.population.derivations)).phenotypes()
    )


def first_population(grammar, **settings):
    result = derivo.evolve(len, grammar=grammar, method="logenpro", generations=1, **settings)
    return result.population.derivations


def test_initial_trees_are_unique_until_the_language_runs_out():
    trees = first_population("e --> [x] | [y] | [f], e, e.", seed=1)
    assert len(set(trees.phenotypes())) == 500
    assert set(first_population("e --> [x] | [y].", seed=1).phenotypes()) == {"x", "y"}


def test_initial_trees_are_as_high_as_the_terms_need():
    text = "s --> n(" + "s(" * 30 + "z" + ")" * 30 + "). n(z) --> [a] | [b]. n(s(N)) --> n(N)."
    assert set(first_population(text, population=20).heights) == {32}
    with pytest.raises(derivo.GrammarError, match="within a height of 9"):
        first_population(text, max_height=9)


def test_initial_trees_shrink_to_fit_max_nodes():
    trees = first_population("e --> [x] | e, e, e, e, e, e.", max_nodes=20, seed=1)
    assert trees.valid.all()
    assert trees.choice_nodes.max() == 19


def test_a_file_with_goals_runs_and_resumes_from_the_command_line(cli, tmp_path):
    (tmp_path / "g.dcg").write_text(
        "e(V) --> ['('], e(V), ([+] ; [*]), e(V), [')'] | [X], {member(X, V)} | [R], {ahead(R)}."
    )
    (tmp_path / "my_goals.py").write_text("def ahead(rng, _):\n    return rng.integers(1, 4)")
    (tmp_path / "a.toml").write_text("""
problem = "quartic"
method = "logenpro"
generations = 3
runs = 2
grammar = {file = "g.dcg", start = "e([x])", goals = {ahead = "my_goals:ahead"}}
""")
    ran = cli("run", tmp_path / "a.toml", "--out", tmp_path / "out", "--jobs", 1, "--json")
    assert ran.exit_code == 0, ran.stderr
    assert "x" in json.loads(ran.stdout)["runs"][0]["best"]["phenotype"]
    assert cli("resume", tmp_path / "out", "--json").stdout == ran.stdout


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "cfg-gp"}, "needs the method 'logenpro'"),
        ({"method": "ge"}, "needs the method 'logenpro'"),
        ({"method": "tree-gp"}, "needs the method 'logenpro'"),
        ({"operators": "subtree-crossover"}, "'subtree-crossover', the grammar must be context"),
        ({"initialiser": "grow"}, "'grow', the grammar must be context-free"),
        ({"observers": "learn-bias"}, "'learn-bias', the grammar must be context-free"),
        ({"transforms": "reduction"}, "Leave the transform out"),
        ({"grammar": {"text": ABC, "strat": "s"}}, "Did you mean 'start'"),
        ({"method": "ge", "grammar": "<s> ::= a", "operators": "logic-mutation"}, "of the kind"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(settings, message):
    with pytest.raises(SettingError, match=message):
        derivo.Setup.of(
            len, **{"method": "logenpro", "grammar": LogicGrammar.from_text(ABC), **settings}
        )


def test_context_free_trees_are_not_read_as_logic_trees():
    trees = derivo.evolve("quartic", generations=1).population.derivations
    with pytest.raises(SettingError, match="cannot pass between"):
        Derivations(LogicGrammar.from_grammar(trees.grammar), trees)


def test_an_operator_that_breaks_a_tree_is_named():
    spoil = derivo.Mutation(lambda genome, rng: np.append(genome, 0))
    with pytest.raises(derivo.PluginError, match="'Mutation' is at fault"):
        derivo.evolve(len, grammar=ABC, method="logenpro", operators=[spoil], population=9)


def test_a_sample_has_its_count_even_if_some_trees_are_too_large():
    grammar = LogicGrammar.from_text("e --> [x] | e, e, e, e.")
    assert len(grammar.sample(20, max_height=25, seed=1)) == 20
