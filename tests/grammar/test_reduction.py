import math
from collections import Counter
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import derivo
import oracles
from derivo import Grammar, LimitError, Limits, SettingError
from derivo.grammar import Nonterminal, Range
from derivo_plugins.ge.representation import GrammaticalEvolution
from derivo_plugins.reduction.cycles import inlinable
from derivo_plugins.reduction.odds import odds_of
from derivo_plugins.reduction.plan import InliningPlan, Size
from derivo_plugins.reduction.transform import Reduction

ANT = """
<code> ::= <line> | <code> <line>
<line> ::= <condition> | <op>
<condition> ::= if(food_ahead()) { <op> } else { <op> }
<op> ::= left(); | right(); | move();
"""
REGRESSION_1 = """
<expr> ::= <op>(<expr>,<expr>) | <var>
<op> ::= add | sub | mult | pdiv
<var> ::= X | 1.0
"""
REGRESSION_2 = """
<expr> ::= <op1>(<expr>) | <op2>(<expr>,<expr>) | <var>
<op1> ::= sin | cos | tan
<op2> ::= add | sub | mult | pdiv
<var> ::= X | 1.0
"""
MULTIPLEXER = """
<mult> ::= output = <bexpr> ;
<bexpr> ::= ( <bexpr> <bilop> <bexpr> ) | <ulop> ( <bexpr> ) | <input>
<bilop> ::= and | or
<ulop> ::= not
<input> ::= input0 | input1 | input2
"""
DIGITS = "\n<d> ::= GE_RANGE:10"


def reduced(text, **options):
    return Reduction(**options).transform(Grammar.from_text(text))


def sizes(grammar):
    return {name: len(rule.productions) for name, rule in grammar.rules.items()}


def distribution(grammar, name, kept):
    """Rewrites the leftmost nonterminal that is not kept, until none is left."""

    def choices(rule):
        productions = grammar.rules[rule].productions
        weights = [Fraction(str(each.weight)) for each in productions]
        return [(p.symbols, w / sum(weights)) for p, w in zip(productions, weights, strict=True)]

    forms, waiting = Counter(), choices(name)
    while waiting:
        form, chance = waiting.pop()
        gone = [n for n, s in enumerate(form) if isinstance(s, Nonterminal) and s.name not in kept]
        if gone:
            head, symbol, tail = form[: gone[0]], form[gone[0]], form[gone[0] + 1 :]
            waiting += [(head + side + tail, chance * odds) for side, odds in choices(symbol.name)]
        else:
            forms["".join(s if isinstance(s, str) else f"\0{s}\0" for s in form)] += chance
    return forms


@pytest.mark.parametrize(
    ("text", "published"),
    [
        (ANT, {"code": 36}),
        (REGRESSION_1, {"expr": 8}),
        (REGRESSION_2, {"expr": 36}),
        (MULTIPLEXER, {"mult": 1, "bexpr": 18}),
    ],
)
def test_the_papers_grammars_come_out_at_their_sizes(text, published):
    assert sizes(reduced(text)) == published
    assert reduced(text).rules == Grammar.from_text(reduced(text).to_text()).rules


@settings(max_examples=150)
@given(oracles.grammars(), st.booleans())
def test_random_grammars_keep_their_exact_distribution_with_the_fewest_repeats(grammar, weights):
    small = Reduction(weights=weights, max_productions=400, partial=True).transform(grammar)
    assert small.start == grammar.start
    assert sum(sizes(small).values()) <= 400
    for name, rule in small.rules.items():
        due = distribution(grammar, name, small.rules)
        assert distribution(small, name, small.rules) == due
        fewest = len(due) if weights else math.lcm(*(each.denominator for each in due.values()))
        assert rule is grammar.rules[name] or len(rule.productions) == fewest


@given(oracles.grammars(weights=False))
def test_whatever_stays_is_the_start_or_holds_itself(grammar):
    gone = inlinable(grammar, grammar.rules)
    for name in grammar.rules.keys() - gone - {grammar.start}:
        met = [name]
        for each in met:
            used = {symbol.name for symbol in grammar.rules[each].nonterminals()}
            met += used & gone - set(met)
        assert any(Nonterminal(name) in grammar.rules[each].nonterminals() for each in met)


def test_in_a_tangle_what_stays_cuts_every_cycle_and_none_is_spare(rng):
    uses = {f"r{n}": [f"r{(n + 1) % 60}", f"r{rng.integers(60)}"] for n in range(60)}
    grammar = Grammar.from_text(
        "\n".join(f"<{n}> ::= x | <{a}><{b}>" for n, (a, b) in uses.items())
    )

    def order(names):
        return list(TopologicalSorter({n: set(uses[n]) & names for n in names}).static_order())

    gone = inlinable(grammar, uses)
    assert len(order(gone)) == len(gone) > 30
    for name in uses.keys() - gone - {"r0"}:
        with pytest.raises(CycleError):
            order(gone | {name})


@pytest.mark.parametrize("weights", [False, True])
@pytest.mark.parametrize("text", [ANT, REGRESSION_2, MULTIPLEXER])
def test_the_size_is_known_beforehand(text, weights):
    grammar, small = Grammar.from_text(text), reduced(text, weights=weights)
    odds = {name: odds_of(rule) for name, rule in grammar.rules.items()}
    plan = InliningPlan(grammar, odds, inlinable(grammar, grammar.rules), weights, Size(999, 9999))
    sides = [each.symbols for rule in small.rules.values() for each in rule.productions]
    symbols = sum(len(s) if isinstance(s, str) else 1 for side in sides for s in side)
    assert plan.size == (len(sides), symbols)


def test_mutual_recursion_keeps_one_nonterminal_of_a_cycle():
    text = "<s> ::= <a>\n<a> ::= a<b> | x\n<b> ::= b<c> | y\n<c> ::= c<a> | z"
    assert reduced(text, weights=True).to_text() == (
        "<s> ::= <a>\n<a> ::= abc<a> | abz | ay <weight=2> | x <weight=4>\n"
    )


def test_two_cycles_through_one_rule_keep_only_that_rule():
    text = "<s> ::= <a>\n<a> ::= a<h>\n<h> ::= <a> | <b> | x\n<b> ::= b<h>"
    assert list(reduced(text).rules) == ["s", "h"]


def test_decimal_weights_count_as_written():
    assert sizes(reduced("<s> ::= <a>\n<a> ::= x <weight=0.1> | y <weight=0.3>")) == {"s": 4}


def test_ranges_stay_ranges():
    (production,) = reduced("<s> ::= (<a>)\n<a> ::= <0..999999>").rules["s"].productions
    assert production.symbols == ("(", Range(0, 999_999), ")")


def test_only_named_nonterminals_are_inlined():
    assert sizes(reduced(REGRESSION_2, only=["<op1>", "var"])) == {"expr": 18, "op2": 4}


@pytest.mark.parametrize(
    ("only", "message"),
    [("mult", "is the start"), ("bexpr", "would hold itself"), ("inptu", "Did you mean 'input'")],
)
def test_a_name_that_cannot_be_inlined_is_refused(only, message):
    with pytest.raises(SettingError, match=message):
        reduced(MULTIPLEXER, only=only)


def test_the_limit_is_exact():
    assert sizes(reduced(ANT, max_productions=36)) == {"code": 36}
    with pytest.raises(LimitError, match="up to 36 productions"):
        reduced(ANT, max_productions=35)


def test_an_explosion_names_the_culprit_and_what_fits():
    text = "<s> ::= <n><op><n>\n<op> ::= + | -\n<n> ::= <d><d><d><d>" + DIGITS
    with pytest.raises(LimitError, match=r"200,000,000 .*inlining <n> into <s>.*inlines <op>, <d>"):
        reduced(text)
    assert sizes(reduced(text, partial=True)) == {"s": 2, "n": 10_000}


@pytest.mark.parametrize("weights", [False, True])
@pytest.mark.parametrize("end", ["x", "x | y"])
def test_towers_of_doublings_are_refused(end, weights):
    text = "".join(f"<r{n}> ::= <r{n + 1}><r{n + 1}>\n" for n in range(200)) + f"<r200> ::= {end}"
    with pytest.raises(LimitError, match="vast"):
        reduced(text, weights=weights)


def test_a_long_chain_needs_no_recursion():
    text = "".join(f"<r{n}> ::= <r{n + 1}>\n" for n in range(3000)) + "<r3000> ::= x | y"
    assert reduced(text).to_text() == "<r0> ::= x | y\n"


def test_codons_and_heights_follow_the_reduced_grammar(rng):
    grammar = reduced("<s> ::= <d><d><d>" + DIGITS)
    mapper = GrammaticalEvolution().mapper_for(grammar, Limits(1))
    assert len(set(mapper.map(mapper.random_genomes(20_000, 1, 1, rng)).phenotypes())) == 1000
    with pytest.raises(SettingError, match="8 bits cannot reach every production of <s>"):
        GrammaticalEvolution(codon_bits=8).mapper_for(grammar, Limits())


@pytest.mark.parametrize("method", ["ge", "cfg-gp"])
def test_any_method_can_name_it(method):
    result = derivo.evolve(
        lambda text: abs(int(text) - 777),
        grammar="<s> ::= <d><d><d>" + DIGITS,
        transforms=["reduction"],
        method=method,
        max_height=1,
        goal=0,
        population=5000,
        seed=1,
    )
    assert (result.best.phenotype, result.best.height) == ("777", 1)
