"""A checked context-free grammar."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar

import attrs
import numpy as np

from derivo import native
from derivo._kernels import lib
from derivo.data.derivations import MAX_HEIGHT, Derivations, Limits
from derivo.data.rows import Rows, RowsJoiner
from derivo.errors import GrammarError, LimitError, SettingError, suggest
from derivo.grammar import analysis
from derivo.grammar.parameters import NO_PARAMETERS, Parameters, filled
from derivo.grammar.reader import as_saved, is_doubted, read_dictionary, read_file, read_text
from derivo.grammar.rules import Rule, place
from derivo.grammar.tables import Tables
from derivo.grammar.writer import write_rules
from derivo.native import Indices, Rng, check

MAX_SAMPLE = 1_000_000


class Grammar:
    """Immutable rules. The first is the start; those that it cannot reach are dropped.

    A richer kind of grammar overrides `genome`, `advice`, `width`, `measure`, `grow` and `write`.
    All that only moves, caches, counts or saves derivations then works as for any other.
    """

    genome: ClassVar[str | None] = None
    """The one kind of genome that suits it. None for a context-free grammar, which all suit."""
    advice: ClassVar[str] = ""
    """What to tell a user who pairs it with another kind."""

    def __init__(
        self,
        rules: Iterable[Rule],
        source: str = "grammar",
        indented: bool = False,
        eager: bool = False,
    ) -> None:
        """`source` names the grammar in errors. If `indented`, {: and :} mark indentation.
        If `eager`, GE spends a codon on rules with one production too.
        """
        given = {rule.name: rule for rule in rules}
        if not given:
            raise GrammarError(f"{source} has no rules. Write them as <name> ::= a | b.")
        self.source, self.indented, self.eager = source, indented, eager
        self.start = next(iter(given))
        self.declared = tuple(given.values())
        """All the rules that it was given, the unreachable ones too."""
        reached = analysis.reachable(given, self.start)
        self.rules: Mapping[str, Rule] = MappingProxyType(
            {name: rule for name, rule in given.items() if name in reached}
        )
        self._check_symbols(given)
        self.min_heights: Mapping[str, int] = analysis.min_heights(self.rules)
        self._check_termination()

    @classmethod
    def from_text(
        cls,
        text: str,
        *,
        dialect: str | None = None,
        separator: str | None = None,
        parameters: Parameters = NO_PARAMETERS,
        indented: bool = False,
        start: str | None = None,
        source: str = "grammar",
    ) -> "Grammar":
        """Read BNF, or the notation that `dialect` names, such as ebnf, nltk or ponyge2.

        With a `separator`, unquoted blanks only divide tokens, and it joins them. `parameters`
        fills `GE_RANGE:name` and `<each=name>`; a problem may give those that are left out.
        """
        return cls(*read_text(text, dialect, separator, parameters, indented, start, source))

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        *,
        dialect: str | None = None,
        separator: str | None = None,
        parameters: Parameters = NO_PARAMETERS,
        indented: bool | None = None,
        start: str | None = None,
    ) -> "Grammar":
        """As `from_text`, for a UTF-8 file. Its extension may name the notation, as `.ebnf` does.

        One that ends in `.pybnf` is indented by default.
        """
        return cls(*read_file(path, dialect, separator, parameters, indented, start))

    @classmethod
    def from_dict(
        cls,
        rules: Mapping[str, Iterable[Any]],
        *,
        parameters: Parameters = NO_PARAMETERS,
        indented: bool = False,
        start: str | None = None,
    ) -> "Grammar":
        """From productions by nonterminal, such as `{"<s>": ["a<s>", "b"]}`.

        A production is a text, or a list of symbols in which only the keys are nonterminals.
        """
        return cls(*read_dictionary(rules, parameters, indented, start))

    def to_text(self, *, header: bool = False) -> str:
        """BNF that reads back as the same grammar.

        Where it matters, or if asked, a header tells the reader to ignore dialect and separator.
        """
        return as_saved(self._text) if header else self._text

    @cached_property
    def _text(self) -> str:
        text = write_rules(self.rules, self.indented, self.eager)
        return as_saved(text) if is_doubted(text) else text

    @cached_property
    def unbound(self) -> Mapping[str, Rule]:
        """The parameters that still need a value, each with a rule that uses it."""
        return {
            production.parameter: rule
            for rule in self.rules.values()
            for production in rule.productions
            if production.parameter
        }

    def bind(self, parameters: Parameters) -> "Grammar":
        """The grammar with these parameters filled in. No others may be missing."""
        if not self.unbound:
            return self
        bound = self.like(filled(self.declared, parameters, self.source))
        bound.require_bound()
        return bound

    def require_bound(self) -> None:
        for name, rule in self.unbound.items():
            raise GrammarError(
                f"{self._place(rule.line)}: <{rule.name}> needs the value of {name}. Use a problem "
                f"that has one, or give it: parameters={{'{name}': ...}} in Python, "
                f"--set {name}=... to derivo grammar, "
                f"--set grammar.parameters.{name}=... to derivo run."
            )

    def like(self, rules: Iterable[Rule]) -> "Grammar":
        """A grammar of other rules, with this one's source, indentation and use of codons."""
        return Grammar(rules, self.source, self.indented, self.eager)

    def _place(self, line: int) -> str:
        return place(self.source, line)

    def _check_symbols(self, given: Mapping[str, Rule]) -> None:
        for rule in self.rules.values():
            for symbol in rule.nonterminals():
                if symbol.name not in given:
                    name = symbol.name[:100]
                    raise GrammarError(
                        f"{self._place(symbol.line)}: <{name}> is not defined. Add a rule "
                        f"for it, or put it in quotes if it is text. {suggest(name, given)}"
                    )
            for production in rule.productions:
                for text in production.symbols:
                    if isinstance(text, str) and not text.isprintable() and _is_binary(text):
                        raise GrammarError(
                            f"{self._place(rule.line)}: <{rule.name}> holds {text!r}, but a "
                            "phenotype must be Unicode text without zero bytes."
                        )

    def _check_termination(self) -> None:
        stuck = {name: rule for name, rule in self.rules.items() if name not in self.min_heights}
        if not stuck:
            return
        # Others are stuck only because they lead to a cycle, so follow them to it.
        rule, visited = next(iter(stuck.values())), set()
        while rule.name not in visited:
            visited.add(rule.name)
            rule = next((stuck[s.name] for s in rule.nonterminals() if s.name in stuck), rule)
        raise GrammarError(
            f"{self._place(rule.line)}: <{rule.name}> can never terminate. "
            "Give it a production that does not lead back to it."
        )

    @property
    def min_height(self) -> int:
        """The height of the lowest derivation."""
        return self.min_heights[self.start]

    @cached_property
    def min_choice_nodes(self) -> int:
        """The choice nodes in the smallest derivation."""
        return analysis.min_choice_nodes(self.rules)[self.start]

    @cached_property
    def tables(self) -> Tables:
        self.require_bound()
        return Tables(self.rules, self.start, self.min_heights, self.indented)

    @cached_property
    def width(self) -> int:
        """The bytes in each value of a derivation."""
        return self.tables.width

    def measure(self, out: Derivations, rows: Rows, limits: Limits) -> None:
        """Fill `out` with the rows, once checked. Trees that pass the limits become invalid."""
        check(lib.dv_measure_rows(out.pointer, self.tables.pointer, limits.struct, rows.pointer))

    def grow(self, out: Derivations, count: int, limits: Limits, rng: Rng) -> None:
        """Fill `out` with random trees."""
        seed = native.seed_from(rng)
        check(lib.dv_sample(out.pointer, self.tables.pointer, limits.struct, count, seed))

    def write(self, out: Rows, trees: Derivations, indices: Indices) -> None:
        """Fill `out` with the phenotypes that the indices name."""
        chosen = native.int64s(indices)
        check(lib.dv_write(out.pointer, self.tables.pointer, trees.pointer, chosen, len(chosen)))

    def require_height(self, height: int | None, setting: str = "max_height") -> None:
        """Refuse a height that no derivation keeps within."""
        if height is not None and height < self.min_height:
            raise SettingError(
                f"{setting} is {height}, but the lowest tree of {self.source} has height "
                f"{self.min_height}. Raise it to {self.min_height} or more.",
                key=setting,
            )

    def rule_named(self, name: str) -> Rule:
        """A rule by its name, with or without the angle brackets."""
        bare = name.removeprefix("<").removesuffix(">")
        if bare not in self.rules:
            raise SettingError(f"{self.source} has no rule <{bare}>. {suggest(bare, self.rules)}")
        return self.rules[bare]

    def with_rules(self, rules: Iterable[Rule]) -> "Grammar":
        """A copy in which these rules replace their namesakes, or are added."""
        changed = {rule.name: rule for rule in rules}
        grammar = self.like({**self.rules, **changed}.values())
        is_laid_out = "tables" in vars(self) and self.genome is None
        if is_laid_out and all(_shape(self.rules.get(n)) == _shape(changed[n]) for n in changed):
            grammar.tables = self.tables.reweighted(changed.values())
        return grammar

    def with_weights(self, weights: Mapping[str, Sequence[float]]) -> "Grammar":
        """A copy with new weights for the named rules, one for each production."""
        changed = []
        for name, values in weights.items():
            rule = self.rule_named(name)
            if len(values) != len(rule.productions):
                raise SettingError(
                    f"<{rule.name}> has {len(rule.productions)} productions, "
                    f"but was given {len(values)} weights."
                )
            pairs = zip(rule.productions, values, strict=True)
            productions = [attrs.evolve(each, weight=weight) for each, weight in pairs]
            changed.append(attrs.evolve(rule, productions=productions))
        return self.with_rules(changed)

    def sample(
        self, count: int, *, max_height: int | None = None, seed: int | None = None
    ) -> list[str]:
        """Random phenotypes, grown by weight. The height defaults to 4 above what it needs."""
        return list(self.sample_derivations(count, max_height=max_height, seed=seed).phenotypes())

    def sample_derivations(
        self, count: int, *, max_height: int | None = None, seed: int | None = None
    ) -> Derivations:
        """As `sample`. A tree that passes the limit on nodes is drawn again, or lower."""
        if not 0 <= count <= MAX_SAMPLE:
            raise SettingError(f"count is {count:,}, but must be from 0 to {MAX_SAMPLE:,}.")
        height = max(self.min_heights.values()) + 4 if max_height is None else max_height
        self.require_height(height)
        found, joiner, rng = 0, RowsJoiner(), np.random.default_rng(seed)
        joiner.add(Derivations.blank_for(self))
        while found < count:
            limits = Limits(min(height, MAX_HEIGHT))
            trees = Derivations.random(self, min(max(count - found, 100), 1000), limits, rng)
            valid = np.flatnonzero(trees.valid)[: count - found]
            if not valid.size and max_height is None and height > self.min_height:
                height = (height + self.min_height) // 2
            elif not valid.size:
                raise LimitError(
                    f"Random trees of {self.source} up to height {height} pass the limit of "
                    f"{limits.nodes:,} choice nodes. Lower max_height."
                )
            joiner.add(trees.take(valid))
            found += valid.size
        return joiner.finish()  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<Grammar of {len(self.rules)} rule(s) from {self.source}>"

    def _repr_html_(self) -> str:
        from derivo.data.display import text_html

        return text_html(self.to_text())

    def __reduce__(self) -> tuple[Any, ...]:
        return Grammar, (self.declared, self.source, self.indented, self.eager)


def _shape(rule: Rule | None) -> object:
    """All but its weights."""
    return rule and [(each.symbols, each.parameter) for each in rule.productions]


def _is_binary(text: str) -> bool:
    return any(character == "\0" or "\ud800" <= character <= "\udfff" for character in text)
