"""The parts of a logic grammar."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from derivo import Grammar
from derivo.grammar import Nonterminal, Production, Range, joined
from derivo_plugins.logic.goals import Goal
from derivo_plugins.logic.terms import Functor, Term, Variable
from derivo_plugins.programs import Named


class Item(NamedTuple):
    kind: Literal["terminal", "nonterminal", "goal"]
    term: Term
    line: int = 0
    glued: bool = False
    """It goes on with the terminal before it, with no separator."""


class Clause(NamedTuple):
    head: Term
    body: tuple[Item, ...]
    line: int = 0
    weight: float = 1
    deferred: bool = False


class Program(NamedTuple):
    """All that defines a logic grammar."""

    clauses: Sequence[Clause]
    start: Term
    goals: Mapping[str, Goal | Named]
    separator: str
    source: str
    text: str
    indented: bool = False
    antecedents: bool = False
    """Its terminals are literals, and it writes them as Prolog clauses."""


def count_variables(*terms: Term) -> int:
    numbers = (part.number for term in terms for part in term if isinstance(part, Variable))
    return max(numbers, default=-1) + 1


def clauses_of(grammar: Grammar) -> list[Clause]:
    """A context-free grammar's productions, as clauses without arguments."""
    return [
        Clause((Functor(rule.name),), tuple(_items(production)), rule.line, production.weight)
        for rule in grammar.rules.values()
        for production in rule.productions
    ]


def _items(production: Production) -> Iterator[Item]:
    for place, symbol in enumerate(joined(production.symbols)):
        if isinstance(symbol, Nonterminal):
            yield Item("nonterminal", (Functor(symbol.name),), symbol.line)
        elif isinstance(symbol, Range) and symbol.count > 1:
            ends = (Functor(symbol.text(end), numeral=True) for end in (0, symbol.count - 1))
            yield Item("goal", (Functor("random_between", 3), *ends, Variable(place)))
            yield Item("terminal", (Variable(place),))
        else:
            yield Item(
                "terminal", (Functor(symbol if isinstance(symbol, str) else symbol.text(0)),)
            )
