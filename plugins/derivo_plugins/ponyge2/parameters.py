"""Reads PonyGE2's parameter files, those that it writes beside its results included."""

import re
from pathlib import Path
from typing import Any

from derivo import DataError
from derivo.files import read_text

MAX_CHARACTERS = 1_000_000

DEFAULTS: dict[str, Any] = {
    "POPULATION_SIZE": 500,
    "GENERATIONS": 50,
    "FITNESS_FUNCTION": "regression",
    "DATASET_TRAIN": "Vladislavleva4/Train.txt",
    "GRAMMAR_FILE": "supervised_learning/Vladislavleva4.bnf",
    "TARGET": "ponyge_rocks",
    "MAX_TREE_DEPTH": 90,
    "MAX_WRAPS": 0,
    "INITIALISATION": "PI_grow",
    "INIT_GENOME_LENGTH": 200,
    "MAX_INIT_TREE_DEPTH": 10,
    "SELECTION": "tournament",
    "TOURNAMENT_SIZE": 2,
    "WITHIN_USED": True,
    "CROSSOVER": "variable_onepoint",
    "CROSSOVER_PROBABILITY": 0.75,
    "MUTATION": "int_flip_per_codon",
    "MUTATION_EVENTS": 1,
    "REPLACEMENT": "generational",
    "SEARCH_LOOP": "search_loop",
    "STEP": "step",
}
"""PonyGE2's own. Any other is None or False."""

_RENAMED = dict.fromkeys(("MAX_GENOME_INIT_LENGTH", "MAX_INIT_GENOME_LENGTH"), "INIT_GENOME_LENGTH")
_LINE = re.compile(r"([A-Za-z]\w*)\s*:(.*)")
_PRINTED = re.compile(r"<(?:function )?([\w.]+)(?: object)? at 0x\w+>")


class Parameters:
    """Gives values by type, and remembers which were asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._given: dict[str, tuple[str, int]] = {}
        self._taken: set[str] = set()
        for number, line in enumerate(read_text(path, MAX_CHARACTERS).split("\n"), 1):
            if match := _LINE.fullmatch(line.strip()):
                name = match[1].upper()
                self._given[_RENAMED.get(name, name)] = match[2].strip(), number
            elif line.strip() and not line.lstrip().startswith("#"):
                raise DataError(
                    f"{path}, line {number}: expected NAME: value, as in POPULATION_SIZE: 500. "
                    "Start any other line with #."
                )
        if self._given.keys().isdisjoint(DEFAULTS):
            raise DataError(f"{path} has none of PonyGE2's parameters, such as GRAMMAR_FILE.")

    def __contains__(self, name: str) -> bool:
        return name in self._given

    def text(self, name: str) -> str | None:
        self._taken.add(name)
        written = self._given[name][0] if name in self else str(DEFAULTS.get(name))
        if len(written) > 1 and written[0] == written[-1] and written[0] in "\"'":
            return written[1:-1]
        return None if written in ("", "None") else written

    def word(self, name: str) -> str:
        """A function or class, without its module."""
        written = self.text(name) or str(DEFAULTS.get(name, ""))
        if "," in written:
            return written
        printed = _PRINTED.fullmatch(written)
        return (printed[1] if printed else written).rpartition(".")[2]

    def flag(self, name: str) -> bool:
        written = (self.text(name) or "false").lower()
        if written not in ("true", "false", "1", "0"):
            raise self._fault(name, "True or False")
        return written in ("true", "1")

    def count(self, name: str) -> int | None:
        written = self.text(name)
        if written is not None and not re.fullmatch("[0-9]{1,18}", written):
            raise self._fault(name, "a whole number")
        return None if written is None else int(written)

    def needed_count(self, name: str) -> int:
        if (value := self.count(name)) is None:
            raise self._fault(name, "a whole number")
        return value

    def probability(self, name: str) -> float | None:
        if (written := self.text(name)) is None:
            return None
        if not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE]-?\d+)?", written) or float(written) > 1:
            raise self._fault(name, "a number from 0 to 1")
        return float(written)

    def unread(self) -> list[str]:
        """Those that nobody asked for, and that turn something on."""
        off = ("", "none", "false", "[]")
        return [
            name
            for name, (written, _) in self._given.items()
            if name not in self._taken and written.lower() not in off
        ]

    def _fault(self, name: str, wanted: str) -> DataError:
        written, line = self._given[name]
        return DataError(
            f"{self.path}, line {line}: {name} is {written[:60]!r}, but must be {wanted}."
        )
