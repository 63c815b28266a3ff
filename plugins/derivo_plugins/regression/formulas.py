"""A formula outside the search: to print, to keep, and to compute with NumPy."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import attrs
import numpy as np

from derivo.native import Floats
from derivo_plugins.expressions import REAL_NAMES, Primitive, Programs
from derivo_plugins.regression import functions

T = TypeVar("T")
_SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(5)
_INFIX = {
    "add": (" + ", _SUM),
    "subtract": (" - ", _SUM),
    "multiply": ("*", _PRODUCT),
    "divide": ("/", _PRODUCT),
}
_NUMPY = "abs minimum maximum sqrt sin cos tan tanh exp log log2 log10 mod where"

OWN_FUNCTIONS = {
    REAL_NAMES[name].op: function
    for name, function in vars(functions).items()
    if name in REAL_NAMES
}
_CALLS = {
    **{REAL_NAMES[f"np.{name}"].op: (f"np.{name}", getattr(np, name)) for name in _NUMPY.split()},
    **{op: (function.__name__, function) for op, function in OWN_FUNCTIONS.items()},
}
OPERATIONS: Mapping[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negate": operator.neg,
    "power": operator.pow,
    "square": np.square,
    **{op: function for op, (_, function) in _CALLS.items()},
}


class FormulaNode(NamedTuple):
    op: str
    """An operation of the compiler, "number", "input" or "primitive"."""
    arity: int = 0
    value: Any = 0
    """The number, the input's index, or the primitive's name."""


Nodes = tuple[FormulaNode, ...]


def number(value: float) -> Nodes:
    return (FormulaNode("number", 0, float(value)),)


def applied(op: str, *operands: Nodes, value: Any = 0) -> Nodes:
    return (
        *(node for operand in operands for node in operand),
        FormulaNode(op, len(operands), value),
    )


@attrs.frozen
class Formula:
    """Nodes in postfix order. The test of an "if" is its first operand."""

    nodes: Nodes

    @staticmethod
    def of(programs: Programs, index: int, primitives: Sequence[Primitive] = ()) -> "Formula":
        """A compiled program that defines no functions."""

        def convert(node: FormulaNode, operands: list[Nodes]) -> Nodes:
            if node.op == "if" and node.value:
                operands[:2] = operands[1::-1]
            if node.op == "primitive":
                return applied(node.op, *operands, value=primitives[node.value].name)
            return applied(node.op, *operands) if operands else (node,)

        return Formula(
            Formula(tuple(map(FormulaNode._make, programs.postfix(index)))).fold(convert)
        )

    def fold(self, visit: Callable[[FormulaNode, list[T]], T]) -> T:
        """What `visit` makes of the root, given what it made of each node's operands."""
        stack: list[T] = []
        for node in self.nodes:
            first = len(stack) - node.arity
            stack[first:] = [visit(node, stack[first:])]
        return stack[0]

    @property
    def size(self) -> int:
        return len(self.nodes)

    def values_of(self, op: str) -> list[Any]:
        """The distinct values in one kind of node, such as the inputs that it reads."""
        return sorted({node.value for node in self.nodes if node.op == op})

    def text(self, names: Sequence[str]) -> str:
        """Python that does the same operations on the same numbers in the same order."""
        return self.fold(lambda node, operands: _written(node, operands, names))[0]

    def __call__(
        self, columns: Mapping[int, Floats], rows: int, primitives: Sequence[Primitive] = ()
    ) -> Floats:
        """The value on each row, by NumPy."""
        named = {primitive.name: primitive for primitive in primitives}

        def compute(node: FormulaNode, operands: list[Any]) -> Any:
            if node.op == "primitive":
                return named[node.value](*(np.full(rows, operand) for operand in operands))
            if operands:
                return OPERATIONS[node.op](*operands)
            return columns[node.value] if node.op == "input" else np.float64(node.value)

        with np.errstate(all="ignore"):
            return np.full(rows, self.fold(compute), np.float64)


def _written(
    node: FormulaNode, operands: list[tuple[str, int]], names: Sequence[str]
) -> tuple[str, int]:
    """A node's text, and how tightly that binds."""

    def operand(which: int, at_least: int) -> str:
        text, binds = operands[which]
        return text if binds >= at_least else f"({text})"

    if node.op == "input":
        return names[node.value], _ATOM
    if node.op == "number":
        return repr(node.value), _SIGN if np.signbit(node.value) else _ATOM
    if node.op in _INFIX:
        sign, binds = _INFIX[node.op]
        return operand(0, binds) + sign + operand(1, binds + 1), binds
    if node.op == "negate":
        return f"-{operand(0, _POWER)}", _SIGN
    if node.op in ("square", "power"):
        exponent = "2" if node.op == "square" else operand(1, _SIGN).removesuffix(".0")
        return f"{operand(0, _ATOM)}**{exponent}", _POWER
    name = node.value if node.op == "primitive" else _CALLS[node.op][0]
    return f"{name}({', '.join(text for text, _ in operands)})", _ATOM
