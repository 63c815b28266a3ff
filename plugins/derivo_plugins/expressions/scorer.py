"""Makes objectives of cases: scoring without Python, samples of the cases, and further columns."""

from collections.abc import Callable
from typing import Any, TypeVar

import attrs
import numpy as np

from derivo import Context, Phenotypes, native
from derivo.native import Floats, Indices, Kernel
from derivo.protocols import Evaluate
from derivo_plugins.expressions._kernels import ffi, lib
from derivo_plugins.expressions.language import Language

T = TypeVar("T")


@attrs.frozen
class Scorer:
    """An objective's `evaluate`, with the `dv_machine` that gives the same fitness for programs."""

    evaluate: Evaluate
    language: Language
    machine: Kernel | None

    def __call__(self, phenotypes: Phenotypes, seed: int) -> Any:
        return self.evaluate(phenotypes, seed)

    def kernel(self, context: Context) -> Kernel | None:
        grammar, translator = context.grammar, self.language.translator
        if self.machine is None or grammar.genome is not None:
            return None
        scorer, machine = ffi.new("dv_scorer *"), self.machine.struct
        if translator is not None and translator.grammar is grammar:
            scorer.translator = translator.pointer
        scorer.language, scorer.grammar = self.language.pointer, grammar.tables.pointer
        scorer.write = ffi.cast("void *", native.WRITE)
        scorer.machine, scorer.settings = machine.address, machine.settings
        return Kernel(ffi.addressof(lib, "dv_score"), scorer, self, grammar)


def answer(phenotypes: Phenotypes, fitness: Floats, errors: Any, outputs: Callable[[], Any]) -> Any:
    """What `evaluate` returns, or with `errors` what `evaluate_cases` does."""
    columns = phenotypes.request.columns
    if not columns:
        return fitness if errors is None else np.column_stack((fitness, errors))
    return {"fitness": fitness, "errors": errors, "outputs": "outputs" in columns and outputs()}


def per_sample(make: Callable[[Indices], T]) -> Callable[[Indices], T]:
    """Remembers what it made for the latest sample of cases, which lasts a generation."""
    latest: list[tuple[Indices, T]] = []

    def made(cases: Indices) -> T:
        for known, thing in latest[:]:
            if known is cases:
                return thing
        latest[:] = [(cases, thing := make(cases))]
        return thing

    return made
