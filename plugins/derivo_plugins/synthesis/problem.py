"""The problem of finding a program that fits some examples."""

import ast
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from derivo import FitnessError, Grammar, Objective, Phenotypes, SettingError, settings
from derivo.native import Rng
from derivo_plugins.synthesis.constants import DRAWN_TYPES, constants_by_type, tables_among
from derivo_plugins.synthesis.examples import Examples, as_type, read_examples, type_of
from derivo_plugins.synthesis.grammars import SOURCE, typed_grammar
from derivo_plugins.synthesis.machine import MAX_STEPS, PythonMachine
from derivo_plugins.synthesis.printing import function_text, parsed
from derivo_plugins.synthesis.spellings import WORDS
from derivo_plugins.synthesis.tasks import SCRABBLE, TASKS

MAX_CONSTANTS, MAX_TABLES = 1000, 16
OWN_GRAMMAR_STEPS, OTHER_GRAMMAR_STEPS, STEPS_PER_ITEM, TEST_ALLOWANCE = 10_000, 200_000, 100, 20
_SAMPLES = 100


def _cases(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return value
    return settings.path(None, "").metadata["convert"](value)


def _constants(values: Any) -> tuple[Any, ...]:
    if not isinstance(values, list | tuple) or len(values) > MAX_CONSTANTS:
        raise ValueError(f"a list of at most {MAX_CONSTANTS:,} values.")
    try:
        constants = tuple(as_type(value, type_of(value)) for value in values)
    except ValueError as error:
        raise ValueError(f"values that a program can hold: {error}.") from None
    if len(tables_among(constants)) > MAX_TABLES:
        raise ValueError(f"a list with at most {MAX_TABLES} long lists.")
    return constants


def _drawn(value: Any) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or not all(name in DRAWN_TYPES for name in names):
        raise ValueError(f"a list of some of {', '.join(DRAWN_TYPES)}.")
    return tuple(dict.fromkeys(names))


@attrs.frozen(kw_only=True, slots=False)
class Synthesis:
    """A Python program from examples of its inputs and outputs. Fitness counts the wrong ones."""

    examples: Any = settings.field(
        None, "A file of JSON Lines, or a list of (inputs, outputs).", _cases, path=True
    )
    test: Any = settings.field(
        None, "Likewise, cases that never steer the search.", _cases, path=True
    )
    task: str | None = settings.choice(
        None, "Of the benchmark suite. It gives the constants, and cases unless you do.", TASKS
    )
    task_seed: int = settings.integer(0, "For the task's cases.")
    constants: tuple[Any, ...] = settings.field((), "For the grammar.", _constants)
    random_constants: tuple[str, ...] | None = settings.field(
        None,
        "The types of which the grammar also offers usual values, and those of the examples. "
        f"Default: the task's, or else {', '.join(DRAWN_TYPES)}.",
        _drawn,
    )
    steps: int | None = settings.integer(
        None,
        f"For one case. Default: {OWN_GRAMMAR_STEPS:,}, or {OTHER_GRAMMAR_STEPS:,} under your own "
        f"grammar, and at least {STEPS_PER_ITEM} for each item or character of an example.",
        low=1,
        high=MAX_STEPS,
    )
    tolerance: float | None = settings.number(
        None,
        "How far off a float may be. Default: 1e-5, or less if the outputs are all below 1.",
        low=0,
    )

    def __attrs_post_init__(self) -> None:
        if self.examples is None and self.task is None:
            raise SettingError("give examples, or a task of the benchmark suite.", key="examples")

    @cached_property
    def cases(self) -> tuple[Examples, Examples | None]:
        """For training, and for the test."""
        train, test = self.examples, self.test
        if train is None and self.task:
            train, drawn = TASKS[self.task].cases(self.task_seed)
            test = drawn if test is None else test
        examples = read_examples(train)
        return examples, None if test is None else read_examples(test, like=examples)

    @cached_property
    def _offered(self) -> tuple[Any, ...]:
        return (*(TASKS[self.task].constants if self.task else ()), *self.constants)

    @cached_property
    def _grammar(self) -> Grammar:
        usual = TASKS[self.task].drawn.split() if self.task else DRAWN_TYPES
        drawn = usual if self.random_constants is None else self.random_constants
        return typed_grammar(self.cases[0], constants_by_type(self.cases[0], self._offered, drawn))

    @cached_property
    def _tables(self) -> Mapping[str, Any]:
        """PonyGE2's grammar for scrabble-score takes its table for granted."""
        return {**tables_among(self._offered), "scrabblescore": SCRABBLE}

    def default_grammar(self) -> Grammar:
        return self._grammar

    def function(self, phenotype: str) -> str:
        """The text of a Python module that defines the program as `f`."""
        examples = self.cases[0]
        return function_text(phenotype, len(examples.inputs), len(examples.outputs), self._tables)

    def tolerances(self) -> list[float]:
        usual = self.cases[0].tolerances()
        return usual if self.tolerance is None else [self.tolerance] * len(usual)

    def machines(self, own_grammar: bool = True) -> tuple[PythonMachine, PythonMachine | None]:
        """For the examples, and for the test cases, which may take many more steps."""
        examples, test = self.cases
        least = OWN_GRAMMAR_STEPS if own_grammar else OTHER_GRAMMAR_STEPS
        largest = max(_size(row.inputs + row.outputs) for row in examples.rows)
        steps = self.steps or max(least, STEPS_PER_ITEM * largest)

        def machine(cases: Examples, steps: int) -> PythonMachine:
            return PythonMachine(cases, min(steps, MAX_STEPS), self._tables, self.tolerances())

        return machine(examples, steps), machine(test, steps * TEST_ALLOWANCE) if test else None

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        is_own = grammar.source == SOURCE
        machine, tester = self.machines(is_own)
        if not is_own:
            self._check_sample(grammar, machine)
        return self.objective(machine, tester)

    def objective(self, machine: PythonMachine, tester: PythonMachine | None = None) -> Objective:
        def with_errors(phenotypes: Phenotypes, seed: int) -> dict[str, Any]:
            wrong, errors = machine.score(phenotypes, phenotypes.request.cases, by_case=True)
            return {"fitness": wrong, "errors": errors}

        def details(phenotype: str) -> dict[str, str]:
            try:
                return {"program": self.function(phenotype)}
            except (SyntaxError, RecursionError, MemoryError):  # too deep for Python as well
                return {}

        return Objective(
            lambda phenotypes, seed: machine.score(phenotypes)[0],
            evaluate_cases=with_errors,
            cases=len(machine.examples),
            samples=True,
            test=(lambda phenotypes, seed: tester.score(phenotypes)[0]) if tester else None,
            details=details,
            goal=0,
            deterministic=True,
            threaded=True,
        )

    def _check_sample(self, grammar: Grammar, machine: PythonMachine) -> None:
        """Python would raise for a misspelt input too, but only case by case, unseen."""
        sample = [text for text in grammar.sample(_SAMPLES, seed=0) if len(text) < 2000]
        machine.score(Phenotypes(sample), np.arange(0))
        known, read = {*WORDS, *machine.names}, Counter[str]()
        for text in sample:
            with suppress(SyntaxError, RecursionError, MemoryError):
                names = [node for node in ast.walk(parsed(text)) if isinstance(node, ast.Name)]
                known.update(name.id for name in names if isinstance(name.ctx, ast.Store))
                read.update({name.id for name in names})
        for name, times in read.most_common():
            if name not in known and times >= _SAMPLES / 10:
                inputs = ", ".join(machine.names[: len(machine.examples.inputs)])
                raise FitnessError(
                    f"The grammar's programs read '{name}', but never assign it. "
                    f"The inputs are {inputs}.",
                    next(text for text in sample if name in text),
                )


def _size(value: Any) -> int:
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    return max(1, len(value)) if isinstance(value, str) else 1
