"""Cuts BNF into rules, alternatives and tokens."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import attrs

from derivo.errors import GrammarError
from derivo.grammar.dialects import Dialect


@attrs.define(eq=False)
class Token:
    kind: str
    """name, quoted, comment, escape or bare."""
    text: str
    line: int = 0
    start: int = 0


class Alternative(NamedTuple):
    line: int
    tokens: list[Token]


class Definition(NamedTuple):
    """One left-hand side and all that follows it, as `Bnf.scan` gives them."""

    name: str
    line: int
    alternatives: list[Alternative]
    bracketed: bool


@cache
def _pattern(dialect: Dialect) -> re.Pattern[str]:
    name, quotes, escapes = f"<{dialect.names}>", dialect.quotes, dialect.escapes
    inside = r"(?:\\[\s\S]|[^{0}\n\\])*+" if escapes.hides_quotes else r"[^{0}\n]*+"
    quoted = "|".join(quote + inside.format(quote) + quote for quote in quotes)
    shield = "" if escapes.hides_quotes else "(?![\"'])"
    kinds = {
        "head": rf"(?:{name}|^[ \t]*+[\w-]++)\s*+::=",
        "name": name,
        "quoted": quoted or "(?!)",
        "stray": "|".join(quotes) or "(?!)",
        "comment": r"#.*" if dialect.trailing_comments else r"^[ \t]*+#.*\n?",
        "bar": r"\|",
        "escape": rf"\\{shield}(?:{escapes.pattern})",
        "bare": rf"[^\n<|#\\{quotes}]++|[\s\S]",
    }
    return re.compile("|".join(f"(?P<{kind}>{each})" for kind, each in kinds.items()), re.MULTILINE)


def definitions(
    text: str, dialect: Dialect, source: str, advice: Callable[[str], str]
) -> list[Definition]:
    """Each left-hand side as often as it is written, with all that follows up to the next."""
    found: list[Definition] = []
    tokens: list[Token] = []  # of the alternative that is being read
    line = 1
    for match in _pattern(dialect).finditer(text):
        kind, written = match.lastgroup or "", match[0]
        if kind == "head":
            name, tokens = written.removesuffix("::=").strip().strip("<>"), []
            found.append(Definition(name, line, [Alternative(line, tokens)], written[0] == "<"))
        elif not found:
            if kind != "comment" and written.strip():
                cure = advice(text)
                raise GrammarError(
                    f"{source}, line {line}: expected a rule, such as <name> ::= a | b. {cure}"
                )
        elif kind == "bar":
            tokens = []
            found[-1].alternatives.append(Alternative(line, tokens))
        elif kind == "stray":
            raise GrammarError(f"{source}, line {line}: {_open_quote(written)}")
        else:
            tokens.append(Token(kind, written, line, match.start()))
        if "\n" in written:
            line += written.count("\n")
    return found


def _open_quote(quote: str) -> str:
    readers = "grape and sge" if quote == '"' else "grape, sge and libge"
    return (
        f"the quote {quote} is not closed. If it is text, put it in the other quotes, or name a "
        f"dialect: {readers} read it as text."
    )
