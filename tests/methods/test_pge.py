import numpy as np
import pytest
from hypothesis import given

import derivo
from derivo import Context, Derivations, Grammar, Limits, Rows
from derivo_plugins.pge.representation import Pge, probabilities
from oracles import ge_tree, grammars

SUMS = "<e> ::= <e><op><e> | <var>\n<op> ::= + | - | *\n<var> ::= x | 1.0"
COINS = "<s> ::= <c><c><c><c><c><c><c><c><c><c><c><c>\n<c> ::= h | t | e"


def reals(*numbers):
    return Rows.of([[int(number * 2**32) for number in numbers]])


def test_a_mapping_and_a_lesson_worked_by_hand():
    context = Context(Grammar.from_text(SUMS), Limits(), Pge())
    # <e><op><e>, <var>, x, *, <var>, x: each real falls in one of its rule's even shares.
    genome = reals(0.2, 0.98, 0.45, 0.7, 0.52, 0.49)
    (tree,) = trees = context.decode(genome)
    assert list(trees.phenotypes()) == ["x*x"]

    # <e>: 0.5 + 0.1 (1/3, 2/3), less half the surplus of 0.1 each. <op>: 0.3, 0.3 and 0.4333, less
    # a third of 0.0333. <var>: 0.6 and 0.45, less half of 0.05.
    context.state["pge"] = Pge().mapper(context).learnt_from(tree, 0.1)
    expected = [29 / 60, 31 / 60, 26 / 90, 26 / 90, 38 / 90, 0.575, 0.425]
    assert context.state["pge"] == pytest.approx(expected)
    moved = reals(0.2, 0.49, 0.57, 0.6, 0.52, 0.58)
    assert list(context.decode(moved).phenotypes()) == ["x*1.0"]


def test_a_rule_that_the_teacher_does_not_use_stays():
    mapper = Pge().mapper(Context(Grammar.from_text(SUMS), Limits(), Pge()))
    assert mapper.learnt_from(np.array([1, 5]), 0.5)[2:5] == pytest.approx([1 / 3] * 3)


@given(grammars())
def test_any_tree_can_be_encoded_however_much_was_learnt(grammar):
    rng, context = np.random.default_rng(1), Context(grammar, Limits(grammar.min_height + 3), Pge())
    trees = Derivations.random(grammar, 20, context.limits, rng)
    for _ in range(10):
        context.state["pge"] = Pge().mapper(context).learnt_from(trees[0], 1)
    assert not context.decode(Pge().encode(trees, context, rng)).differences(trees).size


def test_it_starts_from_the_weights_and_leaves_the_grammar_to_others(rng):
    grammar = Grammar.from_text("<s> ::= <a><b>\n<a> ::= p | q <weight=3>\n<b> ::= 0 | 1")
    context = Context(grammar, Limits(), Pge())
    assert context.decode(reals(0.26, 0.75)).phenotypes()[0] == "q1"
    ge = derivo.Setup.of(len, grammar=grammar, method={"name": "ge", "codon_bits": 32}).context()
    genome = reals(0.26, 0.75)
    assert ge.decode(genome).phenotypes()[0] == ge_tree(grammar, genome[0].tolist(), 0, 32).text()


def heads(**settings):
    settings = {"population": 30, "generations": 40, "grammar": COINS, "maximise": True, **settings}
    return derivo.Run(derivo.Setup.of(lambda text: text.count("h"), **settings), 1)


@pytest.mark.parametrize(
    "settings", [{"method": "pge", "observers": []}, {"method": "ge", "representation": "pge"}]
)
def test_a_run_learns_what_pays(settings):
    run = heads(**settings)
    run.finish()
    learnt = probabilities(run)
    assert learnt["c"][0] > 0.5
    assert run.context.grammar.with_weights(learnt).rules["c"].productions[0].weight > 0.5


def test_the_teachers_take_turns():
    run, expected = heads(method={"name": "pge", "learning_rate": 0.05}), []
    mapper = Pge().mapper(run.setup.context())

    def shadow(run):
        brood = run.offspring
        latest = run.generations % 2 == 0
        teacher = brood[int(brood.costs.argmin())] if latest else run.best
        mapper.use(mapper.learnt_from(teacher.derivation, 0.05))
        expected.append(np.array_equal(mapper.probabilities, run.context.state["pge"]))

    derivo.Run(run.setup, 1, callbacks=[shadow]).finish()
    assert expected == [True] * 40


def test_survivors_are_mapped_and_scored_under_their_offspring_s_probabilities():
    run = heads(method={"name": "pge", "learning_rate": 0.3}, elite=15, generations=8)
    run.step()
    for _ in range(6):
        before = Context(run.context.grammar, run.context.limits, Pge())
        before.state.update(run.context.state)
        run.step()
        trees = before.decode(run.population.genomes)
        assert not trees.differences(run.population.derivations).size
        scores = [text.count("h") for text in trees.phenotypes()]
        assert np.array_equal(run.population.fitness[trees.valid], np.array(scores)[trees.valid])
