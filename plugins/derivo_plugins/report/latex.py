"""Tables for LaTeX, which need only booktabs."""

import re
import textwrap
from collections.abc import Iterable, Sequence

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"{}\textasciigrave{}",
        # After the \\ that ends a row, a bracket or a star would be read as an option.
        "[": "{[}",
        "*": "{*}",
    }
)


def text(plain: str, width: int = 32, alignment: str = "[t]{@{}l@{}}") -> str:
    """As it is typed, on several lines if it is long."""
    lines = [each.translate(_ESCAPES) for each in textwrap.wrap(plain, width)]
    joined = re.sub("-(?=-)", "-{}", r"\\".join(lines))  # two would make a dash
    return rf"\begin{{tabular}}{alignment}{joined}\end{{tabular}}" if lines[1:] else joined


def heading(plain: str) -> str:
    return text(plain, 15, "[b]{@{}r@{}}")


def number(written: str) -> str:
    """With a true minus sign, and a power of ten for an exponent."""
    digits, _, exponent = written.replace(",", "{,}").partition("e")
    return rf"${digits}{{\times}}10^{{{int(exponent)}}}$" if exponent else f"${digits}$"


def tabular(alignment: str, *sections: Iterable[Sequence[str]]) -> str:
    """Sections of rows, with rules between them. The cells are LaTeX already."""
    written = ("".join(" & ".join(row) + " \\\\\n" for row in rows) for rows in sections)
    body = "\\midrule\n".join(filter(None, written))
    return f"\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{body}\\bottomrule\n\\end{{tabular}}\n"
