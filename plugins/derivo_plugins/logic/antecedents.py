"""Antecedent description grammars (Cohen 1994): their terminals are the literals of clauses."""

import re
from collections.abc import Sequence

from derivo_plugins.logic.clauses import Clause, Item
from derivo_plugins.logic.terms import EMPTY, PAIR, Functor, Term, Variable, quoted

PROGRAM, CLAUSE = (Functor("$program"),), (Functor("$clause"),)
FULL_STOP = Item("terminal", (Functor("."),))
NO_MORE_CLAUSES, ANOTHER_CLAUSE = 0, 1
"""The numbers of the two productions of a program."""
OPERATORS = ("=:=", "=\\=", "=<", ">=", "\\=", "=", "<", ">")
NOT = Functor("\\+", 1)

_PLAIN = re.compile(r"[a-z]\w*", re.ASCII)
_BARE = {EMPTY, PAIR, NOT, *(Functor(name, 2) for name in OPERATORS)}


def program_of(targets: Sequence[tuple[Term, Item]], clauses: Sequence[Clause]) -> list[Clause]:
    """The productions of any number of clauses, each a target's head and a derivation of its body.

    Names are put in quotes where Prolog needs them.
    """
    more = (Item("nonterminal", CLAUSE), Item("nonterminal", PROGRAM))
    found = [Clause(PROGRAM, ()), Clause(PROGRAM, more)]
    for head, body in targets:
        items = (_spelt_item(Item("terminal", head, body.line)), _spelt_item(body), FULL_STOP)
        found.append(Clause(CLAUSE, items, body.line))
    for clause in clauses:
        head = (clause.head[0], *map(_spelt, clause.head[1:]))
        found.append(clause._replace(head=head, body=tuple(map(_spelt_item, clause.body))))
    return found


def _spelt_item(item: Item) -> Item:
    kept = int(item.kind != "terminal")
    return item._replace(term=(*item.term[:kept], *map(_spelt, item.term[kept:])))


def _spelt(part: Functor | Variable) -> Functor | Variable:
    if isinstance(part, Variable) or part.numeral or part in _BARE or _PLAIN.fullmatch(part.name):
        return part
    return part._replace(name=quoted(part.name))
