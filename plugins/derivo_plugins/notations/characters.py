"""The texts that EBNF's quotes and character classes stand for."""

import re
import string

from derivo import GrammarError
from derivo.grammar import PYTHON_ESCAPES, Escapes

MAX_CLASS = 65_536
PRINTABLE = sorted(string.ascii_letters + string.digits + string.punctuation + " ")
"""What a negated class chooses from."""

_ESCAPES = Escapes(r"""[\\'"nrt]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}""", PYTHON_ESCAPES.meaning)
_DOUBTFUL = re.compile(r"(?:[^\\]|\\[^nrt]|\\[nrt](?![a-z]))*+(\\[nrt])([a-z]+)")
_MEMBER = r"#x[0-9a-fA-F]{1,6}|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\?."
_SPAN = re.compile(rf"({_MEMBER})(?:-({_MEMBER}))?")


def unquoted(written: str) -> str:
    """The standards know no escapes, but most files use a few."""
    if match := _DOUBTFUL.match(written):
        escape, rest = match[1], match[2][:30]
        raise GrammarError(
            f"{escape}{rest} may be text, as in LaTeX, or hold the escape {escape}. "
            f'Write "\\{escape}{rest}" for the text, or "{escape}" "{rest}" for the escape'
        )
    return _ESCAPES.resolve(written[1:-1])


def character(written: str) -> str:
    """One that stands for itself, #x41, or an escape."""
    if written.startswith("#x"):
        if (code := int(written[2:], 16)) > 0x10FFFF:
            raise GrammarError(f"{written} is no character")
        return chr(code)
    if re.fullmatch(r"\\[^\W\dnrt]", written):
        raise GrammarError(f"{written} is not read in a class. List its characters, as in [0-9]")
    return _ESCAPES.resolve(written)[-1]


def between(first: str, last: str) -> list[str]:
    """Both ends included, without the characters that no phenotype may hold."""
    if len(first) != 1 or len(last) != 1 or first > last:
        raise GrammarError(f"the range from {first!r} to {last!r} needs two rising characters")
    if ord(last) - ord(first) >= MAX_CLASS:
        raise GrammarError(f"a class may hold at most {MAX_CLASS:,} characters. Narrow it")
    codes = range(ord(first) or 1, ord(last) + 1)
    return [chr(code) for code in codes if not 0xD800 <= code <= 0xDFFF]


def members(written: str) -> list[str]:
    """Of a class such as [a-z_] or [^"], in the order written."""
    negated = written.startswith("[^") and len(written) > 3
    spans = [
        (character(first), character(last or first))
        for first, last in _SPAN.findall(written[1 + negated : -1])
    ]
    letters = [low for low, high in spans if low == high and low.isalnum()]
    if written.count(" ") > 1 or len(set(letters)) < len(letters):
        raise GrammarError(
            f"{written[:60]} may be an option or a class. Write an option as ( ... )?, "
            "and a class with each character once"
        )
    if negated:
        return [each for each in PRINTABLE if not any(low <= each <= high for low, high in spans)]
    if sum(abs(ord(high) - ord(low)) + 1 for low, high in spans) > MAX_CLASS:
        raise GrammarError(f"a class may hold at most {MAX_CLASS:,} characters. Narrow it")
    return list(dict.fromkeys(each for span in spans for each in between(*span)))
