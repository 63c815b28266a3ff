"""Learning a Prolog program from examples and background knowledge (Muggleton 1994)."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from derivo import DataError, Grammar, Objective, Phenotypes, settings
from derivo.native import Rng
from derivo_plugins.ilp.prover import Goals, Prover
from derivo_plugins.ilp.reading import (
    Background,
    LabelledGoal,
    indicator,
    predicate_of,
    read_background,
    read_examples,
)
from derivo_plugins.ilp.weak import weak_grammar
from derivo_plugins.logic import Functor, LogicGrammar

DRAFT = "'$draft'"
"""A program that ends in this fact has its errors, but the worst fitness, so it is no result."""


@attrs.frozen(kw_only=True)
class Ilp:
    """Prolog clauses that prove the positive examples and no negative one.

    Fitness counts the wrong examples.
    """

    facts: Path = settings.path(settings.REQUIRED, "Prolog facts, and rules over them.")
    examples: Path = settings.path(settings.REQUIRED, "Facts pos(...) and neg(...).")
    test: Path | None = settings.path(None, "Further examples, which never steer the search.")
    variables: int = settings.integer(
        3,
        "In its own grammar: those of a clause beyond its head's.",
        low=1,
        high=20,
        same_fitness=True,
    )
    recursive: bool = settings.flag(
        False, "In its own grammar: a body may call what is being learnt.", same_fitness=True
    )
    steps: int = settings.integer(
        1_000_000,
        "A program that needs more for one example has the worst fitness.",
        low=1,
        high=10**15,
    )

    @cached_property
    def _background(self) -> Background:
        return read_background(self.facts)

    @cached_property
    def _examples(self) -> list[LabelledGoal]:
        examples = read_examples(self.examples, self.examples.samefile(self.facts))
        background = self._background
        known = {*background.facts, *(rule.head[0] for rule in background.rules)}
        for target in _targets(examples):
            if target in known:
                raise DataError(
                    f"{self.facts} already defines {indicator(target)}, which is to be learnt. "
                    "Take it out of that file."
                )
        for label, positive in (("pos", True), ("neg", False)):
            if all(each.positive != positive for each in examples):
                raise DataError(f"{self.examples} has no {label}(...). Learning needs both kinds.")
        return examples

    def default_grammar(self) -> Grammar:
        text = weak_grammar(self._background, self._examples, self.variables, self.recursive)
        return LogicGrammar.from_text(text, source="the problem's grammar")

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        prover = Prover(self._background, targets := _targets(self._examples), self.steps)

        def judged(goals: Goals, phenotypes: Phenotypes, seed: int) -> dict[str, Any]:
            texts = list(phenotypes)
            programs = [text.removesuffix(f"{DRAFT}.") for text in texts]
            wrong, sound = prover.judge(programs, goals)
            sound &= [program == text for program, text in zip(programs, texts, strict=True)]
            return {"fitness": np.where(sound, wrong.sum(axis=1), np.inf), "errors": wrong}

        tests = [] if self.test is None else read_examples(self.test)
        for other in _targets(tests).keys() - targets.keys():
            raise DataError(f"{self.test} is about {indicator(other)}, but {self.examples} is not.")
        goals = prover.goals(self._examples)
        return Objective(
            partial(judged, goals),
            evaluate_cases=partial(judged, goals),
            cases=len(self._examples),
            pass_fail=True,
            goal=0,
            deterministic=True,
            test=partial(judged, prover.goals(tests)) if tests else None,
        )


def _targets(examples: list[LabelledGoal]) -> dict[Functor, None]:
    return dict.fromkeys(predicate_of(each.goal) for each in examples)
