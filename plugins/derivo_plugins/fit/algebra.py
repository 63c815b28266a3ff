"""Tidies a formula: folds its numbers, and gathers like terms and factors.

The result may round differently, so it is scored afresh.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from derivo_plugins.expressions import Primitive
from derivo_plugins.regression import Formula, FormulaNode, Nodes, applied, number

Product = tuple[tuple[Nodes, float], ...]
"""Factors with their exponents, in a fixed order."""
Sum = dict[Product, np.float64]
"""The coefficient of each term. That of the empty product is the constant."""

_ONE = np.float64(1)
_MODEST = 20  # an exponent that leaves numbers far from overflow


class WeightedSum(NamedTuple):
    """The outermost sum of a simplified formula."""

    constant: float
    terms: list[tuple[float, Formula]]

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.constant) and all(
            math.isfinite(weight) and is_finite(term) for weight, term in self.terms
        )


def simplified(formula: Formula, primitives: Sequence[Primitive] = ()) -> Formula:
    return Formula(_nodes(_sum_of(formula, primitives)))


def weighted_sum(formula: Formula, primitives: Sequence[Primitive] = ()) -> WeightedSum:
    found = _sum_of(formula, primitives)
    constant = float(found.pop((), 0))
    terms = [(float(weight), Formula(_term_nodes(each, 1))) for each, weight in found.items()]
    return WeightedSum(constant, terms)


def is_finite(formula: Formula) -> bool:
    """Whether all its numbers are."""
    return all(math.isfinite(node.value) for node in formula.nodes if node.op == "number")


def without_each_term(formula: Formula, primitives: Sequence[Primitive] = ()) -> list[Formula]:
    """The formula less one term of its outermost sum, for each term but the constant."""
    terms = _sum_of(formula, primitives)
    return [Formula(_nodes(_without(terms, product))) for product in terms if product]


def without_constant(formula: Formula, primitives: Sequence[Primitive] = ()) -> Formula:
    return Formula(_nodes(_without(_sum_of(formula, primitives), ())))


def exponential(formula: Formula, primitives: Sequence[Primitive] = ()) -> Formula:
    """e to the power of a formula, whose logarithms become factors."""
    terms, factors = _sum_of(formula, primitives), []
    for product, weight in list(terms.items()):
        if len(product) == 1 and product[0][1] == 1 and product[0][0][-1].op == "log":
            factors.append(applied("power", product[0][0][:-1], number(weight)))
            del terms[product]
    rest = applied("exp", _nodes(terms))
    whole = reduce(lambda left, right: applied("multiply", left, right), factors, rest)
    return simplified(Formula(whole), primitives)


def rounded(formula: Formula, digits: int) -> Formula:
    """With each number cut to that many significant digits."""
    return Formula(
        tuple(
            number(float(f"{node.value:.{digits}g}"))[0] if node.op == "number" else node
            for node in formula.nodes
        )
    )


def _without(terms: Sum, product: Product) -> Sum:
    return {other: weight for other, weight in terms.items() if other != product}


def _sum_of(formula: Formula, primitives: Sequence[Primitive]) -> Sum:
    def visit(node: FormulaNode, operands: list[Sum]) -> Sum:
        if node.op == "number":
            return _term((), np.float64(node.value))
        if node.op != "input" and all(map(_is_constant, operands)):
            alone = Formula(applied(node.op, *map(_nodes, operands), value=node.value))
            return _term((), alone({}, 1, primitives)[0])
        return _combined(node, operands)

    with np.errstate(all="ignore"):
        return formula.fold(visit)


def _is_constant(terms: Sum) -> bool:
    return not any(terms)


def _term(product: Product, weight: np.float64) -> Sum:
    return {product: weight} if weight else {}


def _factor(nodes: Nodes, weight: np.float64 = _ONE) -> Sum:
    return _term(((nodes, 1.0),), weight)


def _combined(node: FormulaNode, operands: list[Sum]) -> Sum:
    match node.op, operands:
        case "add" | "subtract", [left, right]:
            sign = 1 if node.op == "add" else -1
            merged = left | {term: left.get(term, 0) + sign * right[term] for term in right}
            return {term: weight for term, weight in merged.items() if weight}
        case "negate", [only]:
            return _scaled(only, -_ONE)
        case "multiply", [left, right]:
            return _times(left, right)
        case "divide", [left, right] if right:
            return _times(left, _raised(right, -1))
        case "square", [only]:
            return _raised(only, 2)
        case "power", [base, exponent] if _is_constant(exponent):
            value = exponent.get((), np.float64(0))
            if value.is_integer() and abs(value) <= _MODEST:
                return _raised(base, int(value))
            return {((_nodes(base), float(value)),): _ONE}
        case "sqrt", [only]:
            weight = abs(_as_term(only)[1])
            return _factor(applied("sqrt", _nodes(_divided(only, weight))), np.sqrt(weight))
        case "exp", [only] if abs(constant := only.get((), _ONE * 0)) < _MODEST:
            return _factor(applied("exp", _nodes(_without(only, ()))), np.exp(constant))
    return _factor(applied(node.op, *map(_nodes, operands), value=node.value))


def _scaled(terms: Sum, by: np.float64) -> Sum:
    return {term: weight * by for term, weight in terms.items() if weight * by}


def _divided(terms: Sum, by: np.float64) -> Sum:
    return {term: weight / by for term, weight in terms.items()}


def _as_term(terms: Sum) -> tuple[Product, np.float64]:
    """A sum of several terms becomes one factor, whose first term has no coefficient."""
    if len(terms) < 2:
        return next(iter(terms.items()), ((), _ONE * 0))
    weight = terms[min(filter(None, terms), key=repr)]
    ordered = {term: terms[term] for term in sorted(terms, key=repr)}
    return ((_nodes(_divided(ordered, weight)), 1.0),), weight


def _times(left: Sum, right: Sum) -> Sum:
    for constant, other in ((left, right), (right, left)):
        if _is_constant(constant):
            return _scaled(other, _as_term(constant)[1])
    (first, weight), (second, more) = _as_term(left), _as_term(right)
    exponents = dict(first)
    exponents |= {nodes: exponents.get(nodes, 0) + exponent for nodes, exponent in second}
    factors = sorted((item for item in exponents.items() if item[1]), key=_plainest_first)
    return _term(tuple(factors), weight * more)


def _plainest_first(factor: tuple[Nodes, float]) -> tuple[int, str]:
    return len(factor[0]), repr(factor[0])


def _raised(terms: Sum, exponent: int) -> Sum:
    if exponent == 1:
        return terms
    product, weight = _as_term(terms)
    factors = tuple((nodes, own * exponent) for nodes, own in product if exponent)
    return _term(factors, weight**exponent)


def _nodes(terms: Sum) -> Nodes:
    nodes: Nodes = ()
    for product in sorted(terms, key=lambda product: not product):  # the constant comes last
        weight = terms[product]
        if nodes:
            op = "subtract" if weight < 0 else "add"
            nodes = applied(op, nodes, _term_nodes(product, math.fabs(weight)))
        else:
            nodes = _term_nodes(product, weight)
    return nodes or number(0)


def _term_nodes(product: Product, weight: float) -> Nodes:
    above = [_power_nodes(nodes, exponent) for nodes, exponent in product if exponent > 0]
    below = [_power_nodes(nodes, -exponent) for nodes, exponent in product if exponent < 0]
    if weight != 1 or not above:
        above.insert(0, number(weight))
    nodes = reduce(lambda left, right: applied("multiply", left, right), above)
    return reduce(lambda left, right: applied("divide", left, right), below, nodes)


def _power_nodes(nodes: Nodes, exponent: float) -> Nodes:
    if exponent == 2:
        return applied("square", nodes)
    return nodes if exponent == 1 else applied("power", nodes, number(exponent))
