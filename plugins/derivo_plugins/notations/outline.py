"""A grammar's text with one character for each name and quotation, to search for patterns in."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from derivo.grammar import Definition, Token

RULE, NAME, WORD, SIGN, QUOTED, MARK = "\x01\x02\x03\x04\x05\x06"
"""A left-hand side; a nonterminal; quotes that protect nothing, around letters or around signs;
other quotes or an escape; a weight."""

_PROTECTED = re.compile(r"""[|#<>"'\\]|::=|^\s|\s$|^$|^None$|^GE_RANGE""")
_RESERVED = re.compile(f"[\0-{MARK}]")
_LETTER = re.compile(r"[^\W\d]")
_STANDS_FOR = {"name": NAME, "escape": QUOTED, "comment": ""}


class Outline:
    """Bare text and bars stand as they were written. A last RULE ends the whole."""

    def __init__(self, definitions: list[Definition]) -> None:
        self.definitions = definitions
        self.names = {each.name for each in definitions}
        self.tokens: list[Token] = []
        for definition in definitions:
            for number, (line, tokens) in enumerate(definition.alternatives):
                self.tokens.append(
                    Token("bar", "|", line) if number else Token("head", definition.name, line)
                )
                self.tokens += tokens
        known: dict[str, str] = {}  # most tokens occur many times
        self._pieces = [
            RULE
            if each.kind == "head"
            else known.get(each.text) or known.setdefault(each.text, _piece(each))
            for each in self.tokens
        ]
        self.text = "".join(self._pieces) + RULE
        self.dense = self.text.replace(" ", "").replace("\t", "")

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self._pieces))][:-1]

    def _index(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def token_at(self, position: int) -> Token:
        return self.tokens[self._index(position)]

    def written(self, start: int, stop: int) -> str:
        """What a part of the outline stands for."""
        return "".join(map(self._written_at, range(start, min(stop, start + 60)))).strip()

    def _written_at(self, position: int) -> str:
        character = self.text[position]
        if character == RULE:
            return ""
        return self.token_at(position).text if character < "\x07" else character

    def rules(self) -> Iterator[tuple[Definition, int, str]]:
        """Each with the position and the outline of its right-hand side."""
        position = 1
        for definition, body in zip(self.definitions, self.text.split(RULE)[1:], strict=False):
            yield definition, position, body
            position += len(body) + 1


def _piece(token: Token) -> str:
    if token.kind == "bare":
        return token.text if token.text.isprintable() else _RESERVED.sub("~", token.text)
    if token.kind == "name":
        return MARK if token.text.startswith("<weight=") else NAME
    if token.kind == "quoted":
        inner = token.text[1:-1]
        return QUOTED if _PROTECTED.search(inner) else WORD if _LETTER.search(inner) else SIGN
    return _STANDS_FOR.get(token.kind, token.text)
