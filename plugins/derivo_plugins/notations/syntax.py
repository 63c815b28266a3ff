"""Parses a notation with Lark, and turns its errors into derivo's."""

from functools import cache

import lark

from derivo import GrammarError
from derivo.grammar import Source
from derivo_plugins.notations.foreign import foreign_notation

MAX_CHARACTERS = 1_000_000

Node = lark.Tree[lark.Token]


@cache
def _parser(syntax: str) -> lark.Lark:
    return lark.Lark(syntax, parser="lalr", maybe_placeholders=False)


def fault(source: Source, line: int | None, reason: str) -> GrammarError:
    return GrammarError(f"{source.name}, line {line}: {reason}")


def parsed(source: Source, syntax: str, title: str, advice: dict[str, str]) -> Node:
    """`advice` is by the character at fault, or by "" for any other."""
    if len(source.text) > MAX_CHARACTERS:
        raise GrammarError(
            f"{source.name} is longer than the limit of {MAX_CHARACTERS:,} characters for {title}."
        )
    try:
        return _parser(syntax).parse(source.text + "\n")
    except lark.UnexpectedInput as error:
        token = getattr(error, "token", None)
        if token is not None and token.type == "$END":
            raise fault(source, error.line, f"the last rule is unfinished. {advice['']}") from None
        found = source.text[error.pos_in_stream :].split("\n", 1)[0][:30]
        foreign = foreign_notation(source.text)
        cure = foreign if "does not read" in foreign else advice.get(found[:1], advice[""])
        shown = repr(found) if found else "the end of the line"
        raise fault(source, error.line, f"{shown} is out of place in {title}. {cure}") from None
