"""Other people's grammars, against what their own tools make of them."""

import json
import math

import numpy as np
import pytest

from derivo import Grammar, GrammarError, Limits, Phenotypes, Rows, Setup
from derivo_plugins.ge.representation import GrammaticalEvolution
from grammar import corpus


def expected(shared, kind):
    lines = (shared / "grammars/expected.jsonl").read_text().splitlines()
    return [record for record in map(json.loads, lines) if record["kind"] == kind]


def load(shared, record, **options):
    path = shared / "grammars" / record["grammar"]
    return Grammar.from_file(path, **corpus.reading(shared, path), **options)


def test_every_file_loads_and_reads_back_from_its_own_text(shared):
    grammars = corpus.grammars(shared)
    assert len(grammars) == 70
    for grammar in grammars:
        again = Grammar.from_text(grammar.to_text())
        assert list(again.rules.items()) == list(grammar.rules.items()), grammar.source
        assert (again.indented, again.eager) == (grammar.indented, grammar.eager)


def test_the_endless_file_is_refused(shared):
    with pytest.raises(GrammarError, match=r"line 6: <vowel> can never terminate"):
        Grammar.from_file(shared / "grammars/geva" / corpus.ENDLESS, dialect="libge")


def test_rules_have_as_many_productions_as_in_their_own_tool(shared):
    for record in expected(shared, "grammar"):
        grammar = load(shared, record)
        counts = {f"<{rule.name}>": len(rule.productions) for rule in grammar.declared}
        assert list(counts.items()) == list(record["productions"].items())
        assert f"<{grammar.start}>" == record["start"]


def test_genomes_map_as_in_their_own_tool(shared):
    records = expected(shared, "mapping")
    assert len(records) == 240
    for record in records:
        mapper = GrammaticalEvolution().mapper_for(load(shared, record), Limits())
        trees = mapper.map(Rows.of([record["genome"]]))
        mapped = (trees.phenotypes()[0], mapper.used_codons(trees)[0], trees.heights[0] + 1)
        wanted = (record["phenotype"], record["used_codons"], record["depth"])
        assert (mapped if trees.valid[0] else (None, None, None)) == wanted, record["grammar"]


def test_ponyge2_files_need_no_dialect_for_their_language(shared):
    for path in corpus.paths(shared):
        if path.relative_to(shared / "grammars").parts[0].startswith("ponyge2"):
            named = Grammar.from_file(path, **corpus.reading(shared, path))
            assert Grammar.from_file(path, parameters=corpus.PARAMETERS).rules == named.rules


@pytest.mark.parametrize(
    ("name", "line", "reader"),
    [
        ("grape-circuits/FIR_4taps.bnf", 2, "grape"),
        ("ponyge1/lsystem.bnf", 5, "grape"),
        ("sge3/regression.pybnf", 4, "sge"),
        ("psge/progsys/Median.bnf", 4, "sge"),
        ("geva/test_gec.bnf", 4, "libge"),
        ("libge/sequence_detector_grammar.bnf", 4, "libge"),
    ],
)
def test_files_that_need_their_dialect_say_so(shared, name, line, reader):
    with pytest.raises(GrammarError, match=rf"line {line}: .*\b{reader}\b"):
        Grammar.from_file(shared / "grammars" / name)


def test_weights_and_ranges_change_no_file(shared):
    for grammar in corpus.grammars(shared):
        productions = [each for rule in grammar.declared for each in rule.productions]
        assert {each.weight for each in productions} == {1}
        assert bool(grammar.tables.ranges) == grammar.source.endswith("test_gec.bnf")


class Infix:
    """Python's way to an operator of one's own, with which SGE divides."""

    def __init__(self, left=None):
        self.left = left

    def __ror__(self, left):
        return Infix(left)

    def __or__(self, right):
        return self.left / right if right else 1


def test_sge_s_functions_score_as_in_python(shared, rng):
    x, names = rng.integers(-2, 3, (6, 13)).astype(float), {"_div_": Infix(), "_exp_": math.exp}
    names |= {"_log_": lambda a: math.log(a) if a > 0 else 0, "_inv_": lambda a: 1 / a if a else 1}
    names |= {"sin": math.sin, "cos": math.cos}
    data = {**{f"c{i}": column for i, column in enumerate(x.T)}, "y": np.zeros(6)}
    grammar = {"file": shared / "grammars/sge3/bostonhousing.bnf", "dialect": "sge"}
    setup = Setup.of({"name": "regression", "data": data, "metric": "mae"}, grammar=grammar)
    trees = setup.grammar.sample_derivations(300, max_height=5, seed=1)
    texts, evaluate = trees.phenotypes(), setup.problem.prepare(setup.grammar, rng).evaluate
    assert sum("|_div_|" in text for text in texts) > 20
    wanted = [np.mean([abs(eval(t, names, {"x": row})) for row in x.tolist()]) for t in texts]
    assert evaluate(texts, 0) == pytest.approx(wanted)
    assert evaluate(Phenotypes(list(texts)), 0) == pytest.approx(wanted)
