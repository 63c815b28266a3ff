"""Plain Python twins of the kernels. They work on real trees and share no table with the C."""

import itertools
from fractions import Fraction

import attrs
from hypothesis import strategies as st

from derivo import Grammar
from derivo.grammar import Nonterminal, Production, Range, Rule

QUARTIC = "<expr> ::= ( <expr> <op> <expr> ) | <var>\n<op> ::= + | - | *\n<var> ::= x | 1.0"


@st.composite
def grammars(draw, ranges=True, weights=True):
    """Small grammars that terminate: each rule's first production uses only later rules."""
    names = [f"r{index}" for index in range(draw(st.integers(1, 5)))]
    terminals = st.sampled_from(["a", "b", "", "é", " long piece of plain text "])
    if ranges:
        terminals |= st.sampled_from([Range(-3, 12), Range(-105, 99, 2), Range(7, 7)])

    def production(allowed):
        symbols = terminals | st.sampled_from(allowed).map(Nonterminal) if allowed else terminals
        weight = draw(st.sampled_from([1, 1, 1, 3])) if weights else 1
        return Production(draw(st.lists(symbols, min_size=1, max_size=5)), weight)

    return Grammar(
        Rule(
            name,
            [production(names[place + 1 :]), *map(production, [names] * draw(st.integers(0, 3)))],
        )
        for place, name in enumerate(names)
    )


@attrs.frozen
class Tree:
    symbol: object  # a rule or a range
    choice: int
    children: tuple  # trees and strings

    @property
    def is_choice(self):
        return options(self.symbol) > 1

    def subtrees(self):
        return [child for child in self.children if isinstance(child, Tree)]

    def text(self):
        return "".join(each if isinstance(each, str) else each.text() for each in self.children)

    def height(self):
        below = [each.height() for each in self.subtrees() if isinstance(each.symbol, Rule)]
        return 1 + max(below, default=0)

    def choices(self):
        """The choice nodes in leftmost order."""
        below = [node for each in self.subtrees() for node in each.choices()]
        return [self, *below] if self.is_choice else below

    def bushiness(self):
        nodes = self.choices()
        return len(nodes) / (1 + sum(len(node.choices()) > 1 for node in nodes))

    def replaced(self, old, new):
        if self is old:
            return new
        children = (
            each if isinstance(each, str) else each.replaced(old, new) for each in self.children
        )
        return Tree(self.symbol, self.choice, tuple(children))


def options(symbol):
    return symbol.count if isinstance(symbol, Range) else len(symbol.productions)


def derive(grammar, choose, symbol=None):
    """Nohejl's DERIVATION-USING-CODONS, with `choose(symbol)` in place of the codons."""
    symbol = symbol or grammar.rules[grammar.start]
    choice = choose(symbol) if options(symbol) > 1 else 0
    if isinstance(symbol, Range):
        number = Fraction(symbol.low + choice, 10**symbol.decimals)
        return Tree(symbol, choice, (f"{float(number):.{symbol.decimals}f}",))
    children = []
    for each in symbol.productions[choice].symbols:
        below = grammar.rules[each.name] if isinstance(each, Nonterminal) else each
        children.append(each if isinstance(each, str) else derive(grammar, choose, below))
    return Tree(symbol, choice, tuple(children))


def tree_of(grammar, derivation):
    """Productions are numbered through the rules in order, and then through the ranges."""
    rules = list(grammar.rules.values())
    symbols = (symbol for rule in rules for each in rule.productions for symbol in each.symbols)
    ranges = dict.fromkeys(each for each in symbols if isinstance(each, Range) and each.count > 1)
    owners = [*rules, *ranges]
    firsts = dict(zip(owners, itertools.accumulate(map(options, owners), initial=0), strict=False))
    numbers = iter(derivation.tolist())

    def choose(symbol):
        choice = next(numbers) - firsts[symbol]
        assert 0 <= choice < options(symbol)
        return choice

    tree = derive(grammar, choose)
    assert next(numbers, None) is None
    return tree


def trees_of(derivations):
    return [tree_of(derivations.grammar, row) for row in derivations]


def ge_tree(grammar, genome, wraps, codon_bits):
    """The tree that a genome maps to, or None if it runs out."""
    codons = list(genome) * (wraps + 1)

    def choose(symbol):
        codon = codons.pop(0)
        weights = [each.weight for each in getattr(symbol, "productions", ())]
        if len(set(weights)) <= 1:
            return codon % options(symbol)
        target = Fraction(codon, 2**codon_bits) * sum(weights)
        return sum(total <= target for total in itertools.accumulate(weights))

    try:
        return derive(grammar, choose)
    except IndexError:
        return None


def growth_odds(grammar, name, left, full=False, recursive=()):
    """Each phenotype of grow or full, with its exact probability."""

    def parts(production):
        for each in production.symbols:
            yield (
                {each: 1}
                if isinstance(each, str)
                else growth_odds(grammar, each.name, left - 1, full, recursive)
            )

    fitting = [each for each in grammar.rules[name].productions if left and all(parts(each))]
    if full:
        fitting = [
            p for p in fitting if any(s.name in recursive for s in p.nonterminals())
        ] or fitting
    odds = {}
    for production in fitting:
        for combination in itertools.product(*(part.items() for part in parts(production))):
            chance = Fraction(production.weight) / Fraction(sum(each.weight for each in fitting))
            for _, factor in combination:
                chance *= factor
            text = "".join(piece for piece, _ in combination)
            odds[text] = odds.get(text, 0) + chance
    return odds


def follows(counts, odds):
    """Whether counts pass a chi-squared test against probabilities, and hold nothing else."""
    from scipy.stats import chisquare

    total = sum(counts.values())
    expected = [float(chance) * total for chance in odds.values()]
    observed = [counts.get(key, 0) for key in odds]
    return counts.keys() <= odds.keys() and chisquare(observed, expected).pvalue > 1e-4


def general_methods():
    """The registered methods that take any problem."""
    from derivo.registry import registry

    return [name for name in registry().entries("method") if name != "grendel"]
