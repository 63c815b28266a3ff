"""Reads definite clause grammars, and LOGENPRO's notation (Nohejl 2011, Listings 1.4 and 3.3).

It descends by hand. Lark takes longer to start than a small run takes, reads facts at under half
the speed, and cannot lex LOGENPRO's bare text, whose square brackets nest.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple, NoReturn, TypeVar

from derivo import GrammarError
from derivo_plugins.logic import antecedents, macros
from derivo_plugins.logic.clauses import Clause, Item
from derivo_plugins.logic.terms import (
    Functor,
    Term,
    Variable,
    arguments_of,
    listed,
    numeral,
    quoted,
)

MAX_NESTING = 100
MAX_COPIES = 1_000_000  # of symbols, made by writing out the alternatives within brackets
DEFERRED_WEIGHT = 0.1

T = TypeVar("T")
Body = tuple[Item, ...]

_FIRST_ARROW = re.compile(
    r"""(?:[%;\#].*+ | /\*(?s:.*?)(?:\*/|\Z) | '[^'\n]*+' | <[^\s<>]*+> | (?!--?>|::=)(?s:.))*+
        (?P<arrow>--?>)""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"-?[0-9]{1,300}(\.[0-9]+)?([eE][-+]?[0-9]+)?(?![\w-])")
_QUOTED = re.compile(r"""(['"])((?:\\.|\1\1|(?!\1).)*+)\1""")
_ESCAPE = re.compile(r"\\(.)")
_NO_TEXT = (Functor(""),)
_PREFERENCE = re.compile(r"(?:preferred|deferred)(?=[ \t]+[\w'])")
_WHERE = re.compile(r"where\b")
_OPERATOR = re.compile("|".join(map(re.escape, ("=..", *antecedents.OPERATORS))))
_ESCAPED = {"n": "\n", "t": "\t"}


def is_logic(text: str) -> bool:
    """Whether an arrow comes before any ::=, comments aside."""
    return _FIRST_ARROW.match(text) is not None


class LogicRules(NamedTuple):
    clauses: list[Clause]
    start: Term | None
    separator: str
    antecedents: bool


def with_directives(text: str, start: str | None, separator: str | None) -> str:
    """The text of a grammar that needs neither option."""
    if start is not None:
        text += f"\n:- start({start}).\n"
    if separator is not None:
        text += f"\n:- separator({quoted(separator)}).\n"
    return text


def read(text: str, source: str) -> LogicRules:
    """The first arrow tells the notation."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not (found := _FIRST_ARROW.match(text)):
        raise GrammarError(f"{source} has no logic rules. Write them as name --> [text], other.")
    reader = DcgReader if found["arrow"] == DcgReader.arrow else _LogenproReader
    return reader(text, source).read()


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), text)


class _RuleReader:
    arrow: str
    blanks: re.Pattern[str]
    variable: re.Pattern[str]
    atom: re.Pattern[str]

    def __init__(self, text: str, source: str) -> None:
        self._text, self._source, self._at, self._line = text, source, 0, 1
        self._variables: dict[object, Variable] = {}
        self._nesting = self._copies = 0
        self._start: Term | None = None
        self._separator, self._targets = " ", list[tuple[Term, Item]]()
        self._move_to(0)

    def read(self) -> LogicRules:
        rules: list[tuple[Clause, list[Term]]] = []
        facts = defaultdict[Functor | Variable, list[Term]](list)
        while self._at < len(self._text):
            self._variables, line = {}, self._line
            if self._accept(":-"):
                self._directive(line, is_first=not rules)
                continue
            mark, head = self._take(_PREFERENCE), self._callable()
            if not mark and self._accept("."):
                facts[head[0]].append(head)
                continue
            self._expect(self.arrow)
            bodies, deferred = self._alternatives(), mark is not None and mark[0] == "deferred"
            goals = [each.term for each in self._several(self._goal)] if self._take(_WHERE) else []
            weight = DEFERRED_WEIGHT if deferred else 1
            rules += [(Clause(head, body, line, weight, deferred), goals) for body in bodies]
            self._expect(".", "a comma, or the full stop that ends the rule")
        if not rules:
            self._fail("a rule")
        clauses = []
        for clause, goals in rules:
            try:
                copies = macros.expanded(clause, goals, facts) if goals else [clause]
            except ValueError as error:
                self._line = clause.line
                self._refuse(str(error))
            clauses += [macros.with_facts_inlined(each, facts) for each in copies]
        if self._targets:
            return LogicRules(antecedents.program_of(self._targets, clauses), None, "", True)
        return LogicRules(clauses, self._start, self._separator, False)

    def _directive(self, line: int, is_first: bool) -> None:
        match directive := self._callable():
            case [Functor("start", 1), Functor() as name, *arguments]:
                self._start = (name, *arguments)
            case [Functor("separator", 1), Functor(text)]:
                self._separator = text
            case [Functor("learn", 2), *_]:
                head, body = arguments_of(directive)
                if not (is_first and isinstance(head[0], Functor) and isinstance(body[0], Functor)):
                    self._refuse("learn(Head, Nonterminal) must name both, before the first rule")
                self._targets.append((head, Item("nonterminal", body, line)))
            case _:
                self._refuse(
                    "the only directives are start(Term), separator('text') and "
                    "learn(Head, Nonterminal)"
                )
        self._expect(".")

    def _terminals(self) -> list[Item]:
        """From an opening square bracket to its partner."""
        raise NotImplementedError

    def _move_to(self, at: int) -> None:
        blanks = self.blanks.match(self._text, at)
        assert blanks is not None
        self._line += self._text.count("\n", self._at, blanks.end())
        self._at = blanks.end()

    def _accept(self, mark: str) -> bool:
        if found := self._text.startswith(mark, self._at):
            self._move_to(self._at + len(mark))
        return found

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._at):
            self._move_to(found.end())
        return found

    def _expect(self, mark: str, wanted: str = "") -> None:
        if not self._accept(mark):
            self._fail(wanted or mark)

    def _fail(self, wanted: str) -> NoReturn:
        found = self._text[self._at : self._at + 20].partition("\n")[0].strip()
        self._refuse(f"expected {wanted}, but found {repr(found) if found else 'the end'}")

    def _refuse(self, reason: str) -> NoReturn:
        raise GrammarError(f"{self._source}, line {self._line}: {reason}.")

    def _several(self, one: Callable[[], T]) -> list[T]:
        """Things with commas between them."""
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            self._refuse(f"brackets nest deeper than the limit of {MAX_NESTING}")
        things = [one()]
        while self._accept(","):
            things.append(one())
        self._nesting -= 1
        return things

    def _alternatives(self) -> list[Body]:
        bodies: list[Body] = []
        while not bodies or self._accept("|") or self._accept(";"):
            starts: list[list[Item]] = [[]]
            for options in self._several(self._element):
                self._count_copies(starts, options)
                if len(options) > 1:
                    starts = [[*start, *option] for start in starts for option in options]
                    continue
                for start in starts:
                    start += options[0]
            bodies += map(tuple, starts)
        return bodies

    def _count_copies(self, starts: list[list[Item]], options: list[Body]) -> None:
        self._copies += (len(starts) - 1) * sum(len(option) + 1 for option in options)
        if len(options) > 1:
            self._copies += (len(options) - 1) * sum(map(len, starts))
        if self._copies > MAX_COPIES:
            self._refuse(
                f"written out, the alternatives in brackets pass the limit of {MAX_COPIES:,} "
                "symbols. Give them rules of their own"
            )

    def _element(self) -> list[Body]:
        line = self._line
        if self._accept("("):
            bodies = self._alternatives()
            self._expect(")")
            return bodies
        if self._accept("{"):
            goals = self._several(self._goal)
            self._expect("}", "a comma or }. Goals are written as name(Argument, ...) or as A = B")
            return [tuple(goals)]
        if self._text.startswith("[", self._at):
            return [tuple(self._terminals())]
        if self._text.startswith('"', self._at) or self.variable.match(self._text, self._at):
            return [(Item("terminal", self._term(), line),)]
        return [(Item("nonterminal", self._callable(), line),)]

    def _goal(self) -> Item:
        line, term = self._line, self._literal()
        if term[0] == Functor("=", 2):
            one, other = arguments_of(term)
            term = (macros.MEMBER, *one, *listed([other]))
        elif isinstance(term[0], Variable):
            self._fail("= or a comparison. A sum is a Python goal, written as name(Argument, ...)")
        return Item("goal", term, line)

    def _literal(self) -> Term:
        """A term or a comparison of two, perhaps negated."""
        negation = (antecedents.NOT,) if self._accept(antecedents.NOT.name) else ()
        bracketed = negation and self._accept("(")
        term = self._term()
        if found := self._take(_OPERATOR):
            term = (Functor(found[0], 2), *term, *self._term())
        if bracketed:
            self._expect(")")
        return (*negation, *term)

    def _callable(self) -> Term:
        if not (self.atom.match(self._text, self._at) or _QUOTED.match(self._text, self._at)):
            self._fail("the name of a nonterminal")
        return self._term()

    def _named(self, name: str) -> Term:
        key = object() if name == "_" else name
        return (self._variables.setdefault(key, Variable(len(self._variables))),)

    def _term(self) -> Term:
        if found := self._take(self.variable):
            return self._named(found[1])
        if found := self._take(_NUMBER):
            try:
                return (numeral(float(found[0]) if found.lastindex else int(found[0])),)
            except ValueError:
                self._refuse(f"{found[0]} is too large a number")
        if self._accept("["):
            return listed([]) if self._accept("]") else self._rest_of_list()
        if found := self._take(_QUOTED):
            name = _unescaped(found[2].replace(2 * found[1], found[1]))
        elif found := self._take(self.atom):
            name = found[0]
        else:
            self._fail("a term. Put text in quotes, such as '('")
        if not self._accept("("):
            return (Functor(name),)
        arguments = self._several(self._term)
        self._expect(")", "a comma or )")
        return (Functor(name, len(arguments)), *(part for each in arguments for part in each))

    def _rest_of_list(self) -> Term:
        elements = self._several(self._term)
        tails = self._several(self._term) if self._accept("|") else [listed([])]
        if len(tails) > 1:
            self._refuse("a list has one term after its |")
        self._expect("]", "a comma or ]")
        return listed(elements, tails[0])


class DcgReader(_RuleReader):
    arrow = "-->"
    blanks = re.compile(r"(?:\s++|[%#].*+|/\*(?s:.*?)\*/)*+")
    variable = re.compile(r"([A-Z_]\w*)")
    atom = re.compile(r"[^\W\dA-Z_]\w*(?:-[^\W\d]\w*)*|(?!-->|/\*)[-+*/\\^<>=~:?@&$]+")

    def _terminals(self) -> list[Item]:
        line = self._line
        self._expect("[")
        one = self._literal if self._targets else self._term
        terms = [] if self._text.startswith("]", self._at) else self._several(one)
        self._expect("]", "a comma or ]. Put text with blanks or marks in quotes")
        return [Item("terminal", term, line) for term in terms]


class _LogenproReader(_RuleReader):
    arrow = "->"
    blanks = re.compile(r"(?:\s++|[;#].*+)*+")
    variable = re.compile(r"\?([\w-]+)")
    atom = re.compile(r"""(?:(?!->)[^\s()\[\]{},|.;#?'"])+""")
    _brackets = re.compile(r"\\.|\[|\]")
    _pieces = re.compile(r"(\\.)|(?<!\w)\?([\w-]+)|\s+")

    def _terminals(self) -> list[Item]:
        """Bare text, in which variables may stand, and square brackets may if they balance."""
        depth = 0
        for mark in self._brackets.finditer(self._text, self._at):
            depth += {"[": 1, "]": -1}.get(mark[0], 0)
            if not depth:
                break
        if depth:
            self._refuse("a [ is not closed. Write \\[ for the character")
        terms: list[Term] = []
        text, written, at = "", self._text[self._at + 1 : mark.start()].strip(), 0
        for piece in self._pieces.finditer(written):
            text, at = text + written[at : piece.start()], piece.end()
            if piece[2]:
                terms += [(Functor(text),), self._named(piece[2])]
                text = ""
            else:
                text += " " if "\n" in piece[0] else _unescaped(piece[0])
        terms = [term for term in [*terms, (Functor(text + written[at:]),)] if term != _NO_TEXT]
        items = [Item("terminal", term, self._line, place > 0) for place, term in enumerate(terms)]
        self._move_to(mark.end())
        return items
