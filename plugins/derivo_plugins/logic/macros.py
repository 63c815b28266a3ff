"""Goals that are settled when a grammar is read: `where` (Cohen 1994), and its facts."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import TypeAlias

from derivo_plugins.logic import terms
from derivo_plugins.logic.clauses import Clause, count_variables
from derivo_plugins.logic.terms import EMPTY, PAIR, Functor, Term, Variable

MAX_STEPS = 1_000_000
MEMBER = Functor("member", 2)
COMPARISONS = {
    "<": operator.lt,
    ">": operator.gt,
    "=<": operator.le,
    ">=": operator.ge,
    "=:=": operator.eq,
    "=\\=": operator.ne,
}

Facts: TypeAlias = Mapping[Functor | Variable, Sequence[Term]]
_Bindings: TypeAlias = dict[Variable, Term]


def with_facts_inlined(clause: Clause, facts: Facts) -> Clause:
    """A goal that facts define becomes a choice among them."""
    fresh, body = _variables(clause), []
    for item in clause.body:
        if item.kind == "goal" and item.term[0] in facts:
            options = []
            for fact in facts[item.term[0]]:
                options.append(_renumbered(fact, fresh))
                fresh += count_variables(fact)
            item = item._replace(term=(MEMBER, *item.term, *terms.listed(options)))
        body.append(item)
    return clause._replace(body=tuple(body))


def expanded(clause: Clause, goals: Sequence[Term], facts: Facts) -> list[Clause]:
    """A copy for each way in which the goals hold. Raises ValueError."""
    copies, steps = [], count()
    waiting: list[tuple[int, _Bindings, int]] = [(0, {}, _variables(clause, *goals))]
    while waiting:
        place, bindings, fresh = waiting.pop()
        if place == len(goals):
            body = (item._replace(term=_bound(item.term, bindings)) for item in clause.body)
            copies.append(clause._replace(head=_bound(clause.head, bindings), body=tuple(body)))
            continue
        for one, other in reversed(list(_ways(_bound(goals[place], bindings), facts, fresh))):
            if next(steps) > MAX_STEPS:
                raise ValueError(f"where tries more than the limit of {MAX_STEPS:,} answers")
            if (more := _unified(one, other, bindings)) is not None:
                waiting.append((place + 1, more, max(fresh, count_variables(other))))
    if goals and not copies:
        raise ValueError("the goals after where never hold")
    return copies


def _variables(clause: Clause, *more: Term) -> int:
    return count_variables(clause.head, *(item.term for item in clause.body), *more)


def _renumbered(term: Term, first: int) -> Term:
    return tuple(Variable(first + p.number) if isinstance(p, Variable) else p for p in term)


def _ways(goal: Term, facts: Facts, fresh: int) -> Iterator[tuple[Term, Term]]:
    """The goal holds once for each of these pairs that unifies."""
    functor, arguments = goal[0], terms.arguments_of(goal)
    if functor in facts:
        yield from ((goal, _renumbered(fact, fresh)) for fact in facts[functor])
    elif functor == MEMBER:
        yield from ((arguments[0], each) for each in _elements(arguments[1]))
    elif functor == Functor("=..", 2):
        match _elements(arguments[1]):
            case [[Functor(name, 0)], *rest]:
                yield arguments[0], (Functor(name, len(rest)), *(p for each in rest for p in each))
            case _:
                raise ValueError("the list after =.. must start with a name")
    elif functor == Functor("\\=", 2):
        yield from [(goal, goal)] * (_unified(arguments[0], arguments[1], {}) is None)
    elif isinstance(functor, Functor) and functor.name in COMPARISONS and functor.arity == 2:
        numbers = list(map(terms.to_value, arguments))
        if not all(isinstance(each, int | float) for each in numbers):
            raise ValueError(f"{terms.to_text(goal)} compares what are not both numbers")
        yield from [(goal, goal)] * COMPARISONS[functor.name](*numbers)
    else:
        raise ValueError(f"the grammar has no facts for {terms.to_text(goal)}")


def _elements(whole: Term) -> list[Term]:
    elements, rest = [], whole
    while rest[0] == PAIR:
        first, rest = terms.arguments_of(rest)
        elements.append(first)
    if rest != (EMPTY,):
        raise ValueError(f"{terms.to_text(whole)} is not a list")
    return elements


def _bound(term: Term, bindings: _Bindings) -> Term:
    parts, waiting = [], list(reversed(term))
    while waiting:
        if isinstance(part := waiting.pop(), Variable) and part in bindings:
            waiting += reversed(bindings[part])
        else:
            parts.append(part)
        if len(parts) > MAX_STEPS:
            raise ValueError(f"where makes a term of more than the limit of {MAX_STEPS:,} parts")
    return tuple(parts)


def _unified(first: Term, second: Term, bindings: _Bindings) -> _Bindings | None:
    bindings, waiting = dict(bindings), [(first, second)]
    while waiting:
        one, other = (_bound(each, bindings) for each in waiting.pop())
        if isinstance(other[0], Variable):
            one, other = other, one
        if one == other:
            continue
        if isinstance(one[0], Variable) and one[0] not in other:
            bindings[one[0]] = other
        elif one[0] == other[0]:
            waiting += zip(terms.arguments_of(one), terms.arguments_of(other), strict=True)
        else:
            return None
    return bindings
