"""What an office demands of particular exams."""

from collections.abc import Iterator
from itertools import combinations, pairwise, product
from typing import Literal, TypeAlias

import attrs

RuleKind: TypeAlias = Literal["pin", "bar", "together", "apart", "before", "alone", "in", "not in"]


@attrs.frozen
class ExamRule:
    """`targets` are the slots of a pin or a bar, the rooms of in or not in, and otherwise the other
    exams. Exams that must be together or apart, and have no targets, must be so among themselves.
    """

    kind: RuleKind
    exams: tuple[int, ...]
    targets: tuple[int, ...]
    text: str
    """As its author would recognise it."""

    def pairs(self) -> Iterator[tuple[int, int]]:
        """The exams that it ties to each other."""
        if self.kind == "together":
            yield from pairwise(dict.fromkeys(self.exams + self.targets))
        elif self.kind == "apart" and not self.targets:
            yield from combinations(self.exams, 2)
        elif self.kind in ("apart", "before"):
            yield from ((a, b) for a, b in product(self.exams, self.targets) if a != b)
