"""The lexer's table of spellings, and the words for what a parser refuses."""

from collections.abc import Collection, Mapping

from derivo.errors import suggest
from derivo.native import Pointer
from derivo_plugins.expressions._kernels import ffi, lib
from derivo_plugins.expressions.syntaxes import Syntax
from derivo_plugins.expressions.vocabulary import Meaning

_FAULTS = {
    lib.DV_FAULT_UNKNOWN: "{} is not a name or operator of this problem.",
    lib.DV_FAULT_UNEXPECTED: "{} is out of place.",
    lib.DV_FAULT_ARITY: "{} has the wrong number of arguments.",
    lib.DV_FAULT_COLUMN: "there is no column {}.",
    lib.DV_FAULT_CHAINED: "{} chains two comparisons. Put brackets around each.",
    lib.DV_FAULT_NESTING: f"it nests deeper than the limit of {lib.DV_MAX_NESTING}.",
    lib.DV_FAULT_FUNCTIONS: f"{{}} passes the limit of {lib.DV_MAX_FUNCTIONS} functions "
    f"with {lib.DV_MAX_PARAMETERS} parameters each.",
}


class Lexicon:
    """Its `pointer` is a `dv_language`, for any parser that includes `parser.h`."""

    def __init__(self, meanings: Mapping[str, Meaning], rules: Syntax, blanks: str) -> None:
        slots = 4 << len(meanings).bit_length()
        self._symbols = ffi.new("dv_symbol[]", slots)
        self.pointer = language = ffi.new("dv_language *")
        language.symbols, language.slots = self._symbols, slots
        for characters, kind in (
            (blanks.encode(), lib.DV_BLANK),
            (rules.number_starts.encode(), lib.DV_DIGIT),
            ([*rules.letters.encode(), *range(128, 256)], lib.DV_LETTER),
        ):
            for character in characters:
                language.characters[character] = kind
        for spelling, meaning in sorted(meanings.items(), key=lambda item: len(item[0])):
            text = spelling.encode()
            lib.dv_define(language, text + bytes(lib.DV_PADDING), len(text), _symbol(meaning))


def explain(fault: Pointer, text: str, names: Collection[str]) -> tuple[str, str]:
    """The text before a `dv_fault`, and what is wrong there."""
    before = text.encode()[: fault.start].decode()
    blamed = text.encode()[fault.start : fault.start + fault.length].decode(errors="replace")
    reason = _FAULTS[fault.kind].format(repr(blamed) if blamed else "its end")
    if fault.kind == lib.DV_FAULT_UNKNOWN and blamed[:1].isalpha():
        reason += " " + suggest(blamed, names)
    return before, reason


def _symbol(meaning: Meaning) -> dict[str, int]:
    def code(name: str) -> int:
        return int(getattr(lib, f"DV_{name.upper()}"))

    return {
        "kind": code(f"token_{meaning.kind}"),
        "op": code(meaning.op),
        "index": code(meaning.index) if isinstance(meaning.index, str) else meaning.index,
        "columns": meaning.columns,
        "first_column": meaning.first_column,
        "arity": meaning.arity,
        "binds_left": meaning.binds[0],
        "binds_right": meaning.binds[1],
        "prefix_op": code(meaning.prefix[0]),
        "binds_prefix": meaning.prefix[1],
        "optional": meaning.optional,
        "folds": meaning.folds,
    }
