"""Checks a function under real Python."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

from derivo_plugins.synthesis.examples import Example
from derivo_plugins.synthesis.machine import Ending, PythonMachine
from derivo_plugins.synthesis.printing import function_of

_UNFINISHED = {
    Ending.RAISED: "raises an exception",
    Ending.OUT_OF_STEPS: "does not finish within the limit on steps",
    Ending.UNHELD: "needs a value that is too large, or text that derivo does not handle",
}


class Miss(NamedTuple):
    """A case that a function gets wrong."""

    example: Example
    outcome: str
    """Such as "gives 3"."""


def misses(
    text: str, phenotype: str, machine: PythonMachine, tolerances: Sequence[float]
) -> list[Miss]:
    """Python runs only the cases that the machine has seen return, so this cannot hang."""
    function, found = function_of(text), []
    for row, result in zip(machine.examples.rows, machine.run(phenotype), strict=True):
        if isinstance(result, Ending):
            found.append(Miss(row, _UNFINISHED[result]))
            continue
        given = function(*map(copy.copy, row.inputs))
        outputs = given if len(row.outputs) > 1 else (given,)
        if not all(map(is_right, outputs, row.outputs, tolerances)):
            found.append(Miss(row, f"gives {given!r}"))
    return found


def is_right(given: Any, wanted: Any, tolerance: float) -> bool:
    if isinstance(wanted, list):
        pairs = zip(given, wanted, strict=False) if isinstance(given, list) else None
        return (
            pairs is not None
            and len(given) == len(wanted)
            and all(is_right(*pair, tolerance) for pair in pairs)
        )
    if isinstance(wanted, float) and isinstance(given, int | float):
        return abs(given - wanted) <= tolerance + 1e-9 * abs(wanted)
    return bool(given == wanted)
