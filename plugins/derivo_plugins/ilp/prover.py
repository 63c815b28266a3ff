"""Lays facts, examples and programs out for this plugin's kernel, and calls it."""

import math
import re
from array import array
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from derivo import DataError, FitnessError, GrammarError, native
from derivo.errors import suggest
from derivo.grammar import place
from derivo_plugins.ilp._kernels import ffi, lib
from derivo_plugins.ilp.reading import Background, LabelledGoal, indicator, predicate_of
from derivo_plugins.logic import (
    COMPARISONS,
    NOT,
    Functor,
    Term,
    Variable,
    arguments_of,
    read_prolog,
)

MAX_VARIABLES = 10_000
_REMEMBERED = 1 << 16
_QUOTED = r"'(?:\\.|[^'\\])*+'"
_CLAUSE = re.compile(rf"(?:[^.']++|{_QUOTED}|\.(?=\d))++\.?|[.']")
_BRACKETED = r"[^\s\S]"
for _ in range(8):  # a regular expression can follow brackets only to a set depth
    _BRACKETED = rf"\((?:[^()']++|{_QUOTED}|{_BRACKETED})*+\)"
_SEPARATOR = re.compile(rf"((?:[^,:(']++|{_QUOTED}|{_BRACKETED}|:(?!-)|[('])*+)(,|:-|\Z)")
_int32s = native.pointer_to(np.int32, "int32_t")
_uint8s = native.pointer_to(np.uint8, "uint8_t")
_END = bytes(4)


class Goals(NamedTuple):
    words: bytes
    positive: NDArray[np.bool_]


class Prover:
    """Numbers the predicates, constants and variables, as kernels.h describes."""

    def __init__(self, background: Background, targets: Collection[Functor], steps: int) -> None:
        defined = [predicate_of(rule.head) for rule in background.rules]
        every = dict.fromkeys([*background.facts, *defined, *targets])
        self._predicates = {predicate: number for number, predicate in enumerate(every)}
        self._targets, self._steps = {self._predicates[each] for each in targets}, steps
        self._constants: dict[Term, int] = {}
        self._numbers = array("d")
        self._variables: dict[str, int] = {}
        self._tables = [self._table(each, background.facts.get(each, [])) for each in every]
        self._relations = ffi.new(
            "dv_relation[]", [(len(table[0]), *map(_int32s, table)) for table in self._tables]
        )
        rules = []
        for head, body, line, names in background.rules:
            try:
                rules.append(_clause(self._literal(each, names) for each in (head, *body)))
            except ValueError as error:
                raise DataError(f"{place(background.source, line)}: {error}") from None
        self._rules = b"".join(rules) + _END
        # Programs share most of their clauses, and clauses most of their literals.
        self._read_clause = lru_cache(_REMEMBERED)(self._clause_from)
        self._read_literal = lru_cache(_REMEMBERED)(self._literal_from)

    def _table(self, predicate: Functor, facts: Sequence[list[Term]]) -> list[NDArray[np.int32]]:
        values = [self._constant(argument) for fact in facts for argument in fact]
        rows = np.array(values, np.int32).reshape(len(facts), predicate.arity)
        order = rows.T.argsort(kind="stable")
        parts = (rows, np.take_along_axis(rows.T, order, 1), order)
        return [np.ascontiguousarray(each, np.int32) for each in parts]

    def _constant(self, term: Term) -> int:
        if (number := self._constants.get(term)) is None:
            if any(isinstance(part, Variable) for part in term):
                raise ValueError("a variable may not stand within a list or a compound term.")
            number = self._constants[term] = len(self._numbers)
            first = predicate_of(term)
            self._numbers.append(float(first.name) if first.numeral else math.nan)
        return number

    def _argument(self, term: Term, names: Sequence[object]) -> int:
        if not isinstance(term[0], Variable):
            return self._constant(term)
        if not isinstance(name := names[term[0].number], str):
            return int(lib.DV_ANYTHING)
        if name not in self._variables and len(self._variables) == MAX_VARIABLES:
            raise ValueError(f"variables have more than the limit of {MAX_VARIABLES:,} names.")
        return int(lib.DV_FIRST_VARIABLE) - self._variables.setdefault(name, len(self._variables))

    def _literal(self, term: Term, names: Sequence[object]) -> bytes:
        negated = term[0] == NOT
        term = term[negated:]
        predicate, number = predicate_of(term), 0
        if predicate in self._predicates:
            kind, number = lib.DV_CALL, self._predicates[predicate]
        elif predicate in (Functor("=", 2), Functor("\\=", 2)):
            kind, negated = lib.DV_UNIFY, negated != (predicate.name != "=")
        elif predicate == Functor("true"):
            kind, term = lib.DV_UNIFY, (Functor("=", 2), predicate, predicate)
        elif predicate.name in COMPARISONS and predicate.arity == 2:
            kind = lib.DV_COMPARE
            number = sum(COMPARISONS[predicate.name](order, 1) << order for order in range(3))
        else:
            name, known = indicator(predicate), map(indicator, self._predicates)
            raise ValueError(f"no fact or rule defines {name}. {suggest(name, list(known))}")
        arguments = [self._argument(each, names) for each in arguments_of(term)]
        words = [kind | negated * lib.DV_NEGATED, number, len(arguments), *arguments]
        return array("i", words).tobytes()

    def _literal_from(self, text: str) -> bytes:
        [definition] = read_prolog(f"{text} .", repr(text.strip()))
        return self._literal(definition.head, definition.names)

    def _clause_from(self, text: str) -> bytes:
        pieces = _SEPARATOR.findall(text[:-1])[:-1]  # the last match is empty
        marks = [mark for _, mark in pieces[:-1]]
        if not pieces or text[-1] != "." or marks != [":-", *"," * len(marks)][: len(marks)]:
            raise ValueError(f"{text.strip()!r} is not of the form head :- literal, literal.")
        literals = [self._read_literal(piece) for piece, _ in pieces]
        kind, number, *_ = array("i", literals[0])
        if kind != lib.DV_CALL or number not in self._targets:
            raise ValueError(f"no example is about the head {pieces[0][0].strip()}.")
        return _clause(literals)

    def goals(self, examples: Sequence[LabelledGoal]) -> Goals:
        words = b"".join(self._literal(each.goal, ()) + _END for each in examples)
        return Goals(words, np.array([each.positive for each in examples]))

    def judge(
        self, programs: Sequence[str], goals: Goals
    ) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        """The examples that each gets wrong, and whether Prolog would answer them all."""
        words: list[bytes] = []
        for text in programs:
            try:
                words += [*map(self._read_clause, _CLAUSE.findall(text.strip())), _END]
            except (ValueError, GrammarError) as error:
                raise FitnessError(f"The program cannot be run: {error}", text) from None
        wrong = np.empty((len(programs), len(goals.positive)), np.uint8)
        sound = np.empty(len(programs), bool)
        rules, code, asked = (
            _int32s(np.frombuffer(each, np.int32))
            for each in (self._rules, b"".join(words), goals.words)
        )
        numbers = native.doubles(np.array(self._numbers))
        fields = (self._relations, rules, numbers, len(self._variables), self._steps)
        answers = _uint8s(wrong), native.booleans(sound)
        examples = asked, native.booleans(goals.positive), len(goals.positive)
        knowledge = ffi.new("dv_knowledge *", fields)
        native.check(lib.dv_prove_examples(*answers, knowledge, code, len(programs), *examples))
        return wrong, sound


def _clause(literals: Iterable[bytes]) -> bytes:
    words = b"".join(literals)
    return array("i", [len(words) // 4 + 2]).tobytes() + words + _END
