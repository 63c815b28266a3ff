"""Finishing genomes that run out, and mutation by events."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import derivo
from derivo import Rows
from derivo.registry import resolve
from derivo_plugins.ge.representation import TOLERABLE_LOSS, lost_to_crossover
from derivo_plugins.toolkit import map_genomes
from grammar.corpus import C_LIKE, distance_from_a_sum
from oracles import grammars

SUMS = "<s> ::= <e>\n<e> ::= (<e>+<e>) | <v><v> | -<v>\n<v> ::= x | y"


def mapped(genomes, grammar, name, complete, limits, **options):
    method = {"name": name, "complete": complete, **options}
    context = derivo.Setup.of(len, grammar=grammar, method=method, **limits).context()
    return context.decode(Rows.of(genomes))


@pytest.mark.parametrize("name", ["ge", "pi-ge"])
@pytest.mark.parametrize(
    ("genome", "limits", "wanted"),
    [
        ([], {}, "-x"),
        ([0, 1, 1], {}, "(yx+-x)"),
        ([0] * 9, {"max_height": 4}, "(-x+-x)"),
        ([0, 0, 2, 1, 1, 1], {"max_nodes": 8}, "((-y+-y)+-x)"),
    ],
)
def test_choices_stand_while_there_is_room(name, genome, limits, wanted):
    assert mapped([genome], SUMS, name, True, limits).phenotypes()[0] == wanted
    assert not mapped([genome], SUMS, name, False, limits).valid[0]


def test_an_eager_genome_is_completed_with_its_idle_codons():
    grammar = derivo.Grammar.from_text(SUMS, dialect="ponyge2")
    assert map_genomes(grammar, [[7, 0, 1, 1]], complete=True)[0].phenotype == "(yx+-x)"


@settings(max_examples=60)
@given(grammars(), st.sampled_from(["ge", "pi-ge", "pge"]), st.integers(0, 1), st.integers(0, 3))
def test_every_genome_gets_a_sound_tree_and_a_valid_one_keeps_its_own(grammar, name, wraps, room):
    limits, rng = {"max_height": grammar.min_height + room}, np.random.default_rng(0)
    genomes = [rng.integers(2**32 if name != "ge" else 256, size=n) for n in range(20)]
    before, after = (mapped(genomes, grammar, name, c, limits, wraps=wraps) for c in (False, True))
    assert after.valid.all()
    assert not before.valid[before.differences(after)].any()
    checked = derivo.Derivations(grammar, Rows.of(after), derivo.Limits(limits["max_height"]))
    assert checked.heights.tolist() == after.heights.tolist()


@pytest.mark.parametrize("name", ["ge", "pi-ge", "pge"])
def test_the_defaults_keep_searching_on_a_real_language(name):
    common = {"grammar": C_LIKE, "method": name, "population": 200, "seed": 1, "threads": 1}
    first, last = (derivo.evolve(distance_from_a_sum, generations=n, **common) for n in (1, 25))
    assert last.population.derivations.valid.all()
    assert last.best.fitness < 0.7 * first.best.fitness


@pytest.mark.parametrize("problem", ["quartic", "santa-fe", "parity", "multiplexer"])
def test_bundled_problems_keep_the_classical_mapping(problem):
    assert lost_to_crossover(derivo.Setup.of(problem).grammar) < TOLERABLE_LOSS - 0.1


@pytest.mark.parametrize(
    ("options", "exposed", "mean"),
    [
        ({"events": 2}, 20, 2),
        ({"events": 1, "within_used": True}, 5, 1),
        ({"events": 9, "within_used": True, "probability": 0.5}, 5, 2.5),
        ({"rate": 0.1, "within_used": True}, 5, 0.5),
    ],
)
def test_mutation_by_events_and_within_the_used_codons(rng, options, exposed, mean):
    method = {"name": "ge", "codon_bits": 32}
    context = derivo.Setup.of(len, grammar=SUMS, method=method).context()
    parent = [0, 2, 0, 2, 0] + [0] * 15
    operator = resolve("operator", {"name": "codon-mutation", **options})
    changed = (
        operator.apply(Rows.of([parent] * 4000), context, rng).values.reshape(-1, 20) != parent
    )
    wanted = [mean / exposed] * exposed + [0] * (20 - exposed)
    assert changed.mean(axis=0) == pytest.approx(wanted, rel=0.2)
