"""Derivations: the currency that every representation, initialiser and statistic shares."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from derivo import native
from derivo._kernels import ffi
from derivo.data.phenotypes import Phenotypes
from derivo.data.rows import Rows, allocate
from derivo.errors import SettingError
from derivo.native import Indices, Pointer, Rng

if TYPE_CHECKING:
    from derivo.grammar import Grammar, Range

MAX_HEIGHT = 1_000_000


@attrs.frozen
class Limits:
    """The largest valid tree. Height counts edges down to the terminals."""

    height: int | None = None
    nodes: int = native.MAX_NODES

    def __attrs_post_init__(self) -> None:
        if not 0 <= self.nodes <= native.MAX_NODES:
            raise ValueError(f"nodes must be from 0 to {native.MAX_NODES}")

    @cached_property
    def struct(self) -> Pointer:
        """As a `dv_limits`."""
        return ffi.new("dv_limits *", (self.height or MAX_HEIGHT, self.nodes))[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return Limits, (self.height, self.nodes)


NO_LIMITS = Limits()


class TreeNode(NamedTuple):
    """A nonterminal or a range in a derivation tree."""

    depth: int
    rule: "str | Range"
    choice: int
    """Its production's place in the rule, or its number's in the range."""


class Derivations(Rows):
    """Derivation trees of one grammar, known to be well formed (Nohejl 2011, section 4.1).

    A row lists the numbers of the productions chosen, in leftmost order. Rules with a single
    production offer no choice and are left out. An invalid individual has height 0.
    """

    __slots__ = ("grammar",)
    grammar: "Grammar"

    def __init__(self, grammar: "Grammar", rows: Rows, limits: Limits = NO_LIMITS) -> None:
        """Check rows of production numbers. Trees that pass the limits become invalid."""
        if type(rows) is Derivations and rows.grammar.genome != grammar.genome:
            raise SettingError(
                "Trees cannot pass between a context-free grammar and a richer one, such as a "
                "logic grammar. Use methods of one kind together."
            )
        self.grammar, self.width = grammar, grammar.width
        self.pointer = allocate(self.width, True)
        grammar.measure(self, rows, limits)

    @staticmethod
    def blank_for(grammar: "Grammar") -> "Derivations":
        """No derivations yet, for a kernel to fill."""
        out, width = object.__new__(Derivations), grammar.width
        out.grammar, out.width, out.pointer = grammar, width, allocate(width, True)
        return out

    @staticmethod
    def random(grammar: "Grammar", count: int, limits: Limits, rng: Rng) -> "Derivations":
        """Trees grown by weight within the height. Those with too many nodes are invalid."""
        grammar.require_height(limits.height)
        grammar.grow(out := Derivations.blank_for(grammar), count, limits, rng)
        return out

    def under(self, grammar: "Grammar", limits: Limits) -> "Derivations":
        """The same choices as derivations of a grammar that has all of this one's productions."""
        old, new = self.grammar.tables, grammar.tables
        firsts = {key: new.firsts[number] for key, number in new.rule_numbers.items()}
        listed = {key for key, number in new.rule_numbers.items() if new.counts[number] > 1}
        if any(key in listed and old.counts[at] == 1 for key, at in old.rule_numbers.items()):
            # A rule has gained its second production, so rows must now list its nodes.
            rows = Rows.of(
                [firsts[rule] + choice for _, rule, choice in self.nodes(index) if rule in listed]
                for index in range(len(self))
            )
        else:
            shifts = np.subtract([firsts[key] for key in old.rule_numbers], old.firsts)
            if self.width < 4:  # a table by production, unless ranges make that vast
                moves = shifts.repeat(old.counts).take(self.values)
            else:
                moves = shifts[np.searchsorted(old.firsts, self.values, "right") - 1]
            rows = Rows(self.values + moves, self.offsets)
        return Derivations(grammar, rows, limits)

    def within(self, limits: Limits) -> "Derivations":
        """With those that pass the limits made invalid."""
        heights, nodes, _ = self._shapes.T
        fits = not len(self) or (
            nodes[nodes.argmax()] <= limits.nodes
            and heights[heights.argmax()] <= (limits.height or MAX_HEIGHT)
        )
        return self if fits else Derivations(self.grammar, self, limits)

    def nodes(self, index: int) -> Iterator[TreeNode]:
        """A whole tree in leftmost order, single productions included. An invalid one is empty."""
        grammar, tables, numbers = self.grammar, self.grammar.tables, iter(self[index].tolist())
        waiting: list[tuple[int, str | Range]] = [(0, grammar.start)] if self.heights[index] else []
        while waiting:
            depth, rule = waiting.pop()
            number, choice = tables.rule_numbers.get(rule), 0
            if number is not None and tables.counts[number] > 1:
                choice = next(numbers) - tables.firsts[number]
            yield TreeNode(depth, rule, choice)
            if isinstance(rule, str):
                waiting += [
                    (depth + 1, getattr(symbol, "name", symbol))
                    for symbol in reversed(grammar.rules[rule].productions[choice].symbols)
                    if not isinstance(symbol, str)
                ]

    def blank_like(self) -> Self:
        out = object.__new__(type(self))
        out.grammar, out.width, out.pointer = self.grammar, self.width, allocate(self.width, True)
        return out

    def is_like(self, other: object) -> bool:
        return type(other) is Derivations and other.grammar is self.grammar

    def __reduce__(self) -> tuple[Any, ...]:
        return Derivations, (self.grammar, Rows(self.values, self.offsets, self.width))

    @property
    def _shapes(self) -> NDArray[np.uint32]:
        return native.view(self, self.pointer.shapes, 3 * len(self), np.uint32).reshape(-1, 3)

    @property
    def heights(self) -> NDArray[np.uint32]:
        return self._shapes[:, 0]

    @property
    def choice_nodes(self) -> NDArray[np.uint32]:
        return self._shapes[:, 1]

    @property
    def bushiness(self) -> native.Floats:
        return self.choice_nodes / (self._shapes[:, 2] + 1.0)

    @property
    def valid(self) -> NDArray[np.bool_]:
        return self.heights > 0

    def phenotypes(self, indices: Indices | None = None) -> Phenotypes:
        """The texts of all the derivations, or of those named. An invalid one's is empty."""
        indices = np.arange(len(self)) if indices is None else indices.copy()
        return Phenotypes.of(self, indices, self.write(indices))

    def write(self, indices: Indices) -> Rows:
        """The bytes of the phenotypes that the indices name."""
        self.grammar.write(out := Rows.blank(1), self, indices)
        return out
