"""The problem `synthesis`: its examples, tasks and grammars."""

import json
import pickle

import numpy as np
import pytest

from derivo import DataError, FitnessError, Grammar, Phenotypes, SettingError, Setup, evolve
from derivo_plugins.synthesis import Synthesis
from derivo_plugins.synthesis.checking import is_right
from derivo_plugins.synthesis.editing import EditMutation
from derivo_plugins.synthesis.examples import MAX_EXAMPLES, read_examples
from derivo_plugins.synthesis.printing import function_of
from derivo_plugins.synthesis.tasks import TASKS

DOUBLING = [([n], [2 * n]) for n in range(-3, 9)]


@pytest.mark.parametrize("name", TASKS)
def test_a_task_agrees_with_the_published_cases(shared, name):
    task, published = TASKS[name], read_examples(shared / "data/psb1" / name / "train.jsonl")
    for row in published.rows:
        answer = task.solve(*row.inputs)
        answers = answer if isinstance(answer, tuple) else (answer,)
        assert all(map(is_right, answers, row.outputs, published.tolerances())), row
    assert task.sizes[0] == len(published)
    own = read_examples(task._replace(sizes=(30, 0)).cases(seed=1)[0])
    assert (own.inputs, own.outputs) == (published.inputs, published.outputs)


def test_a_task_tests_on_other_inputs_than_it_trains_on():
    train, test = Synthesis(task="sum-of-squares").cases
    assert sorted(row.inputs[0] for row in (*train.rows, *test.rows)) == list(range(1, 101))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (['{"inputs": [1], "outputs": [2]}', "", "{inputs"], "line 3 is not JSON"),
        (['{"inputs": 1, "outputs": [2]}'], "line 1 is not of the form"),
        ([([1], [2]), (["a"], [2])], "input 1 has mixed types: str in line 2, but int in line 1"),
        ([([1], [True]), ([2], [0])], "output 1 has mixed types"),
        ([([[1, "a"]], [2])], "line 1, input 1: the list .* mixes int and str"),
        ([([[[1]]], [2])], "flat list"),
        ([([2**63], [2])], "more than 64 bits"),
        ([([float("nan")], [2])], "not a finite number"),
        ([([1], [2]), ([1, 1], [2])], "line 2 has 2 input"),
        ([([1], [2]), ([2], [2]), ([1.0], [3])], "line 1 and line 3 contradict"),
        ([], "there is no example"),
    ],
)
def test_bad_examples_are_named(tmp_path, lines, message):
    file = tmp_path / "cases.jsonl"
    spelt = (
        each if isinstance(each, str) else json.dumps({"inputs": each[0], "outputs": each[1]})
        for each in lines
    )
    file.write_text("\n".join(spelt))
    with pytest.raises(DataError, match=message):
        read_examples(file)


def test_a_file_as_people_save_it(tmp_path):
    file = tmp_path / "cases.jsonl"
    text = '\n{"Inputs": [1, []], "outputs": ["é"], "id": 7}\n\n'
    text += '{"inputs": [0.5, ["a"]], "outputs": [""]}'
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    examples = read_examples(file)
    assert (examples.inputs, examples.outputs) == (("float", "strs"), ("str",))
    assert repr(examples.rows[0].inputs) == "(1.0, [])"


def test_too_many_examples_are_refused_unread():
    endless = (([n], [n]) for n in range(10**12))
    with pytest.raises(DataError, match=f"{MAX_EXAMPLES:,}"):
        read_examples(endless)


def test_test_cases_need_the_examples_types():
    with pytest.raises(DataError, match="test cases, input 1 has mixed types: str in example 1"):
        Synthesis(examples=DOUBLING, test=[(["a"], [1])]).cases  # noqa: B018
    with pytest.raises(SettingError, match="examples, or a task"):
        Synthesis()


VALUES = [True, 3, 0.5, "ab", [True], [1, 2], [0.5], ["a"]]


@pytest.mark.parametrize(
    ("given", "wanted"), list(zip(VALUES, VALUES[3:] + VALUES[:3], strict=True))
)
def test_any_types_get_a_grammar_that_keeps_to_them(given, wanted):
    problem = Synthesis(examples=[([given], [wanted])], constants=[[], "x", -2])
    machine = problem.machines()[0]
    results = [machine.run(text)[0] for text in problem.default_grammar().sample(15, seed=1)]
    types = {type(each[0]) for each in results if isinstance(each, tuple)}
    assert type(wanted) in types
    assert types <= {type(wanted), int, float}


@pytest.mark.parametrize(
    ("method", "selection"),
    [
        ("cfg-gp", "lexicase"),
        ("ge", "tournament"),
        ("dsge", {"name": "lexicase", "parsimony": True}),
        ("es", None),
    ],
)
def test_methods_and_selections_solve_it(method, selection):
    problem = {"name": "synthesis", "examples": DOUBLING, "test": [([50], [100])]}
    result = evolve(problem, method=method, selection=selection, max_nodes=30, seed=2, threads=1)
    assert (result.best.fitness, result.best.test_fitness) == (0, 0)
    assert function_of(result.details["program"])(21) == 42


def test_it_can_be_sent_to_another_process():
    problem = Synthesis(examples=DOUBLING)
    assert pickle.loads(pickle.dumps(Setup.of(problem))).problem == problem


def test_a_grammar_of_the_users_own():
    problem = {"name": "synthesis", "examples": DOUBLING}
    result = evolve(problem, grammar="<e> ::= <e> + <e> | in0 | 1", population=20, seed=1)
    assert result.details["program"] == "def f(in0):\n    return in0 + in0\n"
    with pytest.raises(FitnessError, match=r"read 'x', but never assign it\. The inputs are in0"):
        evolve(problem, grammar="<e> ::= <e> + <e> | x | 1")


def test_a_progsys_grammar_runs_unchanged(shared):
    grammar = {"file": shared / "grammars/ponyge2/progsys/Number IO.bnf", "dialect": "ponyge2"}
    problem = Synthesis(task="number-io")
    result = evolve(problem, grammar=grammar, selection="lexicase", seed=1, threads=1)
    assert result.best.test_fitness == 0
    assert function_of(result.details["program"])(2, 0.5) == pytest.approx(2.5)


def test_a_long_constant_becomes_a_table():
    problem = Synthesis(examples=[([3], [9])], constants=[[n * n for n in range(20)]])
    assert "table0" in problem.default_grammar().to_text()
    assert problem.machines()[0].score(Phenotypes(["table0[in0]"]))[0] == [0]
    assert function_of(problem.function("table0[in0]"))(5) == 25


def test_edits_wrap_reroot_hoist_and_regrow(rng):
    grammar = Grammar.from_text("<e> ::= (<e>+<e>) | (<e>*<e>) | a | b | c")
    context = Setup.of("external", grammar=grammar, max_nodes=7).context()
    trees = grammar.sample_derivations(20000, max_height=3, seed=1)
    parents = trees.take(np.full(1000, list(trees.phenotypes()).index("((a+b)*c)")))
    children = EditMutation(probability=1).apply(parents, context, rng)
    texts = set(children.phenotypes())
    assert {"(((a+b)*c)+a)", "((a+b)+c)", "(a+b)", "((a+b)*a)"} <= texts
    assert children.valid.all()
    assert children.choice_nodes.max() == 7
