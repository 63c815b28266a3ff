"""Tables for LaTeX, which need only booktabs."""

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


def text(plain: str, width: int = 32) -> str:
    """As it is typed, on several lines if it is long."""
    lines = [each.translate(_ESCAPES) for each in textwrap.wrap(plain, width)]
    joined = r"\\".join(lines).replace("--", "-{}-").replace("--", "-{}-")
    return rf"\begin{{tabular}}{{@{{}}l@{{}}}}{joined}\end{{tabular}}" if lines[1:] else joined


def number(written: str) -> str:
    """With a true minus sign, and a power of ten for an exponent."""
    digits, _, exponent = written.replace(",", "{,}").partition("e")
    return rf"${digits}{{\times}}10^{{{int(exponent)}}}$" if exponent else f"${digits}$"


def tabular(alignment: str, *sections: Iterable[Sequence[str]]) -> str:
    """Sections of rows, with rules between them. The cells are LaTeX already."""
    written = ("".join(" & ".join(row) + " \\\\\n" for row in rows) for rows in sections)
    body = "\\midrule\n".join(filter(None, written))
    return f"\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{body}\\bottomrule\n\\end{{tabular}}\n"
