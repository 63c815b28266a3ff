"""Tells whether two copies of a fitness function are the same function, by what they score."""

import math
from collections.abc import Sequence

__all__ = ["DRAWS", "Scores", "is_same", "shown", "stand_apart"]

Scores = Sequence[float]
"""The numbers that a program got in one evaluation."""

TOLERANCE = 1e-6
"""Other hardware, or another number of threads, may round differently."""
DRAWS = 8
"""The evaluations that a difference must survive, in case the function is noisy."""
SPREADS = 30
"""Noisy scores differ only if they are this many times their range apart. That is generous, since
a score such as a running time also depends on the machine."""


def is_same(these: Scores, those: Scores) -> bool:
    return len(these) == len(those) and all(map(_is_close, these, those))


def _is_close(this: float, that: float) -> bool:
    if math.isfinite(this) or math.isfinite(that):
        return math.isclose(this, that, rel_tol=TOLERANCE, abs_tol=TOLERANCE / 1000)
    return True


def stand_apart(
    these: Sequence[Scores], those: Sequence[Scores], others: Sequence[Sequence[Scores]] = ()
) -> bool:
    """Whether noise cannot explain the gap between two sets of evaluations of one program.

    `others` are such sets for other programs, which tell more of the noise.
    """
    if any(is_same(this, that) for this in these for that in those):
        return False
    sets = [each for each in (these, those, *others) if len(each[0]) == len(these[0])]
    return len(these[0]) != len(those[0]) or any(
        not _is_close(this, that)
        and _gap(this, that) > SPREADS * max(_gap(s[0][place], r[place]) for s in sets for r in s)
        for place, (this, that) in enumerate(zip(these[0], those[0], strict=True))
    )


def _gap(this: float, that: float) -> float:
    if math.isfinite(this) and math.isfinite(that):
        return abs(this - that)
    return 0.0 if _is_close(this, that) else math.inf


def shown(scores: Scores) -> str:
    return ", ".join(f"{each:.10g}" for each in scores[:10])
