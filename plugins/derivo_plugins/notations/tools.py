"""BNF as the field's tools read it."""

from derivo.grammar import SPACED_NAME, Dialect, Escapes
from derivo_plugins.notations.foreign import AdvisingBnf

_C_ESCAPES = dict(zip("abfnrtv0\n", [*"\a\b\f\n\r\t\v\0", ""], strict=True))
_SGE_ESCAPES = {"le": "<=", "ge": ">=", "l": "<", "g": ">", "eb": "|", "n": "\n"}
_PLAIN = Dialect(quotes="", trailing_comments=False, blank_alternative="empty", numbers=None)


class PonyGe2(AdvisingBnf):
    """The BNF of PonyGE2, gramEvol, ECJ and libgges."""

    dialect = Dialect(blank_alternative="dropped")
    eager = True


class Grape(AdvisingBnf):
    """The BNF of GRAPE and PonyGE 1, in which quotes and backslashes are text."""

    dialect = _PLAIN._replace(
        names=r"(?:weight=|each=)?[\w(),.-]++",
        escapes=Escapes("(?!)", str),
        line_break=" ",
        squeezes_blanks=True,
        merges_repeats=False,
    )
    marks = False


class Sge(AdvisingBnf):
    """The BNF of SGE and PSGE."""

    dialect = _PLAIN._replace(
        names=SPACED_NAME,
        escapes=Escapes("|".join(_SGE_ESCAPES), _SGE_ESCAPES.__getitem__),
        line_break=None,
        empty_word="None",
        merges_repeats=False,
        indents_line_breaks=True,
    )


class LibGe(AdvisingBnf):
    """The BNF of libGE and GEVA, with their codon values."""

    dialect = _PLAIN._replace(
        names=SPACED_NAME,
        quotes='"',
        escapes=Escapes(r"[\s\S]", lambda code: _C_ESCAPES.get(code, code), hides_quotes=True),
        line_break=None,
        squeezes_blanks=True,
        numbers="GECodonValue",
        ignored_name="GEXOMarker",  # a place for libGE's own crossover
    )
    marks = False
