import numpy as np
import pytest
from hypothesis import given, settings

import derivo
import oracles
from derivo import Derivations, Grammar, Limits, Population, Rows
from derivo_plugins.bias.learning import fittest, lesson, reinforced

GRAMMAR = Grammar.from_text("""
<s>    ::= return <e>
<e>    ::= (<e> <op> <e>) | <leaf>
<op>   ::= + | *
<leaf> ::= <var> | -<var> | <0..9>.5
<var>  ::= x | y
""")
PAIR, LEAF, PLUS, TIMES, VAR, MINUS, NUMBER, X, Y, ZERO = range(1, 11)


def tree(*choices):
    return Derivations(GRAMMAR, Rows.of([choices]))


@pytest.mark.parametrize(
    ("choices", "text", "lessons"),
    [
        ([LEAF, VAR, Y], "return y", {("e", "y")}),  # up a chain of only children
        ([LEAF, MINUS, X], "return -x", {("var", "x")}),  # no only child
        ([LEAF, NUMBER, ZERO + 7], "return 7.5", {("e", "7.5")}),
        ([PAIR, LEAF, VAR, X, PLUS, LEAF, NUMBER, ZERO], "return (x + 0.5)", {("e", "x")}),
        (
            [PAIR, LEAF, VAR, X, TIMES, LEAF, MINUS, Y],
            "return (x * -y)",
            {("e", "x"), ("var", "y")},
        ),
    ],
)
def test_lessons_worked_by_hand(choices, text, lessons, rng):
    trees = tree(*choices)
    assert trees.phenotypes()[0] == text
    assert {lesson(GRAMMAR, list(trees.nodes(0)), rng) for _ in range(30)} == lessons


def test_a_production_is_added_once_and_then_gains_weight():
    grammar = GRAMMAR
    for name, text in [("e", "x"), ("e", "x"), ("e", "y"), ("var", "y")]:
        grammar = reinforced(grammar, name, text)
    learnt = [(each.symbols, each.weight) for each in grammar.rules["e"].productions[2:]]
    assert learnt == [(("x",), 2), (("y",), 1)]
    assert [each.weight for each in grammar.rules["var"].productions] == [1, 2]


def test_the_lowest_of_the_fittest_teaches(rng):
    trees = Derivations(GRAMMAR, Rows.of([[LEAF, VAR, X], [LEAF, NUMBER, ZERO]] * 2))

    def teachers(costs):
        population = Population(trees, trees, np.array(costs, float)[:, None], (1.0,))
        return {fittest(population, rng) for _ in range(30)}

    assert teachers([1, 1, 1, 2]) == {1}
    assert teachers([0, 1, 0, 1]) == {0, 2}
    assert teachers([np.inf] * 4) == {None}


@settings(max_examples=25)
@given(oracles.grammars())
def test_trees_keep_their_text_under_a_learnt_grammar(grammar):
    rng = np.random.default_rng(0)
    trees = Derivations.random(grammar, 8, Limits(grammar.min_height + 2), rng)
    texts, heights = list(trees.phenotypes()), trees.heights.tolist()
    for index in range(8):
        grammar = reinforced(grammar, *lesson(grammar, list(trees.nodes(index)), rng))
        trees = trees.under(grammar, Limits())
        assert (list(trees.phenotypes()), trees.heights.tolist()) == (texts, heights)


@pytest.mark.parametrize("method", ["cfg-gp", "ge"])
def test_a_rule_with_one_production_can_learn_a_second(method):
    result = derivo.evolve(
        lambda text: text.count("b"),
        grammar="<s> ::= <w><w>\n<w> ::= <c>\n<c> ::= a | b",
        method=method,
        observers="learn-bias",
        population=20,
        generations=6,
        seed=1,
    )
    population = result.population
    [_, learnt] = population.derivations.grammar.rules["w"].productions
    assert (learnt.symbols, learnt.weight > 1) == (("a",), True)
    valid = population.derivations.valid
    wrong = np.array([text.count("b") for text in population.derivations.phenotypes()])
    assert (population.fitness[valid] == wrong[valid]).all()


def test_the_saved_grammar_helps_a_later_run_and_overwrites_nothing(tmp_path):
    def wrong(text):
        return sum(letter != "q" for letter in text)

    grammar = "<s> ::= <c><c><c><c>\n<c> ::= " + " | ".join("klmnopqrst")
    method = {"name": "bias-learning", "save": tmp_path / "learnt"}
    for generations in (40, 1):
        derivo.evolve(wrong, grammar=grammar, method=method, generations=generations, seed=1)
    files = sorted(path.name for path in (tmp_path / "learnt").iterdir())
    assert files == ["seed-1-run-0-2.bnf", "seed-1-run-0.bnf"]
    learnt = Grammar.from_file(tmp_path / "learnt" / files[1])
    assert sum(each.weight for each in learnt.rules["c"].productions) == 10 + 40
    assert np.mean(list(map(wrong, learnt.sample(500, seed=0)))) < 1  # 3.6 before


def test_a_run_that_starts_again_takes_up_its_own_unfinished_file(tmp_path):
    def run(**settings):
        method = {"name": "bias-learning", "save": tmp_path}
        setup = derivo.Setup.of("santa-fe", method=method, population=20, generations=5, **settings)
        return derivo.Run(setup, 1)

    run().step()
    other, again = run(elite=3), run(threads=1)
    other.finish()
    again.finish()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "seed-1-run-0.bnf": again.context.grammar.to_text(),
        "seed-1-run-0-2.bnf": other.context.grammar.to_text(),
    }


def test_a_restored_run_goes_on_alike():
    setup = derivo.Setup.of("santa-fe", method="bias-learning", population=40, generations=9)
    whole = derivo.Run(setup, 3)
    for _ in range(4):
        whole.step()
    resumed = derivo.Run(whole.setup, whole.seed, checkpoint=whole.checkpoint())
    assert whole.finish().history == resumed.finish().history
    assert whole.context.grammar.to_text() == resumed.context.grammar.to_text()


@pytest.mark.parametrize("method", ["cfg-gp", "ge", "logenpro"])
def test_replacement_renews_a_fixed_share(method, rng):
    run = derivo.Run(derivo.Setup.of("dot-product", method=method, population=200), 1)
    run.step()
    clones = run.population.genomes.take(np.full(200, run.population.genomes.lengths.argmax()))
    operator = derivo.registry.components.resolve("operator", "random-replacement")
    assert len(operator.apply(clones, run.context, rng).differences(clones)) == 20


def test_no_lesson_takes_a_tree_past_the_limit_on_nodes():
    """Once <a> had a second production, every tree would have three choice nodes."""
    grammar = "<s> ::= <a>-<a>\n<a> ::= <b>\n<b> ::= 0 | 1"
    settings = {"method": "bias-learning", "population": 4, "generations": 5, "max_nodes": 2}
    result = derivo.evolve(len, grammar=grammar, seed=1, **settings)
    assert result.history["invalid"] == [0] * 5
