"""A checked logic grammar."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from derivo import (
    Context,
    Derivations,
    Grammar,
    GrammarError,
    LimitError,
    Limits,
    Rows,
    SettingError,
)
from derivo.errors import suggest
from derivo.grammar import (
    MAX_CHARACTERS,
    Nonterminal,
    Production,
    Rule,
    Tables,
    analysis,
    place,
    text_of,
)
from derivo.native import MAX_NODES, Indices, Rng
from derivo_plugins.logic import reader, terms
from derivo_plugins.logic.binding import ADVICE, LOGIC, MAX_TREE, WORD, LogicKernels
from derivo_plugins.logic.clauses import Clause, Program, clauses_of
from derivo_plugins.logic.goals import Goal, checked_goals
from derivo_plugins.logic.terms import Functor, Term, Variable

MAX_MATCHES = 2_000_000
HEADROOM = 4
_TRIAL = 8  # trees
MAX_SEARCHED_HEIGHT = 1000


class LogicGrammar(Grammar):
    """Clauses with terms, variables and goals.

    Its `rules` are its skeleton: one for each nonterminal as it is written, with a production for
    each clause that may unify with it. Their heights and sizes are lower bounds.
    """

    genome, advice, width = LOGIC, ADVICE, WORD

    def __init__(self, program: Program) -> None:
        self.program = program
        rules, clause_of = _skeleton(program)
        super().__init__(rules, program.source, program.indented)
        if analysis.min_choice_nodes(self.rules, eager=True)[self.start] >= MAX_TREE:
            raise GrammarError(
                f"The smallest tree of {self.source} passes the limit of {MAX_TREE:,} nonterminals."
            )
        skeleton = Tables(self.rules, self.start, self.min_heights, self.indented)
        self.kernels = LogicKernels(program, skeleton, clause_of)

    @classmethod
    def from_text(  # type: ignore[override]
        cls,
        text: str,
        *,
        goals: Mapping[str, Goal | str] | None = None,
        start: str | None = None,
        separator: str | None = None,
        source: str = "grammar",
    ) -> "LogicGrammar":
        """Read a DCG (with -->) or LOGENPRO's notation (with ->).

        `start` is a term such as "expr([])"; by default, the first rule's name with any arguments.
        The `separator`, by default a space, joins terminals. Each overrides the text's directive.
        Only built-in goals and those in `goals` can ever run. A goal named as module:function is
        looked for beside the `source` file, and imported when the first tree is grown.
        """
        if len(text) > MAX_CHARACTERS:
            raise GrammarError(f"{source} passes the limit of {MAX_CHARACTERS:,} characters.")
        for name, value in (("start", start), ("separator", separator)):
            if not isinstance(value, str | None):
                raise SettingError(f"{name} is {value!r}, but must be text.")
        text = reader.with_directives(text, start, separator)
        clauses, first, separator, antecedents = reader.read(text, source)
        given = checked_goals(goals or {}, Path(source).parent)
        program = Program(clauses, first or _any(clauses), given, separator, source, text)
        return cls(program._replace(antecedents=antecedents))

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], **options: Any) -> "LogicGrammar":
        """As `from_text`, for a UTF-8 file."""
        return cls.from_text(text_of(Path(path)), source=str(path), **options)

    @classmethod
    def from_grammar(cls, grammar: Grammar) -> "LogicGrammar":
        """The same language, heights and weights. A range becomes the goal `random_between`."""
        if isinstance(grammar, LogicGrammar):
            return grammar
        grammar.require_bound()
        clauses, text = clauses_of(grammar), grammar.to_text()
        return cls(Program(clauses, _any(clauses), {}, "", grammar.source, text, grammar.indented))

    def to_text(self, *, header: bool = False) -> str:
        """The text that it was made from, with its start and separator."""
        return self.program.text

    def measure(self, out: Derivations, rows: Rows, limits: Limits) -> None:
        self.kernels.measure(out, rows, limits)

    def derives(self, rows: Rows) -> NDArray[np.bool_]:
        """Which of the rows are its derivations."""
        self.kernels.measure(out := Derivations.blank_for(self), rows, Limits(), strict=False)
        return out.valid

    def grow(self, out: Derivations, count: int, limits: Limits, rng: Rng) -> None:
        self.kernels.sample(out, count, limits, rng)

    def write(self, out: Rows, trees: Derivations, indices: Indices) -> None:
        self.kernels.write(out, trees, indices)

    def _refuse(self) -> NoReturn:
        raise SettingError(f"This needs a context-free grammar, but {self.source} is not. {ADVICE}")

    @cached_property
    def tables(self) -> NoReturn:
        self._refuse()

    def like(self, rules: Iterable[Rule]) -> NoReturn:
        self._refuse()

    def sample(
        self, count: int, *, max_height: int | None = None, seed: int | None = None
    ) -> list[str]:
        rng = np.random.default_rng(seed)
        height = max_height or self.reachable_height(self.roomy_height, Limits(), rng)
        texts: list[str] = []
        while (due := count - len(texts)) > 0:  # a tree that is too large, or not found, is redrawn
            trees = Derivations.random(self, max(due, _TRIAL), Limits(height), rng)
            if not trees.valid.any():
                raise LimitError(
                    f"No random tree of {self.source} is found within a height of {height} and "
                    f"{MAX_NODES:,} choice nodes. Change max_height."
                )
            texts += trees.phenotypes(np.flatnonzero(trees.valid)[:due])
        return texts

    def reachable_height(self, height: int, limits: Limits, rng: Rng) -> int:
        """This height if a tree is found within it, or else a greater one within the limits."""
        highest = limits.height or max(height, MAX_SEARCHED_HEIGHT)
        first = height
        while not (
            trees := self.kernels.grow(self, _TRIAL, height, False, limits, rng)
        ).valid.any():
            if len(trees) and height == first:
                break  # the trees are too large, so a greater height would not help
            if height >= highest:
                raise GrammarError(
                    f"No tree of {self.source} was found within a height of {height}. Raise "
                    "max_height or max_nodes, or check that its terms can unify and its goals "
                    "can succeed."
                )
            height = min(height + 1 + height // 2, highest)
        return height

    @property
    def roomy_height(self) -> int:
        return max(self.min_heights.values()) + HEADROOM

    def __repr__(self) -> str:
        return f"<LogicGrammar of {len(self.program.clauses)} clauses from {self.source}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return LogicGrammar, (self.program,)


def logic_grammar_of(context: Context) -> LogicGrammar:
    if not isinstance(context.grammar, LogicGrammar):
        raise SettingError("the grammar must be a logic grammar. Use the method 'logenpro'.")
    return context.grammar


def _any(clauses: Sequence[Clause]) -> Term:
    """The first clause's nonterminal, with a variable for each argument."""
    functor = clauses[0].head[0]
    assert isinstance(functor, Functor)
    return (functor, *map(Variable, range(functor.arity)))


def _skeleton(program: Program) -> tuple[list[Rule], list[int]]:
    """The rules that the start reaches, and the clause behind each of their productions."""
    heads: defaultdict[object, list[int]] = defaultdict(list)
    for number, clause in enumerate(program.clauses):
        heads[clause.head[0]].append(number)
    rules, clause_of, matches = [], [], 0
    reached = {terms.to_text(program.start)}
    waiting = [(program.start, 0)]
    productions: dict[int, Production] = {}
    for call, line in waiting:
        if (matches := matches + len(heads[call[0]])) > MAX_MATCHES:
            raise GrammarError(
                f"{program.source} passes the limit of {MAX_MATCHES:,} pairs of a nonterminal as "
                "it is written and a clause for its name."
            )
        numbers = [n for n in heads[call[0]] if terms.may_unify(call, program.clauses[n].head)]
        if not numbers:
            known = {terms.to_text(clause.head) for clause in program.clauses}
            raise GrammarError(
                f"{place(program.source, line)}: no rule's head matches {terms.to_text(call)}. "
                f"{suggest(terms.to_text(call), known)}"
            )
        for number in (number for number in numbers if number not in productions):
            clause, symbols = program.clauses[number], []
            for item in (item for item in clause.body if item.kind == "nonterminal"):
                symbols.append(Nonterminal(name := terms.to_text(item.term), item.line))
                if name not in reached:
                    reached.add(name)
                    waiting.append((item.term, item.line))
            productions[number] = Production(symbols, clause.weight)
        first_line = program.clauses[numbers[0]].line
        rules.append(Rule(terms.to_text(call), map(productions.get, numbers), first_line))
        clause_of += numbers
    return rules, clause_of
