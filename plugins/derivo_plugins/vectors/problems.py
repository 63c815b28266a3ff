"""The problems of Nohejl (2011), sections 3.6 and 3.7. Each run draws its own fitness cases."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np

from derivo import Grammar, Objective, Phenotypes, settings
from derivo.native import Floats, Rng
from derivo_plugins.expressions import (
    Language,
    RealCases,
    Scorer,
    Vocabulary,
    column,
    fold,
    operation,
    syntax_setting,
)

GRAMMARS = Path(__file__).with_name("grammars")
COMPONENTS = 3
LARGEST_COMPONENT = 3
GOAL = 1e-5

_BINARY = {"add": "add", "sub": "subtract", "mul": "multiply", "div": "pdiv"}
_FUNCTIONS = {
    **{prefix + name: operation(op) for name, op in _BINARY.items() for prefix in ("", "v")},
    **{f"{name}v": fold(op) for name, op in _BINARY.items()},
    **dict.fromkeys(("log", "vlog", "protected-log"), operation("plog2")),
}


@cache
def _vocabulary(vectors: Sequence[str]) -> Vocabulary:
    inputs = {
        each: column(index) for index, name in enumerate(vectors) for each in (name, name.upper())
    }
    return Vocabulary(_FUNCTIONS | inputs, {*_BINARY.values(), "divide"})


@cache
def _grammar(file: str) -> Grammar:
    if file.endswith(".bnf"):
        return Grammar.from_file(GRAMMARS / file)
    from derivo_plugins.logic import LogicGrammar

    return LogicGrammar.from_file(GRAMMARS / file)


@attrs.frozen(kw_only=True)
class _VectorProblem:
    """The target is the sum of the dot products of neighbouring vectors."""

    vectors: ClassVar[str]
    """A letter for each."""

    variant: str
    cases: int = settings.integer(10, "Fitness cases.", low=1, high=100_000)
    syntax: str | None = syntax_setting()

    def default_grammar(self) -> Grammar:
        return _grammar(attrs.fields(type(self)).variant.metadata["grammars"][self.variant])

    def draw_cases(self, rng: Rng) -> Floats:
        """The components of each vector in each case."""
        shape = (len(self.vectors), self.cases, COMPONENTS)
        return rng.integers(LARGEST_COMPONENT + 1, size=shape).astype(np.float64)

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        language = Language.for_grammar(grammar, _vocabulary(self.vectors), self.syntax)
        inputs = self.draw_cases(rng)
        target = np.sum([left * right for left, right in pairwise(inputs)], axis=(0, 2))
        # A scalar stands in every component, so each of its errors is counted that many times.
        cases = RealCases(list(inputs), target.repeat(COMPONENTS), components=COMPONENTS)

        def error(phenotypes: Phenotypes, seed: int) -> Floats:
            return cases.losses(language.compile(phenotypes), "absolute", COMPONENTS)

        def error_by_case(phenotypes: Phenotypes, seed: int) -> Floats:
            errors = cases.errors(language.compile(phenotypes)).reshape(-1, self.cases, COMPONENTS)
            return np.column_stack((error(phenotypes, seed), (errors / COMPONENTS).sum(axis=2)))

        return Objective(
            Scorer(error, language, cases.machine(language, "absolute", COMPONENTS)),
            evaluate_cases=error_by_case,
            cases=self.cases,
            goal=GOAL,
            deterministic=True,
            threaded=True,
        )


def _variant_setting(listings: str, files: dict[str, str]) -> Any:
    """The first of the files is the default."""
    doc = f"Of its own grammar: {listings}."
    return settings.choice(next(iter(files)), doc, files, same_fitness=True, grammars=files)


@attrs.frozen(kw_only=True)
class DotProduct(_VectorProblem):
    """The dot product of the vectors x and y, by the sum of absolute errors."""

    vectors: ClassVar[str] = "xy"
    variant: str = _variant_setting(
        "Listing 3.5, 3.3 or 3.4 of Nohejl (2011)",
        {
            "bnf": "dot-product.bnf",
            "logic": "dot-product.logic",
            "logic-integers": "dot-product-integers.logic",
        },
    )


@attrs.frozen(kw_only=True)
class TwoDotProducts(_VectorProblem):
    """x . y + y . z for the vectors x, y and z, by the sum of absolute errors."""

    vectors: ClassVar[str] = "xyz"
    variant: str = _variant_setting(
        "Listing 3.7 of Nohejl (2011), that without its ADF, or Listing 3.6",
        {
            "adfs": "two-dot-products-adfs.bnf",
            "plain": "two-dot-products.bnf",
            "logic": "two-dot-products-adfs.logic",
        },
    )
