"""The distance of a phenotype from a given text."""

import string
from typing import Any

import attrs
import numpy as np

from derivo import Grammar, Objective, Phenotypes, settings
from derivo.native import Floats, Rng

MAX_TARGET = 1_000


def _target(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or "\0" in str(value):
        raise ValueError("a text.")
    if not 1 <= len(str(value)) <= MAX_TARGET:
        raise ValueError(f"a text of 1 to {MAX_TARGET:,} characters.")
    return str(value)


@attrs.frozen(kw_only=True)
class StringMatch:
    """Write a given text, scored as in PonyGE2.

    A missing or surplus character costs 1, and a wrong one d / (d + 1) if its code is off by d.
    """

    target: str = settings.field("Hello world!", "The text to write.", _target)

    def default_grammar(self) -> Grammar:
        characters = sorted({*string.ascii_letters, *" !?,.", *self.target})
        halves = ["<text><text>", "<character>"]
        return Grammar.from_dict({"<text>": halves, "<character>": [[c] for c in characters]})

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        def errors(phenotypes: Phenotypes) -> Floats:
            """One for each character of the target, and the surplus."""
            texts, size = list(phenotypes), len(self.target)
            codes = np.array([self.target, *texts], f"U{size}").view(np.int32).reshape(-1, size)
            distances = abs(codes[1:] - codes[0])
            surplus = np.fromiter(map(len, texts), np.int64, len(texts)) - size
            wrong = np.where(codes[1:] == 0, 1, distances / (distances + 1))
            return np.column_stack((wrong, surplus.clip(0)))

        def by_case(phenotypes: Phenotypes, seed: int) -> dict[str, Floats]:
            each = errors(phenotypes)
            return {"fitness": each.sum(axis=1), "errors": each}

        return Objective(
            lambda phenotypes, seed: errors(phenotypes).sum(axis=1),
            evaluate_cases=by_case,
            cases=len(self.target) + 1,
            goal=0,
            deterministic=True,
        )
