"""Sentential forms of an antecedent description grammar, and the steps between them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, compress
from typing import TypeAlias

import numpy as np

from derivo import Grammar, LimitError, Rows, SettingError
from derivo_plugins.ilp.problem import DRAFT
from derivo_plugins.logic import (
    ANOTHER_CLAUSE,
    CLAUSE,
    FULL_STOP,
    NO_MORE_CLAUSES,
    PROGRAM,
    Clause,
    Functor,
    Item,
    LogicGrammar,
    Variable,
)

MAX_FORMS = 200_000
MAX_SILENT_STEPS = 200
_DRAFT = (Item("terminal", (Functor(DRAFT),)), FULL_STOP)

Form: TypeAlias = tuple[int, ...]
"""The productions of a clause in leftmost order, with a gap for each open nonterminal."""


def with_gaps(grammar: LogicGrammar) -> LogicGrammar:
    """The grammar with a last production for each nonterminal, by which it stays open."""
    program = grammar.program
    if not program.antecedents:
        raise SettingError(
            f"grendel needs a grammar of clauses, but {grammar.source} is not one. Use the problem "
            "'ilp', and start a grammar of your own with :- learn(Head, Nonterminal)."
        )
    for item in (item for clause in program.clauses for item in clause.body):
        if item.kind == "goal":
            raise SettingError(
                f"{grammar.source}, line {item.line}: grendel runs no goals in braces. Put them "
                "after `where`, at the end of the rule."
            )
    gaps = [
        Clause((name, *map(Variable, range(name.arity))), _DRAFT if (name,) == PROGRAM else ())
        for name in _names(program.clauses)
    ]
    return LogicGrammar(program._replace(clauses=[*program.clauses, *gaps]))


def _names(clauses: Iterable[Clause]) -> list[Functor]:
    heads = dict.fromkeys(clause.head[0] for clause in clauses)
    return [each for each in heads if isinstance(each, Functor)]


class Forms:
    """Works on a grammar `with_gaps`, whose solver tells which forms unify."""

    def __init__(self, grammar: LogicGrammar) -> None:
        self._grammar, clauses = grammar, grammar.program.clauses
        names = _names(clauses)
        self._first_gap = len(clauses) - len(names)
        gaps: dict[object, int] = {name: self._first_gap + at for at, name in enumerate(names)}
        self.start: Form = (gaps[CLAUSE[0]],)
        self._draft = gaps[PROGRAM[0]]
        self._gap_of = [gaps[clause.head[0]] for clause in clauses]
        self._below: list[Form] = []
        self._agendas: list[list[int | None]] = []
        """Of each production: the place of each gap to follow, and None for each literal."""
        self._productions = defaultdict[int, list[int]](list)
        for number, clause in enumerate(clauses):
            calls = [item.term for item in clause.body if item.kind == "nonterminal"]
            self._below.append(tuple(gaps[call[0]] for call in calls))
            self._agendas.append(list(_agenda(clause)))
            if number < self._first_gap:
                self._productions[self._gap_of[number]].append(number)
        self._literals = [agenda.count(None) for agenda in self._agendas]
        self._deferred = [clause.deferred for clause in clauses]
        self.has_deferred = any(self._deferred)

    @staticmethod
    def suit(grammar: Grammar) -> bool:
        clauses = grammar.program.clauses if isinstance(grammar, LogicGrammar) else ()
        return any(clause.body == _DRAFT for clause in clauses)

    def gaps(self, form: Form) -> list[int]:
        return [place for place, number in enumerate(form) if number >= self._first_gap]

    def literals(self, form: Form) -> int:
        return sum(map(self._literals.__getitem__, form))

    def programs(self, clauses: Sequence[Form], last: Iterable[Form] | None = None) -> Rows:
        """The program of the clauses; or else drafts of it, each with one more."""
        known = tuple(chain.from_iterable((ANOTHER_CLAUSE, *each) for each in clauses))
        if last is None:
            return Rows.of([(*known, NO_MORE_CLAUSES)])
        rows = [(*known, ANOTHER_CLAUSE, *each, self._draft) for each in last]
        offsets = list(accumulate(map(len, rows), initial=0))
        return Rows(np.fromiter(chain.from_iterable(rows), np.uint32), offsets)

    def _derivable(self, forms: Iterable[Form]) -> list[bool]:
        return list(self._grammar.derives(self.programs((), forms)).tolist())

    def refinements(self, openings: Iterable[tuple[Form, int]], deferred: bool) -> list[Form]:
        """Each derives from a gap, leftmost first, until it has a literal or comes to nothing."""
        found: list[Form] = []
        waiting: list[tuple[Form, list[int | None]]] = [(form, [at]) for form, at in openings]
        for _ in range(MAX_SILENT_STEPS):
            steps = [step for each in waiting for step in self._steps(*each, deferred)]
            if len(steps) + len(found) > MAX_FORMS:
                raise LimitError(
                    f"A clause has more than {MAX_FORMS:,} refinements. Lower the method's beam or "
                    "the problem's variables, or give a grammar with fewer choices."
                )
            waiting = []
            for form, agenda in compress(steps, self._derivable(form for form, _ in steps)):
                if agenda and agenda[0] is not None:
                    waiting.append((form, agenda))
                else:
                    found.append(form)
            if not waiting:
                break
        return list(dict.fromkeys(found))

    def _steps(
        self, form: Form, agenda: list[int | None], deferred: bool
    ) -> Iterator[tuple[Form, list[int | None]]]:
        place, *rest = agenda
        assert place is not None
        for number in self._productions[form[place]]:
            if deferred or not self._deferred[number]:
                below = self._below[number]
                own = [None if at is None else place + at for at in self._agendas[number]]
                moved = [None if at is None else at + len(below) for at in rest]
                yield (*form[:place], number, *below, *form[place + 1 :]), own + moved

    def prunings(self, form: Form) -> list[Form]:
        """With a subtree in the place of one above it, and fewer literals for that."""
        ends = [0] * len(form)
        for place in reversed(range(len(form))):
            ends[place] = place + 1
            for _ in self._below[form[place]]:
                ends[place] = ends[ends[place]]
        hoisted = (
            form[:outer] + form[inner : ends[inner]] + form[ends[outer] :]
            for outer in range(len(form))
            for inner in range(outer + 1, ends[outer])
            if self._gap_of[form[inner]] == self._gap_of[form[outer]]
        )
        shorter = [each for each in hoisted if self.literals(each) < self.literals(form)]
        return list(compress(shorter, self._derivable(shorter)))


def _agenda(clause: Clause) -> Iterator[int | None]:
    """A call that repeats its rule's head is left out, as it could be followed for ever."""
    place = 0
    for item in clause.body:
        if item.kind == "nonterminal":
            place += 1
            if item.term != clause.head:
                yield place
        elif clause.head not in (CLAUSE, PROGRAM):
            yield None
