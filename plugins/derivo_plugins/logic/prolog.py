"""Reads Prolog's facts and rules."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from derivo_plugins.logic.reader import DcgReader
from derivo_plugins.logic.terms import Functor, Term, numeral

_DIRECTIVE = re.compile(r":-(?:'[^'\n]*'|(?s:.))*?\.(?=\s|%|\Z)")
_WORD = r"(?:[a-z]\w*+|[0-9]{1,18}+)"
_PLAIN_FACT = re.compile(rf"([a-z]\w*+)\(({_WORD}(?:, ?{_WORD})*+)\)\.")


class PrologClause(NamedTuple):
    """A fact, or a rule."""

    head: Term
    body: Sequence[Term]
    line: int
    names: Sequence[object]
    """Of its variables, by their numbers. That of _ is no string."""


def read_prolog(text: str, source: str) -> Iterator[PrologClause]:
    """Directives are passed over. Raises `GrammarError`."""
    return _PrologReader(text, source).definitions()


def _constant(word: str) -> Functor:
    word = word.lstrip()
    return numeral(int(word)) if word[0].isdigit() else Functor(word)


class _PrologReader(DcgReader):
    def definitions(self) -> Iterator[PrologClause]:
        functor, constant = cache(Functor), cache(_constant)
        while self._at < len(self._text):
            self._variables, line = {}, self._line
            if fact := self._take(
                _PLAIN_FACT
            ):  # as most of a large file is, and five times as fast
                words = fact[2].split(",")
                yield PrologClause(
                    (functor(fact[1], len(words)), *map(constant, words)), (), line, ()
                )
            elif not self._take(_DIRECTIVE):
                head = self._literal()
                body = self._several(self._literal) if self._accept(":-") else []
                self._expect(".", "the full stop that ends a fact or a rule")
                yield PrologClause(head, body, line, list(self._variables))
