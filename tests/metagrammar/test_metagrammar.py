import re

import numpy as np
import pytest

import derivo
from derivo import Derivations, Grammar, Limits, Rows, testing
from derivo.grammar import Nonterminal
from derivo_plugins.metagrammar import productions, weights
from derivo_plugins.metagrammar.coevolution import learnt_grammar

GRAMMAR = Grammar.from_text("<e> ::= (<e>+<e>) | <v>\n<v> ::= x | <1..9>")
TREE = list(Derivations(GRAMMAR, Rows.of([[0, 1, 2, 1, 3, 10]])).nodes(0))  # (x+7)


def test_fragments_worked_by_hand():
    whole, inlined = [False] * 6, [False, True, False, False, False, False]
    assert productions.fragment(GRAMMAR, TREE, whole).symbols == ("(x+7)",)
    assert productions.fragment(GRAMMAR, TREE, inlined).symbols == ("(", Nonterminal("e"), "+7)")
    twin = productions.numbered(GRAMMAR)
    twin = productions.extended(twin, "e", productions.fragment(twin, TREE, inlined))
    twice = Derivations(twin, Rows.of([[2, 2, 1, 3]]))
    spelt = productions.spelt_out(twice, GRAMMAR, Limits())
    assert (list(spelt.phenotypes()), spelt.heights[0]) == (["((x+7)+7)"], 4)
    assert not productions.spelt_out(twice, GRAMMAR, Limits(3)).valid[0]


def test_weights_worked_by_hand():
    first = weights.shares_of(GRAMMAR)
    assert weights.moved_towards(first, TREE) == {
        "e": pytest.approx([0.7 / 2 + 0.3 / 3, 0.7 / 2 + 0.3 * 2 / 3]),
        "v": pytest.approx([0.5, 0.5]),
    }
    assert weights.favouring(first, "e", 3)["e"] == pytest.approx([0.425, 0.425, 0, 0.15])
    assert weights.floored({"e": [0.0, 0.95, 0.01]}, first)["e"] == pytest.approx([0.05, 0.95, 0])


def is_sum(text):
    while (shorter := re.sub(r"\([x1-9]\+[x1-9]\)", "x", text)) != text:
        text = shorter
    return re.fullmatch("[x1-9]", text) is not None


def test_the_saved_grammar_has_the_users_language(tmp_path):
    method = {"name": "meta-grammar", "save": tmp_path, "period": 1}
    settings = {"grammar": GRAMMAR, "method": method, "population": 60, "generations": 25}
    run = derivo.Run(derivo.Setup.of(lambda text: -text.count("+7"), **settings), 1)
    assert all(map(is_sum, run.finish().population.derivations.phenotypes()))
    [file] = tmp_path.iterdir()
    saved = Grammar.from_file(file)
    assert saved.to_text() == learnt_grammar(run).to_text()
    assert len(saved.rules["e"].productions) > 2
    for name, rule in GRAMMAR.rules.items():
        assert [each.symbols for each in saved.rules[name].productions[:2]] == [
            each.symbols for each in rule.productions
        ]
    assert all(map(is_sum, saved.sample(300, max_height=4, seed=1)))


def test_the_grammars_whose_mutants_succeed_win():
    def sample_error(seed):
        grammar = "<s> ::= " + "<c>" * 100 + "\n<c> ::= " + " | ".join("klmnopqrst")
        method = {"name": "meta-grammar", "period": 1, "trials": 1}
        setup = derivo.Setup.of(
            wrong, grammar=grammar, method=method, population=40, generations=25
        )
        run = derivo.Run(setup, seed)
        run.finish()
        return np.mean(list(map(wrong, learnt_grammar(run).sample(20, seed=0))))

    def wrong(text):
        return 1 - text.count("q") / len(text)

    assert np.mean(list(map(sample_error, range(3)))) < 0.7  # 0.9 before


@pytest.mark.parametrize("period", [1, 3])
def test_it_conforms(period):
    testing.check_method({"name": "meta-grammar", "period": period})


def test_it_suits_ge_and_rules_without_a_choice():
    grammar = "<s> ::= <e><3..3>\n<e> ::= (<w>) | <0.5..0.9><3..3>\n<w> ::= <e>+<e>"
    testing.check_observer("meta-grammar", method="ge", grammar=grammar)
