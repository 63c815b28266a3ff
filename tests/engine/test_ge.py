from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import derivo
from derivo import Derivations, Limits, Rows, SettingError
from derivo.registry.components import resolve
from oracles import QUARTIC, follows, ge_tree, grammars


def context_for(grammar=QUARTIC, max_height=None, **settings):
    method = {"name": "ge", **settings}
    return derivo.Setup.of(len, grammar=grammar, method=method, max_height=max_height).context()


def applied(operator, genomes, context, rng):
    children = resolve("operator", operator).apply(Rows.of(genomes, 2), context, rng)
    return [child.tolist() for child in children]


@given(grammars(), st.sampled_from([8, 11, 16, 32]), st.integers(0, 3), st.integers(0, 4))
def test_mapping_agrees_with_the_thesis_s_pseudocode(grammar, bits, wraps, headroom):
    height = grammar.min_height + headroom
    context = context_for(grammar, height, codon_bits=bits, wraps=wraps)
    rng = np.random.default_rng(0)
    genomes = [rng.integers(2**bits, size=length).tolist() for length in range(25)]
    mapped = context.decode(Rows.of(genomes, 1 if bits == 8 else 2 if bits <= 16 else 4))
    for genome, valid, text in zip(genomes, mapped.valid, mapped.phenotypes(), strict=True):
        tree = ge_tree(grammar, genome, wraps, bits)
        assert valid == (tree is not None and tree.height() <= height)
        assert text == (tree.text() if valid else "")


@given(grammars(ranges=False, weights=False), st.sampled_from([8, 16]), st.sampled_from([0, 2]))
def test_long_genomes_of_any_number_map_in_their_order(grammar, bits, wraps):
    """Such grammars are mapped by table, several genomes at a time."""
    rng, nodes = np.random.default_rng(0), grammar.min_choice_nodes + 30
    method = {"name": "ge", "codon_bits": bits, "wraps": wraps, "complete": False}
    context = derivo.Setup.of(len, grammar=grammar, method=method, max_nodes=nodes).context()
    for count in (1, 3, 14):
        genomes = [rng.integers(2**bits, size=n).tolist() for n in rng.integers(50, size=count)]
        mapped = context.decode(Rows.of(genomes, bits // 8))
        for place, genome in enumerate(genomes):
            tree = ge_tree(grammar, genome, wraps, bits)
            assert mapped.valid[place] == (tree is not None and len(tree.choices()) <= nodes)
            if mapped.valid[place]:
                shape = mapped.heights[place], mapped.bushiness[place], mapped.phenotypes()[place]
                assert shape == (tree.height(), tree.bushiness(), tree.text())


@given(grammars(), st.sampled_from([8, 16, 32]), st.sampled_from([0, 0.5]))
def test_encoding_is_undone_by_mapping(grammar, bits, tail):
    context, rng = context_for(grammar, 50, codon_bits=bits, tail=tail), np.random.default_rng(0)
    trees = Derivations.random(grammar, 10, Limits(grammar.min_height + 2), rng)
    genomes = context.representation.encode(trees, context, rng)
    assert not context.decode(genomes).differences(trees).size
    assert genomes.lengths.tolist() == np.ceil(trees.choice_nodes * (1 + tail)).tolist()


def test_encoding_draws_evenly_among_the_codons_of_a_choice(rng):
    context = context_for("<s> ::= a | b | c", codon_bits=4, tail=0)
    trees = Derivations(context.grammar, Rows.of([[0]] * 6000))
    codons = context.representation.encode(trees, context, rng).values.tolist()
    assert follows(Counter(codons), dict.fromkeys(range(0, 16, 3), 1 / 6))


@pytest.mark.parametrize("productions", [3, 200, 300, 50_000])
def test_default_codons_reach_every_production_evenly(productions):
    settings = {"method": "ge", "initialiser": {"name": "random-codons", "length": 1}}
    grammar = f"<s> ::= <0..{productions - 1}>"
    result = derivo.evolve(
        float, grammar=grammar, population=30_000, generations=1, seed=1, **settings
    )
    thirds = Counter((result.population.fitness * 3 // productions).tolist())
    expected = Counter((np.arange(productions) * 3.0 // productions).tolist())
    assert follows(thirds, {third: count / productions for third, count in expected.items()})


def test_codons_too_small_for_a_rule_are_refused():
    with pytest.raises(SettingError, match="8 bits cannot reach every production of <n>"):
        context_for("<n> ::= GE_RANGE:257", codon_bits=8)


def test_a_genome_past_max_length_is_invalid():
    mapped = context_for(max_length=3).decode(Rows.of([[1, 0, 0], [1, 0, 0, 0]]))
    assert mapped.valid.tolist() == [True, False]


def test_random_genomes_cover_their_lengths_and_codons(rng):
    initialiser = resolve("initialiser", {"name": "random-codons", "min_length": 3, "length": 6})
    genomes = initialiser.create(4000, context_for(codon_bits=3), rng)
    assert follows(Counter(genomes.lengths.tolist()), dict.fromkeys(range(3, 7), 1 / 4))
    assert follows(Counter(genomes.values.tolist()), dict.fromkeys(range(8), 1 / 8))


# Each uses its first two codons.
MOTHER, FATHER = [1, 0, 4, 6], [11, 13, 15]


@pytest.mark.parametrize(
    ("settings", "cuts"),
    [
        ({}, [(i, j) for i in (1, 2, 3, 4) for j in (1, 2, 3)]),
        ({"fixed": True}, [(1, 1), (2, 2), (3, 3)]),
        ({"within_used": True}, [(i, j) for i in (1, 2) for j in (1, 2)]),
    ],
)
def test_one_point_crossover_cuts_evenly(settings, cuts, rng):
    operator = {"name": "one-point-crossover", "probability": 0.5, **settings}
    children = applied(operator, [MOTHER, FATHER] * 4000, context_for(), rng)
    odds = Counter({str([MOTHER, FATHER]): 0.5})
    for i, j in cuts:
        odds[str([MOTHER[:i] + FATHER[j:], FATHER[:j] + MOTHER[i:]])] += 0.5 / len(cuts)
    assert follows(Counter(str(children[at : at + 2]) for at in range(0, 8000, 2)), odds)


def test_crossover_keeps_to_max_length(rng):
    children = applied(
        "one-point-crossover", [MOTHER, FATHER] * 200, context_for(max_length=4), rng
    )
    assert max(map(len, children)) == 4


@pytest.mark.parametrize(("rate", "probability"), [(0.1, 1), (0.4, 0.5), (1, 1)])
def test_bits_flip_independently(rate, probability, rng):
    operator = {"name": "bit-mutation", "rate": rate, "probability": probability}
    children = applied(operator, [[0, 0]] * 20_000, context_for(codon_bits=2), rng)
    odds = Counter({0: 1 - probability})
    for bits in range(16):
        odds[bits] += probability * rate ** bits.bit_count() * (1 - rate) ** (4 - bits.bit_count())
    counts = Counter(4 * high + low for high, low in children)
    assert counts == {15: 20_000} if rate == 1 else follows(counts, odds)


@pytest.mark.parametrize("rate", [0, 0.02, 0.5])
def test_codons_are_redrawn_at_their_rate(rate, rng):
    operator = {"name": "codon-mutation", "rate": rate}
    children = np.array(applied(operator, [[0] * 20] * 10_000, context_for(), rng))
    assert (children != 0).mean(axis=0) == pytest.approx(
        [rate] * 20, abs=4 * (rate / 10_000) ** 0.5
    )
