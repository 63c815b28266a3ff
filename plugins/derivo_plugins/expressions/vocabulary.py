"""What a problem's names and operators mean."""

from collections.abc import Collection, Mapping

import attrs

_UNARY = (
    "negate abs square sqrt psqrt not sin cos tan tanh exp sigmoid log log2 log10 plog rlog plog2"
    " zlog pinv"
)
_BINARY = (
    "add subtract multiply divide min max pdiv aq modulo power ppow "
    "less less_equal greater greater_equal equal unequal and or xor nand nor"
)
ARITIES = {**dict.fromkeys(_UNARY.split(), 1), **dict.fromkeys(_BINARY.split(), 2), "if": 3}
"""The operations of `dv_op`, by their names in lower case."""


@attrs.frozen
class Meaning:
    """A token's kind and, for a name, the node that it becomes. The functions below make them."""

    kind: str = "name"
    op: str = "header"
    arity: int = 0
    index: int | str = 0
    columns: int = 0
    first_column: int = 0
    binds: tuple[int, int] = (0, 0)
    """How tightly it holds its left and its right operand, as an infix operator."""
    prefix: tuple[str, int] = ("header", 0)
    """Its operation as a prefix operator, and how tightly that binds."""
    folds: bool = False
    optional: int = 0
    """So many of its last operands may be left out."""


HANDLE = Meaning("handle")
"""An argument that is ignored, such as h in `move(h)`."""
OUTPUT = Meaning("output")
"""The variable in `output = e;`, which means e."""


def operation(name: str) -> Meaning:
    """A function that the machines know, such as "pdiv"."""
    return Meaning(op=name, arity=ARITIES[name])


def column(index: int) -> Meaning:
    return Meaning(op="input", index=index)


def columns(count: int, alone: Meaning | None = None, first: int = 0) -> Meaning:
    """The x of `x[i]` and `x[:, i]`. `alone` is what it means without an index."""
    return attrs.evolve(alone or Meaning("unknown"), columns=count, first_column=first)


def truth(value: bool) -> Meaning:
    return Meaning(op="number", index=int(value))


def fold(name: str) -> Meaning:
    """The function that combines a vector's components from the left with an operation."""
    if ARITIES[name] != 2:
        raise ValueError(f"{name} does not take two operands")
    return Meaning(op="fold", arity=1, index=name)


def primitive(index: int, arity: int = 0) -> Meaning:
    """A node for the problem's own machine, which knows it by the index."""
    return Meaning(op="primitive", arity=arity, index=index)


@attrs.frozen(eq=False)
class Vocabulary:
    names: Mapping[str, Meaning]
    operators: Collection[str]
    """The operations whose operators may be used, and "if" or "while" for those constructs."""
    commands: bool = False
    """A phenotype is a sequence of commands rather than one value."""

    @property
    def inputs(self) -> int:
        """The columns that its programs may read."""
        meanings = self.names.values()
        indices = (int(each.index) + 1 for each in meanings if each.op == "input")
        return max([*indices, *(each.first_column + each.columns for each in meanings)], default=0)
