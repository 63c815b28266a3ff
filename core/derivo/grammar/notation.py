"""What a plugin implements to read another way of writing grammars."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from derivo.grammar.rules import Rule


class Source(NamedTuple):
    text: str
    """Its lines end in line feeds, and it has no byte-order mark."""
    name: str
    """For errors."""
    separator: str | None = None
    """What the user wants between tokens."""
    indented: bool = False


class Notation(ABC):
    """Offered through the hook `derivo_notations`, as a class that takes no arguments."""

    suffixes: tuple[str, ...] = ()
    """Files with these extensions, in lower case, need no `dialect`."""
    marks: bool = False
    """In a .pybnf file, {: and :} mark indentation."""
    eager: bool = False
    """GE spends a codon on a rule with one production."""

    @abstractmethod
    def read(self, source: Source) -> list[Rule]:
        """The start comes first. `Grammar` checks for undefined and endless rules."""
