"""From a phenotype back to a derivation, for any context-free grammar."""

import time
from functools import lru_cache
from pathlib import Path
from typing import Any

from derivo import DataError, Derivations, Grammar, LimitError, Rows, SettingError
from derivo.data import MAX_HEIGHT
from derivo.files import read_text
from derivo_plugins.toolkit.binding import Parser, Pass
from derivo_plugins.toolkit.trees import Tree

MAX_CHARACTERS = 50_000
SECONDS = 10.0
_WIDENING = 4
_CHEAP_STEPS = 500_000  # a pass that took no more is worth repeating, to find a lower tree
_LAYOUT = "its blanks or lines differ (a level is two spaces)"

_parser_of = lru_cache(maxsize=4)(Parser)


@lru_cache(maxsize=256)  # every run of a seeded experiment asks again
def parse(
    grammar: Grammar, phenotype: str, *, max_height: int | None = None, seconds: float = SECONDS
) -> Tree:
    """A tree whose phenotype is exactly this text.

    It is the lowest, unless the text is long and ambiguous. The search then ends with a low tree,
    and goes on for a lower one, for up to that many CPU seconds, only if it passes `max_height`.
    """
    if grammar.genome is not None:
        raise SettingError(
            f"Only context-free grammars can parse, and {grammar.source} is not one."
        )
    if len(phenotype) > MAX_CHARACTERS:
        raise LimitError(
            f"The phenotype passes the parser's limit of {MAX_CHARACTERS:,} characters."
        )
    tree = _WideningParse(grammar, phenotype, seconds).tree(max_height or MAX_HEIGHT)
    if tree.phenotype != phenotype:  # as when it ends in a blank line, which is never written
        raise _mismatch(grammar, phenotype, _LAYOUT)
    return tree


def parse_file(grammar: Grammar, path: Path, **options: Any) -> Tree:
    """Parse a file as one program, with or without the line break that editors end it with."""
    text = read_text(path, MAX_CHARACTERS)
    faults = []
    for version in dict.fromkeys([text.removesuffix("\n"), text]):
        try:
            return parse(grammar, version, **options)
        except DataError as error:
            faults.append(error)
    raise DataError(f"{path}: {faults[0]}")


class _WideningParse:
    """Reads a text with a wider and wider beam, until the outcome is certain or good enough."""

    def __init__(self, grammar: Grammar, text: str, seconds: float) -> None:
        self._grammar, self._parser, self._text = grammar, _parser_of(grammar), text
        self._seconds, self._deadline = seconds, time.thread_time() + seconds

    def tree(self, max_height: int) -> Tree:
        beam, best, fault = 1, None, None
        while reading := self._read(beam, len(self._text) + 1):
            progress = reading.progress
            if progress.accepted:
                found = Tree(Derivations(self._grammar, Rows.of([reading.derivation()])))
                best = found if best is None or found.height < best.height else best
            elif best is None:
                fault = self._fault(reading, beam)
            enough = best and best.height <= max_height and progress.steps > _CHEAP_STEPS
            if enough or not progress.pruned:
                break
            beam *= _WIDENING
        if best is None:
            hint = f"It may have no derivation: {fault}. Otherwise raise" if fault else "Raise"
            raise LimitError(
                f"Parsing passed its limit of {self._seconds:g} CPU seconds, or that on memory. "
                f"{hint} seconds, shorten the phenotype, or make the grammar less ambiguous."
            )
        return best

    def _read(self, beam: int, blind_from: int) -> Pass | None:
        """None if the time or the memory runs out."""
        reading = Pass(self._parser, self._text, beam, blind_from)
        while not reading.progress.ended:
            if time.thread_time() >= self._deadline or not reading.advance():
                return None
        return reading

    def _fault(self, failed: Pass, beam: int) -> str:
        """What stopped a pass. It is raised if no wider beam could do better."""
        text, position = self._text, failed.progress.position
        # Looking ahead hides what else could have come there.
        reading = self._read(beam, position) or failed
        fault, position = self._described(reading), reading.progress.position
        network = self._parser.network
        if not failed.progress.pruned or network.rules_out(text[:position], text[position:]):
            raise _mismatch(self._grammar, text, fault)
        return fault

    def _described(self, reading: Pass) -> str:
        text, position, expected = self._text, reading.progress.position, reading.expected()
        lines = text[:position].split("\n")
        place = f"line {len(lines)}, column {len(lines[-1]) + 1}"
        if reading.progress.out_of_range:
            return f"the number before {place} is not in its range"
        if position == len(text):
            return "it ends too early"
        if text[position] in expected:
            return f"at {place}, {_LAYOUT}"
        instead = f"one of {expected[:60]!r}" if expected else "the end"
        return f"{place} has {text[position]!r} in place of {instead}"


def _mismatch(grammar: Grammar, phenotype: str, reason: str) -> DataError:
    shown = phenotype if len(phenotype) <= 200 else phenotype[:200] + " ..."
    return DataError(f"{grammar.source} cannot derive {shown!r}: {reason}.")
