"""Lays a logic grammar out for this plugin's kernels, and calls them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from derivo import Derivations, Grammar, GrammarError, Limits, Rows, native
from derivo.data import NO_LIMITS
from derivo.errors import suggest
from derivo.grammar import Tables, place
from derivo.native import Indices, Pointer, Rng
from derivo_plugins.logic import terms
from derivo_plugins.logic._kernels import ffi, lib
from derivo_plugins.logic.clauses import Item, Program, count_variables
from derivo_plugins.logic.goals import Goal, imported, prove
from derivo_plugins.logic.macros import COMPARISONS
from derivo_plugins.logic.terms import Functor, Term
from derivo_plugins.programs import described

LOGIC = "logic derivation"
ADVICE = (
    "A logic grammar needs the method 'logenpro', with its own initialiser and operators; "
    "or, to learn clauses, 'grendel'."
)
BUILT_IN = {
    Functor("random", 3): lib.DV_ITEM_RANDOM,
    Functor("random_between", 3): lib.DV_ITEM_RANDOM_BETWEEN,
    Functor("member", 2): lib.DV_ITEM_MEMBER,
}
MAX_TREE: int = lib.DV_MAX_TREE
WORD = 4
_END = Item("terminal", ())


class LogicKernels:
    """A `dv_logic`: it checks, grows, writes and varies the trees of one grammar."""

    def __init__(self, program: Program, skeleton: Tables, clause_of: Sequence[int]) -> None:
        self._program, self._skeleton = program, skeleton
        self._words = bytearray()
        self._items = [Item("nonterminal", program.start), _END]
        clauses = []
        for clause in program.clauses:
            variables = count_variables(clause.head, *(item.term for item in clause.body))
            clauses.append((self._store(clause.head, clause.line), len(self._items), variables))
            self._items += [*clause.body, _END]
        items = list(map(self._lay_out, self._items))
        for at in reversed(range(len(items))):
            terminal = items[at][0] == lib.DV_ITEM_TERMINAL
            items[at] += (items[at + 1][-1] + 1 if terminal else 0,)
        separator = self._store((Functor(program.separator),), 0)
        self._asks_python = any(item[0] == lib.DV_ITEM_GOAL for item in items)
        self._memory = (
            ffi.new("uint32_t[]", list(clause_of)),
            ffi.new("dv_clause[]", clauses),
            ffi.new("dv_item[]", items),
            ffi.from_buffer("uint32_t[]", self._words),
        )
        counts = (len(clauses), count_variables(program.start))
        self._pointer = ffi.new("dv_logic *", (skeleton.pointer, *self._memory, *counts, separator))
        self._pointer.antecedents = program.antecedents

    def _store(self, term: Term, line: int) -> int:
        start = len(self._words) // WORD
        try:
            self._words += terms.to_bytes(term)
        except ValueError as error:
            raise self._error(line, f"{error}.") from None
        return start

    def _lay_out(self, item: Item) -> tuple[int, ...]:
        if item is _END:
            return lib.DV_ITEM_END, 0, 0
        term = self._store(item.term, item.line)
        if item.kind == "terminal":
            return lib.DV_ITEM_TERMINAL, term, item.glued
        if item.kind == "nonterminal":  # one that the start cannot reach has no rule
            rule = self._skeleton.rule_numbers.get(terms.to_text(item.term), 0)
            return lib.DV_ITEM_NONTERMINAL, term, rule
        functor = item.term[0]
        assert isinstance(functor, Functor)
        if functor.name in self._program.goals:
            return lib.DV_ITEM_GOAL, term, 0
        if functor.name in COMPARISONS and functor.arity == 2:
            orders = (COMPARISONS[functor.name](order, 1) << order for order in range(3))
            return lib.DV_ITEM_COMPARISON, term, sum(orders)
        if functor not in BUILT_IN:
            known = [*self._program.goals, *(f"{each.name}/{each.arity}" for each in BUILT_IN)]
            raise self._error(
                item.line,
                f"there is no goal {functor.name}/{functor.arity}. Give its facts in the grammar, "
                "or its function in `goals`. " + suggest(functor.name, known),
            )
        return BUILT_IN[functor], term, 0

    def _error(self, line: int, reason: str) -> GrammarError:
        return GrammarError(f"{place(self._program.source, line)}: {reason}")

    def _call(
        self, kernel: Callable[..., int], out: Rows, limits: Limits, seed: int, *arguments: Any
    ) -> None:
        raised: list[BaseException] = []
        ask = self._asker(seed, raised) if self._asks_python and seed else native.NULL
        session = ffi.new("dv_session *", (ask, 0, limits.struct, seed))
        status = kernel(out.pointer, self._pointer, session, *arguments)
        if status != native.REFUSED:
            return native.check(status)
        item = self._items[session.blamed]
        if not raised:
            raise self._error(
                item.line,
                "a terminal holds a variable that nothing gives a value."
                if item.kind == "terminal"
                else f"the ends of {terms.to_text(item.term)} must be numbers by the time that it "
                "runs, of at most 17 digits.",
            )
        if not isinstance(raised[0], Exception):
            raise raised[0]
        raise self._error(
            item.line,
            f"the goal {terms.to_text(item.term)} failed with {described(raised[0])}.",
        ) from raised[0]

    @cached_property
    def _goals(self) -> dict[str, Goal]:
        return imported(self._program.goals)

    def _asker(self, seed: int, raised: list[BaseException]) -> Pointer:
        """The function by which C runs Python's goals. It keeps their exceptions in `raised`."""
        rng, goals = np.random.default_rng(seed), self._goals

        def ask(words: Pointer, length: int, room: int, by_chance: Pointer) -> Any:
            question = terms.from_bytes(ffi.buffer(words, length * WORD)[:])
            assert isinstance(question[0], Functor)
            before = rng.bit_generator.state
            result = prove(goals[question[0].name], question, rng)
            by_chance[0] = rng.bit_generator.state != before
            if result is None:
                return lib.DV_GOAL_FALSE
            if len(answer := terms.to_bytes(result)) > room * WORD:
                return lib.DV_GOAL_TOO_LARGE
            ffi.memmove(words, answer, len(answer))
            return lib.DV_GOAL_TRUE

        def keep(kind: type, error: BaseException, trace: Any) -> None:
            raised.append(error.with_traceback(trace))

        return ffi.callback("dv_asker", ask, lib.DV_GOAL_RAISED, keep)

    def measure(self, out: Derivations, rows: Rows, limits: Limits, strict: bool = True) -> None:
        if rows.width != WORD:
            rows = Rows(rows.values, rows.offsets, WORD)
        if rows:
            self._call(lib.dv_logic_measure, out, limits, 0, rows.pointer, strict)

    def sample(self, out: Derivations, count: int, limits: Limits, rng: Rng) -> None:
        """Once a tree is not found, the rest are invalid."""
        self._call(lib.dv_logic_grow, out, limits, _seed(rng), count, limits.struct.height, False)
        self.measure(out, Rows([], np.zeros(count - len(out) + 1, int)), limits)

    def write(self, out: Rows, derivations: Derivations, indices: Indices) -> None:
        chosen = native.int64s(indices)
        self._call(lib.dv_logic_write, out, NO_LIMITS, 0, derivations.pointer, chosen, len(chosen))

    def grow(
        self, grammar: Grammar, count: int, height: int, full: bool, limits: Limits, rng: Rng
    ) -> Derivations:
        """Fewer than `count` if a tree is not found. Those with too many nodes are invalid."""
        out = Derivations.blank_for(grammar)
        self._call(lib.dv_logic_grow, out, limits, _seed(rng), count, height, full)
        return out

    def cross(
        self, parents: Derivations, probability: float, limits: Limits, rng: Rng
    ) -> Derivations:
        out = parents.blank_like()
        self._call(lib.dv_logic_cross, out, limits, _seed(rng), parents.pointer, probability)
        return out

    def mutate(
        self, parents: Derivations, probability: float, headroom: int, limits: Limits, rng: Rng
    ) -> Derivations:
        out, seed = parents.blank_like(), _seed(rng)
        self._call(lib.dv_logic_mutate, out, limits, seed, parents.pointer, probability, headroom)
        return out


def _seed(rng: Rng) -> int:
    """Never 0, which stands for a call that draws nothing and runs no goal."""
    return native.seed_from(rng) | 1
