"""Reads Prolog's facts and rules."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derivo_plugins.logic.reader import DcgReader
from derivo_plugins.logic.terms import Term

_DIRECTIVE = re.compile(r":-(?:'[^'\n]*'|(?s:.))*?\.(?=\s|%|\Z)")


class Definition(NamedTuple):
    """A fact, or a rule."""

    head: Term
    body: Sequence[Term]
    line: int
    names: Sequence[object]
    """Of its variables, by their numbers. That of _ is no string."""


def read_prolog(text: str, source: str) -> Iterator[Definition]:
    """Directives are passed over. Raises `GrammarError`."""
    return _PrologReader(text, source).definitions()


class _PrologReader(DcgReader):
    def definitions(self) -> Iterator[Definition]:
        while self._at < len(self._text):
            self._variables, line = {}, self._line
            if not self._take(_DIRECTIVE):
                head = self._literal()
                body = self._several(self._literal) if self._accept(":-") else []
                self._expect(".", "the full stop that ends a fact or a rule")
                yield Definition(head, body, line, list(self._variables))
