"""Names the notation of a text that could not be read. It serves messages, and chooses nothing."""

import re

from derivo.grammar import Bnf

_CONVERT = "which derivo does not read. Write its rules in EBNF, with dialect='ebnf'."

REFUSED_SUFFIXES = {
    ".g4": f"This is an ANTLR grammar, {_CONVERT}",
    ".lark": f"This is a Lark grammar, {_CONVERT}",
}
_SIGNS = {
    r"^(?:(?:lexer|parser) +)?grammar +\w+ *;": REFUSED_SUFFIXES[".g4"],
    r"^%%$": f"This is a Yacc grammar, {_CONVERT}",
    r"^%(?:import|ignore)\b|^[?!]?start *:(?![:=])": REFUSED_SUFFIXES[".lark"],
    r"^[a-z]\w*+(?:\(.*\))? *--?>(?:.*\n){0,20}?.*\. *$": (
        "A logic grammar needs the method logenpro."
    ),
    r"^ *+[\w/^-]++ *+->": "For NLTK's notation, give dialect='nltk' or --dialect nltk.",
    r"^ *+<?\w[\w -]*+>?\s{0,80}+(?::{0,2}=|→)": (
        "For EBNF, give dialect='ebnf' or --dialect ebnf. In BNF, a comment starts with #."
    ),
    r"^\w++\s{0,80}+:(?:.*\n){0,20}?.*; *$": f"This looks like an ANTLR grammar, {_CONVERT}",
    r"^\??\w++ *+:": f"This looks like a Lark grammar, {_CONVERT}",
}


def foreign_notation(text: str) -> str:
    """A sentence of advice, or nothing."""
    start = "\n".join(line[:200] for line in text[:20_000].split("\n"))
    return next((say for sign, say in _SIGNS.items() if re.search(sign, start, re.MULTILINE)), "")


class AdvisingBnf(Bnf):
    def advice(self, text: str) -> str:
        return foreign_notation(text) or super().advice(text)
