"""Scores formulas against a column."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import attrs
import numpy as np

from derivo import DataError, Grammar, Objective, Phenotypes, SettingError
from derivo.native import Floats, Indices
from derivo_plugins import expressions
from derivo_plugins.expressions import (
    Language,
    Primitive,
    Programs,
    RealCases,
    Scorer,
    Vocabulary,
    answer,
    column,
    per_sample,
)
from derivo_plugins.regression.binding import MAX_UNKNOWNS, Tuner
from derivo_plugins.regression.formulas import Formula
from derivo_plugins.regression.naming import identifiers
from derivo_plugins.regression.scores import CLASS_SCORES, class_scores, weighted_sums

_LOSSES = {
    **dict.fromkeys(("mse", "rmse", "sse"), "squared"),
    **dict.fromkeys(("mae", "sae"), "absolute"),
    **dict.fromkeys(("error-rate", *CLASS_SCORES), "wrong-side"),
    "log-loss": "log",
}
METRICS = tuple(_LOSSES)
CLASS_METRICS = ("error-rate", "log-loss", *CLASS_SCORES)

Compile = Callable[[Phenotypes], Programs]


class Fitting:
    """Inputs go by their own names, as x0, x1, ..., and as x[i] or x[:, i]."""

    def __init__(
        self,
        inputs: Mapping[str, Floats],
        target: Floats,
        precision: str = "float64",
        primitives: Sequence[Primitive] = (),
        weights: Floats | None = None,
    ) -> None:
        self.weights = weights
        self.rows, self.names, self.primitives = len(target), list(inputs), primitives
        self.cases = RealCases(list(inputs.values()), target, precision, primitives=primitives)
        functions = {
            each.name: expressions.primitive(index, each.arity)
            for index, each in enumerate(primitives)
        }
        self.spellings = identifiers(inputs, functions)
        names = dict.fromkeys(("x", "X"), column(0)) if len(inputs) == 1 else {}
        names |= {f"{x}{i}": column(i) for i in range(len(inputs)) for x in ("x", "input")}
        names |= {name: column(index) for index, name in enumerate(self.spellings)}
        names["x"] = expressions.columns(len(inputs), names.get("x"))
        self.vocabulary = Vocabulary(
            expressions.REAL_NAMES | names | functions, expressions.REAL_OPERATORS
        )

    @cached_property
    def grammar_parameters(self) -> dict[str, Any]:
        """The inputs; and PonyGE2's counts of them, and of their and the target's values."""
        values = np.concatenate([np.unique(each) for each in self.cases.columns])
        return {
            "columns": self.spellings,
            "dataset_n_vars": self.cases.inputs,
            "dataset_n_is": len(np.unique(values)),
            "dataset_n_os": len(np.unique(self.cases.target)),
        }

    @cached_property
    def _vocabulary_with_unknowns(self) -> Vocabulary:
        names, inputs = self.vocabulary.names, self.cases.inputs
        unknowns = expressions.columns(min(max(inputs, 16), MAX_UNKNOWNS), names.get("c"), inputs)
        return attrs.evolve(self.vocabulary, names={**names, "c": unknowns})

    def _vocabulary_for(self, texts: Iterable[str]) -> Vocabulary:
        has_unknowns = re.search(r"\bc\[", " ".join(texts))
        return self._vocabulary_with_unknowns if has_unknowns else self.vocabulary

    def language(self, grammar: Grammar, syntax: str | None) -> Language:
        """It has the unknowns c[i] only if the grammar does."""
        productions = (each for rule in grammar.rules.values() for each in rule.productions)
        texts = (text for each in productions for text in each.symbols if isinstance(text, str))
        return Language.for_grammar(grammar, self._vocabulary_for(texts), syntax)

    def language_of(self, phenotype: str, syntax: str | None) -> Language:
        vocabulary = self._vocabulary_for([phenotype])
        return Language.for_texts(Phenotypes([phenotype]), vocabulary, syntax)

    def compiler(self, language: Language, tuner: Tuner | None) -> Compile:
        """From phenotypes to the programs that are scored."""
        has_unknowns = language.inputs > self.cases.inputs
        if tuner is None and has_unknowns:
            raise SettingError("The unknowns c[i] of the grammar need the precision float64.")
        if tuner is None or not (tuner.tunes_numbers or tuner.scaling != "none" or has_unknowns):
            return language.compile
        return lambda phenotypes: tuner(language.compile(phenotypes))

    def outputs(self, phenotype: str, syntax: str | None, tuner: Tuner | None = None) -> Floats:
        """One phenotype's value on each row."""
        compile_all = self.compiler(self.language_of(phenotype, syntax), tuner)
        return np.array(self.cases.outputs(compile_all(Phenotypes([phenotype])))[0], np.float64)

    def objective(
        self,
        grammar: Grammar,
        metric: str,
        syntax: str | None,
        goal: float | None = None,
        tuner: Tuner | None = None,
        test: "Fitting | None" = None,
    ) -> Objective:
        """On the `test` rows, a formula keeps the numbers that were fitted on these."""
        language, loss = self.language(grammar, syntax), self.loss_for(metric, test)
        compile_all = self.compiler(language, tuner)
        as_written = compile_all == language.compile
        sampled = per_sample(self.with_rows)

        def evaluate(phenotypes: Phenotypes, seed: int, by_case: bool = False) -> Any:
            programs, wanted = compile_all(phenotypes), phenotypes.request.cases
            part = self if wanted is None else sampled(wanted)
            cases, fitness = part.cases, part.scores(programs, metric, loss)
            errors = cases.errors(programs, loss) if by_case else None
            return answer(phenotypes, fitness, errors, lambda: cases.outputs(programs))

        def tested(phenotypes: Phenotypes, seed: int) -> Floats:
            return (test or self).scores(compile_all(phenotypes), metric, loss)

        averaging, is_score = _averaging(metric, self.rows), metric in CLASS_SCORES
        compiled = as_written and not is_score and self.weights is None
        machine = self.cases.machine(language, loss, *averaging) if compiled else None
        return Objective(
            Scorer(evaluate, language, machine),
            evaluate_cases=partial(evaluate, by_case=True),
            cases=self.rows,
            samples=as_written and not self.primitives,
            columns={"outputs": None},
            maximise=is_score,
            pass_fail=is_score,
            test=tested if test else None,
            goal=goal,
            deterministic=True,
            threaded=True,
            seconds=2e-7 * self.rows if machine else None,
            details=None if as_written else partial(self._details, compile_all),
        )

    def loss_for(self, metric: str, test: "Fitting | None" = None) -> str:
        """Under a metric of classes, the target must number them from 0."""
        tops = (each.cases.target.max() for each in (self, test or self))
        if metric not in CLASS_METRICS or max(tops) <= 1:
            return _LOSSES[metric]
        if metric == "log-loss":
            raise DataError("log-loss needs a target of two classes. `derivo fit` takes more.")
        return "wrong-class"

    def scores(self, programs: Programs, metric: str, loss: str) -> Floats:
        cases, weights = self.cases, self.weights
        if metric in CLASS_SCORES:
            two = loss == "wrong-side"
            return class_scores(cases.outputs(programs), cases.target, weights, metric, two)
        if weights is None:
            return cases.losses(programs, loss, *_averaging(metric, self.rows))
        errors, (divisor, root) = cases.errors(programs, loss), _averaging(metric, weights.sum())
        with np.errstate(all="ignore"):
            means = weighted_sums(errors**2 if loss == "squared" else errors, weights) / divisor
        return np.sqrt(means) if root else means

    def with_rows(self, rows: Indices | slice, primitives: Sequence[Primitive] = ()) -> "Fitting":
        inputs = dict(zip(self.names, self.cases.columns[:, rows], strict=True))
        target, weights = self.cases.target[rows], self.weights
        weights = None if weights is None else weights[rows]
        return Fitting(inputs, target, target.dtype.name, primitives, weights)

    def _details(self, compile_all: Compile, phenotype: str) -> dict[str, str]:
        formula = Formula.of(compile_all(Phenotypes([phenotype])), 0, self.primitives)
        return {"formula": formula.text(self.spellings)}


def _averaging(metric: str, rows: float) -> tuple[float, bool]:
    """What the total loss is divided by, and whether the root is taken."""
    return 1 if metric in ("sse", "sae") else rows, metric == "rmse"
