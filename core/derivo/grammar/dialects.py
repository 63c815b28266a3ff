"""The ways in which tools differ in reading the same BNF."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

NAME = r"[^\s<>|]++"
SPACED_NAME = r"[^\n<>|]++"


class Escapes(NamedTuple):
    pattern: str
    """What may follow a backslash."""
    meaning: Callable[[str], str]
    hides_quotes: bool = False
    """An escaped quote neither opens nor closes a string."""

    def resolve(self, text: str) -> str:
        if "\\" not in text:
            return text
        return re.sub(rf"\\({self.pattern})", lambda match: self.meaning(match[1]), text)


PYTHON_ESCAPES = Escapes(
    r"""[\\'"abfnrtv]|[0-3][0-7]{2}|[0-7]{1,2}|x[0-9a-fA-F]{2}|(?:u|U000[0-9a-fA-F]|U0010)"""
    r"[0-9a-fA-F]{4}",
    lambda code: f"\\{code}".encode().decode("unicode_escape"),
)


class Dialect(NamedTuple):
    """The defaults are derivo's own notation."""

    names: str = NAME
    quotes: str = "\"'"
    escapes: Escapes = PYTHON_ESCAPES
    trailing_comments: bool = True
    """A comment may follow text on its line, and then ends the alternative."""
    line_break: str | None = "\n"
    """What one inside a production becomes. None refuses it."""
    squeezes_blanks: bool = False
    blank_alternative: Literal["refused", "dropped", "empty"] = "refused"
    empty_word: str | None = None
    merges_repeats: bool = True
    """A second rule for a name adds to the first. Otherwise the first one wins."""
    numbers: Literal["GE_RANGE", "GECodonValue"] | None = "GE_RANGE"
    indents_line_breaks: bool = False
    """Where {: and :} mark indentation, an escaped line break keeps the level."""
    ignored_name: str | None = None
    """It looks like a nonterminal, and writes nothing."""
