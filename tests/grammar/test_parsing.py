import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import derivo
import oracles
from derivo import DataError, Grammar, LimitError, SettingError
from derivo.grammar import Nonterminal, Production, Rule
from derivo_plugins.toolkit import map_genomes, parse, sample
from grammar import corpus

SUMS = Grammar.from_text("<e> ::= <e>+<e> | (<e>) | x | <-1.5..1.5>")
BLOCKS = Grammar.from_text("<c> ::= <s> | <c>{::}<c>\n<s> ::= if a:{:<c>:} | b | c", indented=True)


def assert_round_trips(grammar, trees):
    for tree in trees:
        parsed = parse(grammar, tree.phenotype)
        assert parsed.height <= tree.height
        assert map_genomes(grammar, [parsed.genome()])[0].phenotype == tree.phenotype


def test_samples_of_every_shared_grammar_parse_back(shared):
    for grammar in corpus.grammars(shared):
        height = max(grammar.min_heights.values()) + 1
        assert_round_trips(grammar, sample(grammar, 2, max_height=height, seed=1))


@given(oracles.grammars())
def test_samples_of_random_grammars_parse_back(grammar):
    trees = sample(grammar, 4, max_height=grammar.min_height + 2, seed=1)
    assert_round_trips(grammar, [tree for tree in trees if len(tree.phenotype) < 120])


SYMBOLS = st.sampled_from(["a", "b c", " ", "\n", "{:", ":}", "{::}", *map(Nonterminal, "pq")])


@given(st.lists(st.lists(SYMBOLS, max_size=4).map(Production), min_size=4, max_size=4))
def test_samples_of_random_indented_grammars_parse_back(productions):
    rules = [
        Rule("p", [*productions[:2], Production([Nonterminal("q")])]),
        Rule("q", [*productions[2:], Production(["z"])]),
    ]
    grammar = Grammar(rules, indented=True)
    assert_round_trips(grammar, sample(grammar, 3, max_height=3, seed=1))


def test_programs_in_the_progsys_layout_parse_back(shared):
    for file in sorted(shared.glob("grammars/ponyge2/progsys/*.bnf")):
        grammar = Grammar.from_file(file, dialect="ponyge2", indented=True)
        assert_round_trips(grammar, sample(grammar, 8, max_height=9, seed=1))


LINES = st.sampled_from(["a\n", "\n", "'{:'\n", "':}'\n", "<e>\n", "<p>", "if b:{:\n<p>:}"])


@given(st.lists(st.lists(LINES, min_size=1, max_size=3).map("".join), min_size=3, max_size=3))
def test_samples_of_random_grammars_of_lines_parse_back(bodies):
    rules = {"<s>": ["do:{:\n<p>:}"], "<p>": [*bodies, "z\n"], "<e>": ["x", "y\\\n+1"]}
    grammar = Grammar.from_dict(rules, indented=True)
    assert_round_trips(grammar, sample(grammar, 3, max_height=5, seed=1))


def test_the_lowest_of_many_trees_is_chosen():
    assert parse(SUMS, "+".join("x" * 16)).height == 5


def lowest_heights(grammar, longest):
    """Of every text up to a length, by writing them all out, one height after another."""
    known = {name: {} for name in grammar.rules}
    for height in itertools.count(1):
        found = {name: dict(texts) for name, texts in known.items()}
        for rule in grammar.rules.values():
            for production in rule.productions:
                texts = {""}
                for symbol in production.symbols:
                    tails = [symbol] if isinstance(symbol, str) else known[symbol.name]
                    texts = {a + b for a in texts for b in tails if len(a + b) <= longest}
                found[rule.name] = dict.fromkeys(texts, height) | found[rule.name]
        if found == known:
            break
        known = found
    return known[grammar.start]


SIDES = st.lists(st.sampled_from(["a", "é", *map(Nonterminal, "pq")]), max_size=3).map(Production)


@given(st.lists(SIDES, min_size=4, max_size=4))
def test_every_short_text_gets_its_least_height_or_is_refused(productions):
    p = Rule("p", [*productions[:2], Production([Nonterminal("q")])])
    grammar = Grammar([p, Rule("q", [*productions[2:], Production(["a"])])])
    heights = lowest_heights(grammar, 4)
    for text in ("".join(each) for n in range(5) for each in itertools.product("aé", repeat=n)):
        if text in heights:
            assert parse(grammar, text).height == heights[text]
        else:
            with pytest.raises(DataError):
                parse(grammar, text)


def test_a_long_ambiguous_seed_is_balanced_to_fit_the_height():
    text, grammar = "x" + "+x*x" * 1000, "<e> ::= <e>+<e> | <e>*<e> | x"
    lowest, seeded = 1 + math.ceil(math.log2(2001)), {"name": "seeded", "programs": text}
    settings = {"population": 2, "generations": 1, "max_height": lowest, "maximise": True}
    best = derivo.evolve(len, grammar=grammar, initialiser=seeded, **settings).best
    assert (best.phenotype, best.height) == (text, lowest)


def test_a_tree_that_a_narrow_beam_misses_is_still_found():
    grammar = Grammar.from_text("<s> ::= <e>; | x+<e>! | x+x+<e>?\n<e> ::= <e>+<e> | x")
    for number, mark in enumerate(";!?"):
        assert parse(grammar, "x" + "+x" * 500 + mark).derivations[0][0] == number


@pytest.mark.parametrize(("end", "reason"), [("++x", "column 4003 has '\\+'"), ("+", "too early")])
def test_a_slip_in_a_long_ambiguous_text_is_named(end, reason):
    with pytest.raises(DataError, match=reason):
        parse(SUMS, "x" + "+x" * 2000 + end)


def test_a_vast_tree_of_a_short_text_is_refused():
    rules = [f"<r{n}> ::= <r{n + 1}><r{n + 1}> | y" for n in range(40)]
    with pytest.raises(LimitError, match="100,000 choices"):
        parse(Grammar.from_text("\n".join([*rules, '<r40> ::= ""'])), "")


def test_cycles_that_write_nothing_do_no_harm():
    grammar = Grammar.from_text('<p> ::= <a><b>x\n<a> ::= <b> | ""\n<b> ::= <a> | <b><b>')
    assert parse(grammar, "x").height == 3


def test_indentation_decides_what_a_block_holds():
    inside, outside = parse(BLOCKS, "if a:\n  b\n  c"), parse(BLOCKS, "if a:\n  b\nc")
    assert (inside.derivations[0][0], outside.derivations[0][0]) == (0, 1)


@pytest.mark.parametrize(
    ("grammar", "text", "reason"),
    [
        (SUMS, "x+y", r"line 1, column 3 has 'y' in place of one of '\(-0123456789x'"),
        (SUMS, "(x", "ends too early"),
        (SUMS, "", "ends too early"),
        (SUMS, "1.6", "not in its range"),
        (SUMS, "-0.0", "not in its range"),
        (BLOCKS, "if a:\n    b", "a level is two spaces"),
        (BLOCKS, "if a:\n  d", "line 2, column 3 has 'd'"),
    ],
)
def test_text_outside_the_language_is_refused_with_its_place(grammar, text, reason):
    with pytest.raises(DataError, match=reason):
        parse(grammar, text)


def test_deep_nesting_needs_no_recursion():
    assert parse(SUMS, "(" * 1200 + "x" + ")" * 1200).height == 1201


def test_a_right_recursion_is_read_and_blamed_from_the_left():
    grammar = Grammar.from_text("<s> ::= <-12..345>,{:<s> | " + "end" * 20, indented=True)
    text = "-7,\n  310,\n    " + "end" * 20
    assert parse(grammar, text).derivations[0].tolist() == [0, 2 + 5, 0, 2 + 322, 1]
    with pytest.raises(DataError, match="line 1, column 1 has 'x'"):
        parse(grammar, f"x{text}y")
    assert parse(Grammar.from_text("<s> ::= a<s> | b"), "a" * 2500 + "b").height == 2501
    assert parse(Grammar.from_text("<s> ::= a<s> | a"), "a" * 40_000).height == 40_000


def test_absurd_jobs_are_refused():
    with pytest.raises(LimitError, match="50,000 characters"):
        parse(SUMS, "(" * 10**6)
    with pytest.raises(LimitError, match="CPU seconds"):
        parse(SUMS, "+".join("x" * 5000), seconds=0)


def test_a_rule_may_have_thousands_of_productions():
    grammar = Grammar.from_text("<s> ::= <n>+<n> | <w>\n<n> ::= GE_RANGE:9000\n<w> ::= w")
    assert parse(grammar, "8123+7").genome(codon_bits=14)[1] % 9000 == 8123
    with pytest.raises(DataError, match="cannot derive 'y'"):
        parse(grammar, "y")


QUARTIC = "( x * ( 1.0 + ( x * ( 1.0 + ( x * ( 1.0 + x ) ) ) ) ) )"


@pytest.mark.parametrize(
    ("method", "rest"), [("cfg-gp", "grow"), ("ge", {"max_height": 3}), ("ge", "random-codons")]
)
def test_a_run_starts_from_known_programs(method, rest, tmp_path):
    (tmp_path / "known.txt").write_text("( x - x )\n")
    seeded = {"programs": [QUARTIC], "files": tmp_path / "known.txt", "copies": 2, "rest": rest}
    result = derivo.evolve(
        "quartic",
        grammar=oracles.QUARTIC,
        method=method,
        initialiser={"name": "seeded", **seeded},
        population=20,
        seed=1,
    )
    texts = list(result.population.derivations.phenotypes())
    assert texts[:4] == [QUARTIC, QUARTIC, "( x - x )", "( x - x )"]
    assert len(set(texts[4:])) > 3
    assert (result.solved, result.generations) == (True, 1)


@pytest.mark.parametrize(
    ("seeded", "settings", "message"),
    [
        ({"programs": []}, {}, "give programs or files"),
        ({}, {"max_height": 4}, "has height 8"),
        ({"copies": 30}, {}, "take 30 places"),
        ({"rest": "random-codons"}, {}, "genomes of the kind 'codons'"),
        ({}, {"method": "ge", "representation": {"max_length": 9}}, "does not fit in a genome"),
    ],
)
def test_seeds_that_cannot_be_used_are_refused(seeded, settings, message):
    initialiser = {"name": "seeded", "programs": QUARTIC, **seeded}
    with pytest.raises(SettingError, match=message):
        derivo.evolve(
            "quartic", grammar=oracles.QUARTIC, initialiser=initialiser, population=20, **settings
        )
