"""GE where a rule with one production uses a codon too."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import derivo
import oracles
from derivo import Derivations, Grammar, Limits, Rows, SettingError
from derivo.grammar import Range
from derivo_plugins.ge.representation import GrammaticalEvolution

PADDED = "<s> ::= <one><one><bit><one><bit><one>\n<one> ::= .\n<bit> ::= 0 | 1"


def eager_twin(grammar, genome, wraps):
    """The phenotype and the codons read, or None."""
    codons, waiting, text, used = list(genome) * (wraps + 1), [grammar.rules[grammar.start]], "", 0
    while waiting:
        symbol = waiting.pop()
        if isinstance(symbol, str) or symbol == Range(7, 7):
            text += symbol if isinstance(symbol, str) else "7"
            continue
        if used == len(codons):
            return None
        choice, used = codons[used] % oracles.options(symbol), used + 1
        below = (
            [symbol.text(choice)]
            if isinstance(symbol, Range)
            else symbol.productions[choice].symbols
        )
        waiting += [grammar.rules.get(getattr(each, "name", None), each) for each in below[::-1]]
    return text, used


@given(oracles.grammars(weights=False), st.integers(0, 2))
def test_mapping_agrees_with_its_twin(grammar, wraps):
    genomes = [np.random.default_rng(n).integers(0, 100_000, n).tolist() for n in range(40)]
    mapper = GrammaticalEvolution(eager=True, wraps=wraps).mapper_for(grammar, Limits())
    trees = mapper.map(Rows.of(genomes))
    mapped = zip(trees.valid, trees.phenotypes(), mapper.used_codons(trees), strict=True)
    assert [(text, used) if valid else None for valid, text, used in mapped] == [
        eager_twin(grammar, genome, wraps) for genome in genomes
    ]


@given(oracles.grammars(), st.sampled_from([0, 0.5]))
def test_encoded_trees_decode_to_themselves(grammar, tail):
    rng, limits = np.random.default_rng(0), Limits(grammar.min_height + 2, 300)
    trees = Derivations.random(grammar, 30, limits, rng)
    mapper = GrammaticalEvolution(eager=True).mapper_for(grammar, limits)
    genomes = mapper.unmap(trees, tail, rng)
    assert not trees.differences(mapper.map(genomes)).size
    assert (mapper.map(genomes).valid == trees.valid).all()
    assert (genomes.lengths == np.ceil(mapper.used_codons(trees) * (1 + tail))).all()


@pytest.mark.parametrize(("dialect", "used"), [("ponyge2", 7), ("grape", 2), (None, 2)])
def test_crossover_cuts_among_all_the_codons_read(dialect, used, rng):
    mapper = GrammaticalEvolution().mapper_for(Grammar.from_text(PADDED, dialect=dialect), Limits())
    parents = Rows.of([[0] * 20, [1] * 20] * 200)
    children = list(mapper.crossover(1, True, True, np.inf).vary(parents, rng))
    assert {int((child == 0).sum()) for child in children[::2]} == set(range(1, used + 1))


@pytest.mark.parametrize(("dialect", "kept"), [("ponyge2", 7 * 3 + 8), (None, 2 * 3 + 8)])
def test_crossover_trims_tails_beyond_the_codons_read(dialect, kept, rng):
    mapper = GrammaticalEvolution().mapper_for(Grammar.from_text(PADDED, dialect=dialect), Limits())
    parents = Rows.of([[0] * 100, [1] * 9] * 20)
    children = mapper.crossover(0.5, False, True, 2).vary(parents, rng, mapper.map(parents))
    assert set(children.lengths.reshape(-1, 2).sum(axis=1)) == {kept + 9}


def test_lengths_allow_for_the_idle_codons():
    text = "<s> ::= " + "<one>" * 100 + "<bit>\n<one> ::= ''\n<bit> ::= 0 | 1"
    run = {"grammar": {"text": text, "dialect": "ponyge2"}, "method": "ge", "max_nodes": 1}
    assert derivo.evolve(int, generations=1, seed=1, **run).population.derivations.valid.all()
    with pytest.raises(SettingError, match="takes 102 codons"):
        derivo.Setup.of(int, representation={"max_length": 101}, **run)
