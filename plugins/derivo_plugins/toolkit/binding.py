"""Checked calls to the parser's kernel."""

import re
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from derivo import Grammar, LimitError, Rows, native
from derivo.grammar import Range
from derivo_plugins.toolkit._kernels import ffi, lib
from derivo_plugins.toolkit.network import Network

_STEPS_PER_CALL = 1 << 18  # Ctrl-C and the time are noticed between calls
_UNSEEN_LEVELS = 20  # that marks may open beyond the deepest line, which keeps the levels finite


class Parser:
    """A grammar as a `dv_network`."""

    def __init__(self, grammar: Grammar) -> None:
        network = self.network = Network(grammar)
        dots = np.zeros((len(network.edges) + 1, 3), np.int64)
        dots[:, 0] = list(accumulate(map(len, network.edges), initial=0))
        dots[:-1, 1], dots[:, 2] = network.owners, lib.DV_UNFINISHED
        dots[list(network.endings), 2] = list(network.endings.values())
        rules = [
            (bits.to_bytes(32, "little"), *((r.low, r.count) if isinstance(r, Range) else ()))
            for r, bits in zip(network.rules, network.ahead[1::2], strict=False)
        ]
        self._memory = (
            ffi.from_buffer("dv_dot[]", dots),
            ffi.new("dv_edge[]", [edge for edges in network.edges for edge in edges.items()]),
            ffi.new("dv_network_rule[]", rules),
        )
        self.pointer = ffi.new("dv_network *", (*self._memory, network.indented, network.by_lines))


class Pass:
    """One reading of a text, from the left. `progress` is its `dv_progress`."""

    def __init__(self, parser: Parser, text: str, beam: int, blind_from: int) -> None:
        self._parser, self.progress = parser, ffi.new("dv_progress *")
        self._text = native.uint32s(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4"))
        deepest = max(map(len, re.findall("^ *", text, re.MULTILINE))) + _UNSEEN_LEVELS
        reading = ffi.new("dv_reading *", (self._text, len(text), beam, blind_from, deepest))
        if not (pointer := lib.dv_parser_new(parser.pointer, reading)):
            raise MemoryError
        self._pointer = ffi.gc(pointer, lib.dv_parser_free)

    def advance(self) -> bool:
        """Some milliseconds' work. False if it needs more than `DV_MAX_ITEMS`, or the memory."""
        return not lib.dv_parser_advance(self._pointer, _STEPS_PER_CALL, self.progress)

    def derivation(self) -> NDArray[np.uint32]:
        if not self.progress.accepted:
            raise ValueError("the text has not been accepted")
        numbers, count = np.empty(native.MAX_NODES, np.uint32), ffi.new("int64_t *")
        if lib.dv_parser_derivation(self._pointer, native.uint32s(numbers), count):
            raise LimitError(
                f"The phenotype's tree passes the limit of {native.MAX_NODES:,} choices."
            )
        return numbers[: count[0]]

    def expected(self) -> str:
        """The characters that could have come where it ended."""
        reached = np.zeros(len(self._parser.network.edges), bool)
        lib.dv_parser_last_dots(self._pointer, native.booleans(reached))
        return self._parser.network.characters_after(np.flatnonzero(reached).tolist())


def plain_genomes(lines: str, top: int) -> Rows | None:
    """A genome for each line that is not blank. None unless all are spelt in the usual way."""
    genomes, text = Rows.blank(4), lines.encode(errors="replace")
    status = lib.dv_read_genomes(genomes.pointer, text, len(text), top)
    if status == native.REFUSED:
        return None
    native.check(status)
    return genomes
