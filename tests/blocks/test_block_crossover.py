from collections import Counter

import numpy as np
import pytest

import derivo
from derivo import Rows, SettingError, testing
from derivo_plugins.dsge.representation import lists_of
from oracles import follows

GRAMMAR = "<e> ::= (<e><e>) | <v>\n<v> ::= a | b | c | d"
AB, C = [0, 1, 0, 1, 1, 77], [1, 2, 88]  # (ab) and c, each with a codon to spare


def children(parents, times, fitness=len, **settings):
    operator = {"name": "block-crossover", "probability": 1, **settings}
    method = {"name": "ge", "wraps": 0}
    setup = derivo.Setup.of(fitness, grammar=GRAMMAR, method=method, operators=[operator])
    run = derivo.Run(setup, 1)
    return run.context.vary(run.context.score(Rows.of(parents * times, 1))).genomes


def firsts(genomes):
    return Counter(tuple(row.tolist()) for row in list(genomes)[::2])


def test_blocks_worked_by_hand():
    """Each of the five nodes of (ab) gives way to the one node of c that has its nonterminal."""
    expected = [
        (1, 2, 77),
        (0, 1, 2, 1, 1, 77),
        (0, 1, 2, 1, 1, 77),
        (0, 1, 0, 1, 2, 77),
        (0, 1, 0, 1, 2, 77),
    ]
    odds = {genome: count / 5 for genome, count in Counter(expected).items()}
    assert follows(firsts(children([AB, C], 2000)), odds)


def test_tails_worked_by_hand():
    odds = {(1, 2, 88): 1 / 5, (0, 1, 2, 88): 2 / 5, (0, 1, 0, 1, 2, 88): 2 / 5}
    assert follows(firsts(children([AB, C], 2000, moves="tail")), odds)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_block_of_the_fitter_parents_is_given_more_often(weighted):
    parents = [C, AB, [1, 0], [1, 1]]
    made = children(parents, 2000, lambda text: {"a": 0, "b": 2}.get(text, 1), weighted=weighted)
    given = Counter(row[1] for row in list(made)[::4] if len(row) == 3)
    assert given[0] / given[1] > 2 if weighted else 0.85 < given[0] / given[1] < 1.15


def test_an_invalid_or_wrapped_parent_does_no_harm():
    assert [row.tolist() for row in children([[0], C], 1)] == [[0], C]
    method, initialiser = {"name": "ge", "wraps": 5}, {"name": "random-codons", "length": 3}
    testing.check_operator("block-crossover", method=method, initialiser=initialiser)


@pytest.mark.parametrize("method", ["pi-ge", {"name": "ge", "eager": True}])
def test_other_mappings_are_refused(method):
    grammar = f"<s> ::= <e>\n{GRAMMAR}"
    with pytest.raises(SettingError):
        derivo.Setup.of(len, grammar=grammar, method=method, operators=["block-crossover"])


def test_dsge_already_keeps_a_chromosome_for_each_adf_branch():
    problem = {"name": "parity", "bits": 4, "variant": "adfs"}
    setup = derivo.Setup.of(problem, method="dsge", operators=["gene-crossover"], population=50)
    run = derivo.Run(setup, 1)
    run.step()
    assert len(lists_of(run.population.genomes[0], setup.grammar)) >= 3

    def branches(trees):
        return np.array([text.split(" end") for text in trees.phenotypes()])

    before, after = (
        branches(run.population.derivations),
        branches(run.context.vary(run.population).derivations),
    )
    mates = before[np.arange(50) ^ 1]
    assert before.shape == (50, 3)
    assert ((after == before) | (after == mates)).all()
    assert ((after != before).any(axis=1) & (after != mates).any(axis=1)).any()
