"""Even parity and the multiplexer (Koza 1992)."""

from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from derivo import Grammar, Objective, Phenotypes, SettingError, settings
from derivo.native import Indices, Rng
from derivo_plugins import expressions
from derivo_plugins.boolean.grammars import parity_grammar
from derivo_plugins.expressions import (
    BooleanCases,
    Language,
    Scorer,
    Vocabulary,
    answer,
    column,
    per_sample,
    syntax_setting,
)

MAX_BITS = 24
Column = NDArray[np.bool_]

PARITY_GRAMMAR = """# derivo BNF
<expr>  ::= (<expr> and <expr>) | (<expr> or <expr>) | not (<expr> and <expr>)
          | not (<expr> or <expr>) | <input> <weight=4>
<input> ::= {inputs}
"""
MULTIPLEXER_GRAMMAR = """# derivo BNF
<expr>  ::= (<expr> and <expr>) | (<expr> or <expr>) | (not <expr>)
          | (<expr> if <expr> else <expr>) | <input> <weight=4>
<input> ::= {inputs}
"""


class TruthTable:
    """Every case of a function. Inputs also go by number, as input0, x0, x[0] and x[:, 0]."""

    def __init__(
        self,
        spellings: Sequence[Sequence[str]],
        function: Callable[[list[Column]], Column],
        grammar: str,
    ) -> None:
        bits = len(spellings)
        inputs = [
            np.tile(np.repeat([False, True], 1 << bit), 1 << bits - bit - 1) for bit in range(bits)
        ]
        self._bits, self._function = bits, function
        self._count, self._cases = 1 << bits, BooleanCases(inputs, function(inputs))
        names = {
            name: column(bit)
            for bit, own in enumerate(spellings)
            for name in (*own, f"input{bit}", f"x{bit}")
        }
        self._vocabulary = Vocabulary(
            {**expressions.BOOLEAN_NAMES, **names, "x": expressions.columns(bits)},
            expressions.BOOLEAN_OPERATORS,
        )
        text = grammar.format(inputs=" | ".join(own[0] for own in spellings))
        self.grammar = Grammar.from_text(text, source="the problem's grammar")

    def objective(self, grammar: Grammar, syntax: str | None) -> Objective:
        language = Language.for_grammar(grammar, self._vocabulary, syntax)

        @per_sample
        def sampled(cases: Indices) -> BooleanCases:
            inputs = [(cases >> bit & 1).astype(bool) for bit in range(self._bits)]
            return BooleanCases(inputs, self._function(inputs))

        def cases_for(phenotypes: Phenotypes) -> BooleanCases:
            wanted = phenotypes.request.cases
            return self._cases if wanted is None else sampled(wanted)

        def wrong(phenotypes: Phenotypes, seed: int, by_case: bool = False) -> Any:
            programs, cases = language.compile(phenotypes), cases_for(phenotypes)
            if phenotypes.request.columns == ("errors",):
                failures = cases.failures(programs)
                counts = np.einsum("ij->i", np.bitwise_count(failures.view(np.uint64)), dtype=float)
                return {"fitness": counts, "failures": failures}
            errors = cases.errors(programs) if by_case else None
            return answer(
                phenotypes, cases.losses(programs), errors, lambda: cases.outputs(programs)
            )

        return Objective(
            Scorer(wrong, language, machine := self._cases.machine(language)),
            evaluate_cases=partial(wrong, by_case=True),
            cases=self._count,
            samples=True,
            pass_fail=True,
            columns={"outputs": None},
            goal=0,
            deterministic=True,
            threaded=True,
            seconds=1e-6 + 3e-9 * self._count if machine else None,
        )


@attrs.frozen
class _BooleanProblem:
    bits: int
    syntax: str | None = syntax_setting()

    def _table(self) -> TruthTable:
        raise NotImplementedError

    def default_grammar(self) -> Grammar:
        return self._table().grammar

    def grammar_parameters(self) -> dict[str, int]:
        return {"dataset_n_vars": self.bits, "dataset_n_is": 2, "dataset_n_os": 2}

    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        return self._table().objective(grammar, self.syntax)


@attrs.frozen(kw_only=True)
class Parity(_BooleanProblem):
    """True when an even number of the inputs d0, d1, ... are."""

    bits: int = settings.integer(4, "Inputs.", low=1, high=MAX_BITS)
    variant: str = settings.choice(
        "weighted",
        "Of its own grammar: half of all nodes are inputs; or as in Nohejl (2011), Listing 3.8; "
        "or with defined functions of 2, 3, ... arguments, as in Listing 3.9.",
        ("weighted", "flat", "adfs"),
        same_fitness=True,
    )

    def default_grammar(self) -> Grammar:
        if self.variant == "weighted":
            return self._table().grammar
        return parity_grammar(self.bits, self.variant == "adfs")

    def _table(self) -> TruthTable:
        return _parity(self.bits)


@attrs.frozen(kw_only=True)
class Multiplexer(_BooleanProblem):
    """The data input d0, d1, ... that the address a0 + 2 a1 + ... picks."""

    bits: int = settings.integer(6, "Inputs: 3, 6, 11 or 20.")

    def __attrs_post_init__(self) -> None:
        if self.bits not in _ADDRESS_BITS:
            raise SettingError(f"bits is {self.bits}, but must be 3, 6, 11 or 20.")

    def _table(self) -> TruthTable:
        return _multiplexer(_ADDRESS_BITS[self.bits])


_ADDRESS_BITS = {address + 2**address: address for address in range(1, 5)}


@cache
def _parity(bits: int) -> TruthTable:
    spellings = [(f"d{bit}", f"b{bit}") for bit in range(bits)]
    return TruthTable(spellings, lambda inputs: ~reduce(np.logical_xor, inputs), PARITY_GRAMMAR)


@cache
def _multiplexer(address_bits: int) -> TruthTable:
    def picked(inputs: list[Column]) -> Column:
        address = sum(inputs[bit].astype(np.uint8) << bit for bit in range(address_bits))
        return np.choose(address, inputs[address_bits:])

    spellings = [(f"a{bit}", f"s{bit}") for bit in range(address_bits)]
    spellings += [(f"d{bit}", f"i{bit}") for bit in range(2**address_bits)]
    return TruthTable(spellings, picked, MULTIPLEXER_GRAMMAR)
