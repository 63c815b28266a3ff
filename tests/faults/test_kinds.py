"""Faults that other tools have had, tried on every method and selection that is installed.

Those that belong to one component are tested beside it.
"""

import math
import os
import subprocess
import sys

import numpy as np
import pytest

import derivo
from derivo import Grammar, Run, Setup
from derivo.registry import registry
from oracles import general_methods

METHODS = general_methods()
SELECTIONS = list(registry().entries("selection"))
NESTED = "<s> ::= x | (<s>)"  # a tree's height is one more than its pairs of brackets
SMALL = {"population": 24, "generations": 6, "seed": 1, "stop_when_solved": False}

every_method = pytest.mark.parametrize("method", METHODS)


def phenotypes_met(grammar, **settings):
    """All that a run evaluates while it rewards length."""
    met = set()
    derivo.evolve(lambda text: met.add(text) or -len(text), grammar=grammar, **SMALL | settings)
    return met


def without_own_heights(method):
    """The preset of gphh fixes the heights of its paper."""
    return {"method": method} | ({"initialiser": {"max_height": None}} if method == "gphh" else {})


@every_method
def test_quotes_arrows_and_foreign_text_reach_the_fitness_function(method, tmp_path):
    path = tmp_path / "g.bnf"
    path.write_text("""<s> ::= 'y <- "'<é>'"'\n<é> ::= 日本 | "it's" | 😀""", encoding="utf-8")
    assert phenotypes_met(path, method=method) == {'y <- "日本"', 'y <- "it\'s"', 'y <- "😀"'}


@every_method
def test_an_endless_or_undefined_rule_is_named(method):
    with pytest.raises(derivo.GrammarError, match="line 2: <t> can never terminate"):
        phenotypes_met("<s> ::= a | <t>\n<t> ::= b<t>", method=method)
    with pytest.raises(derivo.GrammarError, match=r"line 1.*<t>"):
        phenotypes_met("<s> ::= a | <t>", method=method)


@pytest.mark.parametrize("method", ["cfg-gp", "ge", "dsge", "logenpro"])
def test_a_large_tangled_grammar_is_analysed_and_initialised(method):
    """Following each of its paths would take for ever."""
    count = 600
    rules = (
        f"<r{at}> ::= <r{(at + 1) % count}><r{at * 7 % count}> | <r{at // 2}> | {at},"
        for at in range(count)
    )
    assert len(phenotypes_met("\n".join(rules), method=method, generations=2)) > 5


@every_method
@pytest.mark.parametrize("height", [1, 2, 4])
def test_the_height_is_reached_and_never_passed(method, height):
    """At the limit no height is left for a mutation, which must not read as no limit."""
    met = phenotypes_met(NESTED, max_height=height, **without_own_heights(method))
    assert max(text.count("(") for text in met) + 1 == height


@every_method
def test_the_limit_on_nodes_is_never_passed(method):
    met = phenotypes_met("<s> ::= x | (<s><s>)", method=method, max_nodes=7)
    assert max(text.count("(") + text.count("x") for text in met) == 7


@pytest.mark.parametrize("name", ["ramped-half-and-half", "sensible", "pi-grow"])
def test_equal_least_and_greatest_heights_are_taken(name):
    initialiser = {"name": name, "min_height": 3, "max_height": 3}
    met = phenotypes_met(NESTED, initialiser=initialiser, max_height=3, generations=1)
    assert max(met, key=len) == "((x))"


@every_method
def test_a_tree_300_deep_is_evaluated(method):
    rules = [f"<r{at}> ::= (<r{at + 1}>+x) | (x+<r{at + 1}>)" for at in range(300)]
    grammar = "\n".join([*rules, "<r300> ::= x"])
    settings = SMALL | without_own_heights(method) | {"generations": 2, "max_height": 301}
    best = derivo.evolve("quartic", grammar=grammar, **settings).best
    x = np.arange(-10, 10) / 10
    assert best.fitness == pytest.approx(np.sum((301 * x - x**4 - x**3 - x**2 - x) ** 2))


def on_two_cases(score):
    return {"name": "function", "function": lambda text: [score(text)] * 3, "cases": 2}


@pytest.mark.parametrize("selection", SELECTIONS)
@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_no_selection_favours_a_fitness_that_is_not_finite(selection, bad):
    problem = on_two_cases(lambda text: bad if text == "bad" else 1e300)
    settings = {"selection": selection, "operators": [], "initialiser": "sensible"}
    result = derivo.evolve(problem, grammar="<s> ::= bad | good", **settings, **SMALL)
    assert result.best.phenotype == "good"
    assert list(result.population.derivations.phenotypes()).count("good") > 20


@pytest.mark.parametrize("selection", SELECTIONS)
def test_any_selection_goes_on_when_every_individual_is_invalid(selection):
    result = derivo.evolve(
        on_two_cases(len),
        grammar="<s> ::= <b><b><b>\n<b> ::= 0 | 1",
        method="ge",
        initialiser={"name": "random-codons", "length": 1},
        operators=["codon-mutation"],
        selection=selection,
        **SMALL,
    )
    assert result.best is None
    assert result.history["invalid"] == [SMALL["population"]] * SMALL["generations"]


@pytest.mark.parametrize("method", ["cfg-gp", "ge", "pi-ge", "pge", "dsge", "logenpro"])
def test_a_genome_keeps_its_phenotype_wherever_and_whenever_it_is_mapped(method):
    run = Run(Setup.of("santa-fe", method=method, population=40, generations=5), 1)
    population = run.finish().population
    order = np.arange(40)[::-1].repeat(2)
    again = run.context.decode(population.genomes.take(order))
    assert list(again.phenotypes()) == list(population.derivations.phenotypes(order))


@pytest.mark.parametrize("wraps", [0, 1, 2])
def test_the_command_line_and_a_run_agree_on_wraps(wraps, cli, tmp_path):
    path = tmp_path / "g.bnf"
    path.write_text("<s> ::= <t><t><t>\n<t> ::= a | b | c<t>")
    population = derivo.evolve(
        len,
        grammar=path,
        method="ge",
        representation={"wraps": wraps},
        initialiser={"name": "random-codons", "min_length": 1, "length": 4},
        **SMALL | {"population": 200, "generations": 1},
    ).population
    lines = "".join(" ".join(map(str, genome)) + "\n" for genome in population.genomes)
    mapped = cli("grammar", "map", path, "--wraps", wraps, stdin=lines).stdout.splitlines()
    trees = population.derivations
    assert 0 < trees.valid.sum() < 200
    assert [line for line in mapped if line and set(line) <= set("abc")] == list(
        trees.phenotypes(np.flatnonzero(trees.valid))
    )


@pytest.mark.parametrize(
    ("method", "operator"), [("cfg-gp", "subtree-mutation"), ("logenpro", "logic-mutation")]
)
def test_mutation_keeps_most_of_the_tree(method, operator):
    grammar = "<s> ::= " + "<d>" * 20 + "\n<d> ::= " + " | ".join("0123456789")
    operators = [{"name": operator, "probability": 1}]
    run = Run(Setup.of(len, grammar=grammar, method=method, operators=operators, generations=1), 1)
    parents = run.finish().population
    children = run.context.vary(parents).derivations
    pairs = zip(parents.derivations.phenotypes(), children.phenotypes(), strict=True)
    assert np.median([sum(map(str.__ne__, *pair)) for pair in pairs]) == 1


@pytest.mark.parametrize("selection", ["tournament", "roulette", "epsilon-lexicase", "nsga2"])
def test_overflow_does_not_derail_the_search(selection):
    grammar = "<e> ::= (<e>+<e>) | <e>*<e> | x | x | x | 1e308 | exp(exp(exp(<e>)))"
    problem = {"name": "regression", "formula": "x*x + x"}
    result = derivo.evolve(problem, grammar=grammar, selection=selection, seed=1)
    assert result.solved
    assert np.isfinite(result.history["mean_fitness"]).all()


@pytest.mark.parametrize("scaling", ["none", "linear", "terms"])
@pytest.mark.parametrize("tune", [False, True])
def test_a_constant_target_is_fitted(scaling, tune):
    data = {"x": [1.0, 2.0, 3.0, 4.0], "y": [2.0] * 4}
    problem = {"name": "regression", "data": data, "scaling": scaling, "tune_constants": tune}
    result = derivo.evolve(problem, grammar="<e> ::= x | 1.0 | (<e>+<e>)", **SMALL)
    assert result.best.fitness == pytest.approx(0)


@pytest.mark.slow
def test_a_seed_repeats_in_another_process_whose_sets_have_another_order():
    script = f"""
import derivo
for method in {METHODS}:
    result = derivo.evolve("santa-fe", method=method, transforms=["reduction"], **{SMALL})
    print(result.history["mean_fitness"], result.best.phenotype)
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": order}
        )
        for order in "12"
    )
    assert first == second
    assert len(first.splitlines()) == len(METHODS)


@every_method
def test_an_exception_in_the_fitness_function_ends_the_run(method):
    with pytest.raises(derivo.FitnessError, match="ZeroDivisionError") as caught:
        derivo.evolve(lambda text: 1 / (len(text) - 3), grammar=NESTED, method=method, **SMALL)
    assert caught.value.phenotype == "(x)"


@every_method
def test_no_cache_hides_a_noisy_fitness(method, rng):
    grammar = Grammar.from_text("<s> ::= a | b")
    result = derivo.evolve(lambda _: rng.random(), grammar=grammar, method=method, **SMALL)
    assert result.evaluations > result.individuals / 2 > 20
